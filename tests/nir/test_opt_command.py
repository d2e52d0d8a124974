import pytest
from typer.testing import CliRunner

from asbru import nir
from asbru.cli.app import app
from asbru.passes.registry import PASSES

TEXT = """
32 %0 = load_input 0 (base=2)
32 %1 = fneg %0
32 %2 = fabs %1
store_output %2, 0
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a b.nir").write_text(TEXT)
    return tmp_path / "a b.nir"


def opt(*arguments, input=None):
    return CliRunner().invoke(app, ["opt", *map(str, arguments)], input=input)


def test_passes_run_in_order(path):
    result = opt(path, "--passes", "simplify,dce", "--check")
    assert result.exit_code == 0
    assert "fabs" in result.output and "fneg" not in result.output


def test_standard_input_and_positions():
    assert 'fneg %1 at "<stdin>":3:1' in opt("-", "--positions", input=TEXT).output


def test_an_unknown_pass_is_wrong_usage(path):
    assert opt(path, "--passes", "dce,polish").exit_code == 2
    assert opt("--list").stdout.split() == list(PASSES)


def test_check_names_a_pass_that_changes_behaviour(path, monkeypatch):
    def drop_abs(shader):
        return nir.rewrite(shader, lambda b, i: i.srcs[0] if i.op is nir.ops.fabs else None)

    monkeypatch.setitem(PASSES, "drop_abs", drop_abs)
    output = path.with_name("out.nir")
    assert "after drop_abs" in str(opt(path, "-p", "drop_abs", "--check", "-o", output).exception)
    assert not output.exists()
