"""Checks that a program's stages agree on their uniforms and blocks, and collects link errors."""

from __future__ import annotations

from asbru.frontend.shapes import innermost
from asbru.nir.ir import Shader, Variable
from asbru.source.diagnostics import Diagnostic, Position, SourceError
from asbru.source.types import Type


class Problems:
    """Link errors, gathered so that one run reports several."""

    def __init__(self) -> None:
        self._found: list[Diagnostic] = []

    def add(self, message: str, position: Position) -> None:
        self._found.append(Diagnostic(message, position))

    def raise_any(self) -> None:
        if self._found:
            raise SourceError(self._found[0].message, self._found[0].position, self._found[1:])


def same_type(one: Type, other: Type) -> bool:
    if one.name != other.name or one.length != other.length:
        return False
    if one.base == "array":
        return same_type(one.inner, other.inner)
    return all(
        mine.name == theirs.name
        and mine.offset == theirs.offset
        and same_type(mine.type, theirs.type)
        for mine, theirs in zip(one.fields, other.fields, strict=True)
    )


def array_shape(type: Type) -> list[int]:
    shape = []
    while type.base == "array":
        shape.append(type.length)
        type = type.inner
    return shape


def public_name(variable: Variable) -> str:
    """A block goes by its block name, whatever its instances are called."""
    if variable.mode in ("ubo", "ssbo", "push_const") or "block" in variable.qualifiers:
        return innermost(variable.type).name
    return variable.name


def check_stages(shaders: list[Shader]) -> None:
    stages = [shader.stage for shader in shaders]
    for stage in stages:
        if stages.count(stage) > 1:
            raise SourceError(f"a program has one {stage} stage, but several were given")
    if "compute" in stages and len(stages) > 1:
        raise SourceError("a compute shader cannot be linked with other stages")
    written = [shader.properties for shader in shaders if "spirv" not in shader.properties]
    if len({properties.get("es", 0) for properties in written}) > 1:
        raise SourceError("GLSL ES and desktop GLSL shaders cannot be linked together")
    if len({p.get("version") == 100 for p in written if p.get("es")}) > 1:
        raise SourceError("a GLSL ES 1.00 shader cannot be linked with one of a later version")


def disagreement(one: Variable, other: Variable, precision_counts: bool) -> str:
    """Why two stages' declarations of a uniform or block cannot be the same thing, if so."""
    if not same_type(one.type, other.type):
        if one.type.name == other.type.name:
            return "different members"
        return f"different types, {one.type} and {other.type},"
    for key in ("binding", "location", "offset", "packing", "format"):
        mine, theirs = one.qualifiers.get(key), other.qualifiers.get(key)
        if mine is not None and theirs is not None and mine != theirs:
            return f"a different {key}, {mine} and {theirs},"
    if one.initial and other.initial and one.initial != other.initial:
        return "different initialisers"
    if precision_counts and one.mediump != other.mediump and innermost(one.type).is_numeric:
        return "different precisions"
    return ""
