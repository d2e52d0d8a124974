"""The prover's verdict on each rule, and the totals."""

from __future__ import annotations

import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.files import read_text


class Outcome(StrEnum):
    """From best to worst. A rule gets the worst outcome of its widths."""

    PROVED = "proved"
    PROVED_OVER_REALS = "proved over the reals"
    EXHAUSTED = "checked exhaustively"
    SAMPLED = "only sampled"
    REFUTED = "refuted"


@dataclass(frozen=True)
class Verdict:
    """`details` has a line for each width that was not proved: a counterexample, or what ran."""

    rule: str
    is_float: bool
    widths: tuple[int, ...]
    outcome: Outcome
    details: tuple[str, ...]

    @property
    def proved(self) -> bool:
        return self.outcome in (Outcome.PROVED, Outcome.PROVED_OVER_REALS)

    def __str__(self) -> str:
        return "\n  ".join([f"{self.outcome}: {self.rule}", *self.details])


def summarise(verdicts: Sequence[Verdict]) -> str:
    lines = []
    for title, is_float in (("integer and boolean", False), ("float", True)):
        group = [verdict for verdict in verdicts if verdict.is_float == is_float]
        counts = Counter(verdict.outcome for verdict in group)
        proved = sum(verdict.proved for verdict in group)
        line = f"{title} rules: {proved} of {len(group)} proved"
        if is_float and group:
            line += (
                f" ({proved / len(group):.1%}; {counts[Outcome.PROVED]} under IEEE 754, "
                f"{counts[Outcome.PROVED_OVER_REALS]} over the reals)"
            )
        others = (Outcome.EXHAUSTED, Outcome.SAMPLED, Outcome.REFUTED)
        lines.append(line + "".join(f", {counts[outcome]} {outcome}" for outcome in others))
    return "\n".join(lines)


def is_enough_proved(verdicts: Sequence[Verdict], float_percent: int) -> bool:
    floats = [verdict.proved for verdict in verdicts if verdict.is_float]
    integers = [verdict.proved for verdict in verdicts if not verdict.is_float]
    return all(integers) and 100 * sum(floats) >= float_percent * len(floats)


def read_unproved(path: Path) -> dict[str, str]:
    """A TOML file whose keys are rules, as verdicts print them, and whose values are reasons."""
    try:
        reasons = tomllib.loads(read_text(path).text)
    except tomllib.TOMLDecodeError as error:
        raise SourceError(f"this is not TOML: {error}", whole_file(str(path))) from None
    for rule, reason in reasons.items():
        if not isinstance(reason, str) or not reason.strip():
            raise SourceError(f"no reason is given for {rule}", whole_file(str(path)))
    return reasons


def unproved_problems(verdicts: Sequence[Verdict], listed: Iterable[str]) -> list[str]:
    """Each rule that is neither proved nor listed, and each listed rule that does not exist."""
    names, rules = list(listed), {verdict.rule for verdict in verdicts}
    unlisted = [each.rule for each in verdicts if not each.proved and each.rule not in names]
    return [f"neither proved nor listed: {rule}" for rule in unlisted] + [
        f"listed, but there is no such rule: {name}" for name in names if name not in rules
    ]
