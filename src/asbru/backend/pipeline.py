"""The steps that the targets' pipelines share, and the driver that runs a pipeline."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.backend.allocate.check import CheckError, check_allocation, remember_operands
from asbru.backend.allocate.coalesce import coalesce_copies
from asbru.backend.allocate.copies import eliminate_phis, gather_vectors
from asbru.backend.allocate.spill import relieve_pressure
from asbru.backend.job import Job
from asbru.backend.lower.layout import lay_out
from asbru.backend.lower.uniforms import choose_pushed, load_unpushed
from asbru.backend.mir.ir import Program
from asbru.backend.mir.validate import problems_in
from asbru.backend.narrow.rewrite import narrow
from asbru.backend.narrow.uniforms import widen_uniforms
from asbru.backend.optimise.collect import collect_terms
from asbru.backend.optimise.dead_code import remove_dead_code
from asbru.backend.optimise.fuse import fuse
from asbru.backend.optimise.helpers import skip_helper_lanes
from asbru.backend.optimise.order import order_blocks, sink_leaves
from asbru.backend.optimise.pilot import extract_pilot
from asbru.backend.select.control import select_instructions

AfterStep = Callable[[str, Program], None]


class Step:
    """Runs `each` on every program of a job, or `whole` on the job, from -O`level` up.

    A check changes nothing, and runs only when validating.
    """

    def __init__(
        self,
        name: str,
        each: Callable[[Program, Job], None] | None = None,
        whole: Callable[[Job], None] | None = None,
        level: int = 0,
        is_check: bool = False,
    ) -> None:
        self.name = name
        self.each = each
        self.whole = whole
        self.level = level
        self.is_check = is_check

    def run(self, job: Job) -> None:
        if self.whole is not None:
            self.whole(job)
        if self.each is not None:
            for program in job.programs:
                self.each(program, job)


SELECT: Final = Step("select", whole=select_instructions)
DCE: Final = Step("dce", lambda program, _: remove_dead_code(program))
FUSE: Final = Step("fuse", fuse, level=1)
COLLECT: Final = Step("collect", collect_terms, level=2)
NARROW: Final = Step("narrow", narrow, level=1)
WIDEN_UNIFORMS: Final = Step("widen_uniforms", widen_uniforms)
SKIP_HELPERS: Final = Step("skip_helpers", lambda program, _: skip_helper_lanes(program))
PILOT: Final = Step("pilot", whole=extract_pilot)
PLACE_UNIFORMS: Final = Step("place_uniforms", load_unpushed, choose_pushed)
SINK: Final = Step("sink", lambda program, _: sink_leaves(program))
ORDER: Final = Step("order", lambda program, _: order_blocks(program))
LEAVE_SSA: Final = [
    Step("remember_operands", remember_operands, is_check=True),
    Step("eliminate_phis", lambda program, _: eliminate_phis(program)),
    Step("spill", relieve_pressure),
    Step("gather_vectors", gather_vectors),
    Step("coalesce", coalesce_copies),
    Step("check_allocation", check_allocation, is_check=True),
]
LAY_OUT: Final = Step("lay_out", lay_out)  # After coalescing, which empties blocks.


def run_steps(job: Job, steps: list[Step], after_step: AfterStep | None = None) -> None:
    """Once a pilot exists, it goes through the remaining steps too."""
    for step in steps:
        if job.settings.level < step.level or (step.is_check and not job.settings.validate):
            continue
        if job.pilot is not None:
            step.run(job.pilot)
        step.run(job)
        if job.settings.validate or after_step is not None:
            for program in job.programs + (job.pilot.programs if job.pilot else []):
                _observe(step.name, program, job, after_step)


def _observe(name: str, program: Program, job: Job, after_step: AfterStep | None) -> None:
    if job.settings.validate:
        for problem in problems_in(program, job.target):
            raise CheckError(f"the machine IR is invalid after {name}: {problem}")
    if after_step is not None:
        after_step(name, program)
