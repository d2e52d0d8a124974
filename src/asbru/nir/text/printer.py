"""Prints a shader as NIR text."""

from __future__ import annotations

import json
import math

from asbru.nir import ops
from asbru.nir.alu import BIT_SIZES
from asbru.nir.floats import FRACTION_BITS, from_bits, signed, to_bits
from asbru.nir.intrinsics import IntrinsicOp
from asbru.nir.ir import (
    Block,
    Call,
    Deref,
    Function,
    If,
    Instr,
    Loop,
    Node,
    Phi,
    Shader,
    Tex,
    Variable,
)
from asbru.nir.structure import blocks
from asbru.nir.text.syntax import CHANNELS, VERSION, quoted
from asbru.source.diagnostics import Position
from asbru.source.types import Type


def format(shader: Shader, positions: bool = False) -> str:
    """Text that `parse` reads back. With `positions`, it keeps the source positions too."""
    return Printer(shader, positions).text()


def _settings(settings: dict[str, int | str]) -> str:
    pairs = [
        f"{key}={quoted(value) if isinstance(value, str) else int(value)}"
        for key, value in settings.items()
    ]
    return f" ({', '.join(pairs)})" if pairs else ""


def _channels(indices: tuple[int, ...]) -> str:
    return "".join([CHANNELS[index] if 0 <= index < 4 else "?" for index in indices])


def _constant(pattern: int, bits: int) -> str:
    """Constants have no type, so spell each in the way that looks most natural."""
    if bits not in BIT_SIZES or pattern >> bits:
        return hex(pattern)
    if bits == 1:
        return "true" if pattern else "false"
    whole = signed(pattern, bits)
    if bits == 8 or abs(whole) < 1 << min(FRACTION_BITS.get(bits, 0), 20):
        return str(whole)
    value = from_bits(pattern, bits)
    if math.isfinite(value) and 1e-12 < abs(value) < 1e12:
        for digits in range(1, 18):
            shortest = float(f"{value:.{digits}g}")
            if to_bits(shortest, bits) == pattern:
                return repr(shortest)
    return f"0x{pattern:0{bits // 4}x}"


class _Names:
    """Tells apart things that share a name, as `x`, `x#1`, `x#2`."""

    __slots__ = ("_counts", "given")

    def __init__(self) -> None:
        self.given: dict[object, str] = {}
        self._counts: dict[str, int] = {}

    def of(self, thing: object, name: str) -> str:
        if thing not in self.given:
            count = self._counts.get(name, 0)
            self._counts[name] = count + 1
            self.given[thing] = quoted(name) + (f"#{count}" if count else "")
        return self.given[thing]


class Numbering:
    """The numbers of values and blocks. One that several printers share keeps them stable."""

    def __init__(self) -> None:
        self.values: dict[Instr, int] = {}
        self.blocks: dict[Block, int] = {}


class Printer:
    """Prints invalid shaders too, as well as it can: `%?` is a value that nothing defines."""

    def __init__(
        self, shader: Shader, positions: bool = False, numbering: Numbering | None = None
    ) -> None:
        self._shader = shader
        self._positions = positions
        self._lines: list[str] = []
        self._struct_lines: list[str] = []
        self._structs, self._variables, self._functions = _Names(), _Names(), _Names()
        self._values: dict[Instr, int] = {}
        self._blocks: dict[Block, int] = {}
        for function in shader.functions:
            self._functions.of(function, function.name)
            self._number(function, numbering or Numbering())

    def _number(self, function: Function, known: Numbering) -> None:
        for block in blocks(function.body):
            self._blocks[block] = known.blocks.setdefault(block, len(known.blocks))
            for instr in block.instrs:
                if instr.components:
                    self._values[instr] = known.values.setdefault(instr, len(known.values))

    def text(self) -> str:
        shader = self._shader
        head = [f"nir {VERSION}", f"stage: {shader.stage}"]
        if shader.local_size != (1, 1, 1):
            head.append("local_size: " + ", ".join([str(size) for size in shader.local_size]))
        head += [f"{key}: {int(shader.properties[key])}" for key in sorted(shader.properties)]
        for variable in shader.variables:
            self._declare(variable, "")
        for function in shader.functions:
            self._lines += ["", f"impl {self._functions.of(function, function.name)} {{"]
            for variable in function.variables:
                self._declare(variable, "    ")
            self._body(function.body, "    ")
            self._lines.append("}")
        return "\n".join(head + self._struct_lines + self._lines) + "\n"

    def _at(self, position: Position) -> str:
        if not self._positions:
            return ""
        return f" at {json.dumps(position.file.name)}:{position.line}:{position.column}"

    def _type(self, type: Type) -> str:
        lengths = ""
        while type.base == "array":
            stride = f" stride={type.stride}" if type.stride else ""
            lengths += "[" + f"{type.length or ''}{stride}".strip() + "]"
            type = type.inner
        if type.base == "struct":
            return f"struct {self._struct(type)}{lengths}"
        if type.stride or type.row_major:
            return f"{type.name}<stride={type.stride}{' row_major' * type.row_major}>{lengths}"
        return type.name + lengths

    def _struct(self, type: Type) -> str:
        if type not in self._structs.given:
            fields = [
                f"    {'mediump ' * field.mediump}{self._type(field.type)} {quoted(field.name)}"
                + (f" = {field.offset}" if field.offset >= 0 else "")
                + _settings(field.qualifiers)
                for field in type.fields
            ]
            self._struct_lines += [f"decl_struct {self._structs.of(type, type.name)} {{", *fields]
            self._struct_lines.append("}")
        return self._structs.given[type]

    def _declare(self, variable: Variable, indent: str) -> None:
        line = f"{indent}decl_var {variable.mode} {'mediump ' * variable.mediump}"
        line += f"{self._type(variable.type)} {self._variables.of(variable, variable.name)}"
        line += _settings(variable.qualifiers)
        if variable.initial is not None:
            line += " = {" + ", ".join([hex(pattern) for pattern in variable.initial]) + "}"
        self._lines.append(line + self._at(variable.position))

    def _body(self, body: list[Node], indent: str) -> None:
        lines, inner = self._lines, indent + "    "
        for node in body:
            if isinstance(node, Block):
                lines.append(f"{indent}block b{self._blocks[node]}:")
                lines += [indent + self.instr(one) + self._at(one.position) for one in node.instrs]
            elif isinstance(node, If):
                lines.append(
                    f"{indent}if {self._value(node.condition)}{self._at(node.position)} {{"
                )
                self._body(node.then_body, inner)
                lines.append(f"{indent}}} else {{")
                self._body(node.else_body, inner)
                lines.append(f"{indent}}}")
            elif isinstance(node, Loop):
                lines.append(f"{indent}loop{self._at(node.position)} {{")
                self._body(node.body, inner)
                lines.append(f"{indent}}}")

    def _value(self, value: Instr) -> str:
        return f"%{self._values[value]}" if value in self._values else "%?"

    def instr(self, instr: Instr) -> str:
        result = ""
        if instr.components:
            shape = f"{instr.bits}x{instr.components}" if instr.components > 1 else str(instr.bits)
            result = f"{shape} {self._value(instr)} = "
        name = "@" * isinstance(instr.op, IntrinsicOp) + instr.op.name + "!" * instr.exact
        return f"{result}{name} {self._operands(instr)}".rstrip() + " mediump" * instr.mediump

    def _operands(self, instr: Instr) -> str:
        sources = [self._value(source) for source in instr.srcs]
        op = instr.op
        if isinstance(op, IntrinsicOp):
            return f"({', '.join(sources)})" + _settings(self._indices(instr, op))
        if op is ops.load_const:
            return f"({', '.join([_constant(pattern, instr.bits) for pattern in instr.values])})"
        if op is ops.mov and sources:
            return f"{sources[0]}.{_channels(instr.values)}"
        if op is ops.parameter:
            number = str(instr.values[0])
            return f"{number} &{self._type(instr.type)}" if isinstance(instr, Deref) else number
        if isinstance(instr, Phi):
            edges = [
                (self._blocks.get(pred, -1), src)
                for pred, src in zip(instr.preds, sources, strict=False)
            ]
            return ", ".join([f"b{number}: {source}" for number, source in sorted(edges)])
        if isinstance(instr, Deref):
            return self._deref(instr, sources)
        if isinstance(instr, Tex):
            return self._texture(instr, sources)
        if isinstance(instr, Call):
            return f"{self._functions.of(instr.callee, instr.callee.name)} ({', '.join(sources)})"
        return ", ".join(sources)

    def _indices(self, instr: Instr, op: IntrinsicOp) -> dict[str, int | str]:
        indices = {name: instr.indices[name] for name in op.indices if name in instr.indices}
        indices.update(instr.indices)
        mask = indices.get("write_mask")
        if isinstance(mask, int) and 0 < mask < 16:
            indices["write_mask"] = _channels(tuple([n for n in range(4) if mask >> n & 1]))
        return indices

    def _deref(self, deref: Deref, sources: list[str]) -> str:
        if deref.variable is not None:
            return "&" + self._variables.of(deref.variable, deref.variable.name)
        if deref.op is ops.deref_array:
            return f"&{sources[0]}[{sources[1]}]"
        parent, number = deref.srcs[0], deref.values[0]
        names = [field.name for field in parent.type.fields] if isinstance(parent, Deref) else []
        by_name = number < len(names) and names.index(names[number]) == number
        return f"&{sources[0]}->{quoted(names[number]) if by_name else number}"

    def _texture(self, tex: Tex, sources: list[str]) -> str:
        numbers = {
            "texture": tex.texture_index,
            "sampler": tex.sampler_index,
            "component": tex.component,
        }
        roles = ", ".join(
            [f"{role}: {source}" for role, source in zip(tex.roles, sources, strict=False)]
        )
        settings = _settings({name: number for name, number in numbers.items() if number})
        return f"{tex.sampler.name} ({roles}){settings}"
