"""What `asbru report` does as a process of its own: on a terminal, and as it starts."""

import contextlib
import os
import subprocess
import sys

import pytest
from report_support import sampling, write

from asbru.analysis.report.text.terminal import columns, styled, unstyled

pty = pytest.importorskip("pty", exc_type=ImportError)

ASBRU = [sys.executable, "-m", "asbru"]


def on_a_terminal(line, **environment):
    ours, theirs = pty.openpty()
    settings = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen([*ASBRU, *line.split()], stdout=theirs, stderr=theirs, env=settings):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(ours, 1 << 16):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_colour_unless_it_is_refused():
    write({"a.frag": sampling(1)})
    coloured = on_a_terminal("report a.frag")
    plain = on_a_terminal("report a.frag", NO_COLOR="1")
    assert coloured != plain == unstyled(coloured)


def test_a_long_batch_has_a_progress_bar():
    write({f"s/{n}.frag": "void main() {}" for n in range(20)})
    shown = on_a_terminal("report s -j1")
    assert shown.index("Compiling") < shown.index("20 programs on Mali-G52")


def test_html_is_not_poured_into_a_terminal():
    write({"a.frag": sampling(1)})
    assert "html needs a file" in on_a_terminal("report a.frag --format html")


def test_a_plain_report_loads_no_heavy_library():
    write({"a.frag": sampling(1)})
    arguments = [sys.executable, "-X", "importtime", *ASBRU[1:], "report", "a.frag", "--no-cache"]
    ran = subprocess.run(arguments, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in ran.stderr.splitlines()}
    assert "msgspec" in loaded
    assert not loaded & {"numpy", "rich", "jinja2", "PIL", "importlib.metadata"}


def test_columns_line_up_by_what_is_seen():
    table = columns([["水面", "1"], [styled("abc", "bold"), "22"], ["e\u0301", "3"]], "<>", "")
    assert list(map(unstyled, table)) == ["水面   1", "abc   22", "e\u0301      3"]
