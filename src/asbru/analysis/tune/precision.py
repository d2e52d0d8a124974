"""Makes variables `mediump`, as many as the measured error allows.

    vec3 lit = albedo * light;    ->    mediump vec3 lit = albedo * light;

Trying each variable alone would take too long, so groups are tried and those that fail are split.
The result must then pass on inputs that the search never saw, and on the simulator.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from asbru.analysis.report.labels import quoted
from asbru.analysis.report.model import Report
from asbru.analysis.tune.bench import Bench, Change, is_as_good, is_better
from asbru.analysis.tune.declarations import Declaration, highp_declarations
from asbru.analysis.tune.edits import Edit, edited
from asbru.analysis.tune.flow import Flow
from asbru.analysis.tune.trials import Trial, kinds_of

_SEARCH_TRIALS: Final = 8
_CHECK_TRIALS: Final = 8
# Each round's share of the tolerance, which leaves room for inputs that it has not seen. If those
# fail anyway, some variable's error has a long tail, and a smaller share is likely to drop it.
# Beside it are the groups that the round may try, which bounds the time for a large shader.
_ROUNDS: Final = ((0.8, 112), (0.4, 48), (0.2, 48))
_PRUNING_GROUPS: Final = 6
_NAMES_SHOWN: Final = 12


def narrow_variables(bench: Bench, tolerance: float) -> Iterator[Change]:
    parsed = bench.fragment
    if not parsed.unit.language.es:  # Desktop GLSL ignores precision.
        return
    flow = Flow(parsed)
    candidates = highp_declarations(parsed, bench.vertex)
    candidates = [each for each in candidates if flow.pinned.isdisjoint(each.uses)]
    ceiling = bench.measure(_edits(candidates)) if candidates else bench.report
    if ceiling is not None and not is_better(ceiling, bench.report):
        return
    trials = bench.usable(bench.maker.varied(_SEARCH_TRIALS))
    if not trials:
        return
    unexecuted = bench.unexecuted_lines()
    lines = {
        each: {parsed.line(parsed.index(use.place)) for use in each.uses} for each in candidates
    }
    candidates = [each for each in candidates if unexecuted.isdisjoint(lines[each])]
    suspects = [each for each in candidates if not flow.suspects.isdisjoint(each.uses)]
    groups = [[each for each in candidates if each not in suspects], suspects]
    for share, attempts in _ROUNDS:
        chosen = _search(bench, groups, trials, share * tolerance, attempts)
        if not (after := _gain(bench, chosen)):
            return
        unseen = bench.usable(bench.maker.as_given() + bench.maker.varied(_CHECK_TRIALS))
        _, failed = bench.error(_edits(chosen), unseen, tolerance)
        if failed is None:
            break
        trials, groups = [failed, *trials], [chosen]
    else:
        return
    trials = unseen + trials
    for needed, report in (_pruned(bench, chosen, after), (chosen, after)):
        error = bench.confirmed_error(_edits(needed), trials, tolerance)
        if error <= tolerance:
            places = bench.dear_places(place for each in needed for place in lines[each])
            source, message = edited(bench.source, _edits(needed)), _message(bench, needed)
            yield Change(
                "precision", message, places, bench.report, report, source, error, kinds_of(trials)
            )
            return


def _edits(declarations: list[Declaration]) -> list[Edit]:
    return [edit for each in declarations for edit in each.edits if edit]


def _gain(bench: Bench, declarations: list[Declaration]) -> Report | None:
    after = bench.measure(_edits(declarations)) if declarations else None
    return after if after and is_better(after, bench.report) else None


def _search(
    bench: Bench, groups: list[list[Declaration]], trials: list[Trial], limit: float, attempts: int
) -> list[Declaration]:
    """Breadth first, so that large groups have had their turn when the attempts run out."""
    chosen: list[Declaration] = []
    pending = [group for group in groups if group]
    for _ in range(attempts):
        if not pending:
            break
        group = pending.pop(0)
        _, failed = bench.error(_edits(chosen + group), trials, limit)
        if failed is None:
            chosen += group
            continue
        trials.insert(0, trials.pop(trials.index(failed)))  # It will likely fail the next one too.
        if len(group) > 1:
            pending += [group[: len(group) // 2], group[len(group) // 2 :]]
    return chosen


def _pruned(
    bench: Bench, chosen: list[Declaration], best: Report
) -> tuple[list[Declaration], Report]:
    """Leaves out groups that gain nothing, since each edit is a risk and a line to review."""
    size = -(-len(chosen) // _PRUNING_GROUPS)
    for group in [chosen[start : start + size] for start in range(0, len(chosen), size)]:
        rest = [each for each in chosen if each not in group]
        after = _gain(bench, rest)
        if after and is_as_good(after, best):
            chosen, best = rest, after
    return chosen, best


def _message(bench: Bench, declarations: list[Declaration]) -> str:
    ordered = sorted(declarations, key=lambda each: _edits([each])[0].start)
    names = list(dict.fromkeys(name for each in ordered for name in each.names))
    message = f"Make {quoted(names, _NAMES_SHOWN)} mediump."
    if bench.vertex is None and any(each.is_uniform for each in declarations):
        message += " A vertex shader that declares one of these uniforms must say the same."
    return message
