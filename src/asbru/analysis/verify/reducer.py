"""`asbru reduce`: shrinks a program for as long as it goes on failing in the same way."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from msgspec.structs import replace as replace_fields

from asbru import nir
from asbru.analysis.verify import glsl_edits
from asbru.analysis.verify.nir_edits import smaller_shaders
from asbru.analysis.verify.verifier import Settings, verify
from asbru.driver.batch import attempt
from asbru.driver.inputs import Input, InputFile, is_nir, is_spirv
from asbru.driver.options import Options
from asbru.driver.read import read_shaders
from asbru.passes.control.inline import inline_functions
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.files import decode_text

DEFAULT_ATTEMPTS = 2000


@dataclass(frozen=True, slots=True)
class Reduction:
    """`text` is GLSL, or NIR if `is_nir`. It is minimal only if the attempts did not run out."""

    text: str
    is_nir: bool
    failure: str
    lines_before: int
    attempts: int


def reduce(
    options: Options, settings: Settings, program: Input, attempts: int = DEFAULT_ATTEMPTS
) -> Reduction:
    """A failure is a wrong result, a fault in the simulator or a crash of the compiler."""
    name, data = program.files[0].path, program.files[0].read()
    as_nir = is_spirv(name, data) or is_nir(name, data)
    if as_nir:
        shader = read_shaders(program, options)[0]
        inline_functions(shader)
        name, text = f"{name}.nir", nir.format(shader)
    else:
        text = decode_text(data)

    def failure_of(text: str) -> str:
        files = (InputFile(name, text.encode()),)
        return _failure(options, settings, replace_fields(program, files=files))

    failure = failure_of(text)
    if not failure:
        verify([options], settings, program)  # If the program is not valid, this says why.
        raise SourceError("nothing to reduce: it does not fail", whole_file(program.name))
    shrinker = Shrinker(text, lambda text: _kind(failure_of(text)) == _kind(failure), attempts)
    if as_nir:
        shrinker.shrink_nir()
    else:
        shrinker.shrink_glsl()
    final = failure_of(shrinker.text)
    return Reduction(shrinker.text, as_nir, final, text.count("\n"), shrinker.attempts)


def _failure(options: Options, settings: Settings, program: Input) -> str:
    """How the program fails; empty if it passes or is not valid."""
    work = partial(verify, [options], replace(settings, finds_pass=False))
    _, verdicts, failure = attempt(work, program)
    if failure:
        return f"crashes: {failure.message.removeprefix(f'{program.name}: ')}" * failure.internal
    assert verdicts is not None
    failed = verdicts[0].has_failed
    return f"{verdicts[0].result}: {verdicts[0].message}" * failed


def _kind(failure: str) -> str:
    """The signature of a failure, which must stay the same while the program shrinks."""
    if failure.startswith("differs"):
        return "differs"
    return re.sub(r"0x\w+|\d+", "", failure)[: 60 if failure.startswith("crashes") else None]


class Shrinker:
    """Keeps the shortest `text` that `still_fails`, which it asks at most `limit` times."""

    def __init__(self, text: str, still_fails: Callable[[str], bool], limit: int) -> None:
        self.text = text
        self._still_fails = still_fails
        self._limit = limit
        self._tried: set[int] = set()

    @property
    def attempts(self) -> int:
        return len(self._tried)

    def shrink_glsl(self) -> None:
        before = ""
        while self.text != before:
            self._offer(glsl_edits.tidy(self.text))
            before = self.text
            for strategy in glsl_edits.STRATEGIES:
                self._apply(strategy)

    def shrink_nir(self) -> None:
        shader = nir.parse(self.text)
        before = ""
        while self.text != before:
            before, count = self.text, len(nir.instructions(shader))
            while count := count // 2:
                for first in reversed(range(0, len(nir.instructions(shader)), count)):
                    if self.attempts == self._limit:
                        return
                    smaller = smaller_shaders(shader, first, count)
                    shader = next((s for s in smaller if self._offer(nir.format(s))), shader)

    def _apply(self, strategy: Callable[[str], list[glsl_edits.Edit]]) -> None:
        """Tries each edit. After a success it lists them afresh and goes on from the same index."""
        edits, number = strategy(self.text), 0
        while number < len(edits) and self.attempts < self._limit:
            start, end, replacement = edits[number]
            if self._offer(self.text[:start] + replacement + self.text[end:]):
                edits = strategy(self.text)
            else:
                number += 1

    def _offer(self, text: str) -> bool:
        if len(text) >= len(self.text) or hash(text) in self._tried or self.attempts == self._limit:
            return False
        self._tried.add(hash(text))
        if not self._still_fails(text):
            return False
        self.text = text
        return True
