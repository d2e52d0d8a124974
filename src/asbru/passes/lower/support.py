"""The intrinsics that asbru does not compile, and why. The manual's list is made from this."""

from __future__ import annotations

from typing import Final

from asbru.nir.intrinsics import INTRINSIC_OPS, IntrinsicOp, alternatives
from asbru.nir.ir import Instr
from asbru.nir.op import Op
from asbru.source.diagnostics import SourceError

# Each of these has a meaning on Bifrost.
GAPS: Final = {
    "load_param": "a function's parameters are `parameter` instructions here",
    "convert_alu_types memcpy_deref load_{constant,shared,scratch}_base_ptr "
    "image{,_deref}_{format,order}": "only OpenCL kernels need it, and asbru has no OpenCL runtime",
    "load_constant": "a shader has no constant segment; use a variable with an initialiser",
    "vulkan_resource_{index,reindex} load_vulkan_descriptor": (
        "linking turns descriptors into table indices; use a variable with a set and a binding"
    ),
    "atomic_counter_{read,inc,pre_dec,post_dec,add,and,exchange,max,min,or,xor,comp_swap}": (
        "linking makes counters into storage buffers; use the `_deref` form"
    ),
    "image{,_deref}_atomic_{inc,dec}_wrap": (
        "OpenGL ES and Vulkan have no wrapping atomics; loop on `comp_swap`"
    ),
    "{load,store}_raw_output_pan load_blend_const_color_{rgba,r_float,g_float,b_float,a_float}": (
        "only the driver's blend shaders need it, and asbru does not make those"
    ),
    "store_combined_output_pan": "the back end combines outputs itself; use `store_output`",
    "load_sampler_lod_parameters_pan": "it works round a fault that only Midgard GPUs have",
    "get_ubo_size load_is_indexed_draw": "the driver does not tell shaders this",
    "load_user_clip_plane": "the driver passes clip planes as ordinary uniforms",
    "load_viewport_{x_scale,y_scale,z_scale,z_offset,scale}": (
        "positions are in clip space; the back end applies the viewport itself"
    ),
}


def gap_names(patterns: str) -> list[str]:
    return [name for pattern in patterns.split() for name in alternatives(pattern)]


def _refusal(op: IntrinsicOp) -> str:
    if op.category == "vendor":
        return f"it is for {op.reason} GPUs"
    return f"Bifrost has no support for {op.reason}"


REFUSALS: Final[dict[Op, str]] = {
    **{op: _refusal(op) for op in INTRINSIC_OPS.values() if op.category != "bifrost"},
    **{INTRINSIC_OPS[name]: why for patterns, why in GAPS.items() for name in gap_names(patterns)},
}


def refuse_unsupported(instr: Instr) -> None:
    if instr.op in REFUSALS:
        raise SourceError(f"cannot compile {instr.op.name}: {REFUSALS[instr.op]}", instr.position)
