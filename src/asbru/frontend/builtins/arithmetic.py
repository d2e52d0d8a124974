"""Common and relational functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Final

from asbru.frontend.builtins.bodies import opcode
from asbru.frontend.builtins.declaration import ALWAYS, MODERN, NEVER, Since, builtin, declare
from asbru.frontend.builtins.overload import HIGHP
from asbru.frontend.builtins.precision import full_precision
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr
from asbru.nir.opcodes import alu_op

_INTEGERS: Final = Since(300, 130, "EXT_gpu_shader4")
_SHADER5: Final = Since(310, 400, "ARB_gpu_shader5 MESA_shader_integer_functions")
_FMA: Final = Since(320, 400, "ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5")
_TRINARY: Final = Since(NEVER, NEVER, "AMD_shader_trinary_minmax")

declare("genF abs(genF)", opcode("fabs"))
declare("genI abs(genI)", opcode("iabs"), _INTEGERS)
declare("genF sign(genF)", opcode("fsign"))
declare("genI sign(genI)", opcode("isign"), _INTEGERS)
declare("genF floor(genF)", opcode("ffloor"))
declare("genF ceil(genF)", opcode("fceil"))
declare("genF fract(genF)", opcode("ffract"))
declare("genF trunc(genF)", opcode("ftrunc"), MODERN)
declare("genF truncate(genF)", opcode("ftrunc"), Since(NEVER, NEVER, "EXT_gpu_shader4"))
declare("genF round(genF)", opcode("fround_even"), _INTEGERS)
declare("genF roundEven(genF)", opcode("fround_even"), MODERN)
declare("genF mix(genF, genF, genF); genF mix(genF, genF, float)", opcode("flrp"))
declare("genF fma(genF, genF, genF)", opcode("ffma"), _FMA)
declare("genF ldexp(genF, genI)", opcode("ldexp"), _SHADER5, HIGHP)


@builtin("genF mod(genF, genF); genF mod(genF, float)")
def float_mod(b: Builder, x: Instr, y: Instr) -> Instr:
    with full_precision(b):
        return b.fadd(x, b.fneg(b.fmul(y, b.ffloor(b.fdiv(x, y)))))


@builtin("genF modf(genF, out genF~)", MODERN)
def _modf(b: Builder, x: Instr, whole: Deref) -> Instr:
    truncated = b.ftrunc(x)
    b.store_deref(whole, truncated)
    return b.fadd(x, b.fneg(truncated))


@builtin("genF frexp(genF, out genI)", _SHADER5, HIGHP)
def _frexp(b: Builder, x: Instr, exponent: Deref) -> Instr:
    b.store_deref(exponent, b.frexp_exp(x))
    return b.frexp_sig(x)


@builtin("genF mix(genF, genF, genB~)", MODERN)
@builtin(
    "genZ mix(genZ, genZ, genB~); genB mix(genB, genB, genB)",
    Since(310, 450, "EXT_shader_integer_mix"),
)
def _select(b: Builder, x: Instr, y: Instr, choose_y: Instr) -> Instr:
    return b.bcsel(choose_y, y, x)


@builtin("genF step(genF, genF); genF step(float, genF)")
def step(b: Builder, edge: Instr, x: Instr) -> Instr:
    return b.b2f32(b.fge(x, edge))


@builtin("genF smoothstep(genF, genF, genF); genF smoothstep(float, float, genF)")
def smoothstep(b: Builder, low: Instr, high: Instr, x: Instr) -> Instr:
    t = b.fsat(b.fdiv(b.fadd(x, b.fneg(low)), b.fadd(high, b.fneg(low))))
    return b.fmul(b.fmul(t, t), b.fadd(b.fmul(t, -2.0), 3.0))


@builtin("genB isnan(genF)", MODERN)
def is_nan(b: Builder, x: Instr) -> Instr:
    exact, b.exact = b.exact, True
    result = b.fneu(x, x)
    b.exact = exact
    return result


@builtin("genB isinf(genF)", MODERN)
def is_infinite(b: Builder, x: Instr) -> Instr:
    size = b.fabs(x)
    exact, b.exact = b.exact, True
    result = b.feq(size, math.inf)
    b.exact = exact
    return result


def nested(inner: str, outer: str) -> Callable[[Builder, Instr, Instr, Instr], Instr]:
    """A body that computes outer(inner(x, y), z), as a clamp does."""

    def body(b: Builder, x: Instr, y: Instr, z: Instr) -> Instr:
        return b.alu(alu_op(outer), [b.alu(alu_op(inner), [x, y]), z])

    return body


def _median(letter: str) -> Callable[[Builder, Instr, Instr, Instr], Instr]:
    def body(b: Builder, x: Instr, y: Instr, z: Instr) -> Instr:
        least, most = alu_op(f"{letter}min"), alu_op(f"{letter}max")
        return b.alu(most, [b.alu(least, [x, y]), b.alu(least, [b.alu(most, [x, y]), z])])

    return body


def _declare_ordering(letter: str, scalar: str, since: Since) -> None:
    t = f"gen{letter.upper()}"
    least, most = f"{letter}min", f"{letter}max"
    declare(f"{t} min({t}, {t}); {t} min({t}, {scalar})", opcode(least), since)
    declare(f"{t} max({t}, {t}); {t} max({t}, {scalar})", opcode(most), since)
    clamps = f"{t} clamp({t}, {t}, {t}); {t} clamp({t}, {scalar}, {scalar})"
    declare(clamps, nested(most, least), since)
    declare(f"{t} min3({t}, {t}, {t})", nested(least, least), _TRINARY)
    declare(f"{t} max3({t}, {t}, {t})", nested(most, most), _TRINARY)
    declare(f"{t} mid3({t}, {t}, {t})", _median(letter), _TRINARY)


def _declare_relations(letter: str, t: str, since: Since) -> None:
    declare(f"bvec lessThan({t}, {t})", opcode(f"{letter}lt"), since)
    declare(f"bvec greaterThan({t}, {t})", opcode(f"{letter}lt", swapped=True), since)
    declare(f"bvec greaterThanEqual({t}, {t})", opcode(f"{letter}ge"), since)
    declare(f"bvec lessThanEqual({t}, {t})", opcode(f"{letter}ge", swapped=True), since)
    declare(f"bvec equal({t}, {t})", opcode("feq" if letter == "f" else "ieq"), since)
    declare(f"bvec notEqual({t}, {t})", opcode("fneu" if letter == "f" else "ine"), since)


_declare_ordering("f", "float", ALWAYS)
# Drivers accept these in desktop GLSL before 1.30 too, and shaders rely on it.
_declare_ordering("i", "int", Since(300, 110))
_declare_ordering("u", "uint", _INTEGERS)
_declare_relations("f", "vec", ALWAYS)
_declare_relations("i", "ivec", ALWAYS)
_declare_relations("u", "uvec", _INTEGERS)
declare("bvec notEqual(bvec, bvec)", opcode("ixor"))
declare("bvec not(bvec)", opcode("inot"))


@builtin("bvec equal(bvec, bvec)")
def _equal_booleans(b: Builder, x: Instr, y: Instr) -> Instr:
    return b.inot(b.ixor(x, y))


def reduce_components(b: Builder, operation: str, vector: Instr) -> Instr:
    result = b.channel(vector, 0)
    for index in range(1, vector.components):
        result = b.alu(alu_op(operation), [result, b.channel(vector, index)])
    return result


@builtin("bool any(bvec)")
def _any(b: Builder, x: Instr) -> Instr:
    return reduce_components(b, "ior", x)


@builtin("bool all(bvec)")
def _all(b: Builder, x: Instr) -> Instr:
    return reduce_components(b, "iand", x)


def _declare_noise(result: str, size: int) -> None:
    # GLSL 4.40 defines noise to be zero, as drivers had long made it.
    def body(b: Builder, x: Instr) -> Instr:
        return b.constant((0,) * size, 32)

    declare(f"{result} noise{size}(genF)", body, Since(NEVER, 110), pure=False)


for _size, _result in enumerate(["float", "vec2", "vec3", "vec4"], 1):
    _declare_noise(_result, _size)
