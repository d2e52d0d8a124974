"""What a team gates on: regressions by name, budgets, revisions, blame and pictures."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from report_support import ROOT, command, fragment, rows, sampling, write

from asbru.source.diagnostics import SourceError

LATE = (ROOT / "tests/cases/diff-late-zs.frag").read_text()
EARLY = LATE.replace("    gl_FragDepth = colour.a;\n", "")


def diff(arguments):
    result = command(f"asbru diff {arguments}")
    return result.exit_code, rows(result.stdout)


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        (LATE, "lost early depth test"),
        (LATE.replace("gl_FragDepth = colour.a", "if (colour.a < 0.1) discard"), "new discard"),
    ],
    ids=["depth", "discard"],
)
def test_late_depth_is_a_regression_with_its_line(new, reason):
    write({"old.frag": EARLY, "new.frag": new})
    status, output = diff("old.frag new.frag --fail-above 0")
    assert (status, output[0]) == (1, "Failed: 1 shader") and reason in output[1]
    assert any(row.startswith("new.frag:9 delays the depth") for row in output)
    assert reason in diff("old.frag new.frag")[1][0]
    assert diff("new.frag old.frag --fail-above 0")[0] == 0


def test_the_line_that_grew_is_blamed_though_the_others_moved():
    body = "o = sin(uv.xyxy);\no *= cos(uv.yxyx);"
    write(
        {"old.frag": fragment(body), "new.frag": fragment("\n\n" + body + "\no = pow(o, uv.xyxy);")}
    )
    output = diff("old.frag new.frag")[1]
    assert re.match(
        r"new.frag:9 \+0\.\d\d arithmetic cycles o = pow",
        output[output.index("Lines to blame") + 2],
    )


def test_gpus_have_totals_of_their_own_and_paths_are_relative():
    write({"old/a.frag": sampling(2), "new/a.frag": sampling(4)})
    output = diff(f"'{Path('old').resolve()}' '{Path('new').resolve()}' -c g52 -c g72")[1]
    assert [row for row in output if row.startswith("Texture")] == [
        "Texture cycles 1.00 2.00 +100.0%",
        "Texture cycles 2.00 4.00 +100.0%",
    ]
    assert not any(Path.cwd().name in row for row in output)


def test_a_renamed_file_is_followed_even_if_it_changed():
    write({"old/keep.frag": EARLY, "old/was.frag": sampling(4)})
    write({"new/keep.frag": EARLY, "new/is.frag": sampling(5)})
    status, output = diff("old new --fail-above 5")
    assert status == 1 and output[output.index("Renamed") + 1] == "old/was.frag new/is.frag"


@pytest.mark.parametrize(
    ("file", "table"), [("asbru.toml", "[budget]"), ("pyproject.toml", "[[tool.asbru.budget]]")]
)
def test_a_budget_fails_what_is_new_or_worse(file, table):
    write({"old/a.frag": sampling(9), "new/a.frag": sampling(9), "new/ui/b.frag": EARLY})
    write({file: f"{table}\ncycles = 1"})
    status, output = diff("old new")
    assert status == 0 and "new/ui/b.frag, fragment 1.00 texture" in " ".join(output)
    write({file: f'{table}\nfiles = "new/ui/*"\nstage = "fragment"\ncycles = 0.9'})
    assert diff("old new")[1][1] == "new/ui/b.frag, fragment 1 cycles, over the budget of 0.9"
    write({file: f"{table}\ncycles = 1", "new/a.frag": sampling(10)})
    assert diff("old new")[0] == 1
    write({file: f"{table}\ncylces = 1"})
    with pytest.raises(SourceError, match="cylces"):
        diff("old new")


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")
def test_a_revision_is_compiled_with_the_includes_that_it_had(monkeypatch):
    shader = fragment(
        "o = vec4(0);\nfor (int i = 0; i < TAPS; i++) o += texture(t, uv + float(i));"
    )
    shader = shader.replace("void", '#include "../lib é/a.h"\nuniform sampler2D t;\nvoid')
    write({"s/a.frag": shader, "lib é/a.h": "#include <b.inc>", "inc/b.inc": "#define TAPS 2"})
    git("init")
    git("add", ".")
    git("commit", "-m", "first")
    write({"inc/b.inc": "#define TAPS 4"})
    assert "s/a.frag, fragment 1.00 2.00 +100.0% bound by texture" in diff("HEAD s -I inc")[1]
    monkeypatch.chdir("s")
    assert diff("HEAD a.frag -I ../inc --fail-above 50")[0] == 1
    with pytest.raises(SourceError, match="nor a revision"):
        diff("nowhere a.frag")


def test_pictures_show_where_two_versions_differ():
    tinted = fragment("o = vec4(uv, k, 1);", "uniform float k;")
    write({f"{side}/{name}.frag": tinted for side in ("old", "new") for name in "abc"})
    write({"new/a.frag": tinted.replace("o =", "o = uv.x > 0.75 ? vec4(1) :")})
    write(
        {
            "new/b.frag": tinted.replace("uniform", "uniform float first; uniform").replace(
                "1);", "1) + 0.0 * first;"
            )
        }
    )
    output = diff("old new --pictures")[1]
    assert any(row.startswith("new/a.frag 25.0% of pixels differ") for row in output)
    assert "new/b.frag the same on generated inputs" in output
    with Image.open("asbru-pictures/new_a.frag.difference.png") as picture:
        assert picture.convert("RGB").getbbox() == (192, 0, 256, 256)
