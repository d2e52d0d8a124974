"""Takes values out of SSA form (LLVM's reg2mem), so that control flow can be reshaped freely.

Afterwards there is no phi, and each value is used only within the list of nodes that defines it.
`promote` undoes this.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.clone import copy_instr
from asbru.nir.ir import Block, Deref, Function, If, Instr, Node, Variable
from asbru.nir.op import DEREF, DEREF_VAR
from asbru.passes.editing import append_before_jump, block_at, bodies, inherit, phis
from asbru.source.types import numeric

_BASES: Final = {1: "bool", 8: "uint8", 16: "uint16", 32: "uint", 64: "uint64"}


def new_variable(function: Function, name: str, components: int, bits: int) -> Variable:
    variable = Variable(name, numeric(_BASES[bits], components))
    function.variables.append(variable)
    return variable


def store(variable: Variable, value: Instr, exact: bool = False) -> list[Instr]:
    place = Deref(DEREF_VAR, [], variable.type, variable)
    made = Instr(ops.store_deref, [place, value], 0, 0)
    made.indices = {"write_mask": (1 << value.components) - 1}
    made.exact = exact
    return [place, made]


def load(variable: Variable) -> list[Instr]:
    """The instructions that load a variable. The last is the value."""
    place = Deref(DEREF_VAR, [], variable.type, variable)
    return [place, Instr(ops.load_deref, [place], variable.type.rows, variable.type.bits)]


def demote_values(function: Function) -> None:
    _demote_phis(function)
    _Escapes(function).run()


def _variable_for(function: Function, value: Instr) -> Variable:
    variable = new_variable(function, "value", value.components, value.bits)
    variable.mediump = value.mediump
    variable.position = value.position
    return variable


def _demote_phis(function: Function) -> None:
    changed = False
    for block in walk.blocks(function.body):
        found = phis(block)
        loads: list[Instr] = []
        for phi in found:
            variable = _variable_for(function, phi)
            loads += load(variable)
            inherit(loads[-1], phi)
            phi.forward = loads[-1]
            for source, pred in zip(phi.srcs, phi.preds, strict=True):
                append_before_jump(pred, store(variable, source, phi.exact))
            changed = True
        block.instrs[: len(found)] = loads
    if changed:
        walk.resolve(function)


class _Escapes:
    """An instruction's `index` is the number of its list; a list is open while it is walked."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._open: list[bool] = []
        self._variables: dict[Instr, Variable] = {}

    def run(self) -> None:
        self._walk(self._function.body)
        if not self._variables:
            return
        for block in walk.blocks(self._function.body):
            instrs: list[Instr] = []
            for instr in block.instrs:
                instrs.append(instr)
                if instr in self._variables:
                    instrs += store(self._variables[instr], instr, instr.exact)
            block.instrs = instrs

    def _walk(self, body: list[Node]) -> None:
        number = len(self._open)
        self._open.append(True)
        for position, node in enumerate(body):
            if isinstance(node, Block):
                instrs: list[Instr] = []
                for instr in node.instrs:
                    self._reach_sources(instr, instrs)
                    instr.index = number
                    instrs.append(instr)
                node.instrs = instrs
                continue
            if isinstance(node, If):
                node.condition = self._reach(node.condition, block_at(body, position - 1).instrs)
            for inner in bodies(node):
                self._walk(inner)
        self._open[number] = False

    def _reach_sources(self, instr: Instr, out: list[Instr]) -> None:
        for number, source in enumerate(instr.srcs):
            if not self._open[source.index]:
                instr.srcs[number] = self._reach(source, out)

    def _reach(self, value: Instr, out: list[Instr]) -> Instr:
        if self._open[value.index]:
            return value
        if value.op.kind == DEREF or (value.op.can_reorder and not value.srcs):
            again = copy_instr(value, list(value.srcs))
            self._reach_sources(again, out)
            out.append(again)
        else:
            if value not in self._variables:
                self._variables[value] = _variable_for(self._function, value)
            out += load(self._variables[value])
        return out[-1]
