"""The classes that describe an ALU opcode: its operand types and algebraic properties.

The opcodes themselves are declared in `opcodes/`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from asbru.nir.op import ALU, Op

MAX_COMPONENTS: Final = 4
BIT_SIZES: Final = (1, 8, 16, 32, 64)
_WIDTHS: Final[dict[str, tuple[int, ...]]] = {
    "float": (16, 32, 64),
    "bool": (1, 8, 16, 32),
    "int": BIT_SIZES,
    "uint": BIT_SIZES,
}


class AluType:
    """Spelled `float`, `uint32` or `float32x3`.

    `base` is float, int, uint or bool. Types whose `bits` is 0 all take one width, the bit size of
    the instruction. A `size` of 0 means as many components as the result has.
    """

    __slots__ = ("base", "bits", "size", "spelling")

    def __init__(self, spelling: str) -> None:
        scalar, _, size = spelling.partition("x")
        self.spelling = spelling
        self.base = scalar.rstrip("0123456789")
        self.bits = int(scalar[len(self.base) :] or 0)
        self.size = int(size or 0)


_types: Final[dict[str, AluType]] = {}


def _alu_type(spelling: str) -> AluType:
    if spelling not in _types:
        _types[spelling] = AluType(spelling)
    return _types[spelling]


class AluOp(Op):
    """`body` gives the meaning in terms of other opcodes; a primitive has none.

    `family` is the name, less the width for a conversion (`f2i`). `sizing_input` is the first
    source that has the instruction's bit size, or -1. A `horizontal` opcode has fixed component
    counts. One that `widens` computes 16-bit results in single precision and rounds once. A
    `derivative` reads neighbouring invocations; its body holds for constants only.
    """

    def __init__(
        self, name: str, signature: str, summary: str, body: Callable[..., object] | None
    ) -> None:
        super().__init__(name, ALU, True, True)
        inputs, _, output = signature.partition(" -> ")
        self.signature = signature
        self.summary = summary
        self.body = body
        self.family = name
        self.inputs = [_alu_type(spelling) for spelling in inputs.split()]
        self.output = _alu_type(output)
        unsized = [n for n, source in enumerate(self.inputs) if not source.bits]
        self.sizing_input = unsized[0] if unsized else -1
        self.bit_sizes: tuple[int, ...] = (
            _WIDTHS[self.inputs[unsized[0]].base] if unsized else (32,)
        )
        self.horizontal = self.inputs[0].size > 0
        self.widens = False
        self.derivative = False


ALU_OPS: Final[dict[str, AluOp]] = {}
