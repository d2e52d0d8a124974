"""`asbru prove`: prove the rewrite rules."""

from __future__ import annotations

import importlib.util
import sys
from pathlib import Path
from typing import Annotated

import typer

from asbru.cli.options import Format, FormatOption, JobsOption
from asbru.cli.output import EXIT_FAILED, EXIT_OK, print_failure, print_json_line
from asbru.source.diagnostics import SourceError


def prove_command(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE.py]",
            help="Python that defines RULES, to run and prove in place of the optimiser's rules.",
        ),
    ] = None,
    only: Annotated[
        str, typer.Option(metavar="TEXT", help="Only the rules whose text contains this.")
    ] = "",
    effort: Annotated[
        int, typer.Option(min=1, max=100, help="Multiplies the steps that the solver may take.")
    ] = 1,
    require: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=100,
            metavar="PERCENT",
            help="Fail unless every integer rule and this share of float rules is proved.",
        ),
    ] = None,
    unproved: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.toml",
            help="Fail unless each rule is proved, or listed here with why.",
        ),
    ] = None,
    verbose: Annotated[
        bool, typer.Option("-v", "--verbose", help="List the proved rules too.")
    ] = False,
    output_format: FormatOption = Format.text,
    jobs: JobsOption = 0,
) -> None:
    """Prove the optimiser's rewrite rules with Z3. Fails if one is refuted.

    \b
    asbru prove --unproved .ci/unproved-rules.toml
    asbru prove --only fsat -v
    asbru prove my_rules.py
    """
    if importlib.util.find_spec("z3") is None:
        raise SourceError("asbru prove needs Z3: pip install 'asbru[prove]'")
    from asbru.analysis.prover import verdicts
    from asbru.analysis.prover.batch import prove_all

    listed = verdicts.read_unproved(unproved) if unproved else {}
    found, status = [], EXIT_OK
    for _, verdict, failure in prove_all(file, only, effort, jobs):
        if failure:
            status = max(status, print_failure(failure))
        elif verdict:
            found.append(verdict)
            if output_format is Format.json:
                print_json_line(verdict)
            elif verbose or not verdict.proved:
                reason = f"\n  listed: {listed[verdict.rule]}" if verdict.rule in listed else ""
                print(f"{verdict}{reason}", flush=True)
    if output_format is Format.text:
        print(verdicts.summarise(found))
    problems = []
    if unproved:
        problems += verdicts.unproved_problems(found, (name for name in listed if only in name))
    if require is not None and not verdicts.is_enough_proved(found, require):
        problems.append(f"--require {require} is not met")
    for problem in problems:
        print(problem, file=sys.stderr)
    if problems or any(each.outcome is verdicts.Outcome.REFUTED for each in found):
        status = max(status, EXIT_FAILED)
    raise typer.Exit(status)
