"""Rules for float signs, sums and products."""

from typing import Final

from asbru.passes.rules.pattern import (
    INFINITY,
    NAN,
    ROUNDING,
    SIGNED_ZERO,
    Expression,
    Term,
    once,
    rule,
)
from asbru.passes.rules.vocabulary import (
    a,
    b,
    b2f32,
    bcsel,
    c,
    fabs,
    fadd,
    fddx,
    fddy,
    feq,
    ffma,
    flrp,
    flt,
    fmul,
    fneg,
    fsat,
    fsign,
    fsub,
    iand,
    j,
    k,
    m,
    p,
    within,
)

_NOT_FINITE: Final = NAN | INFINITY


def _fits_half(constant: Term, smallest: float = 2.0**-14) -> Expression:
    """The condition that a folded constant neither overflows nor underflows in 16 bits."""
    return within(fabs(constant), smallest, 65504.0)


RULES: Final = [
    rule(fneg(fneg(a)), a),
    rule(fabs(fneg(a)), fabs(a)),
    rule(fabs(fabs(a)), fabs(a)),
    # Not where it may be zero: 1 / abs(a) counts on the sign.
    rule(fabs(a), a, when=flt(0.0, a), relaxes=NAN),
    rule(fabs(a), fneg(a), when=flt(a, 0.0), relaxes=NAN),
    rule(fsign(a), 1.0, when=flt(0.0, a), relaxes=NAN),
    rule(fmul(fsign(a), a), fabs(a), relaxes=SIGNED_ZERO | NAN),
    rule(fmul(fsign(a), fabs(a)), a, relaxes=SIGNED_ZERO | NAN),
    *[rule(slope(fneg(a)), fneg(slope(a)), relaxes=SIGNED_ZERO) for slope in (fddx, fddy)],
    rule(fsub(a, b), fadd(a, fneg(b))),
    rule(fadd(a, -0.0), a),
    # -0.0 + 0.0 is +0.0, so dropping the addition can flip a zero's sign.
    rule(fadd(a, 0.0), a, relaxes=SIGNED_ZERO),
    rule(fadd(a, fneg(a)), 0.0, relaxes=_NOT_FINITE),
    rule(fadd(fadd(a, b), fneg(a)), b, relaxes=ROUNDING),
    rule(fadd(fadd(fneg(a), b), a), b, relaxes=ROUNDING),
    rule(fadd(fneg(fadd(a, b)), a), fneg(b), relaxes=ROUNDING),
    rule(fmul(a, 1.0), a),
    rule(fmul(a, -1.0), fneg(a)),
    rule(fmul(a, 0.0), 0.0, relaxes=SIGNED_ZERO | _NOT_FINITE),
    rule(fmul(a, -0.0), 0.0, relaxes=SIGNED_ZERO | _NOT_FINITE),
    rule(fmul(fneg(a), fneg(b)), fmul(a, b)),
    rule(fmul(fneg(a), k), fmul(a, fneg(k))),
    rule(fmul(fabs(a), fabs(a)), fmul(a, a)),
    rule(fadd(fadd(a, j), k), fadd(a, fadd(j, k)), _fits_half(fadd(j, k), 0.0), ROUNDING),
    rule(
        fadd(fneg(fadd(a, j)), k), fadd(fneg(a), fsub(k, j)), _fits_half(fsub(k, j), 0.0), ROUNDING
    ),
    rule(fmul(fmul(a, j), k), fmul(a, fmul(j, k)), _fits_half(fmul(j, k)), ROUNDING),
    # Multiplied out it is one fused instruction. If j * k were rounded it would miss zero at -j.
    rule(
        fmul(once(fadd(a, j)), k),
        fadd(fmul(a, k), fmul(j, k)),
        when=iand(_fits_half(fmul(j, k)), feq(ffma(j, k, fneg(fmul(j, k))), 0.0)),
        relaxes=ROUNDING,
    ),
    rule(
        fmul(once(fadd(once(fmul(a, m)), j)), k),
        fadd(fmul(a, fmul(m, k)), fmul(j, k)),
        when=iand(_fits_half(fmul(j, k)), _fits_half(fmul(m, k))),
        relaxes=ROUNDING,
    ),
    rule(
        fsat(once(fmul(once(fadd(a, j)), k))),
        fsat(fadd(fmul(a, k), fmul(j, k))),
        when=within(fmul(j, k), -16.0, 16.0),
        relaxes=ROUNDING,
    ),
    rule(ffma(a, 1.0, b), fadd(a, b)),
    rule(ffma(a, -1.0, b), fadd(fneg(a), b)),
    rule(ffma(a, 0.0, b), b, relaxes=SIGNED_ZERO | _NOT_FINITE),
    rule(ffma(a, b, 0.0), fmul(a, b), relaxes=ROUNDING),
    rule(ffma(j, k, a), fadd(fmul(j, k), a), relaxes=ROUNDING),
    rule(flrp(a, b, 0.0), a, relaxes=ROUNDING),
    rule(flrp(a, b, 1.0), b, relaxes=ROUNDING),
    rule(flrp(a, a, b), a, relaxes=ROUNDING),
    rule(flrp(0.0, a, b), fmul(a, b), relaxes=ROUNDING),
    rule(flrp(a, fadd(a, b), c), fadd(a, fmul(b, c)), relaxes=ROUNDING),
    rule(flrp(fadd(a, b), a, c), fadd(a, fmul(b, fadd(1.0, fneg(c)))), relaxes=ROUNDING),
    rule(flrp(a, b, b2f32(p)), bcsel(p, b, a), relaxes=ROUNDING),
]
