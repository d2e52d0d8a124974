"""The order of the passes, from linked form to core form."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.nir.ir import Shader
from asbru.passes.analyses.derefs import temporaries
from asbru.passes.registry import PASSES
from asbru.passes.variables.tables import move_tables
from asbru.passes.varyings.link import drop_unread_slots, optimise_varyings
from asbru.source.interface import ProgramInterface

# Each round unrolls one level of a nest of loops, or flattens what the last one made small.
_UNROLL_ROUNDS: Final = 8
_FLATTEN_ROUNDS: Final = 3


def optimise_program(
    shaders: list[Shader],
    level: int = 2,
    after_pass: Callable[[str, Shader], None] | None = None,
    interface: ProgramInterface | None = None,
) -> None:
    """`after_pass` sees the shader after each pass, by the pass's name.

    Given the `interface`, tables of constants may be added to its default block.
    """
    stages = {shader.stage: _Stage(shader, level, after_pass, interface) for shader in shaders}
    vertex, fragment = stages.get("vertex"), stages.get("fragment")
    if fragment:
        fragment.reach_core_form()
    if vertex and fragment and level:
        drop_unread_slots(vertex.shader, fragment.shader)
    for stage in stages.values():
        if stage is not fragment:
            stage.reach_core_form()
    if level == 0:
        return
    if vertex and fragment and optimise_varyings(vertex.shader, fragment.shader):
        vertex.run("dce")
        fragment.run("dce")
        vertex.settled = fragment.settled = False
        fragment.tidy()
    for stage in stages.values():
        stage.refine()


class _Stage:
    def __init__(
        self,
        shader: Shader,
        level: int,
        after_pass: Callable[[str, Shader], None] | None,
        interface: ProgramInterface | None,
    ) -> None:
        self.shader = shader
        self._interface = interface
        self._level = level
        self._after_pass = after_pass
        # Whether `tidy` would find nothing to do.
        self.settled = False

    def run(self, name: str) -> bool:
        return self._report(name, PASSES[name](self.shader))

    def _report(self, name: str, changed: bool) -> bool:
        self.settled = self.settled and not changed
        if self._after_pass is not None:
            self._after_pass(name, self.shader)
        return changed

    def tidy(self) -> None:
        if not self.settled:
            changed = self.run("simplify" if self._level else "scalarise")
            self.run("dce")
            self.settled = not changed

    def reach_core_form(self) -> None:
        self.run("split_copies")
        self.run("promote")
        self.run("exactness")  # Before any rule sees the code.
        if self._level:
            self.run("matrices")
        self.tidy()
        self._promote_again()
        for _ in range(_UNROLL_ROUNDS if self._level else 0):
            if not self.run("unroll" if self._level > 1 else "unroll_small"):
                break
            self.run("promote")
            self.tidy()
            self._promote_again()
        if self._has_variables():
            if self._interface is not None and self._interface.uniform_blocks:
                self._report("tables", move_tables(self.shader, self._interface.uniform_blocks[0]))
            self.run("indexing")
            self.run("promote")
            self.run("scratch")
            self.tidy()
        self.run("lower")  # After unrolling, which makes divisors and exponents constant.
        self.tidy()
        for _ in range(_FLATTEN_ROUNDS if self._level else 0):
            if not self.run("if_conversion"):
                break
            self.tidy()

    def refine(self) -> None:
        if self._level > 1:
            if self.run("hoist") | self.run("unit_vectors") | self.run("scales"):
                self.tidy()
            if self.run("factors"):
                self.run("dce")
            self.run("sums")
            self.tidy()
        if self.run("chains"):
            self.run("dce")
        self.run("trim_loads")
        self.run("sink")
        self.run("licm")
        self.run("dce")

    def _has_variables(self) -> bool:
        return bool(temporaries(self.shader, self.shader.main))

    def _promote_again(self) -> None:
        """Simplifying makes indices constant."""
        if self._has_variables() and self.run("promote"):
            self.tidy()
