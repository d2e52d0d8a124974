"""Tries an installed, compiled asbru as a user would, on any system. Run it with that Python."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.append(str(CHECKOUT / "tests"))

from lsp_client import Editor  # noqa: E402


def asbru(*arguments: str) -> str:
    print("asbru", *arguments, flush=True)
    command = [sys.executable, "-m", "asbru", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(shutil.copytree(CHECKOUT / "examples", Path(scratch, "my shaders é")))
    assert "(compiled)" in asbru("--version")
    assert "Work registers" in asbru("report", "pond.frag", "--lines", "--advice")
    assert "<title>pond.frag" in asbru("report", "pond.frag", "--format", "html", "--no-advice")
    assert "2 passed" in asbru("run", "demo.shader_test", "histogram.shader_test", "-j2")
    assert "pass" in asbru("verify", "ring.frag", "--validate")
    lines = asbru("compile", ".", "--emit", "json", "-j2", "--no-cache", "-c", "g72").splitlines()
    assert all(json.loads(line)["shaders"] for line in lines)
    with Editor() as editor:
        editor.open("pond.frag", Path("pond.frag").read_text(encoding="utf-8"))
        assert editor.hints()
    os.chdir(CHECKOUT)
