"""How often each loop that survives optimisation goes round, as far as its NIR shows."""

from __future__ import annotations

from typing import Final

from asbru.analysis.report.paths import LoopBounds
from asbru.backend.shader_info import ShaderInfo
from asbru.driver.compile import Compilation
from asbru.nir import ir, op
from asbru.nir.structure import last_block, nodes
from asbru.passes.analyses.ranges import Ranges
from asbru.passes.analyses.trip_count import trace_loop
from asbru.passes.editing import block_at, bodies, contains_jump, falls_through

_MOST_PASSES: Final = 4097


def loop_bounds(optimised: Compilation) -> dict[str, list[list[LoopBounds]]]:
    """For each stage, and each of its entry points, the loops in source order."""
    return {
        shader.stage: [
            _bounds_in(entry)
            for _, entry in ShaderInfo(shader, optimised.interface).entry_points(
                optimised.options.gpu
            )
        ]
        for shader in optimised.shaders
    }


def _bounds_in(shader: ir.Shader) -> list[LoopBounds]:
    every = nodes(shader.main.body)
    lists = [shader.main.body, *(body for node in every for body in bodies(node))]
    before = {
        node: block_at(body, index - 1)
        for body in lists
        for index, node in enumerate(body)
        if isinstance(node, ir.Loop)
    }
    ranges = Ranges(shader)
    return [
        _bounds(node, before[node], ranges)
        for node in every
        if isinstance(node, ir.Loop) and _repeats(node)
    ]


def _repeats(loop: ir.Loop) -> bool:
    return falls_through(loop.body) or contains_jump(loop.body, op.CONTINUE)


def _bounds(loop: ir.Loop, before: ir.Block, ranges: Ranges) -> LoopBounds:
    file, line = loop.position.file.name, loop.position.line
    passes = trace_loop(loop, before, ranges, _MOST_PASSES)
    # Unless the test comes last, the pass that leaves does not run the body.
    last = _ends_with_test(loop)
    if not passes:
        return LoopBounds(file, line, tests_last=last)
    first_exit = next(n for n, known in enumerate(passes) if _may_break(loop.body, known))
    return LoopBounds(file, line, first_exit + last, len(passes) - 1 + last, last)


def _may_break(body: list[ir.Node], known: dict[ir.If, bool]) -> bool:
    return last_block(body).jump() is op.BREAK or any(
        _may_break(side, known)
        for node in body
        if isinstance(node, ir.If)
        for side, outcome in ((node.then_body, True), (node.else_body, False))
        if known.get(node, outcome) == outcome
    )


def _ends_with_test(loop: ir.Loop) -> bool:
    test = loop.body[-2] if len(loop.body) > 1 else None
    if not isinstance(test, ir.If) or not contains_jump(
        [*test.then_body, *test.else_body], op.BREAK
    ):
        return False
    rest = [*test.then_body, *test.else_body, loop.body[-1]]
    return all(
        isinstance(node, ir.Block)
        and all(instr.op.kind in (op.CONSTANT, op.JUMP) for instr in node.instrs)
        for node in rest
    )
