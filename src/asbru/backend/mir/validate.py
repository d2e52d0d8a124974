"""Checks the invariants of machine IR, and names the instruction that breaks each."""

from __future__ import annotations

from asbru.backend.mir import ops
from asbru.backend.mir.cfg import count_uses, dominates, link_blocks
from asbru.backend.mir.ir import REGISTER, Block, Instr, Program, Value
from asbru.backend.target import Target
from asbru.source.diagnostics import NOWHERE, Diagnostic


def problems_in(program: Program, target: Target) -> list[Diagnostic]:
    """Empty if the program is valid. Leaves `link_blocks` done."""
    found = [problem for block in program.blocks for problem in _check_edges(block)]
    for instr in program.preloads + program.instructions():
        message = _check_shape(instr, target)
        if message:
            found.append(Diagnostic(f"{instr.op} {message}", instr.position))
    if not found:
        link_blocks(program)
        found = _check_ssa(program) if program.is_ssa else []
    return found


def _check_edges(block: Block) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    branches = [instr for instr in block.instrs if instr.op.is_branch]
    if branches != (block.instrs[-1:] if block.target else []) or (block.target and not branches):
        at = branches[0].position if branches else NOWHERE
        found.append(Diagnostic("a branch must end its block, and have a target", at))
    for phi in block.phis:
        if set(phi.preds) != set(block.preds) or len(phi.srcs) != len(block.preds):
            found.append(Diagnostic("PHI needs one source for each predecessor", phi.position))
    return found


def _check_shape(instr: Instr, target: Target) -> str:
    op, wanted = instr.op, len(instr.op.operands)
    if target.ops.by_name.get(op.name) is not op:
        return f"does not exist on {target.gpu.name}"
    if op is not ops.PHI and (instr.staged < 0 or len(instr.srcs) - instr.staged != wanted):
        return f"takes {wanted} operands ({', '.join(op.operands)})"
    if op.results != ops.ANY and len(instr.defs) != op.results:
        return f"has {op.results} results, not {len(instr.defs)}"
    if op is ops.PHI:
        return "" if instr.srcs == [s for s in instr.srcs if s.is_plain] else "takes no modifiers"
    missing = [name for name in op.needs if not _has(instr, name)]
    if missing:
        return f"needs the attribute {missing[0]}"
    if op.results == ops.ANY and not (instr.defs or instr.op.effect):
        return "has no result"
    is_single = op.unit == ops.ARITHMETIC and not op.is_glued
    if is_single and not target.fits(op, instr.srcs, instr.modifiers):
        return "cannot be encoded with these modifiers"
    return ""


def _has(instr: Instr, name: str) -> bool:
    return instr.bits > 0 if name == "bits" else name in instr.modifiers or name in instr.immediates


def _check_ssa(program: Program) -> list[Diagnostic]:
    count_uses(program)
    found: list[Diagnostic] = []
    definitions: dict[Value, Instr] = {}
    for instr in program.instructions():
        for value in instr.defs:
            if not value.is_physical and definitions.setdefault(value, instr) is not instr:
                found.append(Diagnostic(f"%{value.number} is written twice", instr.position))
    for instr in program.instructions():
        for index, src in enumerate(instr.srcs):
            value = src.value
            if value.kind != REGISTER or value.is_physical:
                continue
            if not _is_available(definitions.get(value), instr, index):
                message = f"{instr.op} reads %{value.number}, which is not written on every path"
                found.append(Diagnostic(message, instr.position))
    return found


def _is_available(definition: Instr | None, reader: Instr, operand: int) -> bool:
    if definition is None or definition.block is None or reader.block is None:
        return False
    if reader.op is ops.PHI:
        return dominates(definition.block, reader.preds[operand])
    if definition.block is reader.block:
        return definition.order < reader.order
    return dominates(definition.block, reader.block)
