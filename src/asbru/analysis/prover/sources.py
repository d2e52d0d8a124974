"""Where rules come from: the optimiser's catalogue, or a user's Python file."""

from __future__ import annotations

import functools
import traceback
from pathlib import Path

from asbru.driver.formats import check_format
from asbru.driver.inputs import InputFile
from asbru.passes.rules.catalogue import RULES
from asbru.passes.rules.pattern import Rule
from asbru.source.diagnostics import Position, SourceError
from asbru.source.files import read_text


@functools.cache
def load_rules(path: Path | None) -> list[Rule]:
    """Runs the file, which must define a list called `RULES`."""
    if path is None:
        return list(RULES)
    file = read_text(path)
    names: dict[str, object] = {"__name__": "rules", "__file__": file.name}
    try:
        exec(compile(file.text, file.name, "exec"), names)
    except SyntaxError as error:
        check_format(InputFile(file.name, file.text.encode()), [])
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
