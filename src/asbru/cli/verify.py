"""`asbru verify`."""

from __future__ import annotations

import functools
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from asbru.cli import options as shared
from asbru.cli.options import Format
from asbru.cli.output import EXIT_FAILED, EXIT_OK, print_failure, print_json_line
from asbru.source.diagnostics import printable

if TYPE_CHECKING:
    from asbru.analysis.verify.verifier import Verdict

TrialsOption = Annotated[
    int, typer.Option(min=1, max=72, metavar="N", help="The most sets of inputs to compare on.")
]
NirOnlyOption = Annotated[
    bool, typer.Option("--nir-only", help="Check the optimised NIR in place of the binary.")
]


def verify_command(
    *,
    files: shared.FilesArgument,
    cores: shared.CoresOption = None,
    levels: Annotated[
        list[int] | None, shared.level_option(help="May be repeated. The default is 2.")
    ] = None,
    seed: shared.SeedOption = 0,
    trials: TrialsOption = 32,
    nir_only: NirOnlyOption = False,
    output_format: shared.FormatOption = Format.text,
    flags: shared.CompileFlags,
    link: shared.LinkOption = False,
    variants: shared.VariantsOption = None,
    jobs: shared.JobsOption = 0,
    no_cache: Annotated[bool, typer.Option("--no-cache", hidden=True)] = False,
    cluster: shared.ClusterOption = None,
) -> None:
    """Run the binary against the unoptimised NIR on random inputs.

    \b
    asbru verify water.frag
    asbru verify shaders/ -c all -O1 -O2
    """
    from asbru.analysis.verify.verifier import VERSION, Settings, verify
    from asbru.cli.batches import outcomes
    from asbru.driver.inputs import find_inputs

    targets = [
        flags.options(core, level)
        for core in shared.chosen_cores(cores)
        for level in levels or [shared.DEFAULT_LEVEL]
    ]
    inputs = find_inputs(files, link, variants)
    work = functools.partial(verify, targets, Settings(seed, trials, nir_only))
    status, passed = EXIT_OK, 0
    with outcomes(work, inputs, jobs, cluster) as results:
        for program, verdicts, failure in results:
            line = {"version": VERSION, "file": program.name}
            if failure is not None:
                status = max(status, print_failure(failure))
                if output_format is Format.json:
                    print_json_line(line | {"result": "error", "message": failure.message})
                continue
            for verdict in verdicts or ():
                if output_format is Format.json:
                    print_json_line(line | asdict(verdict))
                else:
                    print(f"{printable(program.name)}: {_describe(verdict)}", flush=True)
            passed += all(verdict.result == "pass" for verdict in verdicts or ())
    if len(inputs) > 1 and output_format is Format.text:
        print(f"{passed} of {len(inputs)} programs pass")
    raise typer.Exit(max(status, EXIT_OK if passed == len(inputs) else EXIT_FAILED))


def _describe(verdict: Verdict) -> str:
    text = f"{verdict.core} -O{verdict.level} {verdict.result}"
    if verdict.result != "faults":
        text += f": compared {verdict.compared} of {verdict.outputs} outputs"
        text += f", ran {verdict.coverage:.0%} of the code"
    if verdict.message:
        text += f"\n  {verdict.message}"
    if verdict.first_pass:
        text += f"\n  first wrong after {verdict.first_pass}"
    return text
