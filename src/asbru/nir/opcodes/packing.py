"""Packing and unpacking of small values in one word, with the first in the lowest bits."""

from __future__ import annotations

from collections.abc import Callable

from asbru.nir.domain import Term, call
from asbru.nir.opcodes.declare import ASSOCIATIVE, COMMUTATIVE, WIDENS, opcode


def _join(fields: list[Term], bits: int) -> Term:
    """Fields of equal width, each of which has only zeros above it."""
    width = bits // len(fields)
    word = fields[0].viewed("uint").resized(bits)
    for place, field in enumerate(fields[1:], 1):
        word = word | (field.viewed("uint").resized(bits) << (place * width))
    return word


def _split(word: Term, width: int) -> list[Term]:
    return [(word >> start).resized(width) for start in range(0, word.bits, width)]


def _fields(word: Term, width: int, prefix: str) -> list[Term]:
    """Each field, extended to 32 bits."""
    base = "int" if prefix == "i" else "uint"
    name = f"extract_{prefix}{width}"
    return [call(name, word, place).viewed(base) for place in range(32 // width)]


def _halves(a: Term, b: Term) -> Term:
    return call("pack_32_2x16_split", a.resized(16), b.resized(16))


def _half(word: Term, which: str) -> Term:
    return call("f2f32", call(f"unpack_32_2x16_split_{which}", word))


def _declare_split(bits: int) -> None:
    half = bits // 2
    shape = f"{bits}_2x{half}"
    word, part = f"uint{bits}", f"uint{half}"
    join, low, high = f"pack_{shape}_split", f"unpack_{shape}_split_x", f"unpack_{shape}_split_y"
    opcode(join, f"{part} {part} -> {word}", "Joins halves.", lambda a, b: _join([a, b], bits))
    opcode(low, f"{word} -> {part}", "The lower half.", lambda a: a.resized(half))
    opcode(high, f"{word} -> {part}", "The upper half.", lambda a: (a >> half).resized(half))
    opcode(f"pack_{shape}", f"{part}x2 -> {word}x1", "Joins halves.", lambda a: call(join, *a))
    opcode(
        f"unpack_{shape}",
        f"{word}x1 -> {part}x2",
        "Both halves.",
        lambda a: [call(low, a), call(high, a)],
    )


def _declare_quarters(bits: int) -> None:
    width = bits // 4
    shape, word, parts = f"{bits}_4x{width}", f"uint{bits}x1", f"uint{width}x4"
    opcode(f"pack_{shape}", f"{parts} -> {word}", "Joins quarters.", lambda a: _join(a, bits))
    opcode(f"unpack_{shape}", f"{word} -> {parts}", "All quarters.", lambda a: _split(a, width))


def _declare_normalised(count: int, is_signed: bool) -> None:
    width = 32 // count
    mask = (1 << width) - 1
    scale = mask >> 1 if is_signed else mask
    name = f"{'s' if is_signed else 'u'}norm_{count}x{width}"
    span = "[-1, 1]" if is_signed else "[0, 1]"

    def encode(a: Term) -> Term:
        clamped = call("fsat_signed" if is_signed else "fsat", a.resized(32))
        whole = call("f2i32", call("fround_even", clamped * scale))
        return whole & mask if is_signed else whole

    def decode(field: Term) -> Term:
        value = call("i2f32", field) / scale
        return value.max(-1) if is_signed else value

    opcode(
        f"pack_{name}",
        f"{'floatx2' if count == 2 else 'float32x4'} -> uint32x1",
        f"Clamps to {span} and packs as fixed point.",
        lambda a: _join([encode(component) for component in a], 32),
        WIDENS,
    )
    opcode(
        f"unpack_{name}",
        f"uint32x1 -> float32x{count}",
        f"Unpacks fixed point to {span}.",
        lambda a: [decode(field) for field in _fields(a, width, "i" if is_signed else "u")],
    )


def _declare_bytewise(
    name: str, summary: str, combine: Callable[[Term, Term], Term], traits: int
) -> None:
    def body(a: Term, b: Term) -> Term:
        pairs = zip(_fields(a, 8, "u"), _fields(b, 8, "u"), strict=True)
        return _join([combine(left, right) for left, right in pairs], 32)

    opcode(f"{name}_4x8", "int32 int32 -> int32", f"For each byte, {summary}.", body, traits)


def _declare_dot(stem: str, count: int, left: str, right: str) -> None:
    width = 32 // count
    base = "uint32" if left == "u" else "int32"
    name, signature = f"{stem}_{count}x{width}_{left}add", f"uint32 uint32 {base} -> {base}"

    def body(a: Term, b: Term, total: Term) -> Term:
        for x, y in zip(_fields(a, width, left), _fields(b, width, right), strict=True):
            total = total + x * y
        return total

    traits = COMMUTATIVE if left == right else 0
    opcode(name, signature, "The dot product of packed integers, plus c.", body, traits)


def declare() -> None:
    for bits in (32, 64):
        _declare_split(bits)
        _declare_quarters(bits)
    for count in (2, 4):
        _declare_normalised(count, True)
        _declare_normalised(count, False)
        _declare_dot("sdot", count, "i", "i")
        _declare_dot("udot", count, "u", "u")
    _declare_dot("sudot", 4, "i", "u")

    opcode("pack_half_2x16", "float32x2 -> uint32x1", "Two halves.", lambda a: _halves(*a))
    opcode("pack_half_2x16_split", "float32x1 float32x1 -> uint32x1", "Two halves.", _halves)
    opcode(
        "unpack_half_2x16",
        "uint32x1 -> float32x2",
        "Widens two halves.",
        lambda a: [_half(a, "x"), _half(a, "y")],
    )
    widen = "uint32 -> float32"
    opcode("unpack_half_2x16_split_x", widen, "Widens the lower half.", lambda a: _half(a, "x"))
    opcode("unpack_half_2x16_split_y", widen, "Widens the upper half.", lambda a: _half(a, "y"))
    opcode(
        "pack_uvec2_to_uint",
        "uint32x2 -> uint32x1",
        "Joins the lower 16 bits of each.",
        lambda a: _join([a[0] & 0xFFFF, a[1]], 32),
    )
    opcode(
        "pack_uvec4_to_uint",
        "uint32x4 -> uint32x1",
        "a.x | a.y << 8 | a.z << 16 | a.w << 24.",
        lambda a: _join(a, 32),
    )

    both = COMMUTATIVE | ASSOCIATIVE
    _declare_bytewise("umin", "the lesser", lambda a, b: a.min(b), both)
    _declare_bytewise("umax", "the greater", lambda a, b: a.max(b), both)
    _declare_bytewise("usadd", "a + b, saturating", lambda a, b: (a + b).min(255), both)
    _declare_bytewise("ussub", "a - b, saturating", lambda a, b: call("usub_sat", a, b), 0)
    _declare_bytewise("umul_unorm", "a * b / 255", lambda a, b: a * b / 255, both)
