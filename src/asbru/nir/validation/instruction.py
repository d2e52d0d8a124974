"""Validates one instruction's operands, widths and indices, without regard to control flow."""

from __future__ import annotations

from typing import Final

from asbru.nir import ops
from asbru.nir.alu import BIT_SIZES, MAX_COMPONENTS, AluOp
from asbru.nir.intrinsics import ANY_COUNT, OWN_COUNT, IntrinsicOp
from asbru.nir.ir import Call, Deref, Instr, Phi, Tex
from asbru.nir.opcodes import ALU_OPS
from asbru.nir.structure import first_block

_WORD_INDICES: Final = [
    "dest_type",
    "src_type",
    "image_dim",
    "format",
    "reduction_op",
    "interp_mode",
    "rounding_mode",
    "desc_type",
]
# Front ends spell these as they like, since nothing reads them as a number.
_FREE_INDICES: Final = [
    "access",
    "src_access",
    "dst_access",
    "io_semantics",
    "memory_modes",
    "memory_scope",
    "memory_semantics",
    "execution_scope",
]
_ROLES: Final = [
    "coord",
    "bias",
    "lod",
    "min_lod",
    "ddx",
    "ddy",
    "comparator",
    "offset",
    "ms_index",
    "texture_deref",
    "sampler_deref",
    "texture_offset",
    "sampler_offset",
]
_SLOT_COMPONENTS: Final = 4
_AXES: Final = {"1d": 1, "buffer": 1, "3d": 3, "cube": 3}
_NEEDED_ROLES: Final = {
    "tex": "coord",
    "txb": "coord bias",
    "txl": "coord lod",
    "txd": "coord ddx ddy",
    "txf": "coord",
    "txf_ms": "coord ms_index",
    "tg4": "coord",
    "lod": "coord",
}


def instruction_faults(instr: Instr) -> list[str]:
    faults: list[str] = []
    op = instr.op
    if instr.components and (instr.components > MAX_COMPONENTS or instr.bits not in BIT_SIZES):
        return [f"no value has {instr.components} components of {instr.bits} bits"]
    if isinstance(op, AluOp) or isinstance(instr, (Phi, Deref)):
        for place in range(int(isinstance(instr, Deref)), len(instr.srcs)):
            if isinstance(instr.srcs[place], Deref):
                faults.append(f"source {place} is a deref, not a value")
    if isinstance(op, AluOp):
        _check_alu(instr, op, faults)
    elif isinstance(op, IntrinsicOp):
        _check_intrinsic(instr, op, faults)
    elif isinstance(instr, Phi):
        if any(not _same_shape(source, instr) for source in instr.srcs):
            faults.append("a source has another shape than the phi")
    elif isinstance(instr, Deref):
        _check_deref(instr, faults)
    elif isinstance(instr, Tex):
        _check_texture(instr, faults)
    elif isinstance(instr, Call):
        _check_call(instr, faults)
    elif op is ops.load_const:
        if not instr.values or len(instr.values) != instr.components:
            faults.append("a constant needs one pattern for each component")
        if any(pattern >> instr.bits for pattern in instr.values):
            faults.append(f"a pattern is not an unsigned number of {instr.bits} bits")
    return faults


def _same_shape(a: Instr, b: Instr) -> bool:
    return a.components == b.components and a.bits == b.bits


def _expect(faults: list[str], what: str, found: int, wanted: int, unit: str) -> None:
    if found != wanted:
        faults.append(f"{what} should have {wanted} {unit}{'s' * (wanted != 1)}, not {found}")


def _expect_opaque(faults: list[str], what: str, deref: Deref) -> None:
    if not deref.type.is_opaque:
        faults.append(f"the {what} should be a sampler or an image, not {deref.type.name}")


def _check_alu(instr: Instr, op: AluOp, faults: list[str]) -> None:
    _expect(faults, op.name, len(instr.srcs), len(op.inputs), "source")
    if faults:
        return
    bits = instr.srcs[op.sizing_input].bits if op.sizing_input >= 0 else 32
    if bits not in op.bit_sizes:
        faults.append(f"{op.name} has no {bits}-bit form")
    _expect(faults, "the result", instr.bits, op.output.bits or bits, "bit")
    _expect(faults, "the result", instr.components, op.output.size or instr.components, "component")
    if op is ops.mov:
        _expect(faults, "the swizzle", len(instr.values), instr.components, "component")
        if any(not 0 <= index < instr.srcs[0].components for index in instr.values):
            faults.append("the swizzle names a component that the source lacks")
        return
    for place, source in enumerate(instr.srcs):
        kind = op.inputs[place]
        components = kind.size or instr.components
        if source.bits != (kind.bits or bits) or source.components != components:
            _expect(faults, f"source {place}", source.bits, kind.bits or bits, "bit")
            _expect(faults, f"source {place}", source.components, components, "component")


def _check_intrinsic(instr: Instr, op: IntrinsicOp, faults: list[str]) -> None:
    _expect(faults, op.name, len(instr.srcs), len(op.src_components), "source")
    if faults:
        return
    if op.has_dest != (instr.components > 0):
        faults.append(f"{op.name} has {'a' if op.has_dest else 'no'} result")
    if op.dest_components:
        _expect(faults, "the result", instr.components, op.dest_components, "component")
    if op.dest_bit_sizes and instr.bits not in op.dest_bit_sizes:
        faults.append(f"{op.name} has no {instr.bits}-bit form")
    own = instr.components if op.has_dest and op.dest_components == OWN_COUNT else 0
    for source, name, count in zip(instr.srcs, op.src_names, op.src_components, strict=True):
        if count == OWN_COUNT:
            own = own or source.components
        if count != ANY_COUNT:
            _expect(faults, f"the {name}", source.components, count or own, "component")
        wants_deref = name == "deref" or ("deref" in op.name and name in ("source", "target"))
        if wants_deref != isinstance(source, Deref) and name != "payload":
            faults.append(f"the {name} should be a {'deref' if wants_deref else 'value'}")
        if isinstance(source, Deref) and op.name.startswith("image_deref"):
            _expect_opaque(faults, name, source)
        if name == "condition":
            _expect(faults, "the condition", source.bits, 1, "bit")
    _check_indices(instr, op, own, faults)
    if not faults and (op is ops.load_deref or op is ops.store_deref):
        _check_access(instr, faults)


def _check_indices(instr: Instr, op: IntrinsicOp, components: int, faults: list[str]) -> None:
    for name, value in instr.indices.items():
        if name not in op.indices:
            faults.append(f"{op.name} has no index '{name}'")
        elif name not in _FREE_INDICES and isinstance(value, str) != (name in _WORD_INDICES):
            faults.append(f"{name} should be a {'word' if name in _WORD_INDICES else 'number'}")
    if faults:
        return
    if "write_mask" in op.indices and instr.number("write_mask") >> components:
        faults.append("the write mask names a component that the value lacks")
    if "component" in op.indices:
        if instr.number("base") < 0:
            faults.append("a slot cannot be negative")
        if not 0 <= instr.number("component") <= _SLOT_COMPONENTS - components:
            faults.append(f"a slot has only {_SLOT_COMPONENTS} components")
    if "reduction_op" in op.indices:
        reduction = ALU_OPS.get(instr.word("reduction_op"))
        if reduction is None or not reduction.associative or instr.bits not in reduction.bit_sizes:
            faults.append("reduction_op should name an associative opcode of the value's width")


def _check_access(instr: Instr, faults: list[str]) -> None:
    place, value = instr.srcs[0], instr if instr.components else instr.srcs[1]
    assert isinstance(place, Deref)
    if not place.type.is_numeric or place.type.columns > 1:
        faults.append(f"{place.type.name} is not a scalar or a vector")
    else:
        _expect(faults, f"a {place.type.name}", value.components, place.type.rows, "component")
        _expect(faults, f"a {place.type.name}", value.bits, place.type.bits, "bit")


def _check_deref(deref: Deref, faults: list[str]) -> None:
    if deref.op is ops.deref_var or deref.op is ops.parameter:
        if (deref.variable is None) == (deref.op is ops.deref_var):
            faults.append("a deref_var, and no other deref, names a variable")
        return
    parent = deref.srcs[0] if deref.srcs else None
    if not isinstance(parent, Deref):
        faults.append("the parent should be a deref")
    elif deref.op is ops.deref_struct:
        if len(deref.values) != 1 or not 0 <= deref.values[0] < len(parent.type.fields):
            faults.append(f"{parent.type.name} has no such field")
    elif parent.type.element is None or parent.type.is_opaque:
        faults.append(f"{parent.type.name} cannot be indexed")
    elif len(deref.srcs) != 2 or deref.srcs[1].components != 1 or deref.srcs[1].bits == 1:
        faults.append("the index should be one integer")


def _check_texture(tex: Tex, faults: list[str]) -> None:
    _expect(faults, "the list of roles", len(tex.roles), len(tex.srcs), "name")
    if not tex.sampler.is_opaque or not tex.sampler.dimension:
        faults.append(f"{tex.sampler.name} is not a sampler")
    for role, source in zip(tex.roles, tex.srcs, strict=False):
        if role not in _ROLES or tex.roles.count(role) > 1:
            faults.append(f"'{role}' is not a role, or comes twice")
        elif role.endswith("_deref") != isinstance(source, Deref):
            faults.append(f"the {role} should be a {'deref' if 'deref' in role else 'value'}")
        elif isinstance(source, Deref):
            _expect_opaque(faults, role, source)
    coord, axes = tex.source("coord"), _AXES.get(tex.sampler.dimension, 2)
    if coord is not None and coord.components < axes:
        _expect(faults, "the coord", coord.components, axes, "component")
    for role in _NEEDED_ROLES.get(tex.op.name, "").split():
        if role not in tex.roles:
            faults.append(f"{tex.op.name} needs a {role}")


def _check_call(call: Call, faults: list[str]) -> None:
    for parameter in first_block(call.callee.body).instrs:
        if parameter.op is ops.parameter:
            number = parameter.values[0]
            if number >= len(call.srcs):
                faults.append(f"argument {number} is missing")
                continue
            argument = call.srcs[number]
            same_kind = isinstance(argument, Deref) == isinstance(parameter, Deref)
            if not same_kind or not _same_shape(argument, parameter):
                faults.append(f"argument {number} does not fit its parameter")
