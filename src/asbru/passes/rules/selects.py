"""Rules for selects, and for booleans used as numbers."""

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
    b2i32,
    bcsel,
    c,
    f2i32,
    f2u32,
    fadd,
    fcos,
    fexp2,
    ffloor,
    flog2,
    fmax,
    fmin,
    fmul,
    fneg,
    frcp,
    frsq,
    fsat,
    fsin,
    fsqrt,
    i2f32,
    iadd,
    iand,
    ieq,
    imul,
    ine,
    inot,
    ior,
    ishl,
    j,
    k,
    m,
    p,
    q,
    u2f32,
)

_ANY: Final = (1, 16, 32)
_DROPS_PRODUCT: Final = SIGNED_ZERO | NAN | INFINITY


def _fraction(value: Term) -> Expression:
    return fadd(value, fneg(ffloor(value)))


_SELECTS: Final = [
    rule(bcsel(p, a, a), a, widths=_ANY),
    rule(bcsel(inot(p), a, b), bcsel(p, b, a), widths=_ANY),
    rule(bcsel(p, bcsel(p, a, b), c), bcsel(p, a, c), widths=_ANY),
    rule(bcsel(p, a, bcsel(p, b, c)), bcsel(p, a, c), widths=_ANY),
    rule(bcsel(p, a, once(bcsel(q, a, b))), bcsel(ior(p, q), a, b), widths=_ANY),
    rule(bcsel(p, once(bcsel(q, a, b)), b), bcsel(iand(p, q), a, b), widths=_ANY),
    rule(bcsel(p, True, q), ior(p, q)),
    rule(bcsel(p, False, q), iand(inot(p), q)),
    rule(bcsel(p, q, False), iand(p, q)),
    rule(bcsel(p, q, True), ior(inot(p), q)),
    rule(bcsel(p, p, q), ior(p, q)),
    rule(bcsel(p, q, p), iand(p, q)),
    rule(bcsel(p, inot(p), q), iand(inot(p), q)),
    rule(bcsel(p, q, inot(p)), ior(inot(p), q)),
    rule(bcsel(ieq(a, b), a, b), b),
    rule(bcsel(ine(a, b), a, b), a),
    rule(bcsel(p, 1.0, 0.0), b2f32(p)),
    rule(bcsel(p, 0.0, 1.0), b2f32(inot(p))),
    rule(bcsel(p, 1, 0), b2i32(p)),
    *[
        rule(operation(once(bcsel(p, j, k)), m), bcsel(p, operation(j, m), operation(k, m)))
        for operation in (fadd, fmul, iadd, imul, ishl, iand)
    ],
    *[
        rule(operation(bcsel(p, j, k)), bcsel(p, operation(j), operation(k)))
        for operation in (frcp, fsqrt, frsq, i2f32, u2f32, f2i32, f2u32)
    ],
    *[
        rule(bcsel(p, once(operation(a, b)), once(operation(a, c))), operation(a, bcsel(p, b, c)))
        for operation in (fadd, fmul, iadd, imul)
    ],
    *[
        rule(bcsel(p, once(operation(a)), once(operation(b))), operation(bcsel(p, a, b)))
        for operation in (frcp, fsqrt, frsq, fexp2, flog2, fsin, fcos, ffloor)
    ],
    rule(bcsel(p, once(_fraction(a)), once(_fraction(b))), _fraction(bcsel(p, a, b))),
]

_NUMBERS: Final = [
    rule(fmul(b2f32(p), b2f32(q)), b2f32(iand(p, q))),
    rule(fmin(b2f32(p), b2f32(q)), b2f32(iand(p, q))),
    rule(fmax(b2f32(p), b2f32(q)), b2f32(ior(p, q))),
    rule(fsat(fadd(b2f32(p), b2f32(q))), b2f32(ior(p, q))),
    rule(fadd(fneg(b2f32(p)), 1.0), b2f32(inot(p))),
    rule(fmul(once(b2f32(p)), a), bcsel(p, a, 0.0), relaxes=_DROPS_PRODUCT),
    rule(fadd(bcsel(p, a, 0.0), bcsel(p, 0.0, b)), bcsel(p, a, b), relaxes=SIGNED_ZERO),
    rule(fadd(a, bcsel(p, fadd(b, fneg(a)), 0.0)), bcsel(p, b, a), relaxes=ROUNDING),
    rule(imul(b2i32(p), a), bcsel(p, a, 0)),
    rule(iand(b2i32(p), b2i32(q)), b2i32(iand(p, q))),
    rule(ior(b2i32(p), b2i32(q)), b2i32(ior(p, q))),
    rule(i2f32(b2i32(p)), b2f32(p)),
    rule(u2f32(b2i32(p)), b2f32(p)),
    rule(f2i32(b2f32(p)), b2i32(p)),
    rule(f2u32(b2f32(p)), b2i32(p)),
]

RULES: Final = _SELECTS + _NUMBERS
