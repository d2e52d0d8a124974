"""Changes a set of inputs, in the hope that a decision then goes the other way.

Where an operand of the decision is itself a word of the input, as in `mode == 7`, that word gets
the value that is wanted. Otherwise a few uniforms, inputs or textures are changed at random,
and if that moves the operands, `beyond` goes on along the same line to where they should cross.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from asbru.analysis.verify.goals import Goal, Miss
from asbru.execute.arrays import Words
from asbru.execute.interpreter.trial.inputs import Inputs
from asbru.nir import op

# Sizes in pixels, distances and switches lie outside the ranges of the random floats.
_FACTORS: Final = (0, 0, -1, 1 / 16, 1 / 4, 1 / 2, 2, 4, 16, 128)
_OVERSHOOT: Final = 1.05  # Stopping on the threshold would leave the outcome to rounding.
_SMALLEST: Final = 2.0**-10
_LARGEST: Final = 2.0**12


class Steering:
    """`donors` are random input sets for the same program, whose words have the right types."""

    def __init__(self, donors: Sequence[Inputs], seed: int) -> None:
        self._donors = donors
        self._random = np.random.default_rng(seed)
        self._used = {
            index: np.any([_words(donor.ubos[index]) != 0 for donor in donors], axis=0)
            for index in donors[0].ubos
        }

    def towards(self, goal: Goal, miss: Miss, parent: Inputs, is_direct: bool) -> Inputs:
        """With `is_direct`, it first looks for an operand among the inputs."""
        inputs = _copy(parent)
        return inputs if is_direct and self._set_operand(goal, miss, inputs) else self.near(parent)

    def _set_operand(self, goal: Goal, miss: Miss, inputs: Inputs) -> bool:
        sources = goal.instr.srcs
        for side in self._random.permutation(2).tolist():
            value, other = miss.operands[side], miss.operands[1 - side]
            # A boolean is tested against 0, and must not get a value that no driver gives it.
            is_boolean = value.dtype.kind != "f" and goal.outcome == "unequal"
            is_constant = side == len(sources) or sources[side].op is op.LOAD_CONST
            if value.itemsize != 4 or is_boolean or is_constant:
                continue
            old, new = value.view(np.uint32), _wanted(goal, other, bool(side)).view(np.uint32)
            places = [
                (words, at)
                for index, words in inputs.ubos.items()
                for at in np.flatnonzero((words == old) & self._used[index])[:64]
            ]
            # A float input would change in one thread alone, which shows too little.
            integers = [_words(rows) for rows in inputs.slots.values() if rows.dtype.kind != "f"]
            slots = [words for words in integers if old in words]
            if places and not (slots and self._random.random() < 0.3):
                words, at = places[self._random.integers(len(places))]
                words[at] = new
                return True
            for words in slots:
                words[words == old] = new
            if slots:
                return True
        return False

    def near(self, parent: Inputs) -> Inputs:
        random, inputs = self._random, _copy(parent)
        donor = self._donors[int(random.integers(len(self._donors)))]
        share, run = random.choice((0.1, 0.2, 0.4)), random.choice((1, 4))
        is_scaled = random.random() < 0.5
        for index, words in inputs.ubos.items():
            chance = max(share, 1 / max(self._used[index].sum(), 1))
            chosen = (random.random(len(words)) < chance)[np.arange(len(words)) // run]
            if is_scaled:
                factors = random.choice(_FACTORS, len(words))[np.arange(len(words)) // run]
                _scale(words, chosen, factors)
            else:
                words[chosen] = _words(donor.ubos[index])[chosen]
        for slot, rows in inputs.slots.items():
            if random.random() < share:
                if is_scaled and rows.dtype == np.float32:
                    rows *= random.choice(_FACTORS[2:-1])
                else:
                    inputs.slots[slot] = donor.slots[slot]
        for index in inputs.textures:
            if random.random() < share:
                inputs.textures[index] = donor.textures[index]
        return inputs


def beyond(start: Inputs, end: Inputs, before: Miss, after: Miss) -> Inputs:
    """A step of the secant method, on the uniforms that are floats and differ."""
    reach = _OVERSHOOT * before.distance / (before.distance - after.distance)
    ubos = {index: _words(data).copy() for index, data in end.ubos.items()}
    for index, words in ubos.items():
        first, last = _words(start.ubos[index]).view(np.float32), words.view(np.float32)
        with np.errstate(all="ignore"):
            moved = first + (last - first) * reach
            are_floats = np.maximum(abs(first), abs(last)) > _SMALLEST
        chosen = are_floats & (abs(moved) < _LARGEST)
        last[chosen] = moved[chosen]
    return replace(end, ubos=ubos)


def _copy(inputs: Inputs) -> Inputs:
    return replace(
        inputs,
        ubos={index: _words(data).copy() for index, data in inputs.ubos.items()},
        slots={slot: rows.copy() for slot, rows in inputs.slots.items()},
        textures=dict(inputs.textures),
    )


def _words(array: np.ndarray) -> Words:
    return array.reshape(-1).view(np.uint32)


def _scale(words: Words, chosen: np.ndarray, factors: np.ndarray) -> None:
    """A word is taken for a float if it is a moderate one, which no small integer is."""
    numbers = words.view(np.float32)
    with np.errstate(all="ignore"):
        scaled = numbers * factors
        chosen = chosen & (abs(numbers) > _SMALLEST) & (abs(scaled) < _LARGEST)
    numbers[chosen] = scaled[chosen] + 0.0


def _wanted(goal: Goal, other: np.generic, is_second: bool) -> np.generic:
    """A value for one operand that gives the goal's outcome, well clear of the threshold."""
    number = other.item()
    assert isinstance(number, int | float)
    if goal.outcome not in ("equal", "inside"):
        step = abs(number) / 4 + 0.125 if isinstance(number, float) else 1
        number += -step if (goal.outcome == "below") != is_second else step
    wanted: np.generic = np.array([number]).astype(other.dtype)[0]
    return wanted
