"""`asbru diff`."""

import re
from pathlib import Path

import pytest
from report_support import VERTEX, command, fragment, holding, rows, sampling, write

from asbru.analysis.diff.matching import match_names
from asbru.source.diagnostics import SourceError

COMPUTE = "#version 310 es\nlayout(local_size_x = 1) in;\nvoid main() {}"
OPEN_LOOP = fragment("for (int i = 0; i < n; i++) o += texture(t, o.xy);", "uniform int n; @")
OPEN_LOOP = OPEN_LOOP.replace("@", "uniform sampler2D t;")


@pytest.fixture
def folders():
    write({"old/same.vert": VERTEX, "new/same.vert": VERTEX})
    write({"old/up.frag": sampling(4), "new/up.frag": sampling(5)})
    write({"old/sub/down.frag": sampling(8), "new/sub/down.frag": sampling(4)})
    write({"old/gone.comp": COMPUTE, "new/fresh.frag": sampling(1)})


def status(old, new, flags):
    write({"old.frag": old, "new.frag": new})
    result = command(f"asbru diff old.frag new.frag {flags}")
    return result.exit_code, rows(result.stdout)[1 if flags else -1]


def test_folders_are_compared_by_name(folders):
    result = command("asbru diff old new")
    output = rows(result.stdout)
    assert result.exit_code == 0
    assert output[0] == "Worse: 1 shader."
    assert output[2] == "4 shaders compared: 1 helped, 1 hurt, 2 unchanged; 1 gained, 1 lost."
    # Two shaders sample, and sqrt(5/4 * 4/8) is 0.791.
    assert "Texture cycles 6.00 4.50 -25.0% -20.9% 1 1" in output
    assert "new/up.frag, fragment 2.00 2.50 +25.0% bound by texture" in output
    assert "new/sub/down.frag, fragment 4.00 2.00 -50.0% bound by texture" in output
    assert output[output.index("Gained") + 2].startswith("new/fresh.frag, fragment 0.50 texture")
    assert output[output.index("Lost") + 1] == "old/gone.comp removed"


def test_reports_and_sources_give_the_same_comparison(folders):
    for side in ("old", "new"):
        command(f"asbru report {side} --format json -o {side}.json")
    sides = ["old new", "old.json new", "old new.json", "old.json new.json"]
    outputs = [command(f"asbru diff {pair}").stdout for pair in sides]
    assert len({re.sub(r"(?s)Lines to blame.*?\n\n", "", each) for each in outputs}) == 1


def test_a_report_chooses_the_gpus_and_the_level():
    write({"a.frag": sampling(2)})
    command("asbru report a.frag -c g31 -c g72 -O0 --format json -o base.JSON")
    assert "2 shaders compared: 0 helped, 0 hurt" in command("asbru diff base.JSON a.frag").stdout
    assert "2 helped" in command("asbru diff base.JSON a.frag -O2").stdout
    with pytest.raises(SourceError, match="no figures for Mali-G52, only for Mali-G31, Mali-G72"):
        command("asbru diff base.JSON a.frag -c g52")
    with pytest.raises(SourceError, match="made with no --loop-count"):
        command("asbru diff base.JSON a.frag --loop-count 4")


@pytest.mark.parametrize(("limit", "expected"), [("24.9", 1), ("25", 0), ("30%", 0), ("-1", 2)])
def test_the_limit_is_on_the_bound_pipeline(limit, expected):
    write({"old.frag": sampling(4), "new.frag": sampling(5)})
    assert command(f"asbru diff old.frag new.frag --fail-above {limit}").exit_code == expected


def test_growth_on_another_pipeline_hurts_but_does_not_fail():
    busier = sampling(8).replace("o =", "o = sin(uv.x) *")
    assert status(sampling(8), busier, "--fail-above 0")[0] == 0
    assert "1 hurt" in command("asbru diff old.frag new.frag").stdout


@pytest.mark.parametrize(
    ("old", "new", "reason"), [(2, 10, "lost occupancy"), (10, 18, "new spills")]
)
def test_lost_occupancy_and_new_spills_fail_at_any_limit(old, new, reason):
    flags = "-O1 --fail-above 100000"
    assert status(holding(old), holding(new), flags) == (1, f"new.frag, fragment {reason}")
    assert status(holding(new), holding(old), flags)[0] == 0


def test_only_the_new_side_must_compile():
    assert status(sampling(1), "?", "")[0] == 1
    write({"old/a.frag": "?", "old/b.frag": sampling(1)})
    write({"new/a.frag": sampling(1), "new/b.frag": sampling(1)})
    done = command("asbru diff old new")
    assert done.exit_code == 0 and "compiles now" in done.stdout


def test_a_baseline_that_does_not_compile_compares_nothing():
    write({"old.frag": "?", "new.frag": sampling(1)})
    done = command("asbru diff old.frag new.frag --fail-above 0")
    assert (done.exit_code, done.stdout) == (1, "") and "nothing was compared" in done.stderr


def test_a_loop_of_unknown_length_is_marked_until_it_is_given_one():
    assert status(sampling(4), OPEN_LOOP, "")[1].startswith("* counts a loop of unknown length")
    assert status(sampling(4), OPEN_LOOP, "--loop-count 8 --fail-above 5") == (
        1,
        "new.frag, fragment bound cycles +100.0%",
    )


@pytest.mark.posix
def test_markdown_keeps_a_name_as_text():
    name = "a|`<b>*.frag"
    write({f"old/{name}": sampling(4), f"new/{name}": sampling(5)})
    command("asbru diff old new --format markdown -o out.md")
    row = r"| `` new/a\|`<b>*.frag, fragment `` | 2.00 | 2.50 | +25.0% | bound by texture |"
    assert row in Path("out.md").read_text().splitlines()


def test_sides_with_nothing_in_common_or_missing_are_mistakes():
    write(
        {
            "old/a.vert": VERTEX,
            "old/b.vert": VERTEX,
            "new/c.frag": sampling(1),
            "new/d.frag": sampling(1),
        }
    )
    done = command("asbru diff old new --fail-above 0")
    assert done.exit_code == 1 and "no shader here matches" in done.stderr
    with pytest.raises(SourceError, match="olde: cannot read"):
        command("asbru diff olde new --fail-above 0")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["/x/y/a.fs", "/x/y/b.fs"], ["s/a.fs", "s/c.fs"], {"s/a.fs": "/x/y/a.fs"}),
        ([r"C:\s\a.fs", r"C:\s\d\a.fs"], ["d/a.fs", "b.fs"], {"d/a.fs": r"C:\s\d\a.fs"}),
        (["o/d/a.fs", "o/d/b.fs"], ["n/d/a.fs", "n/e/b.fs"], {"n/d/a.fs": "o/d/a.fs"}),
        (["a.fs [A=1]", "a.fs [A=2]"], ["b.fs [A=2]"], {"b.fs [A=2]": "a.fs [A=2]"}),
    ],
)
def test_names_match_wherever_the_sides_were_kept(old, new, expected):
    assert match_names(old, new) == expected
