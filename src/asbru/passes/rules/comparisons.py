"""Rules for comparisons. None folds `a == a` on floats: that is how shaders test for NaN."""

from typing import Final

from asbru.passes.rules.pattern import EXACT, INFINITY, NAN, Operation, Rule, once, rule
from asbru.passes.rules.vocabulary import (
    a,
    b,
    b2f32,
    b2i32,
    bcsel,
    c,
    fabs,
    fadd,
    feq,
    fge,
    flt,
    fmax,
    fmin,
    fneg,
    fneu,
    fsat,
    fsign,
    iadd,
    iand,
    ieq,
    ige,
    ilt,
    imax,
    imin,
    ine,
    inot,
    ior,
    isub,
    ixor,
    j,
    k,
    m,
    p,
    uge,
    ult,
    umax,
    umin,
)

_FLOAT_TESTS: Final = (flt, fge, feq, fneu)

# A test with another reader stays: negating it is free, and agrees with that reader about NaN.
_OPPOSITES: Final = [
    made
    for test, opposite, relaxes in [
        (feq, fneu, EXACT),
        (flt, fge, NAN),
        (ieq, ine, EXACT),
        (ilt, ige, EXACT),
        (ult, uge, EXACT),
    ]
    for made in (
        rule(inot(once(test(a, b))), opposite(a, b), relaxes=relaxes),
        rule(inot(once(opposite(a, b))), test(a, b), relaxes=relaxes),
    )
]

_OPERANDS: Final = [
    *[rule(test(a, a), True) for test in (ieq, ige, uge)],
    *[rule(test(a, a), False) for test in (ine, ilt, ult, flt)],
    *[rule(test(fneg(a), fneg(b)), test(b, a)) for test in _FLOAT_TESTS],
    *[rule(test(fneg(a), k), test(fneg(k), a)) for test in _FLOAT_TESTS],
    *[rule(test(k, fneg(a)), test(a, fneg(k))) for test in (flt, fge)],
    *[rule(test(fabs(a), 0.0), test(a, 0.0)) for test in (feq, fneu)],
    *[
        rule(test(once(fadd(a, b)), 0.0), test(a, fneg(b)), relaxes=NAN | INFINITY)
        for test in _FLOAT_TESTS
    ],
    *[
        rule(test(0.0, once(fadd(a, b))), test(fneg(b), a), relaxes=NAN | INFINITY)
        for test in (flt, fge)
    ],
    rule(flt(0.0, fsat(a)), flt(0.0, a)),
    rule(flt(0.0, fmax(a, 0.0)), flt(0.0, a)),
    rule(flt(fsign(a), 0.0), flt(a, 0.0)),
    rule(flt(0.0, fsign(a)), flt(0.0, a), relaxes=NAN),
    rule(ilt(ixor(a, b), 0), ilt(a, 0), when=ige(b, 0)),
    rule(ige(a, 1), ine(a, 0), when=ige(a, 0)),
    rule(ilt(0, a), ine(a, 0), when=ige(a, 0)),
    rule(ult(a, 0), False),
    rule(uge(a, 0), True),
    *[
        made
        for test in (ieq, ine)
        for made in (
            rule(test(iadd(a, j), k), test(a, isub(k, j))),
            rule(test(isub(a, b), 0), test(a, b)),
            rule(test(ixor(a, b), 0), test(a, b)),
        )
    ],
]

# A comparison of a constant with one of two constants is a function of the choice.
_OF_CHOICES: Final = [
    made
    for test, choice, chosen, other in [
        *[(test, b2f32(p), 1.0, 0.0) for test in _FLOAT_TESTS],
        *[(test, b2i32(p), 1, 0) for test in (ieq, ine, ilt, ige, ult, uge)],
    ]
    for made in (
        rule(test(choice, m), bcsel(p, test(chosen, m), test(other, m))),
        rule(test(m, choice), bcsel(p, test(m, chosen), test(m, other))),
    )
] + [
    made
    for test in (flt, fge, feq, fneu, ieq, ine, ilt, ige)
    for made in (
        rule(test(bcsel(p, j, k), m), bcsel(p, test(j, m), test(k, m))),
        rule(test(m, bcsel(p, j, k)), bcsel(p, test(m, j), test(m, k))),
    )
]


def _merged(test: Operation, either: Operation, both: Operation, relaxes: int) -> list[Rule]:
    """Rules that make one comparison of two: `a < c || b < c` is `min(a, b) < c`.

    `either` is the operation that merges under `||`, and `both` that under `&&`.
    """
    return [
        rule(ior(once(test(a, c)), once(test(b, c))), test(either(a, b), c)),
        rule(ior(once(test(c, a)), once(test(c, b))), test(c, both(a, b))),
        rule(iand(once(test(a, c)), once(test(b, c))), test(both(a, b), c), relaxes=relaxes),
        rule(iand(once(test(c, a)), once(test(c, b))), test(c, either(a, b)), relaxes=relaxes),
    ]


_PAIRS: Final = [
    *_merged(flt, fmin, fmax, NAN),
    *_merged(fge, fmax, fmin, NAN),
    *_merged(ilt, imin, imax, EXACT),
    *_merged(ige, imax, imin, EXACT),
    *_merged(ult, umin, umax, EXACT),
    *_merged(uge, umax, umin, EXACT),
    rule(ior(once(ior(p, once(flt(c, a)))), once(flt(c, b))), ior(p, flt(c, fmax(a, b)))),
    rule(ior(once(ior(p, once(flt(a, c)))), once(flt(b, c))), ior(p, flt(fmin(a, b), c))),
    rule(ior(flt(a, j), flt(k, a)), flt(k, fabs(a)), when=feq(j, fneg(k))),
    rule(iand(flt(j, a), flt(a, k)), flt(fabs(a), k), when=feq(j, fneg(k))),
    rule(iand(fge(a, j), fge(k, a)), fge(k, fabs(a)), when=feq(j, fneg(k))),
    rule(iand(once(fge(a, 0.0)), once(fge(1.0, a))), feq(fsat(a), a)),
    rule(ior(once(flt(a, 0.0)), once(flt(1.0, a))), fneu(fsat(a), a), relaxes=NAN),
    rule(iand(ige(a, 0), ilt(a, b)), ult(a, b), when=ige(b, 0)),
    rule(ior(ilt(a, 0), ige(a, b)), uge(a, b), when=ige(b, 0)),
    # The same for any bound, whose maximum many tests can share.
    rule(iand(once(ige(a, 0)), once(ilt(a, b))), ult(a, imax(b, 0))),
    rule(ior(once(ilt(a, 0)), once(ige(a, b))), uge(a, imax(b, 0))),
    rule(iand(once(iand(p, once(ige(a, 0)))), once(ilt(a, b))), iand(p, ult(a, imax(b, 0)))),
    rule(ior(once(ior(p, once(ilt(a, 0)))), once(ige(a, b))), ior(p, uge(a, imax(b, 0)))),
    rule(ior(once(ior(p, once(ine(a, 0)))), once(ine(b, 0))), ior(p, ine(ior(a, b), 0))),
    rule(iand(once(ieq(a, 0)), once(ieq(b, 0))), ieq(ior(a, b), 0)),
    rule(ior(once(ine(a, 0)), once(ine(b, 0))), ine(ior(a, b), 0)),
    rule(iand(once(feq(a, 0.0)), once(feq(b, 0.0))), feq(fabs(a), fneg(fabs(b)))),
    rule(ior(once(fneu(a, 0.0)), once(fneu(b, 0.0))), fneu(fabs(a), fneg(fabs(b)))),
]

RULES: Final = _OPPOSITES + _OPERANDS + _OF_CHOICES + _PAIRS
