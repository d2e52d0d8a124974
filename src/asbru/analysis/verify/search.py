"""Looks for input sets under which a wrong instruction would change an output.

The instruction must run, and its result must get past every later select, clamp and product with
zero. So the search has three steps:

1. Try random input sets.
2. Change them until some are *lively*: their results take many different values.
3. Steer them towards each goal that none has reached, and then each that no lively one has.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from asbru.analysis.verify.goals import Goal, GoalWitness, Miss
from asbru.analysis.verify.steering import Steering, beyond
from asbru.execute.errors import ExecutionError
from asbru.execute.executable import Executable
from asbru.execute.interpreter.machine import StepLimitError
from asbru.execute.interpreter.trial.harness import interpreters
from asbru.execute.interpreter.trial.inputs import INTEGER_STYLES, InputMaker, Inputs
from asbru.execute.interpreter.trial.oracle import Oracle
from asbru.execute.interpreter.trial.textures import thinned
from asbru.nir.ir import Block

FEWEST_TRIALS: Final = 4

_FIRST_STEP_LIMIT: Final = 10_000
_HOPELESS_STEPS: Final = 1_000_000
_MOST_RANDOM_SETS: Final = 6 * len(INTEGER_STYLES)
_THINNED_EVERY: Final = 5  # It shares no factor with the number of styles.
# Results with fewer different values are mostly clipped away, or written by a few threads only.
_LIVELY: Final = 32
_PARENTS: Final = 4
# Many goals cannot be reached, so each step has a limit of tries for each trial, and for each goal.
_TRIES_PER_TRIAL: Final = 5
_PATIENCE: Final = 16
_DIRECT_TRIES: Final = 3  # A small integer may be in several uniforms.


@dataclass(slots=True)
class Trial:
    """`is_novel`: it was the first to reach some block or goal."""

    oracle: Oracle
    reached: set[Block]
    variety: int
    is_novel: bool = False


@dataclass(slots=True)
class _Lead:
    """The inputs that came nearest to a goal, and how often the search has aimed at it."""

    inputs: Inputs
    miss: Miss
    tries: int = 0


class Search:
    """Each step may interpret about `budget` instructions.

    Sets that send an access out of bounds, or keep a loop running, are passed over; `obstacle`
    says what was wrong with the last.
    """

    def __init__(self, executable: Executable, maker: InputMaker, budget: float) -> None:
        self._executable, self._maker, self._budget = executable, maker, budget
        self.step_limit = _FIRST_STEP_LIMIT + 2 * maker.usage.size
        self.obstacle = ""
        self._trials: list[Trial] = []
        self._done: set[Goal | Block] = set()
        self._leads: dict[Goal, _Lead] = {}
        self._steps = self._least_variety = 0

    def run(self, seed: int, wanted: int) -> list[Trial]:
        """Up to `wanted` trials: the novel ones, and then the liveliest."""
        donors = self._try_at_random(seed, wanted)
        if self._trials and wanted > 1:
            steering, tries = Steering(donors, seed), _TRIES_PER_TRIAL * wanted
            self._enliven(steering, tries, wanted // 2)
            self._steer(steering, tries)
            if self._forget_dull_trials():
                self._steer(steering, tries)
        self._trials.sort(key=lambda trial: (not trial.is_novel, -min(trial.variety, _LIVELY)))
        return self._trials[:wanted]

    def _try_at_random(self, seed: int, wanted: int) -> list[Inputs]:
        made: list[Inputs] = []
        for attempt in range(_MOST_RANDOM_SETS):
            is_enough = len(self._trials) >= FEWEST_TRIALS or self._steps > _HOPELESS_STEPS
            if len(self._trials) >= wanted or (is_enough and self._steps > self._budget):
                break
            cycle, style = divmod(attempt, len(INTEGER_STYLES))
            made.append(inputs := self._maker.make(seed + cycle, style))
            if attempt % _THINNED_EVERY == 2:
                random = np.random.default_rng([seed, attempt])
                inputs.textures = {n: thinned(each, random) for n, each in inputs.textures.items()}
            if trial := self._try(inputs)[0]:
                self._trials.append(trial)
        return made

    def _enliven(self, steering: Steering, tries: int, wanted: int) -> None:
        self._steps = 0
        for attempt in range(tries):
            if len(self._lively()) >= wanted or self._steps > self._budget:
                break
            parents = sorted(self._trials, key=lambda trial: -trial.variety)[:_PARENTS]
            parent = parents[attempt % len(parents)]
            trial, _ = self._try(steering.near(parent.oracle.inputs))
            if trial and (trial.is_novel or trial.variety >= min(parent.variety + 1, _LIVELY)):
                self._trials.append(trial)

    def _steer(self, steering: Steering, tries: int) -> None:
        self._steps = 0
        for _ in range(tries):
            if not self._leads or self._steps > self._budget:
                break
            goal, lead = min(self._leads.items(), key=lambda item: item[1].tries)
            if lead.tries >= _PATIENCE:
                break
            lead.tries += 1
            start, before = lead.inputs, lead.miss
            inputs = steering.towards(goal, before, start, lead.tries <= _DIRECT_TRIES)
            after = self._keep_if_novel(inputs).missed.get(goal)
            if after and after.distance != before.distance:
                self._keep_if_novel(beyond(start, inputs, before, after))

    def _forget_dull_trials(self) -> bool:
        """From here on only lively trials reach goals. False if that would change nothing."""
        lively = self._lively()
        if not lively or all(each.variety >= _LIVELY for each in self._trials if each.is_novel):
            return False
        self._done, self._leads, self._least_variety = set(), {}, _LIVELY
        for trial in lively:
            again, _ = self._try(trial.oracle.inputs)
            trial.is_novel |= bool(again and again.is_novel)
        return True

    def _lively(self) -> list[Trial]:
        return [trial for trial in self._trials if trial.variety >= _LIVELY]

    def _keep_if_novel(self, inputs: Inputs) -> GoalWitness:
        trial, witness = self._try(inputs)
        if trial and trial.is_novel:
            self._trials.append(trial)
        return witness

    def _try(self, inputs: Inputs) -> tuple[Trial | None, GoalWitness]:
        programs, witness = interpreters(self._executable), GoalWitness(self._done)
        for program in programs:
            program.step_limit, program.visited = self.step_limit, set()
        try:
            oracle = Oracle(self._executable, inputs, witness)
        except ExecutionError as error:
            self.obstacle = str(error)
            if isinstance(error, StepLimitError) and not self._trials:
                self.step_limit *= 2  # Perhaps the loop is long, whatever the inputs.
            return None, witness
        finally:
            self._steps += sum(program.steps for program in programs)
        if not oracle.results():
            self.obstacle = "every output is discarded, unchanged or not finite"
            return None, witness
        reached = {block for program in programs for block in program.visited}
        trial = Trial(oracle, reached, oracle.variety())
        if trial.variety >= self._least_variety:
            self._record(trial, witness)
        return trial, witness

    def _record(self, trial: Trial, witness: GoalWitness) -> None:
        trial.is_novel = bool(witness.reached) or not trial.reached <= self._done
        self._done.update(witness.reached, trial.reached)
        for goal in witness.reached:
            self._leads.pop(goal, None)
        for goal, miss in witness.missed.items():
            lead = self._leads.setdefault(goal, _Lead(trial.oracle.inputs, miss))
            if miss.distance < lead.miss.distance:
                lead.inputs, lead.miss = trial.oracle.inputs, miss
