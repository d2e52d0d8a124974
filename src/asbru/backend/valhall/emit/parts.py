"""Assigns registers to one entry point, and encodes it."""

from __future__ import annotations

from asbru.backend.allocate.colour import Lifetimes, colour, register_mask
from asbru.backend.job import Allocated, Encoded, Job, OutOfRegisters
from asbru.backend.lower.push import PushLayout
from asbru.backend.mir import ops
from asbru.backend.mir.ir import REGISTER, Block, Instr, Program
from asbru.backend.mir.liveness import find_liveness
from asbru.backend.valhall import ops as valhall
from asbru.backend.valhall.emit.flow import Line, add_waits, end_helpers, mark_last_uses
from asbru.backend.valhall.emit.instructions import Speller
from asbru.isa import abi
from asbru.isa.valhall import abi as tables
from asbru.isa.valhall import flow
from asbru.isa.valhall import instruction as isa
from asbru.isa.valhall.encoding import encode_program
from asbru.isa.valhall.statistics import part_statistics


def assign_registers(program: Program, job: Job) -> None:
    find_liveness(program)
    lifetimes = _lifetimes(program)
    can_halve = max(lifetimes.live_counts(), default=0) <= abi.HALF_REGISTERS
    sizes = [abi.HALF_REGISTERS] * can_halve
    for size in sizes + [abi.REGISTERS] * job.info.may_use_whole_file(job.target.gpu):
        if colour(lifetimes, size):
            job.allocated.append(ValhallPart(program, lifetimes, size))
            return
    raise OutOfRegisters


def _lifetimes(program: Program) -> Lifetimes:
    """A result may take the register of an operand that dies, even in a message."""
    lifetimes = Lifetimes()
    for block in program.blocks:
        top = lifetimes.add_block(len(block.instrs))
        point = lifetimes.size - 1
        needed_until = dict.fromkeys(block.live_out, point)
        for instr in reversed(block.instrs):
            for value in instr.defs:
                lifetimes.cover(value, point, needed_until.pop(value, point))
            point -= 1
            for src in instr.srcs:
                if src.value.kind == REGISTER:
                    needed_until.setdefault(src.value, point)
        for value, last in needed_until.items():
            lifetimes.cover(value, top, last)
    lifetimes.finish(program)
    return lifetimes


def _is_idle(instr: Instr) -> bool:
    return instr.op is ops.MOV and instr.defs[0].register == instr.srcs[0].value.register


class ValhallPart(Allocated):
    def __init__(self, program: Program, lifetimes: Lifetimes, file_size: int) -> None:
        super().__init__(program, file_size, list(lifetimes.runs))
        self.lifetimes = lifetimes

    def cost(self) -> int:
        blocks = self.program.blocks
        return sum([b.weight for b in blocks for instr in b.instrs if not _is_idle(instr)])

    def encode(self, job: Job, push: PushLayout) -> Encoded:
        program = self.program
        lines = self._join(self._blocks(job, push))
        instructions = [line.instruction for line in lines]
        code = encode_program(instructions)
        stats = part_statistics(program.name, instructions, len(code), self.work_registers(job))
        preload = register_mask(program.blocks[0].live_in)
        if program.name == "fragment":
            preload |= 1 << abi.SAMPLE
        encoded = Encoded(code, preload, stats)
        encoded.blend_returns = {i: 0 for i in program.blocks[-1].instrs if i.op is ops.BLEND}
        if job.settings.debug:
            encoded.lines = [([line.origin, None], line.live) for line in lines]
        if program.name == "position" and any(map(_stores_point_size, instructions)):
            encoded.no_point_size_offset = len(code)
            encoded.code += encode_program(
                [
                    isa.build("NOP", flow=i.flow) if _stores_point_size(i) else i
                    for i in instructions
                ]
            )
        return encoded

    def _blocks(self, job: Job, push: PushLayout) -> list[list[Line]]:
        program, speller = self.program, Speller(job, push)
        live = iter(self.lifetimes.live_counts())
        blocks: list[list[Line]] = []
        # A blend shader reads the sample id, and SHADDX a pair of which one word is anything.
        kept = 1 << abi.SAMPLE if program.name == "fragment" else 0
        for block in program.blocks:
            lines: list[Line] = []
            for instr in block.instrs:
                count = next(live)
                if not _is_idle(instr):
                    lines.append(Line(speller.spell(instr), instr, count))
                if instr.op is valhall.SHADDX:
                    kept |= 1 << (instr.srcs[0].value.register ^ 1)
            blocks.append(add_waits(lines, _last_flow(block)))
        if program.name == "fragment":
            end_helpers(program, blocks)
        for block, lines in zip(program.blocks, blocks, strict=True):
            mark_last_uses(lines, block, kept)
        return blocks

    def _join(self, blocks: list[list[Line]]) -> list[Line]:
        joined: list[Line] = []
        starts: list[int] = []
        branches: list[tuple[int, Block]] = []
        for block, lines in zip(self.program.blocks, blocks, strict=True):
            starts.append(len(joined))
            for line in lines:
                joined.append(line)
                instruction = line.instruction
                if instruction.form.is_branch and block.target is not None:
                    branches.append((len(joined), block.target))
                elif instruction.form.name == "BLEND":
                    ends = instruction.flow == flow.END
                    instruction.immediates["target"] = 0 if ends else tables.BLEND_CALL_LENGTH
                    target = int(instruction.sources[0].special_name()[-1])
                    joined += [
                        Line(i, line.origin, line.live) for i in tables.blend_call(target, ends)
                    ]
        for following, goal in branches:
            joined[following - 1].instruction.immediates["offset"] = starts[goal.index] - following
        return joined


def _last_flow(block: Block) -> int:
    if block.target is None and block.follow is None:
        return flow.END
    is_join = block.follow is not None and len(block.follow.preds) > 1
    return flow.RECONVERGE if block.target is not None or is_join else flow.NO_FLOW


def _stores_point_size(instruction: isa.Instruction) -> bool:
    return (
        instruction.form.name == "STORE.i16" and instruction.modifier("memory_access") == "istream"
    )
