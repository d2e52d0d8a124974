"""Gives loads, stores and samples the addresses and the sizes that Valhall wants.

    p, q = LEA_BUFFER offset, handle
    x = LOAD p, q                       ->    x = LOAD offset, handle {seg=buffer}

Shared and thread-local memory are ordinary addresses, reached from a special pointer. A varying is
named by its byte offset, and a sample returns only the channels that are used. Needs SSA form.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.job import Job
from asbru.backend.lower.varyings import number_varyings
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import count_uses
from asbru.backend.mir.ir import Block, Instr, Program, Source, group_values
from asbru.backend.mir.pool import OperandPool
from asbru.backend.optimise.dead_code import remove_dead_code
from asbru.backend.valhall import ops as valhall
from asbru.isa.valhall import abi as tables

SEGMENT_POINTERS: Final = {"wls": "workgroup_local_pointer", "tl": "thread_local_pointer"}
_PIECE: Final = tables.PRIVATE_PIECE_BYTES
# The limits of the instructions' fields.
_ACCESS_OFFSETS: Final = 1 << 15
_ATOMIC_OFFSETS: Final = 256
_VARYING_OFFSETS: Final = 256
_IMMEDIATE_INDICES: Final = 16
_LONGEST_SHIFT: Final = 7


def lower_messages(program: Program, job: Job) -> None:
    count_uses(program)
    number_varyings(program, job, [])
    for block in program.blocks:
        instrs, block.instrs = block.instrs, []
        addresses: dict[object, Instr] = {}
        for instr in instrs:
            op = instr.op
            if op in valhall.ADDRESSED and instr.modifiers.get("seg") in SEGMENT_POINTERS:
                for piece in _pieces(instr, job.pool):
                    _address_in_segment(piece, program, job.pool, block, addresses)
                    block.instrs.append(piece)
                continue
            if op is ops.LOAD:
                _load_by_handle(instr)
            elif op.is_texture:
                _mask_channels(instr)
            elif op is ops.LD_VAR or op is ops.LD_VAR_FLAT:
                _locate_varying(instr, job)
            elif op is ops.LD_ATTR and instr.immediates["index"] >= _IMMEDIATE_INDICES:
                handle = tables.handle(tables.ATTRIBUTE_TABLE, instr.immediates["index"])
                instr.op, instr.srcs = valhall.INDEXED[op], [*instr.srcs, job.pool.integer(handle)]
            block.instrs.append(instr)
    remove_dead_code(program)
    for instr in program.instructions():
        if (
            instr.op is valhall.ATOM
            and not instr.defs[0].uses
            and instr.modifiers["atomic"] != "axchg"
        ):
            instr.defs = []


def immediate_index(instr: Instr) -> int:
    """An image's index, if the instruction's own field can hold it; else -1."""
    if instr.op is not valhall.LD_TEX and instr.op is not valhall.LEA_TEX:
        return -1
    index = instr.operand("handle").constant() - tables.handle(tables.IMAGE_TABLE, 0)
    return index if 0 <= index < _IMMEDIATE_INDICES else -1


def _load_by_handle(load: Instr) -> None:
    address = load.srcs[0].value.definition
    if load.modifiers["seg"] == "none" and address is not None and address.op is valhall.LEA_BUFFER:
        load.srcs, load.modifiers = list(address.srcs), {"seg": "buffer"}


def _mask_channels(sample: Instr) -> None:
    is_half = "register_format" in sample.modifiers
    names = ["rg", "ba"] if is_half else ["r", "g", "b", "a"]
    is_whole = sample.op is valhall.TEX_GRADIENT
    kept = [index for index, value in enumerate(sample.defs) if value.uses or is_whole]
    sample.modifiers = sample.modifiers | {"write_mask": "".join([names[i] for i in kept])}
    sample.defs = [sample.defs[index] for index in kept]


def _locate_varying(load: Instr, job: Job) -> None:
    """The load starts at the first register that is used."""
    offset = job.info.varying_offset(job.varyings[load.immediates["index"]].slot)
    each = 2 if load.modifiers["register_format"] == "f16" else 1
    while len(load.defs) > 1 and not load.defs[0].uses:
        load.defs, load.components, offset = (
            load.defs[1:],
            load.components - each,
            offset + 4 * each,
        )
    if load.op is ops.LD_VAR_FLAT:
        load.op, load.srcs = ops.LD_VAR, [job.pool.ignored]
        load.modifiers = {"register_format": "f32", "sample": "flat"}
    load.immediates = {"index": offset}
    if offset >= _VARYING_OFFSETS:
        load.op, load.srcs = valhall.INDEXED[ops.LD_VAR], [*load.srcs, job.pool.integer(offset)]


def _split_offset(offset: Source, pool: OperandPool) -> tuple[Source, int]:
    """The part that varies, and a constant."""
    if offset.constant() >= 0:
        return pool.zero, offset.constant()
    add = offset.value.definition
    if add is not None and add.op is ops.IADD and not add.modifiers:
        for index in (0, 1):
            other = add.srcs[1 - index]
            if 0 <= add.srcs[index].constant() < _ACCESS_OFFSETS - _PIECE and other.is_plain:
                return other, add.srcs[index].constant()
    return offset, 0


def _scaling(offset: Source) -> tuple[Source, int]:
    """The offset as a value shifted left."""
    shift = offset.value.definition
    if shift is not None and shift.op is ops.LSHIFT_OR and not shift.modifiers:
        count = shift.operand("count").constant()
        if shift.operand("b").constant() == 0 and 0 <= count <= _LONGEST_SHIFT:
            return shift.srcs[0], count
    return offset, 0


def _pieces(access: Instr, pool: OperandPool) -> list[Instr]:
    """An access to thread-local memory must not cross a 16-byte boundary."""
    root, start = _split_offset(access.srcs[0], pool)
    access.srcs, access.immediates = [root, *access.srcs[1:]], {"offset": start}
    if access.modifiers["seg"] != "tl" or access.bits <= 32:
        return [access]
    piece = _PIECE if root.constant() == 0 else max(4, min(1 << _scaling(root)[1], _PIECE))
    words, pieces, first = (access.bits + 31) // 32, [], 0
    while first < words:
        end = min(words, first + max(1, (piece - (start + 4 * first) % piece) // 4))
        part = access.copy()
        part.defs = access.defs[first:end]
        part.srcs = access.srcs[:2] + access.srcs[2 + first : 2 + end]
        part.bits = min(32 * end, access.bits) - 32 * first
        part.immediates, first = {"offset": start + 4 * first}, end
        pieces.append(part)
    for part in pieces:
        part.redefine(part.defs)
    return pieces


def _address_in_segment(
    access: Instr, program: Program, pool: OperandPool, block: Block, made: dict[object, Instr]
) -> None:
    """A small constant offset stays as it is, for the pointer itself is then the address."""
    root, start = access.srcs[0], access.immediates["offset"]
    reach = _ACCESS_OFFSETS if access.op is ops.LOAD or access.op is ops.STORE else _ATOMIC_OFFSETS
    if root.constant() == 0 and start < reach:
        access.srcs[0], access.immediates = pool.integer(start), {}
        return
    if start >= reach:
        total = Instr(
            ops.IADD, [program.new_value()], [root, pool.integer(start)], {}, access.position
        )
        block.instrs.append(total)
        root, access.immediates = Source(total.defs[0]), {}
    root, shift = _scaling(root)
    key = (access.modifiers["seg"], root.key(), shift)
    if key not in made:
        made[key] = add_pointer(access, root, shift, program)
        block.instrs.append(made[key])
    use_address(access, made[key])


def add_pointer(access: Instr, offset: Source, shift: int, program: Program) -> Instr:
    defs, segment = [program.new_value(), program.new_value()], access.modifiers["seg"]
    address = Instr(valhall.SHADDX, defs, [offset], {"seg": segment}, access.position)
    address.immediates = {"shift": shift}
    return address


def use_address(access: Instr, address: Instr) -> None:
    if access.modifiers["seg"] == "tl" and access.op is ops.STORE:
        access.modifiers = access.modifiers | {"memory_access": "force"}  # Helper lanes store too.
    access.modifiers = access.modifiers | {"seg": "none"}
    access.srcs = [Source(address.defs[0]), Source(address.defs[1]), *access.srcs[2:]]


def reach_far_spills(program: Program, job: Job) -> None:
    """Spills lie after the private arrays, perhaps beyond the reach of an offset field."""
    for block in program.blocks if program.scratch_size > _ACCESS_OFFSETS else []:
        instrs, block.instrs = block.instrs, []
        for instr in instrs:
            is_local = instr.op.is_message and instr.modifiers.get("seg") == "tl"
            if is_local and instr.srcs[0].constant() >= _ACCESS_OFFSETS:
                address = add_pointer(instr, instr.srcs[0], 0, program)
                group_values(address.defs, is_aligned=True)
                use_address(instr, address)
                block.instrs.append(address)
            block.instrs.append(instr)
