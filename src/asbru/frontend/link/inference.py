"""Infers a program's interface from NIR that is already linked, such as a .nir file or Mesa's.

The variables are gone, so each resource is named after its kind and index: `ubo1`, `sampler0`.
"""

from __future__ import annotations

from asbru.nir import op, walk
from asbru.nir.ir import Instr, Shader, Tex
from asbru.source import limits, slots, sysvals
from asbru.source.diagnostics import SourceError
from asbru.source.interface import Attribute, Block, Opaque, ProgramInterface, Uniform, Varying


def _constant(value: Instr) -> int:
    return value.values[0] if value.op is op.LOAD_CONST else -1


def _base(instr: Instr) -> str:
    spelled = instr.word("dest_type") or instr.word("src_type") or "float"
    return spelled.rstrip("0123456789")


def _checked(index: int, instr: Instr) -> int:
    if index >= limits.INTERFACE_ENTRIES:
        message = f"index {index} is beyond the limit of {limits.INTERFACE_ENTRIES}"
        raise SourceError(message, instr.position)
    return max(index, 0)


def _attribute(slot: int, base: str) -> Attribute:
    return Attribute(f"attribute{slot}", base, 4, 1, slot, [slot])


class _Inference:
    def __init__(self) -> None:
        self.attributes: dict[int, Attribute] = {}
        self.varyings: dict[int, Varying] = {}
        self.uniform_sizes: dict[int, int] = {0: 0}
        self.storage_sizes: dict[int, int] = {}
        self.samplers: dict[int, Opaque] = {}
        self.images: dict[int, Opaque] = {}

    def note(self, instr: Instr, stage: str) -> None:
        name, slot = instr.op.name, instr.number("base")
        if isinstance(instr, Tex):
            self._note_texture(instr)
        elif name == "load_input" and stage == "vertex":
            self.attributes[slot] = _attribute(slot, _base(instr))
        elif name in ("load_input", "load_interpolated_input") or (
            name == "store_output" and stage == "vertex" and slot >= slots.FIRST_VARYING
        ):
            self.varyings[slot] = Varying(slots.varying_name(slot), _base(instr), 4, slot)
        elif name == "load_ubo":
            _note_access(self.uniform_sizes, instr, instr.srcs, instr)
        elif name == "store_ssbo":
            _note_access(self.storage_sizes, instr, instr.srcs[1:], instr.srcs[0])
        elif name.startswith(("load_ssbo", "get_ssbo_size", "ssbo_atomic")):
            _note_access(self.storage_sizes, instr, instr.srcs, instr)
        elif name.startswith("image_"):
            self._note_image(instr)

    def _note_texture(self, instr: Tex) -> None:
        index, type = _checked(instr.texture_index, instr), instr.sampler
        self.samplers[index] = Opaque(
            f"sampler{index}",
            "sampler",
            index,
            type.dimension,
            type.inner.base,
            arrayed=type.arrayed,
            shadow=type.shadow,
            binding=index,
        )

    def _note_image(self, instr: Instr) -> None:
        index = _checked(_constant(instr.srcs[0]), instr)
        if index not in self.images or instr.op.name in ("image_load", "image_store"):
            self.images[index] = Opaque(
                f"image{index}",
                "image",
                index,
                instr.word("image_dim") or "2d",
                "uint" if "atomic" in instr.op.name else _base(instr),
                arrayed=bool(instr.number("image_array")),
                binding=index,
                format=instr.word("format"),
            )


def _note_access(sizes: dict[int, int], instr: Instr, address: list[Instr], value: Instr) -> None:
    """Grows a block to cover an access. A dynamic offset counts as 16 KiB, OpenGL's minimum."""
    index, offset = _checked(_constant(address[0]), instr), _constant(address[:2][-1])
    end = offset + value.components * value.bits // 8 if offset >= 0 else 16 << 10
    sizes[index] = max(sizes.get(index, 0), min(end, limits.UNIFORM_BLOCK_BYTES))


def _blocks(sizes: dict[int, int], name: str) -> list[Block]:
    return [
        Block(f"{name}{index}", index, -(-sizes.get(index, 0) // 4) * 4, index)
        for index in range(max(sizes, default=-1) + 1)
    ]


def _blocks_of_driver(shaders: list[Shader], found: _Inference) -> list[Block]:
    """A shader from Mesa knows how many blocks, attributes and images are bound, used or not."""
    if len(shaders) > 1:
        raise SourceError("Mesa has linked this NIR already; compile each stage alone")
    properties = shaders[0].properties
    for slot in range(min(properties.get("attributes", 0), limits.INTERFACE_ENTRIES)):
        found.attributes.setdefault(slot, _attribute(slot, "float"))
    for index in range(min(properties.get("images", 0), limits.INTERFACE_ENTRIES)):
        found.images.setdefault(index, Opaque(f"image{index}", "image", index, "2d", binding=index))
    count = min(properties[sysvals.BLOCK], limits.UNIFORM_BLOCKS + 1)
    blocks = _blocks({index: found.uniform_sizes.get(index, 0) for index in range(count)}, "ubo")
    words = -(-min(properties.get("default_block_size", 0), limits.UNIFORM_BLOCK_BYTES) // 4)
    if blocks:
        members = [Uniform("uniforms", "uint", 1, 1, 0, words, 4)] if words else []
        blocks[0] = Block("", 0, 4 * words, members=members)
    return blocks


def infer_interface(shaders: list[Shader]) -> ProgramInterface:
    found = _Inference()
    for shader in shaders:
        for instr in walk.instructions(shader):
            if instr.op.kind == op.INTRINSIC or instr.op.kind == op.TEXTURE:
                found.note(instr, shader.stage)
    uniform_blocks = _blocks(found.uniform_sizes, "ubo")
    uniform_blocks[0].name = ""
    if any(sysvals.BLOCK in shader.properties for shader in shaders):
        uniform_blocks = _blocks_of_driver(shaders, found)
    return ProgramInterface(
        attributes=[found.attributes[index] for index in sorted(found.attributes)],
        uniform_blocks=uniform_blocks,
        storage_blocks=_blocks(found.storage_sizes, "ssbo"),
        samplers=[found.samplers[index] for index in sorted(found.samplers)],
        images=[found.images[index] for index in sorted(found.images)],
        varyings=[found.varyings[slot] for slot in sorted(found.varyings) if len(shaders) == 1],
    )
