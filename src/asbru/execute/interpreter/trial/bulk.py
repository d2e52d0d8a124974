"""Checks a float output over all threads at once, where single threads are too noisy to judge.

A thread's tolerance comes from the worst that any noisy run did to it, so one steep slope in a
texture can make it useless. The median error over the threads moves far less. Correct code is like
one more noisy run, and its median error cannot be much above every such run's.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import Doubles, Mask, Words

# The candidate's error at each of the first quantiles is held to the noise's at the second. The gap
# allows for a few more threads being unlucky in the candidate.
_CANDIDATE_QUANTILES: Final = (0.5, 0.75)
_NOISE_QUANTILES: Final = (0.6, 0.85)
_FEWEST_THREADS: Final = 32  # eight quads
_FACTOR: Final = 3.0
# Errors are relative, or a share of `_SMALL` for a smaller value. Below `_FLOOR` the threads' own
# tolerances are tighter, and above `_WIDEST` the output is chaotic or undefined.
_SMALL: Final = 0.25
_FLOOR: Final = 2.0**-12
_WIDEST: Final = 0.5


class BulkErrors:
    """`words` has a row for each thread, and `rows` says which are results, in each column."""

    def __init__(self, words: Words, rows: Mask) -> None:
        self._rows, self._counts = rows, rows.sum(axis=0)
        self._expected = words.view(np.float32)
        self._noise = np.zeros((len(_NOISE_QUANTILES), words.shape[1]))

    def widen(self, words: Words, defined: Mask) -> None:
        self._noise = np.maximum(self._noise, self._errors(words, defined, _NOISE_QUANTILES))

    def excess(self, words: Words, defined: Mask) -> str:
        """Describes a column whose errors are beyond the noise; empty if there is none."""
        errors, bound = self._errors(words, defined, _CANDIDATE_QUANTILES), _FACTOR * self._noise
        wrong = (errors > bound + _FLOOR) & (bound <= _WIDEST) & (self._counts >= _FEWEST_THREADS)
        for rank, column in np.argwhere(wrong):
            return (
                f".{column}: {1 - _CANDIDATE_QUANTILES[rank]:.0%} of the threads are off by "
                f"{errors[rank, column]:.2%} or more, and rounding explains "
                f"{bound[rank, column]:.2%}"
            )
        return ""

    def _errors(self, words: Words, defined: Mask, quantiles: tuple[float, ...]) -> Doubles:
        distance = abs(words.view(np.float32) - self._expected)
        errors = distance / np.maximum(abs(self._expected), _SMALL)
        errors = np.where(defined & np.isfinite(errors) & self._rows, errors, np.inf)
        ranks = (np.array(quantiles)[:, None] * self._counts).astype(np.intp)
        return np.take_along_axis(np.sort(errors, axis=0), ranks, axis=0).astype(np.float64)
