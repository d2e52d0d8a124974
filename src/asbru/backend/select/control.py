"""Walks structured NIR and builds the control-flow graph, which the other selectors fill."""

from __future__ import annotations

from asbru.backend.job import Job
from asbru.backend.mir import ops
from asbru.backend.mir.cfg import link_blocks
from asbru.backend.mir.ir import Block, Instr, Program, Source
from asbru.backend.select.alu import select_alu
from asbru.backend.select.emitter import Emitter, lane_of
from asbru.backend.select.intrinsics import is_memory_barrier, select_intrinsic
from asbru.backend.select.memory import select_run
from asbru.backend.select.outputs import select_fragment_outputs, select_vertex_outputs
from asbru.backend.select.runs import find_runs
from asbru.backend.select.textures import select_texture
from asbru.isa.metadata import Sysval
from asbru.nir import ir, op
from asbru.source import sysvals
from asbru.source.diagnostics import SourceError


def select_instructions(job: Job) -> None:
    fixed = _adopt_fixed_sysvals(job)
    for name, shader in job.info.entry_points(job.target.gpu):
        program = Program(name)
        program.scratch_size = (shader.properties.get("scratch_size", 0) + 15) & ~15
        _Selection(Emitter(job, shader, program), merges=job.settings.level > 0).run()
        job.programs.append(program)
    if 0 < fixed < len(job.pool.system_values):
        missing = job.pool.system_values[fixed].name
        raise SourceError(f"the code needs the system value {missing}, which Mesa has not provided")


def _adopt_fixed_sysvals(job: Job) -> int:
    """A shader from Mesa must find its system values where the driver puts them. Counts them."""
    properties = job.info.shader.properties
    if sysvals.BLOCK in properties:
        job.pool.system_buffer = len(job.info.interface.uniform_blocks)
        for row in sysvals.fixed_rows(properties):
            job.pool.system_offset(Sysval(*row))
    return len(job.pool.system_values)


class _Selection:
    """With `merges`, neighbouring loads and stores share messages."""

    def __init__(self, emitter: Emitter, merges: bool) -> None:
        self.e = emitter
        self.merges = merges
        self.loops: list[tuple[Block, Block]] = []
        self.ends: dict[ir.Block, Block] = {}
        self.phis: list[tuple[ir.Phi, Instr]] = []
        self.has_lone_fence = False

    def run(self) -> None:
        e = self.e
        self.enter(Block())
        self.body(e.shader.main.body)
        if e.shader.stage == "vertex":
            select_vertex_outputs(e)
        elif e.shader.stage == "fragment":
            select_fragment_outputs(e)
        e.close_scope()
        self.fill_phis()
        link_blocks(e.program)
        self.order_memory()

    def enter(self, block: Block) -> None:
        block.loop = self.loops[-1][0] if self.loops else None
        block.loop_depth = len(self.loops)
        self.e.program.blocks.append(block)
        self.e.block = block

    def body(self, nodes: list[ir.Node]) -> None:
        for node in nodes:
            if isinstance(node, ir.Block):
                self.block(node)
            elif isinstance(node, ir.If):
                self.conditional(node)
            else:
                assert isinstance(node, ir.Loop)
                self.loop(node)

    def nested(self, nodes: list[ir.Node], first: Block, after: Block) -> None:
        self.enter(first)
        self.e.open_scope()
        self.body(nodes)
        self.e.close_scope()
        self.e.block.follow = self.destination(nodes, after)

    def destination(self, nodes: list[ir.Node], otherwise: Block) -> Block:
        last = nodes[-1]
        assert isinstance(last, ir.Block)
        jump = last.jump()
        if jump is op.RETURN:
            raise self.e.unsupported("a return that has not been lowered")
        return otherwise if jump is None else self.loops[-1][int(jump is op.BREAK)]

    def loop(self, loop: ir.Loop) -> None:
        header, after = Block(), Block()
        self.e.block.follow = header
        self.e.program.loops += 1
        self.loops.append((header, after))
        self.nested(loop.body, header, header)
        self.loops.pop()
        self.enter(after)

    def conditional(self, node: ir.If) -> None:
        """Branches over the first body. A body with no work gets no block of its own."""
        e = self.e
        condition = e.get(node.condition)
        first, second = node.then_body, node.else_body
        if _emptiness(first) > _emptiness(second):
            first, second, condition = second, first, condition.negated()
        start, inside, other, after = e.block, Block(), Block(), Block()
        e.position = node.position if node.position.line else node.condition.position
        srcs = [Source(condition.value, "h0"), e.pool.late()]
        e.append(ops.BRANCHZ, 0, srcs, {"cmpf": "ne" if condition.neg else "eq"})
        start.follow = inside
        if _emptiness(second):
            self.body(second)
            start.target = self.destination(second, after)
            self.nested(first, inside, after)
        else:
            start.target = other
            self.nested(first, inside, after)
            self.nested(second, other, after)
        self.enter(after)

    def block(self, block: ir.Block) -> None:
        e = self.e
        fenced = False
        runs = find_runs(block) if self.merges else {}
        for instr in block.instrs:
            kind = instr.op.kind
            e.stand_at(instr)
            if kind == op.ALU:
                e.results[instr] = select_alu(e, instr)
            elif kind in (op.CONSTANT, op.UNDEFINED):
                e.results[instr] = self.constant(instr)
            elif kind == op.INTRINSIC:
                if instr not in runs:
                    e.results[instr] = select_intrinsic(e, instr)
                elif instr is runs[instr].leader.instr:
                    select_run(e, runs[instr])
                name = instr.op.name
                self.has_lone_fence |= fenced and "barrier" not in name
                fenced = is_memory_barrier(name)
            elif isinstance(instr, ir.Tex):
                e.results[instr] = select_texture(e, instr)
            elif isinstance(instr, ir.Phi) and instr.components == 1 and instr.bits <= 32:
                phi = e.append(ops.PHI, 1, [])
                e.block.phis.append(e.block.instrs.pop())
                self.phis.append((instr, phi))
                e.results[instr] = [lane_of(Source(phi.defs[0]), instr.bits)]
            elif kind != op.JUMP:
                raise e.unsupported(f"{instr.op.name}, unlowered,")
        self.has_lone_fence |= fenced
        self.ends[block] = e.block

    def constant(self, instr: ir.Instr) -> list[Source]:
        pool = self.e.pool
        patterns = instr.values or (0,) * instr.components
        if instr.bits == 64:
            return [pool.integer(patterns[0]), pool.integer(patterns[0] >> 32)]
        # Narrow constants fill every lane, which lets equal ones share a word.
        spread = {1: -1, 8: 0x01010101, 16: 0x00010001, 32: 1}[instr.bits]
        return [lane_of(pool.integer(pattern * spread), instr.bits) for pattern in patterns]

    def fill_phis(self) -> None:
        e = self.e
        for source, phi in self.phis:
            phi.preds = [self.ends[pred] for pred in source.preds]
            for index, value in enumerate(source.srcs):
                e.block = phi.preds[index]
                e.stand_at(value)
                e.open_scope()
                phi.srcs.append(e.word(value))
                e.close_scope()

    def order_memory(self) -> None:
        """Reads are free to move if nothing writes; a fence orders every access instead."""
        instrs = self.e.program.instructions()
        written = 0
        for instr in instrs:
            written |= instr.writes
        for instr in instrs:
            if self.has_lone_fence and (instr.reads | instr.writes) & (ops.GLOBAL | ops.SHARED):
                instr.writes |= ops.GLOBAL | ops.SHARED
            elif instr.reads == ops.GLOBAL and not written & ops.GLOBAL:
                instr.reads = 0


def _emptiness(nodes: list[ir.Node]) -> int:
    """0 for a body with work, 1 for an empty one, and 2 for one that only jumps."""
    block = nodes[0]
    assert isinstance(block, ir.Block)
    idle = (op.CONSTANT, op.UNDEFINED, op.JUMP)
    if len(nodes) > 1 or any(instr.op.kind not in idle for instr in block.instrs):
        return 0
    return 1 if block.jump() is None else 2
