import shlex

import pytest
import typer.main
from typer.testing import CliRunner

from asbru.cli.app import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_whose_flags_exist(name):
    command = COMMANDS[name]
    flags = {flag for each in command.params for flag in each.opts + each.secondary_opts}
    examples = [line for line in command.help.splitlines() if line.startswith(f"asbru {name}")]
    assert examples
    for example in examples:
        for word in shlex.split(example.partition("|")[0], comments=True):
            if word.startswith("-") and word != "-":
                assert (word if word.startswith("--") else word[:2]) in flags, example


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("asbru dis", "disasm"),
        ("asbru compile --em", "--emit"),
        ("asbru compile -c Mali-G61", "Mali-G610"),
    ],
)
def test_the_shell_completes(typed, offered):
    environment = {
        "_ASBRU_COMPLETE": "complete_bash",
        "COMP_WORDS": typed,
        "COMP_CWORD": str(typed.count(" ")),
    }
    result = CliRunner().invoke(app, env=environment, prog_name="asbru")
    assert result.stdout.split() == [offered]
