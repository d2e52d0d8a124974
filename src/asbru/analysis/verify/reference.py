"""The reference for `verify`: unoptimised NIR, with inputs chosen for coverage."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from asbru.analysis.verify.goals import Goal, GoalWitness, Miss
from asbru.analysis.verify.steering import Steering, beyond
from asbru.execute.errors import ExecutionError
from asbru.execute.executable import Executable
from asbru.execute.interpreter.machine import StepLimitError
from asbru.execute.interpreter.trial.harness import interpreted, interpreters, run_trial
from asbru.execute.interpreter.trial.inputs import INTEGER_STYLES, InputMaker, Inputs
from asbru.execute.interpreter.trial.oracle import Comparison, Oracle
from asbru.execute.interpreter.trial.textures import thinned
from asbru.nir.clone import clone_shader
from asbru.nir.ir import Block, Shader, Tex
from asbru.nir.walk import blocks
from asbru.source.interface import ProgramInterface

_FIRST_STEP_LIMIT: Final = 10_000
_WORK_PER_TRIAL: Final = 5_000
_TEXTURE_WORK: Final = 30
_HOPELESS_STEPS: Final = 1_000_000
_FEWEST: Final = 4
_THINNED_EVERY: Final = 5  # It shares no factor with the number of styles.
_LONGEST_SEARCH: Final = 6 * len(INTEGER_STYLES)
# Many goals cannot be reached, so steering has limits: tries for each trial asked for, tries
# for each goal, and steps as a multiple of the budget.
_STEERED_PER_TRIAL: Final = 5
_PATIENCE: Final = 16
_STEERING_BUDGETS: Final = 2
_DIRECT_TRIES: Final = 3  # A small integer may be in several uniforms.
_NOVEL_BUDGETS: Final = 4  # An input set that is the first to reach something is worth more time.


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
    is_novel: bool


@dataclass(slots=True)
class _Lead:
    """The inputs that came nearest to a goal, and how often the search has aimed at it."""

    inputs: Inputs
    miss: Miss
    tries: int = 0


class Reference:
    """Keeps up to `trials` input sets that give results, and first those that reach new goals.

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
        self._done: set[Goal | Block] = set()
        self._leads: dict[Goal, _Lead] = {}
        self._novel: list[_Trial] = []
        self._familiar: list[_Trial] = []
        self._search(maker, seed, trials)
        self._trials = (self._novel + self._familiar)[:trials]

    def inputs(self) -> list[Inputs]:
        return [trial.oracle.inputs for trial in self._trials]

    def judge(self, candidate: Executable) -> Judgement:
        """Stops at the first input set that shows a difference. Raises `ExecutionError`."""
        overall, used, steps = Comparison(0, 0, 0), 0, 0
        reached: set[Block] = set()
        for trial in self._trials:
            budget = self._budget * (_NOVEL_BUDGETS if trial.is_novel else 1)
            if overall.wrong or (steps > budget and used >= _FEWEST and overall.compared):
                break
            found = trial.oracle.compare(run_trial(candidate, trial.oracle.inputs))
            total, compared = overall.total + found.total, overall.compared + found.compared
            overall = Comparison(total, compared, found.wrong, found.example)
            used, steps = used + 1, steps + trial.oracle.steps
            reached |= trial.reached
        return Judgement(overall, used, _size(reached) / max(_size(self._blocks), 1))

    def _search(self, maker: InputMaker, seed: int, wanted: int) -> None:
        """Tries random input sets, and then steers them towards the goals that they missed."""
        donors: list[Inputs] = []
        steps = 0
        for attempt in range(_LONGEST_SEARCH):
            kept = len(self._novel) + len(self._familiar)
            hopeless = self._budget if kept >= _FEWEST else max(self._budget, _HOPELESS_STEPS)
            if kept >= wanted or steps > hopeless:
                break
            cycle, style = divmod(attempt, len(INTEGER_STYLES))
            donors.append(maker.make(seed + cycle, style))
            if attempt % _THINNED_EVERY == 2:
                random, textures = np.random.default_rng([seed, attempt]), donors[-1].textures
                textures.update({index: thinned(each, random) for index, each in textures.items()})
            if trial := self._try(donors[-1], GoalWitness(self._done), desperate=not kept):
                (self._novel if trial.is_novel else self._familiar).append(trial)
            steps += self._last_steps()
        if self._leads and wanted > 1:
            self._steer(Steering(donors, seed), _STEERED_PER_TRIAL * wanted)

    def _steer(self, steering: Steering, attempts: int) -> None:
        steps = 0
        for _ in range(attempts):
            if not self._leads or steps > _STEERING_BUDGETS * self._budget:
                break
            goal, lead = min(self._leads.items(), key=lambda item: item[1].tries)
            if lead.tries >= _PATIENCE:
                break
            lead.tries += 1
            start, before = lead.inputs, lead.miss
            inputs = steering.towards(goal, before, start, lead.tries <= _DIRECT_TRIES)
            after = self._probe(inputs).missed.get(goal)
            steps += self._last_steps()
            if after and after.distance != before.distance:
                self._probe(beyond(start, inputs, before, after))
                steps += self._last_steps()

    def _probe(self, inputs: Inputs) -> GoalWitness:
        witness = GoalWitness(self._done)
        if (trial := self._try(inputs, witness, desperate=False)) and trial.is_novel:
            self._novel.append(trial)
        return witness

    def _last_steps(self) -> int:
        return sum(program.steps for program in interpreters(self._executable))

    def _try(self, inputs: Inputs, witness: GoalWitness, desperate: bool) -> _Trial | None:
        programs = interpreters(self._executable)
        for program in programs:
            program.step_limit, program.visited = self.step_limit, set()
        try:
            oracle = Oracle(self._executable, inputs, witness)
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
        reached = {block for program in programs for block in program.visited}
        is_novel = bool(witness.reached) or not reached <= self._done
        self._done.update(witness.reached, reached)
        for goal in witness.reached:
            self._leads.pop(goal, None)
        for goal, miss in witness.missed.items():
            lead = self._leads.setdefault(goal, _Lead(inputs, miss))
            if miss.distance < lead.miss.distance:
                lead.inputs, lead.miss = inputs, miss
        return _Trial(oracle, reached, is_novel)


def _work_per_step(chosen: set[Block]) -> float:
    """How long the mean instruction takes to interpret, where a scalar operation takes 1."""
    instrs = [instr for block in chosen for instr in block.instrs]
    work = sum(_TEXTURE_WORK if isinstance(i, Tex) else max(i.components, 1) for i in instrs)
    return work / len(instrs) if instrs else 1


def _size(chosen: set[Block]) -> int:
    return sum(len(block.instrs) for block in chosen)
