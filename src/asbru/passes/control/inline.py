"""Inlines every call, which leaves one function with no `return`.

    float f(float x) { if (x < 0) return 0; return x; }
    y = f(a);    ->    if (a < 0) r = 0; else r = a;  y = r;

Recursion is refused. It can leave values in variables, so `promote` must follow.
"""

from __future__ import annotations

from asbru.nir import walk
from asbru.nir.clone import Copier, copy_variable
from asbru.nir.ir import Block, Call, Function, Instr, Node, Shader
from asbru.nir.op import PARAMETER, RETURN
from asbru.nir.structure import last_block
from asbru.passes.control.jumps import JumpRemover
from asbru.passes.variables.demote import demote_values
from asbru.source import limits
from asbru.source.diagnostics import SourceError


def inline_functions(shader: Shader) -> bool:
    main = shader.main
    graph = _CallGraph()
    graph.visit(main, [])
    changed = len(shader.functions) > 1
    for function in graph.sizes:
        changed |= _remove_returns(function)
    if len(graph.sizes) > 1:
        body: list[Node] = [Block()]
        _Inliner(main, []).copy(main.body, body)
        main.body = body
    shader.functions = [main]
    return changed


class _CallGraph:
    """Finds the functions that are called, and refuses calls that cannot be inlined."""

    def __init__(self) -> None:
        self.sizes: dict[Function, int] = {}
        self._heights: dict[Function, int] = {}

    def visit(self, function: Function, callers: list[Function]) -> None:
        size = height = 0
        callers.append(function)
        for block in walk.blocks(function.body):
            size += len(block.instrs)
            for instr in block.instrs:
                if isinstance(instr, Call):
                    self._visit_call(instr, callers)
                    size += self.sizes[instr.callee]
                    height = max(height, self._heights[instr.callee] + 1)
                    if size > limits.INLINED_INSTRUCTIONS:
                        raise SourceError(
                            f"inlining needs over {limits.INLINED_INSTRUCTIONS} instructions",
                            instr.position,
                        )
        callers.pop()
        self.sizes[function], self._heights[function] = size, height

    def _visit_call(self, call: Call, callers: list[Function]) -> None:
        callee = call.callee
        if callee in callers:
            raise SourceError(f"'{callee.name}' is called recursively", call.position)
        if len(callers) + self._heights.get(callee, 0) > limits.CALL_DEPTH:
            raise SourceError(f"calls nest over {limits.CALL_DEPTH} deep", call.position)
        if callee not in self.sizes:
            self.visit(callee, callers)


def _remove_returns(function: Function) -> bool:
    last = last_block(function.body)
    at_end = last.jump() is RETURN
    if at_end:
        last.instrs.pop()
    if not any(block.jump() is RETURN for block in walk.blocks(function.body)):
        return at_end
    demote_values(function)
    remover = JumpRemover(function, RETURN)
    remover.remove(function.body)
    if remover.split_scopes:
        demote_values(function)
    return True


class _Inliner(Copier):
    """Copies one function's body into `main`, and in turn those of the functions that it calls."""

    def __init__(self, main: Function, arguments: list[Instr]) -> None:
        super().__init__()
        self._main = main
        self._arguments = arguments

    def copy_block(self, block: Block, out: list[Node]) -> None:
        instrs = last_block(out).instrs
        for instr in block.instrs:
            if instr.op is PARAMETER:
                self.values[instr] = self._arguments[instr.values[0]]
            elif isinstance(instr, Call):
                self._inline(instr, out)
                instrs = last_block(out).instrs
            else:
                instrs.append(self.copy_instr(instr))

    def _inline(self, call: Call, out: list[Node]) -> None:
        inner = _Inliner(self._main, [self.values[source] for source in call.srcs])
        for variable in call.callee.variables:
            own = inner.variables[variable] = copy_variable(variable)
            self._main.variables.append(own)
        inner.copy(call.callee.body, out)
