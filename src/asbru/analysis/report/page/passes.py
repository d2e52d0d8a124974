"""The NIR after each pass, packed so that dozens of versions of a large shader stay small."""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections import defaultdict
from typing import Final

from msgspec import Struct

from asbru.analysis.report.page.places import Places
from asbru.driver.compile import optimise_input, run_steps
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.isa.binary import Program
from asbru.nir import ir
from asbru.nir.text import printer

_POSITION: Final = re.compile(r' at ("(?:[^"\\]|\\.)*"):(\d+):\d+(?=( \{)?$)')


class Snapshot(Struct, array_like=True):
    """`rows` is Base64 of deflated JSON, [[place, text], ...]; empty if nothing changed."""

    name: str
    rows: str


class PassRecorder:
    def __init__(self, places: Places, every_pass: bool) -> None:
        self.snapshots: dict[str, list[Snapshot]] = defaultdict(list)
        self._places = places
        self._every_pass = every_pass
        self._latest: dict[str, str] = {}

    def compile(self, source: Input, options: Options) -> Program:
        optimised = optimise_input(source, options, self._record if self._every_pass else None)
        for shader in () if self._every_pass else optimised.shaders:
            self._record("optimise", shader)
        optimised.after_pass = None
        return run_steps(optimised, ["generate_code"]).program()

    def _record(self, name: str, shader: object) -> None:
        assert isinstance(shader, ir.Shader)
        text = printer.format(shader, positions=True)
        is_same = text == self._latest.get(shader.stage)
        self._latest[shader.stage] = text
        self.snapshots[shader.stage].append(Snapshot(name, "" if is_same else self._packed(text)))

    def _packed(self, text: str) -> str:
        rows = json.dumps([self._row(line) for line in text.splitlines()], separators=(",", ":"))
        return base64.b64encode(zlib.compress(rows.encode())).decode()

    def _row(self, line: str) -> tuple[int, str]:
        found = _POSITION.search(line)
        if found is None:
            return 0, line
        place = self._places.number(json.loads(found[1]), int(found[2]))
        return place, line[: found.start()] + line[found.end() :]
