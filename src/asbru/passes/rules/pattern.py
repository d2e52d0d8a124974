"""What a rewrite rule is made of. Both sides are data, so that a solver can read them.

Every term is a scalar. Its `bits` is a fixed width, or `ANY_WIDTH`: the one width that the rule
leaves open, which is any of `Rule.widths`.
"""

from __future__ import annotations

from typing import Final

from asbru.nir.floats import to_bits
from asbru.nir.opcodes import AluOp, alu_op

ANY_WIDTH: Final = 0

# What a rule may give up; combine them with `|`.
EXACT: Final = 0
SIGNED_ZERO: Final = 1  # A zero result may change its sign.
NAN: Final = 2  # Anything may result where the searched form meets a NaN.
INFINITY: Final = 4  # Likewise for an infinity.
ROUNDING: Final = 8  # The sides are equal over the reals, wherever the searched form is defined.

RELAXATION_NAMES: Final = {
    SIGNED_ZERO: "signed zero",
    NAN: "NaN",
    INFINITY: "infinity",
    ROUNDING: "rounding",
}


class Term:
    def __init__(self, bits: int) -> None:
        self.bits = bits


class Variable(Term):
    """Stands for any value, or for any constant if `constant`."""

    def __init__(self, name: str, bits: int, constant: bool) -> None:
        super().__init__(bits)
        self.name = name
        self.constant = constant

    def __repr__(self) -> str:
        return self.name


class Literal(Term):
    """A float, an integer or a boolean, as the Python type of `value` says."""

    def __init__(self, value: bool | int | float, bits: int) -> None:
        super().__init__(bits)
        self.value = value
        self._patterns: dict[int, int] = {}

    def pattern(self, bits: int) -> int:
        """The literal's bits at this width; -1 if no float has that width."""
        found = self._patterns.get(bits)
        if found is None:
            value = self.value
            if not isinstance(value, float):
                found = value & ((1 << bits) - 1)
            else:
                found = to_bits(value, bits) if bits >= 16 else -1
            self._patterns[bits] = found
        return found

    def __repr__(self) -> str:
        return repr(self.value)


class Expression(Term):
    """An opcode on terms. `single_use` is a heuristic: the rule must be true without it."""

    def __init__(self, op: AluOp, operands: list[Term], bits: int, single_use: bool) -> None:
        super().__init__(bits)
        self.op = op
        self.operands = operands
        self.single_use = single_use

    def __repr__(self) -> str:
        return f"{self.op.name}({', '.join(repr(operand) for operand in self.operands)})"


class Operation:
    """Calling it makes an `Expression`: `fadd(a, 0.0)`."""

    def __init__(self, name: str) -> None:
        self.op = alu_op(name)

    def __call__(self, *operands: Term | bool | int | float) -> Expression:
        pairs = list(zip(operands, self.op.inputs, strict=True))
        open_width = ANY_WIDTH
        for operand, wanted in pairs:
            if not wanted.bits and isinstance(operand, bool):
                open_width = 1
            elif not wanted.bits and isinstance(operand, Term):
                open_width = open_width or operand.bits
        terms = [_term(operand, wanted.bits or open_width) for operand, wanted in pairs]
        return Expression(self.op, terms, self.op.output.bits or open_width, False)


class Rule:
    """`search` may become `replace` wherever the boolean term `when` is known to hold.

    The optimiser shows `when` by folding constants and by range analysis; the prover assumes it.
    """

    def __init__(
        self,
        search: Expression,
        replace: Term,
        when: Expression | None,
        relaxes: int,
        widths: tuple[int, ...],
    ) -> None:
        self.search = search
        self.replace = replace
        self.when = when
        self.relaxes = relaxes
        self.widths = widths

    def __repr__(self) -> str:
        condition = f" when {self.when!r}" if self.when else ""
        return f"{self.search!r} -> {self.replace!r}{condition}"


def rule(
    search: Expression,
    replace: Term | bool | int | float,
    when: Expression | None = None,
    relaxes: int = EXACT,
    widths: tuple[int, ...] = (),
) -> Rule:
    """Unless `widths` says otherwise, open floats have 16 or 32 bits and open integers 32."""
    result = _term(replace, search.bits)
    if not widths:
        demands = _width_demands(search) + _width_demands(result)
        if result.bits != search.bits:
            demands.append((result.bits or search.bits,))
        widths = min(demands, key=len, default=(32,))
    return Rule(search, result, when, relaxes, widths)


def once(expression: Expression) -> Expression:
    """Matches only a value that nothing else reads."""
    return Expression(expression.op, expression.operands, expression.bits, True)


def variables(names: str, bits: int = ANY_WIDTH, constant: bool = False) -> list[Variable]:
    return [Variable(name, bits, constant) for name in names.split()]


def _term(operand: Term | bool | int | float, bits: int) -> Term:
    return operand if isinstance(operand, Term) else Literal(operand, bits)


def _width_demands(term: Term) -> list[tuple[int, ...]]:
    """For each use of the rule's variable width, the widths that it allows."""
    if not isinstance(term, Expression):
        return []
    pairs = list(zip(term.operands, term.op.inputs, strict=True))
    shared = max([operand.bits for operand, wanted in pairs if not wanted.bits], default=ANY_WIDTH)
    demands: list[tuple[int, ...]] = []
    for operand, wanted in pairs:
        demands += _width_demands(operand)
        if operand.bits == ANY_WIDTH and (wanted.bits or shared):
            demands.append((wanted.bits or shared,))
        elif operand.bits == ANY_WIDTH and wanted.base == "float":
            demands.append((16, 32))
    return demands
