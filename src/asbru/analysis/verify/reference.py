"""The reference for `verify`: unoptimised NIR, with inputs chosen for coverage."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from asbru.analysis.verify.search import FEWEST_TRIALS, Search
from asbru.execute.executable import Executable
from asbru.execute.interpreter.trial.harness import interpreted, interpreters
from asbru.execute.interpreter.trial.inputs import InputMaker, Inputs
from asbru.execute.interpreter.trial.oracle import Comparison
from asbru.nir.clone import clone_shader
from asbru.nir.ir import Block, Instr, Shader, Tex
from asbru.nir.walk import blocks, instructions
from asbru.source.interface import ProgramInterface

_WORK_PER_TRIAL: Final = 5_000
_TEXTURE_WORK: Final = 30
_NOVEL_BUDGETS: Final = 4  # An input set that is the first to reach something is worth more time.
_IDEAL_BUDGETS: Final = 4  # There, right code seldom has a difference that needs noisy runs.


@dataclass(frozen=True, slots=True)
class Judgement:
    """`coverage` is the share of the instructions that ran in the `trials` input sets used."""

    comparison: Comparison
    trials: int
    coverage: float


class Reference:
    """Keeps up to `trials` input sets. A long shader uses fewer, to keep within a budget.

    If it has none, `obstacle` says why.
    """

    def __init__(
        self,
        shaders: Sequence[Shader],
        interface: ProgramInterface,
        warp_size: int,
        seed: int,
        trials: int,
    ) -> None:
        shaders = [clone_shader(shader) for shader in shaders]
        interface = copy.deepcopy(interface)
        self._blocks = {b for shader in shaders for b in blocks(shader.main.body) if b.instrs}
        self._budget = trials * _WORK_PER_TRIAL / _work_per_step(self._blocks)
        executable = interpreted(shaders, interface, warp_size)
        self._suits_ideal = all(_is_single(i) for shader in shaders for i in instructions(shader))
        search = Search(executable, InputMaker(shaders, interface), self._budget)
        self._trials = search.run(seed, trials)
        self.step_limit, self.obstacle = search.step_limit, search.obstacle

    def inputs(self) -> list[Inputs]:
        return [trial.oracle.inputs for trial in self._trials]

    def judge(self, candidate: Executable) -> Judgement:
        """Stops at the first input set that shows a difference. Raises `ExecutionError`.

        NIR is judged on the ideal GPU, and machine code with all of a real one's liberties.
        """
        is_ideal = bool(interpreters(candidate)) and self._suits_ideal
        overall, used, steps = Comparison(0, 0, 0), 0, 0
        reached: set[Block] = set()
        for trial in self._trials:
            budget = self._budget * (_NOVEL_BUDGETS if trial.is_novel else 1)
            budget *= _IDEAL_BUDGETS if is_ideal else 1
            if overall.wrong or (steps > budget and used >= FEWEST_TRIALS and overall.compared):
                break
            oracle = trial.oracle.on_ideal_gpu if is_ideal else trial.oracle
            found = oracle.judge(candidate)
            total, compared = overall.total + found.total, overall.compared + found.compared
            overall = Comparison(total, compared, found.wrong, found.example)
            used, steps = used + 1, steps + oracle.steps
            reached |= trial.reached
        return Judgement(overall, used, _size(reached) / max(_size(self._blocks), 1))


def _is_single(instr: Instr) -> bool:
    """The ideal GPU has only 32-bit floats. The passes may widen 16-bit ones."""
    return not instr.op.name.startswith("f") or {instr.bits, instr.srcs[0].bits} <= {1, 32}


def _work_per_step(chosen: set[Block]) -> float:
    """How long the mean instruction takes to interpret, where a scalar operation takes 1."""
    instrs = [instr for block in chosen for instr in block.instrs]
    work = sum(_TEXTURE_WORK if isinstance(i, Tex) else max(i.components, 1) for i in instrs)
    return work / len(instrs) if instrs else 1


def _size(chosen: set[Block]) -> int:
    return sum(len(block.instrs) for block in chosen)
