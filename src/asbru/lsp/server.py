"""The language server's protocol: documents come in, and annotations go out."""

from __future__ import annotations

import asyncio
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from asbru.analysis.report.document import compiler_version
from asbru.driver.combined import tested_stages
from asbru.driver.inputs import Input, is_shader_test, stage_of, text_input
from asbru.driver.options import Options
from asbru.lsp.annotations import Annotations, Problem, annotate
from asbru.lsp.rewrites import Rewrite, find_rewrites
from asbru.lsp.worker import Worker

_LINE_END: Final = re.compile(r"\r\n?|\n")
_TOKEN: Final = re.compile(r"\w+|\S?")


@dataclass
class _Revision:
    """One version of an open document, and the work on it."""

    source: Input
    lines: list[str]
    annotations: asyncio.Task[Annotations]
    rewrites: asyncio.Task[list[Rewrite]] | None = None


class Server(LanguageServer):
    def __init__(self, options: Options) -> None:
        super().__init__("asbru", compiler_version(), types.TextDocumentSyncKind.Full)
        self._options = options
        self._compiler = Worker()
        self._tuner = Worker()  # Tuning takes seconds, and must not hold the hints up.
        self._open: dict[str, _Revision] = {}
        handlers: dict[str, Callable[[Any], Any]] = {
            types.TEXT_DOCUMENT_DID_OPEN: self._changed,
            types.TEXT_DOCUMENT_DID_CHANGE: self._changed,
            types.TEXT_DOCUMENT_DID_SAVE: self._saved,
            types.TEXT_DOCUMENT_DID_CLOSE: self._closed,
            types.TEXT_DOCUMENT_INLAY_HINT: self._hints,
            types.TEXT_DOCUMENT_CODE_LENS: self._lenses,
            types.TEXT_DOCUMENT_HOVER: self._hover,
            types.TEXT_DOCUMENT_CODE_ACTION: self._actions,
            types.SHUTDOWN: self._stop_work,
        }
        for method, handler in handlers.items():
            self.feature(method)(functools.partial(handler))  # pygls sets attributes on it.

    def _changed(
        self, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams
    ) -> None:
        self._compile(params.text_document.uri)

    def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        """Includes are read from disk, so any other document may have changed with this one."""
        for uri, revision in list(self._open.items()):
            if uri != params.text_document.uri and any("include" in x for x in revision.lines):
                self._compile(uri).annotations.add_done_callback(lambda _: self._refresh())

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        self._drop(params.text_document.uri)
        self._publish(params.text_document.uri, None, [])

    def _stop_work(self, _: None) -> None:
        for uri in list(self._open):
            self._drop(uri)
        self._compiler.stop()
        self._tuner.stop()

    def _drop(self, uri: str) -> None:
        if revision := self._open.pop(uri, None):
            revision.annotations.cancel()
            if revision.rewrites:
                revision.rewrites.cancel()

    def _compile(self, uri: str) -> _Revision:
        self._drop(uri)
        document = self.workspace.get_text_document(uri)
        path, text, version = document.path, document.source, document.version
        source = text_input(path, text.encode(errors="replace"))
        lines = _LINE_END.split(text)
        # A header has no stage, and is compiled only through the shaders that include it.
        is_shader = stage_of(path) or is_shader_test(path) or tested_stages(text)

        async def work() -> Annotations:
            found = Annotations()
            if is_shader or self._options.stage:
                job = functools.partial(annotate, self._options)
                _, value, failure = await self._compiler.run(job, source)
                found = value or Annotations([Problem(0, 0, failure.message)] if failure else [])
            self._publish(uri, version, [self._diagnostic(lines, each) for each in found.problems])
            return found

        self._open[uri] = _Revision(source, lines, asyncio.ensure_future(work()))
        return self._open[uri]

    async def _latest(self, uri: str) -> tuple[list[str], Annotations]:
        """Waits for the newest version of a document, which may change meanwhile."""
        while revision := self._open.get(uri):
            await asyncio.wait([revision.annotations])
            if self._open.get(uri) is revision:
                return revision.lines, revision.annotations.result()
        return [], Annotations()

    def _position(self, lines: list[str], line: int, column: int | None = None) -> types.Position:
        """In the client's units, usually those of UTF-16. No column means the line's end."""
        line = min(line, len(lines) - 1)
        units = self.workspace.position_codec.client_num_units(lines[line][:column])
        return types.Position(line, units)

    def _diagnostic(self, lines: list[str], problem: Problem) -> types.Diagnostic:
        line = min(problem.line, len(lines) - 1)
        token = _TOKEN.match(lines[line], problem.column)
        end = token.end() if token and problem.column else None
        where = types.Range(
            self._position(lines, line, problem.column), self._position(lines, line, end)
        )
        severity = types.DiagnosticSeverity.Error
        return types.Diagnostic(where, problem.message, severity=severity, source="asbru")

    def _publish(self, uri: str, version: int | None, found: list[types.Diagnostic]) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))

    def _refresh(self) -> None:
        able = self.client_capabilities.workspace
        if able and able.inlay_hint and able.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)
        if able and able.code_lens and able.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)

    async def _hints(self, params: types.InlayHintParams) -> list[types.InlayHint]:
        lines, found = await self._latest(params.text_document.uri)
        return [
            types.InlayHint(self._position(lines, line), text, padding_left=True)
            for line, text in found.hints.items()
            if params.range.start.line <= line <= params.range.end.line
        ]

    async def _lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        _, found = await self._latest(params.text_document.uri)
        starts = [(types.Position(line, 0), text) for line, text in found.lenses]
        return [types.CodeLens(types.Range(at, at), types.Command(text, "")) for at, text in starts]

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        _, found = await self._latest(params.text_document.uri)
        text = found.hovers.get(params.position.line)
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None

    async def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """Editors also ask at each move of the cursor, which gets only what is known already."""
        uri, kind = params.text_document.uri, types.CodeActionKind.RefactorRewrite
        revision, wanted = self._open.get(uri), params.context.only
        if revision is None or (wanted and not kind.value.startswith(tuple(wanted))):
            return []
        if params.context.trigger_kind != types.CodeActionTriggerKind.Automatic:
            revision.rewrites = revision.rewrites or asyncio.ensure_future(self._tune(revision))
            await asyncio.wait([revision.rewrites])
        if self._open.get(uri) is not revision or not (
            revision.rewrites and revision.rewrites.done()
        ):
            return []
        actions = []
        for rewrite in revision.rewrites.result():
            edits = [
                types.TextEdit(types.Range(types.Position(start, 0), types.Position(end, 0)), text)
                for start, end, text in rewrite.edits
            ]
            actions.append(
                types.CodeAction(rewrite.title, kind, edit=types.WorkspaceEdit({uri: edits}))
            )
        return actions

    async def _tune(self, revision: _Revision) -> list[Rewrite]:
        job = functools.partial(find_rewrites, self._options)
        _, rewrites, failure = await self._tuner.run(job, revision.source)
        if not rewrites:
            why = failure.message.partition("\n")[0] if failure else "tune found nothing to change"
            self.window_show_message(
                types.ShowMessageParams(types.MessageType.Info, f"asbru: {why}")
            )
        return rewrites or []
