import asyncio
import os
import time

import pytest
from lsp_client import WHOLE, Editor
from report_support import ROOT, VERTEX, fragment, shader_of

from asbru.driver.inputs import text_input
from asbru.lsp.worker import Worker

pytest.importorskip("pygls")

SHADER = fragment("o = texture(t, uv * 3.0);\no = sin(o);", "uniform sampler2D t;")


@pytest.fixture(scope="module")
def editor():
    with Editor() as editor:
        yield editor


def test_hints_lens_and_hover_agree_with_the_report(editor, tmp_path):
    editor.open(tmp_path / "my shaders é" / "a.frag", SHADER.replace("\n", "\r\n"))
    part = shader_of(SHADER, lines=True).parts[0]
    (sine,) = [line for line in part.lines if line.line == 6]
    assert editor.hints()[5] == f"{sine.cycles.arithmetic:.2f} A"
    assert "0.50 T" in editor.hints()[4]
    (lens,) = editor.ask("codeLens")
    assert lens["range"]["start"]["line"] == 3
    assert f"{part.cost.worst.most:.2f} cycles (arithmetic)" in lens["command"]["title"]
    hover = editor.ask("hover", position={"line": 5, "character": 1})["contents"]["value"]
    assert "FSIN_TABLE" in hover and "TEX" not in hover
    assert editor.ask("hover", position={"line": 0, "character": 0}) is None


def test_a_vertex_shader_has_a_lens_for_each_half(editor, tmp_path):
    editor.open(tmp_path / "a.vert", VERTEX)
    titles = [lens["command"]["title"] for lens in editor.ask("codeLens")]
    assert [title.split(" on ")[0] for title in titles] == ["vertex (position)", "vertex (varying)"]


def test_an_error_is_placed_in_utf_16_and_goes_when_mended(editor, tmp_path):
    editor.open(tmp_path / "a.frag", fragment("/* 😀 */ o = nope;"))
    (error,) = editor.diagnostics()
    assert "'nope'" in error["message"]
    assert [error["range"][end]["character"] for end in ("start", "end")] == [13, 17]
    editor.type(SHADER)
    assert editor.diagnostics() == []


def test_every_prefix_of_a_shader_is_answered(editor, tmp_path):
    editor.open(tmp_path / "a.frag", "")
    for length in range(0, len(SHADER) - 1, 3):
        editor.type(SHADER[:length])
        errors = editor.diagnostics()
        assert errors and not any("internal" in error["message"] for error in errors)


def test_stale_versions_are_dropped(editor, tmp_path):
    editor.open(tmp_path / "stale.frag", SHADER)
    for number in range(30):
        editor.type("\n" * number + SHADER.replace("3.0", "nope"))
    editor.type(SHADER + "\n")
    assert editor.diagnostics() == []
    versions = [each["version"] for each in editor.published if each["uri"] == editor.uri]
    assert versions == sorted(versions) and versions[-1] == editor.version and len(versions) < 30


def test_an_include_is_shown_at_its_directive_and_read_again_when_saved(editor, tmp_path):
    header = tmp_path / "lib.glsl"
    header.write_text("vec4 f(vec4 x) { return nope; }")
    editor.open(header, header.read_text())
    assert editor.diagnostics() == []
    editor.open(tmp_path / "a.frag", fragment("o = f(uv.xyxy);", '\n#include "lib.glsl"'))
    (error,) = editor.diagnostics()
    assert error["range"]["start"]["line"] == 3 and "lib.glsl:1:25" in error["message"]
    header.write_text("vec4 f(vec4 x) { return sin(x); }")
    editor.notify("textDocument/didSave", textDocument={"uri": header.resolve().as_uri()})
    assert editor.diagnostics() == [] and editor.hints()[3].endswith(" A")


def test_it_takes_flags_and_exits_cleanly(tmp_path):
    with Editor("-c", "g72", "-D", "K=2.0", "--stdio") as editor:
        editor.open(tmp_path / "a.frag", fragment("o = uv.xyxy * K;"))
        assert "Mali-G72" in editor.ask("codeLens")[0]["command"]["title"]
        editor.request("shutdown")
        editor.notify("exit")
        assert editor.process.wait(20) == 0


def test_a_worker_that_dies_or_hangs_is_replaced():
    async def scenario():
        worker, source = Worker(), text_input("a.frag", "")
        assert "killed" in (await worker.run(os._exit, 1)).failure.message
        assert (await worker.run(repr, source)).value == repr(source)
        hanging = asyncio.ensure_future(worker.run(time.sleep, 600))
        await asyncio.sleep(0.05)
        hanging.cancel()
        assert (await asyncio.wait_for(worker.run(repr, source), 60)).value == repr(source)
        worker.stop()
        await asyncio.sleep(0.2)

    asyncio.run(scenario())


def test_tune_gives_code_actions_only_when_asked(editor, tmp_path):
    text = (ROOT / "tests/cases/blur-advice.frag").read_text().replace("\n", "\r\n")
    editor.open(tmp_path / "blur.frag", text)

    def actions(trigger):
        return editor.ask(
            "codeAction", range=WHOLE, context={"diagnostics": [], "triggerKind": trigger}
        )

    assert actions(2) == []
    (action,) = actions(1)
    assert actions(2) == [action] and "12.50 -> 4.50 cycles" in action["title"]
    lines = text.splitlines(keepends=True)
    for edit in reversed(action["edit"]["changes"][editor.uri]):
        lines[edit["range"]["start"]["line"] : edit["range"]["end"]["line"]] = [edit["newText"]]
    editor.type("".join(lines))
    assert "4.50 cycles" in editor.ask("codeLens")[0]["command"]["title"]
