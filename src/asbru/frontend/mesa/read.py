"""Reads one shader of Mesa's text, a line at a time, into a linked asbru shader.

The text must be from after Mesa has lowered variables to intrinsics, as it has by the time that
Panfrost calls its back end. Positions point into the text.
"""

from __future__ import annotations

import re
from typing import Final

from asbru.frontend.mesa.alu import build_alu
from asbru.frontend.mesa.header import Header
from asbru.frontend.mesa.intrinsics import Intrinsics, boolean
from asbru.frontend.mesa.syntax import SOURCE, Intrinsic
from asbru.frontend.mesa.textures import TEXTURE, build_texture, texture_result
from asbru.nir import ops
from asbru.nir.alu import BIT_SIZES, MAX_COMPONENTS
from asbru.nir.builder import Builder
from asbru.nir.ir import Block, Instr, Phi, Shader
from asbru.nir.text.syntax import CHANNELS
from asbru.nir.validation.shader import validate
from asbru.source import limits, sysvals
from asbru.source.diagnostics import Position, SourceError, SourceFile

# `div` and `con` are the results of Mesa's divergence analysis.
_DEFINITION: Final = re.compile(r"(?:div |con )?([0-9]{1,2})(?:x([0-9]{1,2}))? +%([0-9]+) = (.*)")
_ALU: Final = re.compile(r"(\w+)(!?)(?:\.nsw)?(?:\.nuw)?(?: (.*))?")
_INTRINSIC: Final = re.compile(
    r"@(\w+)(?: \(((?:%[0-9]+(?: \([^)]*\))?(?:, )?)++)\))?(?: \((.*)\))?"
)
_PATTERN: Final = re.compile(r"0x[0-9a-f]{1,16}\b|true|false")
_EDGE: Final = re.compile(r"(b[0-9]+): %([0-9]+)")
_LABEL: Final = re.compile(r"(?:div |con )?block (b[0-9]+):")
_LOOP: Final = re.compile(r"(?:div |con )?loop \{")
_TOO_EARLY: Final = (
    "this dump is from before Mesa lowered its variables; "
    "use one from after panfrost_nir_lower_sysvals"
)


def read_dump(file: SourceFile, start: int = 0) -> Shader:
    """The shader at the offset `start`, which `find_dumps` gave."""
    lines = file.text.split("\n")
    header = Header(file, lines, file.text.count("\n", 0, start))
    shader = _Reader(file, lines, header).read()
    validate(shader)
    return shader


class _Reader:
    def __init__(self, file: SourceFile, lines: list[str], header: Header) -> None:
        self._file = file
        self._lines = lines
        self._header = header
        self._b = Builder(header.empty_shader())
        first = header.code_start
        last = next((n for n in range(first, len(lines)) if lines[n].rstrip() == "}"), len(lines))
        code = "\n".join(lines[first:last])
        self._intrinsics = Intrinsics(self._b, header, code)
        self._values: dict[str, Instr] = {}
        self._unreadable: dict[str, str] = {}
        self._labels: dict[str, Block] = {}
        self._edges: list[tuple[Phi, str, str]] = []
        self._open: list[str] = []
        self._run = ("", 0)
        self._run_position = header.position

    def read(self) -> Shader:
        b = self._b
        for index in range(self._header.code_start, len(self._lines)):
            whole = self._lines[index]
            line = whole.partition("//")[0].strip()
            if not line:
                continue
            b.position = Position(self._file, index + 1, len(whole) - len(whole.lstrip()) + 1)
            b.mediump = b.exact = False
            if line == "}" and not self._open:
                return self._finish()
            if definition := _DEFINITION.fullmatch(line):
                self._define(definition)
            elif line[0] == "@":
                self._intrinsics.translate(self._intrinsic(line, 0, 0))
            else:
                self._control_flow(line)
        raise SourceError("the dump is cut short: `impl` is never closed", self._header.position)

    def _finish(self) -> Shader:
        shader = self._b.shader
        self._intrinsics.io.store_outputs()
        for phi, label, name in self._edges:
            self._b.position = phi.position
            if label not in self._labels:
                raise self._error(f"no block is called {label}")
            phi.preds.append(self._labels[label])
            phi.srcs.append(self._value(name))
        blocks = self._header.number("num_ubos", limits.UNIFORM_BLOCKS + 1)
        shader.properties.setdefault(sysvals.BLOCK, blocks)
        declared = 16 * self._header.number("uniforms", limits.UNIFORM_BLOCK_BYTES // 16)
        size = max(declared, self._intrinsics.memory.default_block_end)
        shader.properties["default_block_size"] = size
        if self._header.flag("untyped_color_outputs"):  # As in Mesa's blits.
            shader.properties["untyped_colours"] = 1
        return shader

    def _error(self, message: str) -> SourceError:
        return SourceError(message, self._b.position)

    def _control_flow(self, line: str) -> None:
        b = self._b
        if label := _LABEL.fullmatch(line):
            self._labels[label[1]] = b.block
        elif line == "}":
            if self._open.pop() == "loop":
                b.pop_loop()
            else:
                b.pop_if()
        elif line == "} else {" and self._open[-1:] == ["if"]:
            b.push_else()
        elif len(self._open) >= limits.NIR_NESTING:
            raise self._error(f"nested more than {limits.NIR_NESTING} deep")
        elif line.startswith("if ") and (conditions := self._sources(line)):
            b.push_if(boolean(b, conditions[0]))
            self._open.append("if")
        elif _LOOP.fullmatch(line):
            b.push_loop()
            self._open.append("loop")
        elif line in ("break", "continue"):
            b.jump(ops.break_ if line == "break" else ops.continue_)
        elif line == "return" or line.startswith("call "):
            raise self._error(_TOO_EARLY)
        elif not line.startswith("decl_var "):
            raise self._error("expected an instruction, a block, an if or a loop")

    def _value(self, name: str) -> Instr:
        value = self._values.get(name)
        if value is None:
            raise self._error(self._unreadable.get(name, f"%{name} is not defined"))
        return value

    def _sources(self, text: str) -> list[Instr]:
        sources: list[Instr] = []
        for name, swizzle in SOURCE.findall(text):
            value = self._value(name)
            if swizzle:
                if swizzle.strip(CHANNELS[: value.components]) or len(swizzle) > MAX_COMPONENTS:
                    raise self._error(f"%{name} has no components .{swizzle}")
                value = self._b.swizzle(value, [CHANNELS.index(letter) for letter in swizzle])
            sources.append(value)
        return sources

    def _intrinsic(self, text: str, components: int, bits: int) -> Intrinsic:
        parts = _INTRINSIC.fullmatch(text)
        if parts is None:
            raise self._error("expected an intrinsic: @name (sources) (indices)")
        if "deref" in parts[1]:
            raise self._error(_TOO_EARLY)
        sources = self._sources(parts[2] or "")
        return Intrinsic(parts[1], sources, parts[3] or "", components, bits, self._b.position)

    def _define(self, definition: re.Match[str]) -> None:
        bits, components = int(definition[1]), int(definition[2] or 1)
        name, text = definition[3], definition[4]
        if bits not in BIT_SIZES or not 0 < components <= MAX_COMPONENTS:
            raise self._error(f"values of {components} x {bits} bits are not supported")
        value = self._operation(name, text, components, bits)
        if value is None:
            is_deref = text.startswith("deref_")
            self._unreadable[name] = _TOO_EARLY if is_deref else f"{text.split()[0]} is unsupported"
        elif value.bits != bits or value.components != components:
            raise self._error(f"the result does not have {components} x {bits} bits")
        else:
            self._values[name] = value

    def _operation(self, name: str, text: str, components: int, bits: int) -> Instr | None:
        b, intrinsics = self._b, self._intrinsics
        if parts := _ALU.fullmatch(text):
            return self._named_operation(parts[1], bool(parts[2]), parts[3] or "", components, bits)
        if line := TEXTURE.fullmatch(text):
            next_line = self._file.line(b.position.line + 1)
            tex = build_texture(b, self._header, line, next_line, components, self._value)
            if tex.op.name == "txs":
                intrinsics.system_values.note_texture_size(name, tex)
            return texture_result(b, tex, line)
        call = self._intrinsic(text, components, bits)
        value = intrinsics.translate(call)
        intrinsics.system_values.note_intrinsic(name, call, value)
        return value

    def _named_operation(
        self, op: str, exact: bool, operands: str, components: int, bits: int
    ) -> Instr | None:
        b = self._b
        if op == "load_const":
            # The bits come first. What follows `=` is the same value in other notations.
            words = _PATTERN.findall(operands.partition("=")[0])
            patterns = [int(word == "true") if word.isalpha() else int(word, 16) for word in words]
            if any(pattern >> bits for pattern in patterns):
                raise self._error(f"the constant does not fit in {bits} bits")
            return b.constant(patterns, bits)
        if op == "undefined":
            return b.undef(components, bits)
        if op == "phi":
            phi = Phi(components, bits)
            self._edges += [(phi, label, name) for label, name in _EDGE.findall(operands)]
            return b.insert(phi)
        if op.startswith("deref_"):
            return None
        sources = self._sources(operands)
        # Mesa has split each vector operation into a run of scalar ones. They share a position,
        # as in other front ends, which is how the back end finds lanes to pair.
        line = b.position.line
        if self._run == (op, line - 1):
            b.position = self._run_position
        self._run, self._run_position = (op, line), b.position
        if op == "u2f32" and sources and (corner := self._intrinsics.pixel_as_float(sources[0])):
            return corner
        return build_alu(b, op, exact, sources, bits)
