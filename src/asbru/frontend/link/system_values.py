"""Lowers built-in inputs, such as gl_FragCoord and gl_VertexID, to intrinsics."""

from __future__ import annotations

from typing import Final

from asbru.frontend.link.fixed_function import FixedFunction
from asbru.frontend.link.ports import Port, Vector
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr
from asbru.source import features, state
from asbru.source.diagnostics import SourceError

_INTRINSICS: Final = {
    "gl_VertexID": "vertex_id",
    "gl_VertexIndex": "vertex_id",
    "gl_InstanceID": "instance_id",
    "gl_InstanceIndex": "instance_id",
    "gl_BaseVertex": "base_vertex",
    "gl_BaseInstance": "base_instance",
    "gl_DrawID": "draw_id",
    "gl_FragCoord": "frag_coord",
    "gl_FrontFacing": "front_face",
    "gl_PointCoord": "point_coord",
    "gl_SampleID": "sample_id",
    "gl_SamplePosition": "sample_pos",
    "gl_SampleMaskIn": "sample_mask_in",
    "gl_HelperInvocation": "helper_invocation",
    "gl_PrimitiveID": "primitive_id",
    "gl_LocalInvocationID": "local_invocation_id",
    "gl_LocalInvocationIndex": "local_invocation_index",
    "gl_GlobalInvocationID": "global_invocation_id",
    "gl_WorkGroupID": "work_group_id",
    "gl_NumWorkGroups": "num_work_groups",
    "gl_SubgroupSize": "subgroup_size",
    "gl_SubgroupInvocationID": "subgroup_invocation",
    "gl_SubgroupID": "subgroup_id",
    "gl_NumSubgroups": "num_subgroups",
    "gl_SubgroupEqMask": "subgroup_eq_mask",
    "gl_SubgroupGeMask": "subgroup_ge_mask",
    "gl_SubgroupGtMask": "subgroup_gt_mask",
    "gl_SubgroupLeMask": "subgroup_le_mask",
    "gl_SubgroupLtMask": "subgroup_lt_mask",
}
_FRAMEBUFFER: Final = ("gl_LastFragData", "gl_LastFragColorARM")
# How LD_TILE names depth and stencil is not published. Reading a render target costs the same.
_DEPTH_STENCIL_TARGETS: Final = {"gl_LastFragDepthARM": 6, "gl_LastFragStencilARM": 7}


def load_system_value(b: Builder, port: Port, vector: Vector, fixed: FixedFunction) -> Instr:
    name, type = port.name.removesuffix("ARB").removesuffix("EXT"), vector.type
    if name in _FRAMEBUFFER:
        return load_framebuffer(b, vector, port.vectors.index(vector))
    if "pixel_local" in port.qualifiers:
        return load_framebuffer(b, vector, port.location + port.vectors.index(vector))
    if name in _DEPTH_STENCIL_TARGETS:
        b.shader.properties[features.DEPTH_STENCIL_FETCH] = 1
        return load_framebuffer(b, vector, _DEPTH_STENCIL_TARGETS[name])
    if name not in _INTRINSICS:
        raise SourceError(f"{port.name} is not supported", b.position)
    if name in ("gl_SampleID", "gl_SamplePosition"):
        b.shader.properties["sample_shading"] = 1
    b.mediump = False
    value = b.intrinsic(f"load_{_INTRINSICS[name]}", [], type.rows, type.bits)
    if name == "gl_InstanceIndex":
        return b.iadd(value, b.intrinsic("load_base_instance", [], 1))
    if name == "gl_FragCoord":
        return _window_position(b, value, fixed)
    return value


def load_framebuffer(b: Builder, vector: Vector, target: int) -> Instr:
    return b.intrinsic(
        "load_output",
        [b.imm_int(0)],
        vector.type.rows,
        base=target,
        component=vector.component,
        dest_type=vector.word_type,
    )


def _window_position(b: Builder, position: Instr, fixed: FixedFunction) -> Instr:
    """The hardware counts from row 0, which is the top in Vulkan and the bottom in OpenGL."""
    properties = b.shader.properties
    is_flipped = bool(properties.get("origin_upper_left")) and "vulkan" not in properties
    at_corner = bool(properties.get("pixel_center_integer"))
    if not is_flipped and not at_corner:
        return position
    x, y, z, w = b.channels(position)
    if is_flipped:
        y = b.fsub(_framebuffer_height(b, fixed), y)
    if at_corner:
        x, y = b.fadd(x, -0.5), b.fadd(y, -0.5)
    return b.vec([x, y, z, w])


def _framebuffer_height(b: Builder, fixed: FixedFunction) -> Instr:
    """No system value holds it, but the viewport's offset is its middle."""
    height = fixed.consult(state.FRAMEBUFFER_HEIGHT, 0)
    if height:
        return b.imm_float(height)
    return b.fmul(b.channel(b.intrinsic("load_viewport_offset"), 1), 2.0)
