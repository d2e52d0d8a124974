"""Turns a function of plain arrays into an operation on words.

This is where operand modifiers, the float mode, the split into 8- or 16-bit lanes and the
spread of undefined values are applied, so that an instruction's meaning need not mention them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from asbru.execute.simulator.alu.rounding import FORMATS, flush, rounder
from asbru.execute.simulator.alu.variant import Operation, Variant
from asbru.execute.simulator.values import Array, Causes, Half, Taint, Word, either, make_taint

Function: TypeAlias = Callable[..., Array]
DTYPES: Final = {
    f"{kind}{bits}": np.dtype(f"{letter}{bits // 8}")
    for kind, letter in (("s", "i"), ("u", "u"))
    for bits in (8, 16, 32)
}
_CLAMPS: Final[dict[str, Function]] = {
    # Adding zero turns -0 into +0 and makes NaNs quiet, which fmax needs in order to drop them.
    "clamp_0_inf": lambda x: np.fmax(x + 0, 0),
    "clamp_0_1": lambda x: np.minimum(np.fmax(x + 0, 0), 1),
    "clamp_m1_1": lambda x: np.minimum(np.fmax(x * 1, -1), 1),
}


class Input(NamedTuple):
    """The part of an operand that one lane reads."""

    read: Callable[[Word], Array]
    bits: int
    part: int

    def causes(self, word: Word) -> Causes:
        return word.causes() if self.bits == 32 else word.half_causes(self.part * self.bits // 16)


def _then(first: Function, second: Function) -> Function:
    return lambda x: second(first(x))


def _float_reader(variant: Variant, operand: int, bits: int, part: int) -> Function:
    read: Function = Word.value if bits == 32 else lambda word: word.halves()[part].value()
    if bits in variant.mode.flushed:
        read = _then(read, lambda x: flush(x, bits))
    if variant.has(f"abs{operand}"):
        read = _then(read, np.abs)
    if variant.has(f"neg{operand}") and variant.stem != "FREXPE":
        read = _then(read, np.negative)
    return read


def _integer_reader(type_: str, bits: int, part: int) -> Function:
    read: Function = Word.bits
    if bits == 16:
        read = lambda word: word.halves()[part].bits()  # noqa: E731
    elif bits == 8:
        read = lambda word: (word.bits() >> 8 * part).astype(np.uint8)  # noqa: E731
    narrow, wide = DTYPES[f"{type_[0]}{bits}"], DTYPES[type_]
    if narrow != wide:
        return _then(read, lambda x: x.view(narrow).astype(wide))
    return _then(read, lambda x: x.view(narrow)) if type_[0] == "s" else read


def lane_input(variant: Variant, operand: int, lane: int, type_: str) -> Input:
    bits, part = variant.part(operand, lane, int(type_[1:]))
    if type_[0] == "f":
        return Input(_float_reader(variant, operand, bits, part), bits, part)
    return Input(_integer_reader(type_, bits, part), bits, part)


def finisher(variant: Variant, bits: int, rounded: bool = False) -> Function:
    """What becomes of a float result: rounding, the float mode, then the clamp."""
    finish: Function = rounder(32, "none") if rounded else rounder(bits, variant["round"])
    if bits in variant.mode.flushed:
        finish = _then(finish, lambda x: flush(x, bits))
    if variant.mode.suppress_inf:
        finish = _then(finish, lambda x: x.clip(-FORMATS[bits].largest, FORMATS[bits].largest))
    if variant.mode.suppress_nan:
        finish = _then(finish, lambda x: np.where(np.isnan(x), 0, x))
    return _then(finish, _CLAMPS[variant["clamp"]]) if variant.has("clamp") else finish


def half_maker(variant: Variant, type_: str, rounded: bool = False) -> Callable[[Array], Half]:
    if type_ == "f16":
        finish = finisher(variant, 16, rounded)
        return lambda x: Half(None, finish(x))
    return lambda x: Half(x.astype(np.uint16, copy=False))


def pack_bytes(lanes: Sequence[Array]) -> Word:
    a, b, c, d = (lane.astype(np.uint8).astype(np.uint32) for lane in lanes)
    return Word(a | b << 8 | c << 16 | d << 24)


def input_causes(inputs: Sequence[Input], words: Sequence[Word]) -> Causes:
    causes: Causes = None
    for source, word in zip(inputs, words, strict=False):
        if word.taint is not None:
            causes = either(causes, source.causes(word))
    return causes


def lanes_taint(causes: Sequence[Causes]) -> Taint | None:
    """The taint of a word, from that of its one, two or four lanes."""
    if len(causes) == 4:
        return make_taint(either(causes[0], causes[1]), either(causes[2], causes[3]))
    return make_taint(causes[0], causes[-1])


def _apply(function: Function, inputs: Sequence[Input]) -> Callable[[Sequence[Word]], Array]:
    readers = [source.read for source in inputs]
    if len(readers) == 1:
        (a,) = readers
        return lambda words: function(a(words[0]))
    if len(readers) == 2:
        a, b = readers
        return lambda words: function(a(words[0]), b(words[1]))
    return lambda words: function(*[read(word) for read, word in zip(readers, words, strict=False)])


def _whole(compute: Callable[[Sequence[Word]], Array], finish: Function | None) -> Operation:
    if finish is None:
        return lambda words: Word(compute(words).astype(np.uint32, copy=False))
    return lambda words: Word(finish(compute(words)).view(np.uint32))


def _paired(
    computes: Sequence[Callable[[Sequence[Word]], Array]],
    inputs: Sequence[Sequence[Input]],
    make: Callable[[Array], Half],
) -> Operation:
    if len(computes) == 1:
        zero = Half(np.zeros(1, np.uint16))
        return lambda words: Word(None, (make(computes[0](words)), zero))
    low_lane, high_lane = computes
    split = [index for index, (a, b) in enumerate(zip(*inputs, strict=True)) if a.part != b.part]
    by_halves = all(inputs[0][index].bits == 16 for index in split)

    def pack(words: Sequence[Word]) -> Word:
        low = make(low_lane(words))
        # Scalar 16-bit code computes the same in both lanes; doing it once halves the work.
        if by_halves and all(words[at].halves()[0] is words[at].halves()[1] for at in split):
            return Word(None, (low, low))
        return Word(None, (low, make(high_lane(words))))

    return pack


def lanewise(
    variant: Variant,
    function: Function,
    sources: Sequence[str],
    result: str,
    *,
    lanes: int = 0,
    rounded: bool = False,
) -> Operation:
    """Apply `function` to each lane. `sources` and `result` are lane types such as `f16` or `s32`.

    Floats of either width arrive as float32. A float result may be float64, and is rounded here
    unless `rounded` says that it needs none. An integer result is cut to the lane's width.
    """
    inputs = [
        [lane_input(variant, operand, lane, type_) for operand, type_ in enumerate(sources)]
        for lane in range(lanes or variant.lanes)
    ]
    computes = [_apply(function, lane) for lane in inputs]
    if result[1:] == "32":
        pack = _whole(computes[0], finisher(variant, 32, rounded) if result == "f32" else None)
    elif result[1:] == "16":
        pack = _paired(computes, inputs, half_maker(variant, result, rounded))
    else:
        pack = lambda words: pack_bytes([compute(words) for compute in computes])  # noqa: E731

    def operation(*words: Word) -> Word:
        word = pack(words)
        for operand in words:
            if operand.taint is not None:
                word.taint = lanes_taint([input_causes(lane, words) for lane in inputs])
                break
        return word

    return operation


def same_type(
    variant: Variant, function: Function, operands: int, *, rounded: bool = False
) -> Operation:
    """`lanewise` where the operands and the result all have the instruction's type."""
    return lanewise(variant, function, [variant.type] * operands, variant.type, rounded=rounded)
