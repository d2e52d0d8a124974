"""Each case of `golden/` is NIR text, the passes to run on it, and what they make of it.

`pytest tests/passes --rewrite-expectations` records the results, once they behave the same.
"""

from pathlib import Path

import pytest
from golden_support import cases_in

from asbru import nir
from asbru.execute.interpreter.standalone import assert_same_behaviour
from asbru.passes.registry import PASSES

CASES = cases_in(Path(__file__).with_name("golden"))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_golden(case, request):
    before = nir.parse(case.source)
    after = nir.clone_shader(before)
    for name in case.passes:
        PASSES[name](after)
        nir.validate(after)
        assert nir.format(nir.parse(nir.format(after))) == nir.format(after)

    assert_same_behaviour(before, after, seed=case.name)
    case.check(nir.format(before), nir.format(after), request)


def test_every_pass_has_a_case():
    assert {name for case in CASES for name in case.passes} == set(PASSES)
