"""Rules for integer arithmetic.

Constant terms move outwards, so that addresses share their variable part.
"""

from typing import Final

from asbru.passes.rules.pattern import once, rule
from asbru.passes.rules.vocabulary import (
    a,
    b,
    find_lsb,
    iabs,
    iadd,
    iand,
    idiv,
    ige,
    ilt,
    imod,
    imul,
    ineg,
    ior,
    irem,
    ishl,
    ishr,
    isub,
    j,
    k,
    power_of_two,
    udiv,
    ult,
    umod,
    ushr,
)

_SUMS: Final = [
    rule(iadd(a, 0), a),
    rule(ineg(ineg(a)), a),
    rule(ineg(isub(a, b)), isub(b, a)),
    rule(iadd(a, ineg(b)), isub(a, b)),
    rule(isub(a, ineg(b)), iadd(a, b)),
    rule(isub(a, a), 0),
    rule(isub(0, a), ineg(a)),
    rule(isub(a, k), iadd(a, ineg(k))),
    rule(isub(iadd(a, b), b), a),
    rule(isub(a, iadd(a, b)), ineg(b)),
    rule(isub(a, isub(a, b)), b),
    rule(iadd(isub(a, b), b), a),
    rule(iadd(iadd(a, j), k), iadd(a, iadd(j, k))),
    rule(iadd(isub(j, a), k), isub(iadd(j, k), a)),
    rule(isub(k, iadd(a, j)), isub(isub(k, j), a)),
    rule(iadd(once(iadd(a, k)), b), iadd(iadd(a, b), k)),
    rule(isub(once(iadd(a, k)), b), iadd(isub(a, b), k)),
    rule(isub(a, once(iadd(b, k))), isub(isub(a, b), k)),
    rule(iabs(ineg(a)), iabs(a)),
    rule(iabs(a), a, when=ige(a, 0)),
]

_PRODUCTS: Final = [
    rule(imul(a, 0), 0),
    rule(imul(a, 1), a),
    rule(imul(a, -1), ineg(a)),
    rule(imul(imul(a, j), k), imul(a, imul(j, k))),
    rule(imul(ishl(a, j), k), imul(a, ishl(k, j))),
    rule(ishl(imul(a, j), k), imul(a, ishl(j, k))),
    rule(imul(iadd(a, j), k), iadd(imul(a, k), imul(j, k))),
    rule(ishl(iadd(a, j), k), iadd(ishl(a, k), ishl(j, k))),
    rule(imul(a, k), ishl(a, find_lsb(k)), when=power_of_two(k)),
    rule(idiv(a, 1), a),
    rule(idiv(a, k), 0, when=iand(ilt(0, k), iand(ilt(a, k), ilt(ineg(k), a)))),
    rule(udiv(a, k), ushr(a, find_lsb(k)), when=power_of_two(k)),
    rule(umod(a, k), iand(a, iadd(k, -1)), when=power_of_two(k)),
    rule(imod(a, k), iand(a, iadd(k, -1)), when=iand(power_of_two(k), ilt(0, k))),
    rule(idiv(a, b), udiv(a, b), when=iand(ige(a, 0), ige(b, 0))),
    rule(irem(a, b), umod(a, b), when=iand(ige(a, 0), ige(b, 0))),
    rule(imod(a, b), umod(a, b), when=iand(ige(a, 0), ige(b, 0))),
]

_SHIFTS: Final = [
    *[
        made
        for shift in (ishl, ishr, ushr)
        for made in (
            rule(shift(a, 0), a),
            rule(shift(0, a), 0),
            rule(shift(a, iand(b, 31)), shift(a, b)),
            rule(
                shift(shift(a, j), k),
                shift(a, iadd(j, k)),
                when=iand(ult(ior(j, k), 32), ult(iadd(j, k), 32)),
            ),
        )
    ],
    rule(ishr(a, b), ushr(a, b), when=ige(a, 0)),
    rule(ushr(ishl(a, k), k), iand(a, ushr(-1, k))),
    rule(ishl(ushr(a, k), k), iand(a, ishl(-1, k))),
    rule(ishl(ishr(a, k), k), iand(a, ishl(-1, k))),
]

RULES: Final = _SUMS + _PRODUCTS + _SHIFTS
