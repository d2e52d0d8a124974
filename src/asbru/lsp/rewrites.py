"""The changes of `asbru tune` as edits to whole lines. This runs in the worker."""

from __future__ import annotations

import difflib
from dataclasses import dataclass

from asbru.driver.inputs import Input
from asbru.driver.options import Options


@dataclass
class Rewrite:
    """Each edit replaces the lines from its first number up to its second."""

    title: str
    edits: list[tuple[int, int, str]]


def find_rewrites(options: Options, source: Input) -> list[Rewrite]:
    """All the changes together, then fewer, since each builds on those before it."""
    from asbru.analysis.tune.search import Goal, tune
    from asbru.analysis.tune.text import gain_text

    tuning = tune(options, Goal(), source)
    old = source.files[0].read().splitlines(keepends=True)
    rewrites, messages = [], []
    for change in tuning.applied:
        assert change.source is not None
        new = change.source.files[0].read().splitlines(keepends=True)
        edits = [
            (start, end, b"".join(new[first:last]).decode())
            for tag, start, end, first, last in difflib.SequenceMatcher(
                None, old, new
            ).get_opcodes()
            if tag != "equal"
        ]
        messages.append(change.message.replace("`", ""))
        rewrites.append(
            Rewrite(f"{gain_text(tuning.before, change.after)}: {' '.join(messages)}", edits)
        )
    return rewrites[::-1]
