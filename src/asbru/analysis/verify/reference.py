"""The reference for `verify`: unoptimised NIR, with inputs chosen for coverage."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from asbru.execute.errors import ExecutionError
from asbru.execute.executable import Executable
from asbru.execute.interpreter.machine import StepLimitError
from asbru.execute.interpreter.trial.harness import interpreted, interpreters, run_trial
from asbru.execute.interpreter.trial.inputs import INTEGER_STYLES, InputMaker, Inputs
from asbru.execute.interpreter.trial.oracle import Comparison, Oracle
from asbru.nir.clone import clone_shader
from asbru.nir.ir import Block, Shader, Tex
from asbru.nir.walk import blocks
from asbru.source.interface import ProgramInterface

_FIRST_STEP_LIMIT: Final = 10_000
_WORK_PER_TRIAL: Final = 5_000
_TEXTURE_WORK: Final = 30
_HOPELESS_STEPS: Final = 1_000_000
_FEWEST: Final = 4
_LONGEST_SEARCH: Final = 6 * len(INTEGER_STYLES)


@dataclass(frozen=True, slots=True)
class Judgement:
    """`coverage` is the share of the instructions that ran in the `trials` input sets used."""

    comparison: Comparison
    trials: int
    coverage: float


@dataclass(frozen=True, slots=True)
class _Trial:
    oracle: Oracle
    reached: set[Block]


class Reference:
    """Keeps up to `trials` input sets that give results, and first those that reach new blocks.

    Sets that send an access out of bounds, or keep a loop running, are passed over; `obstacle`
    says what was wrong with the last. A long shader uses fewer sets, to keep within a budget.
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
        self._executable = interpreted(shaders, interface, warp_size)
        self._blocks = {b for shader in shaders for b in blocks(shader.main.body) if b.instrs}
        self._budget = trials * _WORK_PER_TRIAL / _work_per_step(self._blocks)
        maker = InputMaker(shaders, interface)
        self.step_limit = _FIRST_STEP_LIMIT + 2 * maker.usage.size
        self.obstacle = ""
        self._trials = self._search(maker, seed, trials)

    def inputs(self) -> list[Inputs]:
        return [trial.oracle.inputs for trial in self._trials]

    def judge(self, candidate: Executable) -> Judgement:
        """Stops at the first input set that shows a difference. Raises `ExecutionError`."""
        overall, used, steps = Comparison(0, 0, 0), 0, 0
        reached: set[Block] = set()
        for trial in self._trials:
            if overall.wrong or (steps > self._budget and used >= _FEWEST and overall.compared):
                break
            found = trial.oracle.compare(run_trial(candidate, trial.oracle.inputs))
            total, compared = overall.total + found.total, overall.compared + found.compared
            overall = Comparison(total, compared, found.wrong, found.example)
            used, steps = used + 1, steps + trial.oracle.steps
            reached |= trial.reached
        return Judgement(overall, used, _size(reached) / max(_size(self._blocks), 1))

    def _search(self, maker: InputMaker, seed: int, wanted: int) -> list[_Trial]:
        novel: list[_Trial] = []
        familiar: list[_Trial] = []
        unseen, steps = set(self._blocks), 0
        for attempt in range(_LONGEST_SEARCH):
            kept = len(novel) + len(familiar)
            if kept >= wanted and (not unseen or attempt >= 1.5 * wanted):
                break
            if steps > (self._budget if kept >= _FEWEST else max(self._budget, _HOPELESS_STEPS)):
                break
            cycle, style = divmod(attempt, len(INTEGER_STYLES))
            trial = self._try(maker.make(seed + cycle, style), desperate=not kept)
            steps += sum(program.steps for program in interpreters(self._executable))
            if trial:
                (novel if trial.reached & unseen else familiar).append(trial)
                unseen -= trial.reached
        return (novel + familiar)[:wanted]

    def _try(self, inputs: Inputs, desperate: bool) -> _Trial | None:
        programs = interpreters(self._executable)
        for program in programs:
            program.step_limit, program.visited = self.step_limit, set()
        try:
            oracle = Oracle(self._executable, inputs)
        except StepLimitError as error:
            self.obstacle = str(error)
            if desperate:  # Perhaps the loop is long, whatever the inputs.
                self.step_limit *= 2
            return None
        except ExecutionError as error:
            self.obstacle = str(error)
            return None
        if not oracle.results():
            self.obstacle = "every output is discarded, unchanged or not finite"
            return None
        return _Trial(oracle, {block for program in programs for block in program.visited})


def _work_per_step(chosen: set[Block]) -> float:
    """How long the mean instruction takes to interpret, where a scalar operation takes 1."""
    instrs = [instr for block in chosen for instr in block.instrs]
    work = sum(_TEXTURE_WORK if isinstance(i, Tex) else max(i.components, 1) for i in instrs)
    return work / len(instrs) if instrs else 1


def _size(chosen: set[Block]) -> int:
    return sum(len(block.instrs) for block in chosen)
