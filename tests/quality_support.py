"""Some dozens of small programs, each of which needs some optimisation."""

import re
from pathlib import Path

from asbru.driver.api import program_input
from asbru.driver.compile import compile_input

_HEADER = "#version 310 es\nprecision highp float;\nprecision highp int;\n"


def programs():
    found = {}
    text = (Path(__file__).parent / "quality" / "shaders.txt").read_text()
    _, *pieces = re.split(r"^== (.*)\n", text, flags=re.MULTILINE)
    for name, source in zip(pieces[::2], pieces[1::2], strict=True):
        found.setdefault(Path(name).stem, {})[name] = (
            source if name.endswith(".nir") else _HEADER + source
        )
    return found


def compile_observed(files, options, after_pass):
    return compile_input(program_input(files), options, after_pass)
