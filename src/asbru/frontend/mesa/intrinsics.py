"""Sends each of Mesa's intrinsics to its translation, and translates the simple ones."""

from __future__ import annotations

from typing import Final

from asbru.frontend.mesa.header import Header
from asbru.frontend.mesa.io import InputsAndOutputs
from asbru.frontend.mesa.memory import Memory
from asbru.frontend.mesa.syntax import Intrinsic, resource_index
from asbru.frontend.mesa.sysvals import LEFT_AS_LOADS, SystemValues, identity_viewport
from asbru.nir import ops
from asbru.nir.builder import Builder
from asbru.nir.intrinsics import INTRINSIC_OPS
from asbru.nir.ir import Instr
from asbru.passes.editing import whole_value
from asbru.source.diagnostics import SourceError

# Those that mean the same in asbru, with the name that they have there.
_RENAMED: Final = {
    "load_workgroup_id": "load_work_group_id",
    "load_num_workgroups": "load_num_work_groups",
    "load_workgroup_size": "load_local_group_size",
    "load_raw_vertex_id_pan": "load_vertex_id_zero_base",
    "load_raw_vertex_offset_pan": "load_first_vertex",
    "ballot_relaxed": "ballot",
}
_UNCHANGED: Final = (
    "terminate terminate_if demote demote_if is_helper_invocation shader_clock nop "
    "ballot read_invocation read_first_invocation vote_all vote_any elect "
    "load_subgroup_invocation load_subgroup_size load_subgroup_id load_num_subgroups "
    "load_vertex_id load_instance_id load_first_vertex load_base_vertex load_base_instance "
    "load_draw_id load_frag_coord load_front_face load_point_coord load_helper_invocation "
    "load_sample_id load_sample_pos load_sample_mask_in load_local_invocation_id "
    "load_local_invocation_index load_global_invocation_id load_work_dim"
)
_EQUIVALENTS: Final[dict[str, str]] = {**{name: name for name in _UNCHANGED.split()}, **_RENAMED}
_DERIVATIVES: Final = ("ddx", "ddy", "ddx_fine", "ddy_fine", "ddx_coarse", "ddy_coarse")


class Intrinsics:
    def __init__(self, b: Builder, header: Header, code: str) -> None:
        self._b = b
        self.memory = Memory(b)
        self.system_values = SystemValues(b, header, code)
        self.io = InputsAndOutputs(b, header, self.system_values.has_viewport)
        self._pixel_corners: dict[Instr, Instr] = {}

    def translate(self, call: Intrinsic) -> Instr | None:
        """The result; None if there is none, or if the intrinsic is expected to be unused."""
        name = call.name
        if name == "load_ubo":
            return self.system_values.named_value(call) or self.memory.translate(call)
        if name in ("load_input", "load_interpolated_input"):
            return self.io.load(call)
        if name in ("load_output", "load_converted_output_pan"):
            return self.io.load_framebuffer(call)
        if name == "store_output":
            self.io.store(call)
        elif name == "store_combined_output_pan":
            self.io.store_combined(call)
        elif name == "barrier":
            scope = call.word("execution_scope").lower()
            self._b.intrinsic(ops.scoped_barrier, execution_scope=scope)
        elif name == "load_ssbo_address":
            return self.memory.buffer_address(call)
        elif self.memory.handles(name):
            return self.memory.translate(call)
        elif name not in LEFT_AS_LOADS:
            return self._simple(call)
        return None

    def _simple(self, call: Intrinsic) -> Instr:
        b, name = self._b, call.name
        if name.startswith("load_barycentric_") and name in INTRINSIC_OPS:
            weights = self._equivalent(call, name)
            if call.word("interp_mode") == "INTERP_MODE_NOPERSPECTIVE":
                weights.indices = {"interp_mode": "noperspective"}
            return weights
        if name in _EQUIVALENTS:
            return self._equivalent(call, _EQUIVALENTS[name])
        if name in _DERIVATIVES:
            b.mediump = call.bits == 16
            return b.alu(f"f{name}", [call.source(0)])
        if name in ("load_viewport_scale", "load_viewport_offset"):
            return identity_viewport(b, name == "load_viewport_scale", 3)
        if name == "get_ssbo_size":
            return b.intrinsic(name, [resource_index(b, call.source(0))])
        if name == "load_pixel_coord":
            corner = b.fadd(b.swizzle(b.intrinsic(ops.load_frag_coord), (0, 1)), -0.5)
            pixel = b.u2u16(b.f2u32(corner))
            self._pixel_corners[pixel] = corner
            return pixel
        if name in ("load_frag_coord_zw", "load_frag_coord_zw_pan"):
            return b.channel(b.intrinsic(ops.load_frag_coord), call.number("component") & 3)
        # Mesa masks a written gl_SampleMask by the coverage, and ignores it with one sample.
        # The back end does both itself. It also finds a render target's conversion descriptor.
        if name in ("load_sample_mask", "load_multisampled_pan", "load_rt_conversion_pan"):
            return b.imm_int(-1, call.bits or 32)
        if name == "as_uniform":
            return call.source(0)
        raise SourceError(f"Mesa's intrinsic '{name}' is not supported", call.position)

    def _equivalent(self, call: Intrinsic, name: str) -> Instr:
        srcs = [call.source(n) for n in range(len(INTRINSIC_OPS[name].src_components))]
        if name.endswith("_if") or name in ("ballot", "vote_all", "vote_any"):
            srcs = [boolean(self._b, srcs[0])]
        return self._b.intrinsic(name, srcs, call.components, call.bits)

    def pixel_as_float(self, value: Instr) -> Instr | None:
        """`u2f32` of the value, if it is from `load_pixel_coord`, as gl_FragCoord is."""
        whole = whole_value(value)
        corner = self._pixel_corners.get(whole)
        if corner is None or whole is value:
            return corner
        return self._b.swizzle(corner, value.values)


def boolean(b: Builder, value: Instr) -> Instr:
    """Mesa's back end widens booleans to masks."""
    return value if value.bits == 1 else b.ine(value, 0)
