"""What the driver adds for machine code: system values, pushed words and blend descriptors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

import numpy as np

from asbru.execute.arrays import Bytes, Words, float_words
from asbru.execute.engine import Counts, Resources, Triple
from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.gl.pilots import run_pilot
from asbru.execute.pipeline.state import Framebuffer, Viewport
from asbru.execute.resources import formats
from asbru.isa import abi, metadata
from asbru.isa.gpus import gpu_with_id
from asbru.source import slots

CENTRE_SAMPLE: Final[Bytes] = np.array([128, 128] * 32, np.uint16).view(np.uint8)
"""The table of sample positions, in 8.8 pixels."""

_FORMAT_CODES: Final = {
    "r8g8b8a8_sint": 0xDB,
    "r32g32b32a32_uint": 0x9D,
    "r32g32b32a32_float": 0xBF,
    "r16g16b16a16_float": 0xDF,
}
_RGBA8_CODE: Final = 0xED
_BLEND_OPAQUE_RGBA: Final = 0x19


@dataclass(frozen=True, slots=True)
class DriverState:
    framebuffer: Framebuffer
    viewport: Viewport
    first_image: int = 0
    grid: Triple = (0, 0, 0)
    pilot_counts: Counts = field(default_factory=Counts)
    is_vulkan: bool = False
    first_vertex: int = 0


def complete(resources: Resources, shader: metadata.Shader, state: DriverState) -> None:
    """Fill in what depends on the shader's metadata, running its pilot if it has one."""
    if shader.sysval_ubo is not None:
        results = np.zeros(-(-shader.pilot.result_words // 4) * 16 if shader.pilot else 0, np.uint8)
        table = np.zeros((len(shader.sysvals), 4), np.uint32)
        for row, sysval in zip(table, shader.sysvals, strict=True):
            words: Sequence[int] | Words
            if sysval.name == "PILOT_RESULTS":
                words = _halves(resources.memory.map(results))
            else:
                words = _sysval(sysval, resources, shader, state)
            row[: len(words)] = words
        resources.ubos[shader.sysval_ubo] = table.reshape(-1).view(np.uint8)
        if shader.pilot:
            resources.fau = pushed_words(shader.pilot.push, resources.ubos)
            run_pilot(shader, shader.pilot, resources, state.pilot_counts)
            resources.ubos[shader.sysval_ubo + 1] = results
    resources.fau = pushed_words(shader.push, resources.ubos)
    if shader.fs:
        types = {blend.target: blend.type for blend in shader.fs.blend}
        resources.blend_descriptors = dict.fromkeys(range(slots.RENDER_TARGETS), abi.BLEND_OFF)
        for target, surface in state.framebuffer.targets.items():
            registers = types.get(target, formats.kind(surface.format))
            conversion = _conversion(surface.format, registers, shader)
            descriptor = conversion << 32 | target << 16 | _BLEND_OPAQUE_RGBA
            resources.blend_descriptors[target] = descriptor


def pushed_words(push: Sequence[tuple[int, int]], ubos: dict[int, Bytes]) -> Words:
    words = {index: data.view(np.uint32) for index, data in ubos.items()}
    try:
        return np.array([words[index][offset >> 2] for index, offset in push], np.uint32)
    except LookupError:
        raise ExecutionError("the push list reads past the uniforms") from None


def _sysval(
    sysval: metadata.Sysval, resources: Resources, shader: metadata.Shader, state: DriverState
) -> Sequence[int] | Words:
    match sysval.name:
        case "VIEWPORT_SCALE":
            return float_words(*state.viewport.scale)
        case "VIEWPORT_OFFSET":
            return float_words(*state.viewport.offset)
        case "TEXTURE_SIZE":
            texture = resources.textures.get(sysval.index)
            return texture.size() if texture else []
        case "IMAGE_SIZE":
            image = resources.images.get(state.first_image + sysval.index)
            return image.size() if image else []
        case "SSBO":
            buffer = resources.ssbos.get(sysval.index)
            return [*_halves(buffer.address), buffer.size] if buffer else []
        case "NUM_WORK_GROUPS":
            return state.grid
        case "LOCAL_GROUP_SIZE":
            return shader.cs.local_size if shader.cs else []
        case "WORK_DIM":
            return [3]
        case "SAMPLE_POSITIONS":
            return _halves(resources.memory.map(CENTRE_SAMPLE.copy()))
        case "RT_CONVERSION":
            surface = state.framebuffer.targets.get(sysval.index & 15)
            if surface is None:
                return []
            registers = formats.kind(surface.format)[0] + str(sysval.index >> 4 or 32)
            return [_conversion(surface.format, registers, shader)]
        case "MULTISAMPLED":  # Vulkan applies the sample mask even to a single sample.
            return [0xFFFF_FFFF * state.is_vulkan]
        case "VERTEX_INSTANCE_OFFSETS":
            # The preloaded index is gl_VertexID itself. With no indices, OpenGL has no base vertex.
            return [0, state.first_vertex * state.is_vulkan]
        case "DRAWID":
            return []
    raise Unsupported(f"sysval {sysval.name}")


def _halves(address: int) -> list[int]:
    return [address & 0xFFFF_FFFF, address >> 32]


def _conversion(format: str, registers: str, shader: metadata.Shader) -> int:
    if not gpu_with_id(shader.gpu_id).has_typed_descriptors:
        registers = abi.REGISTER_FORMATS[0]
    if registers not in abi.REGISTER_FORMATS:
        raise ExecutionError(f"'{registers}' is not a register format")
    return abi.conversion_descriptor(registers, _FORMAT_CODES.get(format, _RGBA8_CODE), shader.arch)
