"""Rules for roots, powers and the other functions that take several instructions."""

from typing import Final

from asbru.passes.rules.pattern import ROUNDING, Term, once, rule
from asbru.passes.rules.vocabulary import (
    a,
    b,
    fabs,
    fcos,
    feq,
    fexp2,
    fge,
    flog2,
    flt,
    fmul,
    fneg,
    fneu,
    fpow,
    frcp,
    frsq,
    fsqrt,
    k,
    within,
)


def _product(exponent: int) -> Term:
    """`a` to a whole power, by squaring."""
    if exponent == 1:
        return a
    if exponent % 2:
        return fmul(_product(exponent - 1), a)
    return fmul(_product(exponent // 2), _product(exponent // 2))


# A general power takes seven instructions; these take at most five.
_SMALL_EXPONENTS: Final = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 20, 32)

RULES: Final = [
    *[rule(fpow(a, float(n)), _product(n), relaxes=ROUNDING) for n in _SMALL_EXPONENTS],
    rule(fpow(a, 0.0), 1.0, relaxes=ROUNDING),
    rule(fpow(a, 0.5), fsqrt(a), relaxes=ROUNDING),
    rule(fpow(a, 0.25), frsq(frsq(fabs(a))), relaxes=ROUNDING),
    rule(fpow(a, 1.5), fmul(a, fsqrt(a)), relaxes=ROUNDING),
    rule(fpow(a, -0.5), frsq(a), relaxes=ROUNDING),
    rule(fpow(a, -1.0), frcp(a), relaxes=ROUNDING),
    rule(fpow(a, -2.0), frcp(fmul(a, a)), relaxes=ROUNDING),
    rule(fpow(k, a), fexp2(fmul(a, flog2(k))), when=flt(0.0, k), relaxes=ROUNDING),
    rule(frcp(frcp(a)), a, relaxes=ROUNDING),
    rule(frcp(fsqrt(a)), frsq(a), relaxes=ROUNDING),
    rule(frcp(frsq(a)), fsqrt(a), relaxes=ROUNDING),
    rule(frcp(fneg(a)), fneg(frcp(a))),
    rule(frsq(frcp(a)), fsqrt(a), relaxes=ROUNDING),
    rule(fsqrt(frcp(a)), frsq(a), relaxes=ROUNDING),
    rule(fsqrt(fmul(a, a)), fabs(a), relaxes=ROUNDING),
    rule(fmul(a, frcp(a)), 1.0, relaxes=ROUNDING),
    rule(fmul(fsqrt(a), fsqrt(a)), a, relaxes=ROUNDING),
    rule(fmul(fsqrt(a), frsq(a)), 1.0, relaxes=ROUNDING),
    rule(fmul(frsq(a), frsq(a)), frcp(a), relaxes=ROUNDING),
    rule(fexp2(flog2(a)), a, relaxes=ROUNDING),
    rule(flog2(fexp2(a)), a, relaxes=ROUNDING),
    rule(frcp(once(fexp2(a))), fexp2(fneg(a)), relaxes=ROUNDING),
    rule(fcos(fneg(a)), fcos(a), relaxes=ROUNDING),
    # Lengths are often only compared.
    *[
        made
        for compare in (flt, fge)
        for made in (
            rule(compare(fsqrt(a), k), compare(a, fmul(k, k)), within(k, 0.01, 250.0), ROUNDING),
            rule(compare(k, fsqrt(a)), compare(fmul(k, k), a), within(k, 0.01, 250.0), ROUNDING),
            rule(compare(fsqrt(a), fsqrt(b)), compare(a, b), relaxes=ROUNDING),
        )
    ],
    rule(flt(0.0, fsqrt(a)), flt(0.0, a)),
    rule(feq(fsqrt(a), 0.0), feq(a, 0.0)),
    rule(fneu(fsqrt(a), 0.0), fneu(a, 0.0)),
]
