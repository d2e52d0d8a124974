"""Translates texture operations.

    16x4 %5 = (float16)txl %4 (coord), %3 (0.000000) (lod), 0 (texture), 0 (sampler)

The line does not say whether the texture is a cube, an array or a volume. That comes from a
comment on the next line, which asbru's driver adds, or else from the sampler's declaration.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from asbru.frontend.mesa.header import Header, find_sampler_type
from asbru.frontend.mesa.syntax import (
    constant_of,
    resource_index,
    table_index,
    to_declared_width,
    to_words,
)
from asbru.nir import ops
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr, Tex
from asbru.nir.op import TEXTURE_OPS
from asbru.source import types
from asbru.source.diagnostics import SourceError

TEXTURE: Final = re.compile(r"\((float|int|uint)(16|32)\)(\w+) (.*)")
_SOURCE: Final = re.compile(r"%([0-9]+)(?: \([^)]*\))?? \(([a-z_]\w*)\)(?=,|$)")
_NUMBER: Final = re.compile(r"\b([0-9]{1,10}) \((texture|sampler|gather_component)\)")
_ROLES: Final = "coord bias lod ddx ddy comparator offset ms_index texture_offset sampler_offset"
# Panfrost's tg4 gives texels in the hardware's order, and a swizzle follows it. asbru's gives
# them in GLSL's order, so this undoes that swizzle in advance.
_HARDWARE_GATHER_ORDER: Final = (3, 2, 0, 1)


def build_texture(
    b: Builder,
    header: Header,
    line: re.Match[str],
    next_line: str,
    components: int,
    value_named: Callable[[str], Instr],
) -> Tex:
    base, name, operands = line[1], line[3], line[4]
    if name not in TEXTURE_OPS or "(offsets)" in operands or "sparse" in operands:
        raise SourceError(f"this form of {name} is not supported", b.position)
    sources: dict[str, Instr] = {}
    for value_name, role in _SOURCE.findall(operands):
        if role not in _ROLES.split():
            raise SourceError(f"the texture source '{role}' is not supported", b.position)
        value = value_named(value_name)
        if role.endswith("_offset"):
            value = resource_index(b, value)
        is_integer = name.startswith(("txf", "txs")) or role.endswith("offset")
        sources[role] = to_words(b, value, "int" if is_integer else "float")
    numbers = {key: table_index(int(number)) for number, key in _NUMBER.findall(operands)}
    index = numbers.get("texture", 0)
    declared = find_sampler_type(next_line) if next_line.lstrip().startswith("//") else None
    declared = declared or header.samplers.get(index + _array_start(sources.get("texture_offset")))
    if declared is None:
        raise SourceError(f"no sampler is declared with the binding {index}", b.position)
    is_query = name in ("txs", "lod", "query_levels", "texture_samples")
    sampler = types.opaque(
        "sampler",
        declared.dimension,
        declared.inner.base if is_query else base,
        declared.arrayed,
        "comparator" in sources,
    )
    tex = Tex(TEXTURE_OPS[name], list(sources.values()), list(sources), sampler, components)
    tex.texture_index, tex.sampler_index = index, numbers.get("sampler", 0)
    tex.component = numbers.get("gather_component", 0)
    b.mediump = line[2] == "16"
    b.insert(tex)
    return tex


def texture_result(b: Builder, tex: Tex, line: re.Match[str]) -> Instr:
    is_gather = tex.op.name == "tg4" and tex.components == 4
    words = b.swizzle(tex, _HARDWARE_GATHER_ORDER) if is_gather else tex
    return to_declared_width(b, words, line[1] + line[2])


def _array_start(offset: Instr | None) -> int:
    """Mesa adds the binding of an array of samplers to a dynamic index into it."""
    return max(constant_of(offset.srcs[1]), 0) if offset and offset.op is ops.iadd else 0
