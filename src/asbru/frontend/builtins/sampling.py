"""Building texture operations."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins.precision import full_precision
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr, Tex
from asbru.nir.op import TEXTURE_OPS
from asbru.source.types import Type

_AXES: Final = {"1d": 1, "buffer": 1, "3d": 3, "cube": 3}


def axis_count(sampler: Type) -> int:
    """The components of a coordinate, without the layer."""
    return _AXES.get(sampler.dimension, 2)


def coordinate_count(sampler: Type) -> int:
    return axis_count(sampler) + int(sampler.arrayed)


def size_count(sampler: Type) -> int:
    return coordinate_count(sampler) - int(sampler.dimension == "cube")


def leading(b: Builder, vector: Instr, count: int) -> Instr:
    return vector if vector.components == count else b.swizzle(vector, tuple(range(count)))


def texture_operation(
    b: Builder,
    name: str,
    sampler: Type,
    sources: dict[str, Instr],
    components: int,
    channel: int = 0,
) -> Instr:
    """`sources` maps the roles of `nir.Tex` to values."""
    instr = Tex(TEXTURE_OPS[name], list(sources.values()), list(sources), sampler, components)
    instr.component = channel
    b.insert(instr)
    return instr


def project(b: Builder, sources: dict[str, Instr], divisor: Instr) -> None:
    with full_precision(b):
        scale = b.frcp(divisor)
        for role in ("coord", "comparator"):
            if role in sources:
                sources[role] = b.fmul(sources[role], scale)


def sample(b: Builder, sampler: Type, sources: dict[str, Instr], components: int) -> Instr:
    """A filtered sample, whose level of detail comes from whichever sources are there."""
    if "ddx" in sources:
        return texture_operation(b, "txd", sampler, sources, components)
    if "min_lod" in sources and "bias" not in sources:
        sources["bias"] = b.imm_float(0.0)
    if "lod" not in sources and b.shader.stage != "fragment":
        sources["lod"] = sources.pop("bias") if "bias" in sources else b.imm_float(0.0)
        if "min_lod" in sources:
            sources["lod"] = b.fmax(sources["lod"], sources.pop("min_lod"))
    name = "txl" if "lod" in sources else "txb" if "bias" in sources else "tex"
    return texture_operation(b, name, sampler, sources, components)


def fetch(b: Builder, sampler: Type, sources: dict[str, Instr]) -> Instr:
    if "ms_index" in sources:
        return texture_operation(b, "txf_ms", sampler, sources, 4)
    if "lod" not in sources:
        sources["lod"] = b.imm_int(0)
    return texture_operation(b, "txf", sampler, sources, 4)


def size(b: Builder, sampler: Type, sources: dict[str, Instr]) -> Instr:
    if "lod" not in sources:
        sources["lod"] = b.imm_int(0)
    return texture_operation(b, "txs", sampler, sources, size_count(sampler))


def gather_each(
    b: Builder, sampler: Type, sources: dict[str, Instr], offsets: list[Instr], channel: int
) -> Instr:
    """Texel (i0, j0) of the footprint at each of four offsets."""
    footprints = [
        texture_operation(b, "tg4", sampler, {**sources, "offset": offset}, 4, channel)
        for offset in offsets
    ]
    return b.vec([b.channel(footprint, 3) for footprint in footprints])
