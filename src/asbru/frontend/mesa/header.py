"""Reads what comes before a shader's code: Mesa's `shader_info`, and its variables.

    shader: MESA_SHADER_FRAGMENT
    num_ubos: 2
    decl_var uniform INTERP_MODE_NONE none lowp sampler2D image (2, 0, 0)
    impl main {

Of the variables only samplers matter, because Mesa prints a texture operation without its type.
"""

from __future__ import annotations

import math
import re
from typing import Final

from asbru.nir.ir import Shader
from asbru.source import limits, types
from asbru.source.diagnostics import Position, SourceError, SourceFile
from asbru.source.stages import STAGES
from asbru.source.types import Type

_FIELD: Final = re.compile(r"(\w+): (.*)")
_NUMBER: Final = re.compile(r"\b[0-9]{1,19}\b")
_SAMPLER: Final = re.compile(
    r"\b([iu]?)(?:sampler|texture)(1D|2DRect|2DMS|2D|3D|Cube|Buffer|ExternalOES)"
    r"(Array)?(Shadow)?((?:\[[0-9]{1,9}\])*)(?: |$)"
)
_BINDING: Final = re.compile(r", ([0-9]{1,10})\)$")
_DIMENSIONS: Final = {"2DRect": "rect", "2DMS": "ms", "ExternalOES": "external"}
_FIRST_VALHALL_ID: Final = 0x9000
_RESULTS: Final = {"": "float", "i": "int", "u": "uint"}


def sampler_type(spelling: re.Match[str]) -> Type:
    dimension = _DIMENSIONS.get(spelling[2], spelling[2].lower())
    result = _RESULTS[spelling[1]]
    return types.opaque("sampler", dimension, result, bool(spelling[3]), bool(spelling[4]))


def find_sampler_type(text: str) -> Type | None:
    spelling = _SAMPLER.search(text)
    return sampler_type(spelling) if spelling else None


class Header:
    """`lines[first]` names the stage; `code_start` is the index of the line after `impl`."""

    def __init__(self, file: SourceFile, lines: list[str], first: int) -> None:
        self.position = Position(file, first + 1, 1)
        self.fields: dict[str, str] = {}
        self.samplers: dict[int, Type] = {}
        for index in range(first, len(lines)):
            line = lines[index].strip()
            if line.startswith("impl "):
                self.code_start = index + 1
                return
            if line.startswith("decl_var uniform "):
                self._declare_sampler(line)
            elif field := _FIELD.fullmatch(line):
                if field[1] == "shader" and index > first:
                    break
                self.fields[field[1]] = field[2]
        raise SourceError("this shader has no `impl`: the dump is cut short", self.position)

    def _declare_sampler(self, line: str) -> None:
        spelling, binding = _SAMPLER.search(line), _BINDING.search(line)
        if spelling and binding:
            count = math.prod([int(length) for length in _NUMBER.findall(spelling[5])])
            for element in range(min(count, limits.INTERFACE_ENTRIES)):
                self.samplers[int(binding[1]) + element] = sampler_type(spelling)

    def flag(self, name: str) -> bool:
        return self.fields.get(name) == "true"

    def is_for_valhall(self) -> bool:
        """Only a dump from asbru's own driver names its GPU."""
        return self.number("gpu_id") >= _FIRST_VALHALL_ID

    def numbers(self, name: str) -> list[int]:
        return [int(number) for number in _NUMBER.findall(self.fields.get(name, ""))]

    def number(self, name: str, limit: int = 1 << 64) -> int:
        number = [*self.numbers(name), 0][0]
        if number > limit:
            raise SourceError(f"{name} is {number}, and the limit is {limit}", self.position)
        return number

    def bit_set(self, name: str) -> list[int]:
        """A mask, which Mesa prints as ranges: `0,32-34`."""
        members: list[int] = []
        for span in self.fields.get(name, "").split(","):
            if ends := [min(int(end), 63) for end in _NUMBER.findall(span)]:
                members += range(ends[0], ends[-1] + 1)
        return members

    def empty_shader(self) -> Shader:
        name = self.fields["shader"].removeprefix("MESA_SHADER_").lower()
        stages = [stage for stage in STAGES if stage == name]
        if not stages:
            raise SourceError(f"{name} shaders are not supported", self.position)
        if "float_controls_execution_mode" in self.fields:
            raise SourceError("float controls are not supported in Mesa's NIR", self.position)
        shader = Shader(stages[0])
        if shader.stage == "compute":
            size = self.numbers("workgroup_size")
            if len(size) != 3 or 0 in size or "variable" in self.fields["workgroup_size"]:
                raise SourceError("the workgroup must have a fixed size", self.position)
            shader.local_size = (size[0], size[1], size[2])
        properties = {
            "shared_size": self.number("shared_size", limits.SHARED_BYTES),
            "scratch_size": self.number("scratch", limits.SCRATCH_BYTES),
            "early_fragment_tests": int(self.flag("early_fragment_tests")),
            "sample_shading": int(self.flag("uses_sample_shading")),
            "images": self.number("num_images", limits.INTERFACE_ENTRIES),
            "attributes": len(self.bit_set("inputs_read")) if shader.stage == "vertex" else 0,
        }
        shader.properties = {key: value for key, value in properties.items() if value}
        return shader
