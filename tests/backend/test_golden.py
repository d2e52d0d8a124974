"""Each case of `golden/CORE/` is machine IR, the steps to run on it, and what they make of it.

`./do test tests/backend/test_golden.py --rewrite-expectations` records the results. Read them.
"""

from pathlib import Path

import pytest
from golden_support import cases_in

from asbru.backend.standalone import run_on_text, text_steps
from asbru.isa.gpus import find_gpu

CASES = [
    case for core in sorted(Path(__file__).with_name("golden").iterdir()) for case in cases_in(core)
]


def gpu_of(case):
    return find_gpu(case.path.parent.name)


def run(case, steps):
    return run_on_text(case.source, case.name, gpu_of(case), steps).removeprefix("mir 1\n")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_golden(case, request):
    case.check(run(case, []), run(case, case.passes), request)


def test_every_step_has_a_case():
    steps = {name for gpu in {gpu_of(case) for case in CASES} for name in text_steps(gpu)}
    assert {name for case in CASES for name in case.passes} == steps
