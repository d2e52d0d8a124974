"""Proves the optimiser's rules, or those of a user's Python file, in several processes."""

from __future__ import annotations

import functools
import traceback
from collections.abc import Iterator
from pathlib import Path

from asbru.analysis.prover.rules import prove
from asbru.analysis.prover.verdicts import Verdict
from asbru.driver.batch import Outcome, run_batch
from asbru.driver.formats import check_format
from asbru.driver.inputs import InputFile
from asbru.passes.rules.catalogue import RULES
from asbru.passes.rules.pattern import Rule
from asbru.source.diagnostics import Position, SourceError, SourceFile, whole_file
from asbru.source.files import decode_text, read_bytes


def prove_all(
    path: Path | None, only: str, effort: int, jobs: int
) -> Iterator[Outcome[int, Verdict]]:
    """Verdicts, in order, on the rules whose text contains `only`."""
    file = InputFile(str(path), read_bytes(path)) if path else None
    numbers = [number for number, rule in enumerate(_load_rules(file)) if only in repr(rule)]
    if not numbers:
        raise SourceError(f"no rule's text contains '{only}'" if only else "there are no rules")
    return run_batch(functools.partial(_prove_numbered, file, effort), numbers, jobs)


def _prove_numbered(file: InputFile | None, effort: int, number: int) -> Verdict:
    """Opcodes compare by identity and so cannot be pickled: a worker loads the rules itself."""
    try:
        return prove(_load_rules(file)[number], effort)
    except ValueError as error:
        raise SourceError(str(error), whole_file(file.path if file else "")) from None


@functools.lru_cache(maxsize=1)
def _load_rules(source: InputFile | None) -> list[Rule]:
    """Runs the file, which must define a list called `RULES`."""
    if source is None:
        return list(RULES)
    file = SourceFile(source.path, decode_text(source.read()))
    names: dict[str, object] = {"__name__": "rules", "__file__": file.name}
    try:
        exec(compile(file.text, file.name, "exec"), names)
    except SyntaxError as error:
        check_format(source, [])
        raise SourceError(error.msg, Position(file, error.lineno or 0, error.offset or 1)) from None
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file.name]
        line, column = (frames[-1].lineno, frames[-1].colno) if frames else (0, 0)
        where = Position(file, line or 0, (column or 0) + 1)
        raise SourceError(f"{type(error).__name__}: {error}", where) from None
    rules = names.get("RULES")
    if not isinstance(rules, list) or not all(isinstance(rule, Rule) for rule in rules):
        raise SourceError("the file must define RULES, a list of rules", Position(file))
    return rules
