"""Sampling textures, and reading and writing images."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins import images, sampling
from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.enumerations import IMAGE_OPERANDS
from asbru.frontend.spirv.context import FLOAT, INTEGER, Context, Handler, Result, kind_of
from asbru.frontend.spirv.type_table import retyped
from asbru.frontend.spirv.values import Handle
from asbru.nir.access import COHERENT, VOLATILE, add_access
from asbru.nir.ir import Deref, Instr
from asbru.source.types import Type

# The roles of the ids that each image operand brings. A scope changes nothing on one GPU.
_ROLES: Final = {
    "Bias": "bias",
    "Lod": "lod",
    "Grad": "ddx ddy",
    "ConstOffset": "offset",
    "Offset": "offset",
    "ConstOffsets": "offsets",
    "Offsets": "offsets",
    "Sample": "ms_index",
    "MinLod": "min_lod",
    "MakeTexelAvailable": "scope",
    "MakeTexelVisible": "scope",
}
_ACCESS_BITS: Final = {
    "MakeTexelAvailable": COHERENT,
    "MakeTexelVisible": COHERENT,
    "NonPrivateTexel": COHERENT,
    "VolatileTexel": VOLATILE,
}
_TEXEL_BASES: Final = {"SignExtend": "int", "ZeroExtend": "uint"}


def _operand_names(i: Instruction, index: int) -> list[str]:
    return IMAGE_OPERANDS.accept_mask(i, i.words[index] if index < len(i.words) else 0)


def _optional_ids(i: Instruction, index: int, type: Type, allowed: str) -> dict[str, int]:
    """The ids that follow the mask of image operands at `index`, by role."""
    names = _operand_names(i, index)
    for name in names:
        if _TEXEL_BASES.get(name, type.inner.base) != type.inner.base:
            raise i.error(f"image operand {name} is not supported on a {type}")
    roles = [role for name in names for role in _ROLES.get(name, "").split()]
    ids = {role: i.word(at) for at, role in enumerate(roles, index + 1) if role != "scope"}
    for role in ids:
        if role not in allowed.split():
            raise i.error(f"a {role} operand is not supported here")
    return ids


def _leading(c: Context, i: Instruction, id: int, kind: str, count: int) -> Instr:
    value = c.words_by_id(i, id, kind)
    if value.components < count:
        raise i.error(f"%{id} needs {count} components")
    return sampling.leading(c.b, value, count)


def _optional(
    c: Context, i: Instruction, ids: dict[str, int], type: Type, level_kind: str
) -> dict[str, Instr]:
    sources = {}
    for role, id in ids.items():
        count = sampling.axis_count(type) if role in ("ddx", "ddy", "offset") else 1
        kind = INTEGER if role in ("offset", "ms_index") else level_kind
        sources[role] = _leading(c, i, id, kind, count)
    if "offset" in sources and type.dimension == "cube":
        raise i.error("a cube map takes no offset")
    return sources


def _texture(c: Context, i: Instruction, filtered: bool) -> tuple[Type, dict[str, Instr]]:
    """The type to sample as, and the derefs of operand 2."""
    handle = c.handle(i, 2)
    type = handle.image.type
    if type.base not in ("texture", "sampler"):
        raise i.error(f"a {type} is not a texture")
    if filtered and type.base == "texture" and handle.sampler is None:
        raise i.error("the image has no sampler")
    if filtered and type.dimension in ("ms", "buffer"):
        raise i.error(f"a {type} cannot be filtered")
    sources: dict[str, Instr] = {"texture_deref": c.deref(i, handle.image)}
    if handle.sampler is not None:
        sources["sampler_deref"] = c.deref(i, handle.sampler)
    return retyped(type, "sampler", "Dref" in i.name), sources


def _sample(c: Context, i: Instruction) -> Result:
    b = c.b
    type, sources = _texture(c, i, filtered=True)
    count = sampling.coordinate_count(type)
    sources["coord"] = _leading(c, i, i.word(3), FLOAT, count)
    if type.shadow:
        sources["comparator"] = c.words(i, 4, FLOAT, 1)
    if "Proj" in i.name:
        sampling.project(b, sources, b.channel(_leading(c, i, i.word(3), FLOAT, count + 1), count))
    allowed = "lod ddx ddy offset" if "Explicit" in i.name else "bias offset min_lod"
    ids = _optional_ids(i, 5 if type.shadow else 4, type, allowed)
    if "lod" in ids and "ddx" in ids:
        raise i.error("it has both a level and gradients")
    sources.update(_optional(c, i, ids, type, FLOAT))
    return sampling.sample(b, type, sources, 1 if type.shadow else 4)


def _gather(c: Context, i: Instruction) -> Result:
    type, sources = _texture(c, i, filtered=True)
    sources["coord"] = _leading(c, i, i.word(3), FLOAT, sampling.coordinate_count(type))
    channel = 0 if type.shadow else c.integer(i, i.word(4))
    if channel > 3 or type.dimension in ("1d", "3d"):
        raise i.error(f"component {channel} of a {type} cannot be gathered")
    if type.shadow:
        sources["comparator"] = c.words(i, 4, FLOAT, 1)
    ids = _optional_ids(i, 5, type, "offset offsets")
    if "offsets" in ids:
        offsets = c.whole(i, c.data(i, ids["offsets"]))
        if [(offset.components, offset.bits) for offset in offsets] != [(2, 32)] * 4:
            raise i.error("it needs four offsets of two components")
        return sampling.gather_each(c.b, type, sources, offsets, channel)
    sources.update(_optional(c, i, ids, type, FLOAT))
    return sampling.texture_operation(c.b, "tg4", type, sources, 4, channel)


def _fetch(c: Context, i: Instruction) -> Instr:
    b = c.b
    type, sources = _texture(c, i, filtered=False)
    if type.dimension == "cube":
        raise i.error("a cube map cannot be fetched from")
    sources["coord"] = _leading(c, i, i.word(3), INTEGER, sampling.coordinate_count(type))
    if c.types.facts(c.handle(i, 2).image.type).format == "subpass":
        if c.shader.stage != "fragment" or type.arrayed:
            raise i.error("only a fragment shader has input attachments, and they have no layers")
        mediump, b.mediump = b.mediump, False
        pixel = b.f2i32(b.swizzle(b.intrinsic("load_frag_coord", [], 4), (0, 1)))
        sources["coord"] = b.iadd(pixel, sources["coord"])
        b.mediump = mediump
    ids = _optional_ids(i, 4, type, "ms_index offset" if type.dimension == "ms" else "lod offset")
    if type.dimension == "ms" and "ms_index" not in ids:
        raise i.error("a multisampled image needs a sample")
    sources.update(_optional(c, i, ids, type, INTEGER))
    return sampling.fetch(b, type, sources)


def image_coordinate(c: Context, i: Instruction, id: int, type: Type) -> Instr:
    return _leading(c, i, id, INTEGER, min(sampling.coordinate_count(type), 3))


def _storage_image(c: Context, i: Instruction, index: int) -> Deref:
    image = c.handle(i, index).image
    if image.type.base != "image":
        raise i.error(f"a {image.type} is not a storage image")
    return c.deref(i, image)


def _access(c: Context, i: Instruction, index: int, operands: list[Instr]) -> Instr:
    image = _storage_image(c, i, index)
    coordinate = image_coordinate(c, i, i.word(index + 1), image.type)
    mask = index + 2 + len(operands)
    ids = _optional_ids(i, mask, image.type, "ms_index")
    sample = _optional(c, i, ids, image.type, INTEGER).get("ms_index")
    made = images.access(c.b, "store" if operands else "load", image, coordinate, sample, operands)
    for name in _operand_names(i, mask):
        add_access(made, _ACCESS_BITS.get(name, 0))
    return add_access(made, c.handle(i, index).image.access)


def _read(c: Context, i: Instruction) -> Result:
    is_storage = c.handle(i, 2).image.type.base == "image"
    texel = _access(c, i, 2, []) if is_storage else _fetch(c, i)
    return sampling.leading(c.b, texel, c.result_type(i).rows)


def _write(c: Context, i: Instruction) -> Result:
    kind = FLOAT if kind_of(c.type_of(i, 2)) == FLOAT else INTEGER
    _access(c, i, 0, [images.padded(c.b, c.words(i, 2, kind))])
    return None


def _query(c: Context, i: Instruction) -> Result:
    b, what = c.b, i.name.removeprefix("ImageQuery")
    b.mediump = False
    if c.handle(i, 2).image.type.base == "image" and what in ("Size", "Samples"):
        image = _storage_image(c, i, 2)
        return (
            images.size(b, image) if what == "Size" else b.intrinsic("image_deref_samples", [image])
        )
    type, sources = _texture(c, i, filtered=what == "Lod")
    if what == "Lod":
        sources["coord"] = _leading(c, i, i.word(3), FLOAT, sampling.axis_count(type))
        return sampling.texture_operation(b, "lod", type, sources, 2)
    if what == "SizeLod":
        sources["lod"] = c.words(i, 3, INTEGER, 1)
    if what.startswith("Size"):
        return sampling.size(b, type, sources)
    name = "query_levels" if what == "Levels" else "texture_samples"
    return sampling.texture_operation(b, name, type, sources, 1)


def _combine(c: Context, i: Instruction) -> Result:
    image = c.handle(i, 2).image
    if i.name == "Image":
        return Handle(image)
    sampler = c.handle(i, 3).image
    if sampler.type.base != "sampler_state":
        raise i.error(f"a {sampler.type} is not a sampler")
    return Handle(image, sampler)


def handlers() -> dict[str, Handler]:
    samples = [
        f"ImageSample{projection}{depth}{level}Lod"
        for projection in ("", "Proj")
        for depth in ("", "Dref")
        for level in ("Implicit", "Explicit")
    ]
    return {
        " ".join(samples): _sample,
        "ImageGather ImageDrefGather": _gather,
        "ImageFetch ImageRead": _read,
        "ImageWrite": _write,
        "ImageQuerySize ImageQuerySizeLod ImageQueryLod ImageQueryLevels ImageQuerySamples": _query,
        "SampledImage Image": _combine,
    }
