"""Tells rounding from real differences.

An output that is not simply equal to the reference's gets a tolerance of its own: a multiple of
how far it moves when the reference is run again with `Noise`. One that moves wildly, or is ever
undefined, cannot be compared at all, and is not counted. If only a few differences are then left,
a longer search looks for a run that explains them: among thousands of outputs, rare events happen.
`bulk` also checks each float output over all threads, those that cannot be compared included.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Final

import numpy as np

from asbru.execute.arrays import DTYPES, Doubles, Mask, Words
from asbru.execute.errors import ExecutionError
from asbru.execute.executable import Executable
from asbru.execute.interpreter.close_calls import Stretched, Witness
from asbru.execute.interpreter.ideal import AngleRecorder, Ideal
from asbru.execute.interpreter.model import Model
from asbru.execute.interpreter.noise import Noise
from asbru.execute.interpreter.trial.bulk import BulkErrors
from asbru.execute.interpreter.trial.harness import Output, Outputs, interpreters, run_trial
from asbru.execute.interpreter.trial.inputs import Inputs

_GENTLE_RUNS: Final = 16
_NOISY_RUNS: Final = 48
# The longer search is made while at most this share of the results is wrong.
_RARE: Final = 0.05
_SEARCHING_RUNS: Final = 400
_HOPELESS_RUNS: Final = 6
_STRONG: Final = 3.0
_SPREAD_FACTOR: Final = 3.0
_RELATIVE_FLOOR: Final = 2.0**-20
_ABSOLUTE_FLOOR: Final = 2.0**-22
# A tolerance is of use up to this share of the value, or of `_SMALL` for a smaller float.
_WIDEST_SHARE: Final = 0.125
_SMALL: Final = 0.25


@dataclass(frozen=True, slots=True)
class Comparison:
    """Of `total` results, `compared` could be checked and `wrong` failed. `example` shows one."""

    total: int
    compared: int
    wrong: int
    example: str = ""


class Oracle:
    """What a reference program gives for one set of inputs. Raises `ExecutionError`.

    `steps` is the number of instructions that its runs have taken so far.
    """

    def __init__(
        self, reference: Executable, inputs: Inputs, witness: Witness | None = None
    ) -> None:
        self.inputs = inputs
        self._reference = reference
        self.steps = 0
        self._witness = witness or Witness()
        outputs = self._run(self._witness)
        if self._witness.has_fresh_memory:
            others = self._run(Witness(filler=0x3F))
            if any((others[name].words != outputs[name].words).any() for name in outputs):
                raise ExecutionError("an output depends on memory that was never stored")
        self._expect(outputs, None)

    def _expect(self, outputs: Outputs, ideal: Ideal | None) -> None:
        self._ideal = ideal
        self._expected = {name: _Expectation(output) for name, output in outputs.items()}
        self._noisy_runs = self._stray_runs = 0

    @cached_property
    def on_ideal_gpu(self) -> Oracle:
        """An oracle with far smaller tolerances, which can judge only interpreted programs."""
        twin, recorder = copy(self), AngleRecorder()
        twin.steps = 0
        twin._expect(twin._run(recorder), Ideal(recorder.angles))
        return twin

    def results(self) -> int:
        """How many finite results there are."""
        return sum(_count(each.fresh & each.stable) for each in self._expected.values())

    def variety(self) -> int:
        """How many different values the last stage writes. Few suggest that its work is masked."""
        names = [name for name in self._expected if not name.startswith("output")]
        has_results = any(self._expected[name].fresh.any() for name in names)
        return sum(self._expected[n].variety() for n in (names if has_results else self._expected))

    def judge(self, candidate: Executable) -> Comparison:
        for program in interpreters(candidate):
            program.model, program.steps = self._ideal or Model(), 0
        return self.compare(run_trial(candidate, self.inputs))

    def compare(self, found: Outputs) -> Comparison:
        """Noisy runs are added only while there is a difference left to explain."""
        with np.errstate(all="ignore"):
            while True:
                wrong = {name: e.wrong(found.get(name)) for name, e in self._expected.items()}
                count = sum(_count(mask) for mask in wrong.values())
                excess = "" if count else self._bulk_excess(found)
                count += bool(excess)
                is_rare = count <= _RARE * self.results()
                if not count or self._noisy_runs >= (_SEARCHING_RUNS if is_rare else _NOISY_RUNS):
                    break
                self._add_noisy_run()
        name = next((name for name, mask in wrong.items() if mask.any()), "")
        example = name and f"{name}{self._expected[name].describe(wrong[name], found.get(name))}"
        total = sum(_count(each.fresh) for each in self._expected.values())
        return Comparison(total, self.results(), count, example or excess)

    def _bulk_excess(self, found: Outputs) -> str:
        for name, each in self._expected.items():
            output = found.get(name)
            if each.bulk and output and (excess := each.bulk.excess(output.words, output.defined)):
                return name + excess
        return ""

    def _run(self, model: Model) -> Outputs:
        programs = interpreters(self._reference)
        for program in programs:
            program.model, program.steps = model, 0
        try:
            return run_trial(self._reference, self.inputs)
        finally:
            self.steps += sum(program.steps for program in programs)

    def _add_noisy_run(self) -> None:
        serial = self._noisy_runs
        self._noisy_runs += 1
        if serial < _NOISY_RUNS:
            noise = Noise(serial, 1.0 if serial < _GENTLE_RUNS else _STRONG, self._ideal)
        else:
            noise = Stretched(serial, _STRONG, self._ideal, self._witness)
        try:
            outputs = self._run(noise)
        except ExecutionError:
            # Noise sent an index or a loop astray. If it always does, no tolerance can be found.
            self._stray_runs += 1
            if not self._stray_runs == self._noisy_runs == _HOPELESS_RUNS:
                return
            outputs = {}
        for name, expectation in self._expected.items():
            expectation.widen(outputs.get(name))


class _Expectation:
    """Untyped words are held as floats once they move, which suits small integers too."""

    def __init__(self, output: Output) -> None:
        self._words, self._kind = output.words, output.kind
        defined = np.broadcast_to(output.defined, output.words.shape)
        self.fresh: Mask = defined & output.fresh
        self.stable: Mask = defined.copy()
        if self._kind == "f32":
            self.stable &= np.isfinite(output.words.view(np.float32))
        self._spread: Doubles = np.zeros(output.words.shape)
        self.bulk = (
            BulkErrors(self._words, self.stable & self.fresh) if self._kind == "f32" else None
        )

    def variety(self) -> int:
        return len(np.unique(self._words[self.fresh & self.stable]))

    def widen(self, noisy: Output | None) -> None:
        if noisy is None:
            self.stable[:], self.bulk = False, None
            return
        if self.bulk:
            self.bulk.widen(noisy.words, noisy.defined)
        self.stable &= noisy.defined
        moved = np.nonzero(noisy.words != self._words)
        if self._kind in ("s32", "u32"):
            self.stable[moved] = False
            return
        expected = _numbers(self._words[moved])
        distance = np.maximum(abs(_numbers(noisy.words[moved]) - expected), 2.0**-149)
        self._spread[moved] = spread = np.maximum(self._spread[moved], distance)
        size = np.maximum(abs(expected), _SMALL if self._kind else 0)
        self.stable[moved] &= np.isfinite(spread) & (
            _SPREAD_FACTOR * spread <= _WIDEST_SHARE * size
        )

    def wrong(self, found: Output | None) -> Mask:
        if found is None:
            return self.stable
        missing = self.stable & ~found.defined
        wrong = self.stable & (found.words != self._words)
        if self._kind in ("f32", None):
            places = np.nonzero(wrong)
            distance = abs(_numbers(found.words[places]) - _numbers(self._words[places]))
            wrong[places] = ~(distance <= self._tolerance(places))
        return np.asarray(wrong | missing)

    def _tolerance(self, places: tuple[np.ndarray, ...]) -> Doubles:
        spread = self._spread[places]
        floor = _RELATIVE_FLOOR * abs(_numbers(self._words[places]))
        floor = floor + _ABSOLUTE_FLOOR if self._kind else floor * (spread > 0)
        return np.asarray(_SPREAD_FACTOR * spread + floor)

    def describe(self, wrong: Mask, found: Output | None) -> str:
        row, column = np.argwhere(wrong)[0]
        place = (np.array([row]), np.array([column]))
        text = f"[{row}]" + f".{column}" * (self._words.shape[1] > 1)
        text += f": expected {self._show(self._words[place])}"
        if self._kind in ("f32", None) and (tolerance := self._tolerance(place)[0]):
            text += f" within {tolerance:.2g}"
        if found is None or not np.broadcast_to(found.defined, wrong.shape)[row, column]:
            return f"{text}, got nothing"
        return f"{text}, got {self._show(found.words[place])}"

    def _show(self, word: Words) -> str:
        if self._kind is None:
            return f"{word[0]:#010x} ({word.view(np.float32)[0]:.7g})"
        return str(word.view(DTYPES[self._kind])[0])


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def _numbers(words: Words) -> Doubles:
    return words.view(np.float32).astype(np.float64)
