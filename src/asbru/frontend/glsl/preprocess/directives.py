"""Directives. Text between them is lexed in bulk, and inactive text is never lexed at all."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Final

from asbru.frontend.glsl.errors import ErrorLog, Rejected
from asbru.frontend.glsl.language.versions import Language, declared_language
from asbru.frontend.glsl.preprocess.conditions import Evaluator
from asbru.frontend.glsl.preprocess.lexer import UNCLOSED_COMMENT, Tokens, clean, is_name, words
from asbru.frontend.glsl.preprocess.macros import Macro, Macros
from asbru.source import limits
from asbru.source.diagnostics import SourceFile
from asbru.source.files import read_text
from asbru.source.stages import ShaderSource

_DIRECTIVE: Final = re.compile(r"\n[ \t\f\v\r]*#[ \t]*(\w*)([^\n]*)")
_CONDITIONAL: Final = re.compile(r"\n[ \t\f\v\r]*#[ \t]*(if(?:n?def)?|elif|else|endif)\b([^\n]*)")
_VERSION: Final = re.compile(r"\s*#[ \t]*version\b([^\n]*)")
_PRECISION_STATEMENT: Final = re.compile(r"\bprecision\s+(?:low|medium|high)p\b")
_DEFINITION: Final = re.compile(r"\s+([A-Za-z_]\w*)(?:\(([^)]*)(\)?))?(.*)", re.ASCII)
_INCLUDED: Final = re.compile(r'\s*(?:"([^"\0]+)"|<([^>\0]+)>)\s*')
_PREDEFINED: Final = ("__LINE__", "__FILE__", "__VERSION__", "defined")


class _Conditional:
    """An open `#if`. `taken` says that no later branch may become active."""

    __slots__ = ("active", "had_else", "place", "taken")

    def __init__(self, place: int, taken: bool) -> None:
        self.place = place
        self.taken = taken
        self.active = False
        self.had_else = False


class Preprocessor:
    """After `run`, `tokens` is the shader and `language` what it was written in."""

    def __init__(self, source: ShaderSource, include_dirs: list[Path], log: ErrorLog) -> None:
        self.tokens = Tokens()
        self.all_invariant = False
        self._source = source
        self._include_dirs = include_dirs
        self._log = log
        self._macros = Macros(log)
        self._unexpanded = Tokens()
        self._read_once: set[Path] = set()
        self._includes = 0
        self._tokens_counted = self._open_braces = 0
        self.start_place = log.source_map.size
        self._text = self._admit(source.file, source.text, source.first_line, self.start_place)
        self.end_place = self.start_place + len(source.text.rstrip())
        self.language = self._read_version()

    def run(self, defines: dict[str, str]) -> None:
        for name, value in self.language.macros().items():
            self._macros.defined[name] = Macro(value)
        for name, value in defines.items():
            try:
                self._define(f" {name} {' '.join(clean(value).split())}", self.start_place, True)
            except Rejected as error:
                self._log.add(f"in the definition of '{name}': {error.message}", self.start_place)
        self._read(self._source.file, self._text, self.start_place, 0)
        self._flush()

    def _admit(self, file: SourceFile, text: str, first_line: int, place: int) -> str:
        source_map = self._log.source_map
        too_large = source_map.size + len(text) > limits.GLSL_CHARACTERS
        start = source_map.add(file, "" if too_large else text, first_line)
        if too_large:
            raise self._log.fatal(f"more than {limits.GLSL_CHARACTERS >> 20} MiB of GLSL", place)
        cleaned = clean(text)
        unclosed = cleaned.find(UNCLOSED_COMMENT)
        if unclosed >= 0 and text.startswith("/*", unclosed):
            raise self._log.fatal("the comment has no closing '*/'", start + unclosed)
        return cleaned

    def _read_version(self) -> Language:
        source = self._source
        match = _VERSION.match(self._text)
        if match:
            self._text = " " * match.end() + self._text[match.end() :]
            place = self.start_place + match.group().index("#")
            try:
                return declared_language(words(match.group(1)), source.stage, place)
            except Rejected as error:
                raise self._log.fatal(error.message, place) from None
        if source.version:
            return Language(source.version, source.es, source.stage, True)
        es = _PRECISION_STATEMENT.search(self._text) is not None
        return Language(100 if es else 110, es, source.stage, True)

    def _read(self, file: SourceFile, text: str, start: int, depth: int) -> None:
        text = "\n" + text
        start -= 1
        conditionals: list[_Conditional] = []
        offset = 0
        while True:
            active = not conditionals or conditionals[-1].active
            match = (_DIRECTIVE if active else _CONDITIONAL).search(text, offset)
            end = match.start() if match else len(text)
            if active and end > offset:
                self._unexpanded.scan(text[offset:end], start + offset)
            if match is None:
                break
            offset = match.end()
            name: str = match.group(1)
            rest: str = match.group(2)
            place = start + offset - len(rest) - len(name)
            try:
                if name in ("if", "ifdef", "ifndef"):
                    conditionals.append(_Conditional(place, not active))
                    self._branch(conditionals[-1], name, rest, place)
                elif name in ("elif", "else", "endif"):
                    if not conditionals:
                        raise Rejected(f"#{name} without #if", place)
                    if name != "elif" and self.language.es and rest.strip():
                        self._log.add(f"unexpected text after #{name}", place)
                    if name == "endif":
                        conditionals.pop()
                    else:
                        self._branch(conditionals[-1], name, rest, place)
                elif name == "include":
                    self._include(file, rest, place, depth)
                else:
                    self._directive(file, name, rest, place)
            except Rejected as error:
                self._log.add(error.message, error.place)
        if conditionals:
            self._log.add("#if without #endif", conditionals[-1].place)

    def _flush(self) -> None:
        """Expands what has been read, which must happen before any macro changes."""
        if self._unexpanded.texts:
            try:
                self.tokens.extend(self._macros.expand(self._unexpanded))
            except Rejected as error:
                raise self._log.fatal(error.message, error.place) from None
            self._unexpanded = Tokens()

    def _branch(self, conditional: _Conditional, name: str, rest: str, place: int) -> None:
        conditional.active = False
        if conditional.had_else:
            raise Rejected(f"#{name} after #else", place)
        conditional.had_else = name == "else"
        if conditional.taken:
            return
        if name == "else":
            conditional.active = True
        elif name in ("ifdef", "ifndef"):
            defined = _macro_name(name, rest, place) in self._macros.defined
            conditional.active = defined == (name == "ifdef")
        else:
            evaluator = self._evaluator(rest, place + len(name))
            conditional.active = evaluator.expression() != 0
            evaluator.finish()
        conditional.taken = conditional.active

    def _evaluator(self, text: str, place: int) -> Evaluator:
        tokens = Tokens()
        tokens.scan(text, place)
        expanded = self._macros.expand(tokens, True)
        return Evaluator(expanded, place + len(text.rstrip()), self.language.es)

    def _directive(self, file: SourceFile, name: str, rest: str, place: int) -> None:
        if name == "define":
            self._flush()
            self._define(rest, place, False)
        elif name == "undef":
            self._flush()
            macro = _macro_name(name, rest, place)
            if macro in _PREDEFINED or (self.language.es and macro.startswith("GL_")):
                raise Rejected(f"'{macro}' cannot be undefined", place)
            self._macros.defined.pop(macro, None)
        elif name == "extension":
            self._extension(words(rest), place)
        elif name == "line":
            self._line(rest, place)
        elif name == "pragma":
            self._pragma(file, "".join(words(rest)), place)
        elif name == "error":
            raise Rejected(f"#error {rest.strip()}", place)
        elif name == "version":
            raise Rejected("#version must come before everything else, and only once", place)
        elif name or rest.strip():
            raise Rejected(f"unknown directive '#{name}'", place)

    def _define(self, text: str, place: int, from_outside: bool) -> None:
        match = _DEFINITION.fullmatch(text)
        if match is None:
            raise Rejected("#define needs a macro name", place)
        name: str = match.group(1)
        if not from_outside and (name in _PREDEFINED or name.startswith("GL_")):
            raise Rejected(f"the macro name '{name}' is reserved", place)
        macro = Macro(match.group(4))
        listed: str | None = match.group(2)
        if listed is not None:
            names = [part.strip() for part in listed.split(",")] if listed.strip() else []
            if not match.group(3) or not all(map(is_name, names)) or len(set(names)) < len(names):
                raise Rejected(f"the parameters of '{name}' must be different names", place)
            macro.parameters = names
        if "##" in macro.text and "##" in (macro.body()[0], macro.body()[-1]):
            raise Rejected("'##' cannot be at either end of a macro", place)
        earlier = self._macros.defined.get(name)
        if earlier is not None and not earlier.same_as(macro) and not from_outside:
            raise Rejected(f"macro '{name}' is already defined differently", place)
        self._macros.defined[name] = macro

    def _extension(self, tokens: list[str], place: int) -> None:
        if len(tokens) != 3 or tokens[1] != ":":
            raise Rejected("expected '#extension NAME : BEHAVIOUR'", place)
        after_code = bool(self.tokens.texts or self._unexpanded.texts)
        if after_code and self.language.es and self.language.version >= 300:
            raise Rejected("#extension must come before any code", place)
        # One set of extensions serves the whole shader, so earlier code must keep what it had.
        if not (after_code and tokens[2] == "disable"):
            self.language.set_extension(tokens[0], tokens[2], place)

    def _line(self, rest: str, place: int) -> None:
        """Changes `__LINE__` and `__FILE__`. Positions still point at the real text."""
        self._flush()
        evaluator = self._evaluator(rest.partition('"')[0], place + len("line"))
        number = evaluator.expression()
        if not evaluator.at_end():
            self._macros.defined["__FILE__"] = Macro(str(evaluator.expression()))
        evaluator.finish()
        names_next_line = self.language.es or self.language.version >= 330
        line = self._log.source_map.line_in_text(place)
        self._macros.line_offset = number - line - int(names_next_line)

    def _pragma(self, file: SourceFile, text: str, place: int) -> None:
        if text == "once":
            self._read_once.add(Path(file.name).resolve())
        elif text == "STDGLinvariant(all)":
            language = self.language
            if language.es and language.version >= 300 and language.stage == "fragment":
                raise Rejected("a fragment shader cannot make all its outputs invariant", place)
            self.all_invariant = True
        elif text.startswith(("optimize(", "debug(")) and self._is_within_braces():
            raise Rejected("this #pragma must be outside any function", place)

    def _is_within_braces(self) -> bool:
        self._flush()
        recent = self.tokens.texts[self._tokens_counted :]
        self._tokens_counted += len(recent)
        self._open_braces += recent.count("{") - recent.count("}")
        return self._open_braces > 0

    def _include(self, parent: SourceFile, rest: str, place: int, depth: int) -> None:
        match = _INCLUDED.fullmatch(rest)
        if match is None:
            raise Rejected('expected #include "FILE" or #include <FILE>', place)
        self._includes += 1
        if depth >= limits.INCLUDE_DEPTH:
            raise self._log.fatal(f"includes nest more than {limits.INCLUDE_DEPTH} deep", place)
        if self._includes > limits.INCLUDES:
            raise self._log.fatal(f"more than {limits.INCLUDES} includes", place)
        name: str = match.group(1) or match.group(2)
        beside = [Path(parent.name).parent] if match.group(1) else []
        path = _find(name, beside + self._include_dirs)
        if path is None:
            raise self._log.fatal(f"cannot find '{name}'; give its folder with -I", place)
        if path.resolve() in self._read_once:
            return
        self._flush()
        file = read_text(path)
        start = self._log.source_map.size
        line_offset, self._macros.line_offset = self._macros.line_offset, 0
        self._read(file, self._admit(file, file.text, 1, place), start, depth + 1)
        self._flush()
        self._macros.line_offset = line_offset


def _find(name: str, folders: list[Path]) -> Path | None:
    try:
        return next((folder / name for folder in folders if (folder / name).is_file()), None)
    except OSError:
        return None


def _macro_name(directive: str, rest: str, place: int) -> str:
    name = rest.strip()
    if not is_name(name):
        raise Rejected(f"#{directive} needs one macro name", place)
    return name
