"""Evaluates an opcode over any representation of values, so that its semantics are written once.

A *domain* is such a representation: bit patterns for constant folding, NumPy arrays for the
interpreter, Z3 terms for the prover, NIR for lowering. It implements only the primitive opcodes.
Every other opcode has a body, an expression of `Term`s, which `evaluate` expands until it reaches
opcodes that the domain implements.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

from asbru.nir.alu import ALU_OPS, AluOp, AluType
from asbru.nir.floats import number_to_bits

V = TypeVar("V")


class Domain(Protocol[V]):
    """A `V` is one scalar, as an untyped bit pattern: one opcode's float is the next's integer.

    The primitives, by `op.family`, are the opcodes with no body. `primitives.py` is their
    reference, corner cases included:

        fadd fmul fdiv ffma fsqrt fneg fabs fmin fmax ffloor fceil ftrunc fround_even
        fexp2 flog2 fpow fsin fcos ldexp frexp_sig frexp_exp flt fge feq
        iadd isub imul udiv idiv iand ior ixor ishl ishr ushr ieq ilt ult bcsel
        f2f f2f16_rtz f2i f2u i2f u2f i2i u2u        (to `op.output.bits`)
    """

    def constant(self, pattern: int, bits: int) -> V: ...

    def apply(self, op: AluOp, sources: list[V], bits: int) -> V | None:
        """The result of a scalar opcode whose unsized operands have `bits` bits.

        None asks for the body instead, so a domain may supply more than the primitives.
        """


def evaluate(
    domain: Domain[V], op: AluOp, sources: Sequence[Sequence[V]], bits: int, widen: bool = True
) -> list[V]:
    """The components of the result, given those of each source. A `mov` is not swizzled here.

    `bits` is the width of `sources[op.sizing_input]`. Without `widen`, each step of a compound
    16-bit formula rounds to 16 bits.
    """
    if op.horizontal:
        return _unfold(domain, op, sources, bits, widen)
    return [
        apply_scalar(domain, op, [source[n] for source in sources], bits, widen)
        for n in range(len(sources[0]))
    ]


def apply_scalar(
    domain: Domain[V], op: AluOp, sources: list[V], bits: int, widen: bool = True
) -> V:
    """`evaluate`, for one component of an opcode that is not horizontal."""
    result = domain.apply(op, sources, bits)
    if result is None:
        return _unfold(domain, op, [[source] for source in sources], bits, widen)[0]
    return result


def _unfold(
    domain: Domain[V], op: AluOp, sources: Sequence[Sequence[V]], bits: int, widen: bool
) -> list[V]:
    if op.body is None:
        raise NotImplementedError(f"{type(domain).__name__} lacks {op.name} at {bits} bits")
    widened = widen and op.widens and bits == 16
    arguments: list[Term | list[Term]] = []
    for kind, source in zip(op.inputs, sources, strict=True):
        terms = [Term(domain, value, kind.base, kind.bits or bits) for value in source]
        if widened:
            terms = [term.resized(32) for term in terms]
        arguments.append(terms if kind.size > 1 else terms[0])
    returned = op.body(*arguments)
    results: list[Any] = returned if isinstance(returned, list) else [returned]
    if widened and not op.output.bits:
        results = [term.resized(16) for term in results]
    return [term.value for term in results]


def call(name: str, *operands: Term | int | float) -> Term:
    """Applies a scalar opcode. Python numbers become constants; one operand must be a `Term`."""
    op = ALU_OPS[name]
    model = _model(op.inputs, operands)
    domain = model.domain
    values = [
        operand.value
        if isinstance(operand, Term)
        else domain.constant(
            number_to_bits(operand, kind.base, kind.bits or model.bits), kind.bits or model.bits
        )
        for kind, operand in zip(op.inputs, operands, strict=True)
    ]
    result = apply_scalar(domain, op, values, model.bits)
    if op.output.bits:
        return Term(domain, result, op.output.base, op.output.bits)
    return Term(domain, result, model.base, model.bits)


def _model(inputs: list[AluType], operands: Sequence[Term | int | float]) -> Term:
    """The operand that lends its type to the result and to unsized constants."""
    sized: Term | None = None
    for kind, operand in zip(inputs, operands, strict=True):
        if isinstance(operand, Term):
            if not kind.bits:
                return operand
            sized = operand
    assert sized is not None
    return sized if sized.bits == 32 else Term(sized.domain, None, "uint", 32)


class Term:
    """A value of a domain, with a type that picks what each operator means."""

    __slots__ = ("base", "bits", "domain", "value")

    def __init__(self, domain: Domain[Any], value: Any, base: str, bits: int) -> None:
        self.domain = domain
        self.value = value
        self.base = base
        self.bits = bits

    def constant(self, number: int | float, base: str = "", bits: int = 0) -> Term:
        """A constant of this term's type, unless another is given."""
        base, bits = base or self.base, bits or self.bits
        value = self.domain.constant(number_to_bits(number, base, bits), bits)
        return Term(self.domain, value, base, bits)

    def viewed(self, base: str) -> Term:
        """The same bits as another type."""
        return Term(self.domain, self.value, base, self.bits)

    def resized(self, bits: int) -> Term:
        """The same number at another width."""
        if bits == self.bits:
            return self
        return call(f"{self._pick('f2f', 'i2i', 'u2u')}{bits}", self)

    def choose(self, if_true: Term | int | float, if_false: Term | int | float) -> Term:
        """Between two Python numbers, the result has 32 bits."""
        return call("bcsel", self, if_true, if_false)

    def eq(self, other: Term | int | float) -> Term:
        return call(self._pick("feq", "ieq", "ieq"), self, other)

    def ne(self, other: Term | int | float) -> Term:
        return call(self._pick("fneu", "ine", "ine"), self, other)

    def min(self, other: Term | int | float) -> Term:
        return call(self._pick("fmin", "imin", "umin"), self, other)

    def max(self, other: Term | int | float) -> Term:
        return call(self._pick("fmax", "imax", "umax"), self, other)

    def _pick(self, floating: str, signed: str, unsigned: str) -> str:
        return floating if self.base == "float" else signed if self.base == "int" else unsigned

    def __lt__(self, other: Term | int | float) -> Term:
        return call(self._pick("flt", "ilt", "ult"), self, other)

    def __gt__(self, other: Term | int | float) -> Term:
        return call(self._pick("flt", "ilt", "ult"), other, self)

    def __ge__(self, other: Term | int | float) -> Term:
        return call(self._pick("fge", "ige", "uge"), self, other)

    def __le__(self, other: Term | int | float) -> Term:
        return call(self._pick("fge", "ige", "uge"), other, self)

    def __add__(self, other: Term | int | float) -> Term:
        return call(self._pick("fadd", "iadd", "iadd"), self, other)

    def __sub__(self, other: Term | int | float) -> Term:
        return call(self._pick("fsub", "isub", "isub"), self, other)

    def __mul__(self, other: Term | int | float) -> Term:
        return call(self._pick("fmul", "imul", "imul"), self, other)

    def __truediv__(self, other: Term | int | float) -> Term:
        return call(self._pick("fdiv", "idiv", "udiv"), self, other)

    def __neg__(self) -> Term:
        return call(self._pick("fneg", "ineg", "ineg"), self)

    def __abs__(self) -> Term:
        return call(self._pick("fabs", "iabs", "mov"), self)

    def __and__(self, other: Term | int) -> Term:
        return call("iand", self, other)

    def __or__(self, other: Term | int) -> Term:
        return call("ior", self, other)

    def __xor__(self, other: Term | int) -> Term:
        return call("ixor", self, other)

    def __invert__(self) -> Term:
        return call("inot", self)

    def __lshift__(self, count: Term | int) -> Term:
        return self if isinstance(count, int) and not count else call("ishl", self, count)

    def __rshift__(self, count: Term | int) -> Term:
        if isinstance(count, int) and not count:
            return self
        return call("ishr" if self.base == "int" else "ushr", self, count)
