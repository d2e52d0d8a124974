"""What a shader's NIR says about its inputs and outputs, and how it splits into entry points."""

from __future__ import annotations

from typing import Final

from asbru.isa.gpus import Gpu
from asbru.nir import ir, ops, walk
from asbru.nir.clone import clone_shader
from asbru.nir.walk import blocks
from asbru.passes.simplify.dead_code import remove_dead_code
from asbru.source import slots
from asbru.source.diagnostics import SourceError
from asbru.source.interface import ProgramInterface, Uniform

_PER_SAMPLE: Final = {"load_sample_id", "load_sample_pos", "load_barycentric_sample"}
_MEMORY_READS: Final = ("load_ssbo", "load_global", "image_load")
_IDVS_PARTS: Final = ("position", "varying")


class ShaderInfo:
    def __init__(self, shader: ir.Shader, interface: ProgramInterface) -> None:
        self.shader = shader
        self.interface = interface
        self.stores: dict[int, ir.Instr] = {}
        self.intrinsics: set[str] = set()
        self.halvable: dict[int, tuple[Uniform, int]] = {}  # See `narrow.uniforms`.
        self.targets_read = 0
        self.size = 0
        self.has_mediump = False
        self.has_effects = False
        self.workgroup_size = shader.local_size[0] * shader.local_size[1] * shader.local_size[2]
        self._entry_points: list[tuple[str, ir.Shader]] | None = None
        samples = False
        for block in blocks(shader.main.body):
            self.size += len(block.instrs)
            for instr in block.instrs:
                name = instr.op.name
                self.intrinsics.add(name)
                self.has_mediump |= instr.mediump
                samples |= isinstance(instr, ir.Tex)
                if name == "store_output":
                    self.stores[instr.number("base")] = instr
                elif name == "load_output":
                    self.targets_read |= 1 << instr.number("base")
                elif _writes_memory(name):
                    self.has_effects = True
        self.is_per_sample = bool(
            shader.properties.get("sample_shading") or self.intrinsics & _PER_SAMPLE
        )
        self.output_slots = sorted(self.stores)
        self.attribute_names = _attribute_names(interface) if shader.stage == "vertex" else []
        self.attribute_count = len(self.attribute_names)
        uses_images = any(name.startswith("image_") for name in sorted(self.intrinsics))
        self.image_count = sum([image.count for image in interface.images]) * uses_images
        opaques = interface.samplers if samples else []
        self.texture_count = max(
            [o.index + o.count for o in opaques if o.kind != "sampler_state"] + [0]
        )
        self.sampler_count = max(
            [o.index + o.count for o in opaques if o.kind != "texture"] + [int(samples)]
        )

    def can_preload(self, gpu: Gpu) -> bool:
        return gpu.has_message_preload and not self.is_per_sample

    def may_use_whole_file(self, gpu: Gpu) -> bool:
        """Using all 64 registers halves the threads, and a workgroup must fit in them."""
        return not gpu.has_32_register_mode or 2 * self.workgroup_size <= gpu.max_threads

    def is_solitary(self) -> bool:
        """Whether no thread of a compute shader can tell which others share its warp."""
        words = ("barrier", "shared", "subgroup", "shuffle", "ballot")
        is_social = any(word in name for name in self.intrinsics for word in words)
        return not is_social and self.image_count < 2  # A warp names one image at a time.

    def varying_offset(self, slot: int) -> int:
        """Where a varying lies in a vertex's record, on a GPU that has no descriptors for them."""
        return 16 * (slot - slots.FIRST_VARYING)

    def entry_points(self, gpu: Gpu) -> list[tuple[str, ir.Shader]]:
        """The programs that the shader becomes, by name.

        Under index-driven vertex shading (IDVS) a vertex shader is two. The first computes only the
        position, and the second, which runs after culling, only the varyings.
        """
        if self._entry_points is None:
            shader, stores = self.shader, self.stores
            if gpu.always_splits_vertices:
                is_split = bool(stores) or not self.has_effects
            else:
                is_split = slots.POSITION in stores and slots.POINT_SIZE not in stores
                is_split &= not self.has_effects
            if shader.stage != "vertex" or not is_split:
                self._entry_points = [(shader.stage, shader)]
            elif all(slot < slots.FIRST_VARYING for slot in stores):
                self._entry_points = [("position", shader)]
            else:
                self._entry_points = [(name, _part(shader, name)) for name in _IDVS_PARTS]
                if self.has_effects:
                    _drop_effects(self._entry_points[1][1], gpu)
        return self._entry_points


def _part(shader: ir.Shader, name: str) -> ir.Shader:
    part = clone_shader(shader)
    last = blocks(part.main.body)[-1]
    last.instrs = [
        instr
        for instr in last.instrs
        if instr.op is not ops.store_output
        or (instr.number("base") < slots.FIRST_VARYING) == (name == "position")
    ]
    remove_dead_code(part)
    used = {instr.op for block in blocks(part.main.body) for instr in block.instrs}
    if ops.store_scratch in used and ops.load_scratch not in used:
        for block in blocks(part.main.body):
            block.instrs = [instr for instr in block.instrs if instr.op is not ops.store_scratch]
        part.properties["scratch_size"] = 0
        remove_dead_code(part)
    return part


def _writes_memory(name: str) -> bool:
    return "atomic" in name or name in ("store_ssbo", "store_global", "image_store")


def _drop_effects(part: ir.Shader, gpu: Gpu) -> None:
    """Only the position part writes memory, once for each vertex."""
    instrs = walk.instructions(part)
    used = {src for instr in instrs for src in instr.srcs}
    for block in blocks(part.main.body):
        block.instrs = [i for i in block.instrs if i in used or not _writes_memory(i.op.name)]
    remove_dead_code(part)
    for instr in walk.instructions(part):
        if _writes_memory(instr.op.name) or instr.op.name in _MEMORY_READS:
            message = (
                f"on {gpu.name}, a vertex shader that writes memory cannot read it for a varying"
            )
            raise SourceError(message, instr.position)


def _attribute_names(interface: ProgramInterface) -> list[str]:
    """The API's name for each hardware attribute."""
    names = {
        index: f"GENERIC{attribute.location + column}"
        for attribute in interface.attributes
        for column, index in enumerate(attribute.indices)
        if index >= 0
    }
    return [names.get(index, "") for index in range(max(names, default=-1) + 1)]
