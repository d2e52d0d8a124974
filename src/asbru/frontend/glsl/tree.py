"""The typed syntax tree, which the parser builds and the emitter reads."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins.overload import Overload
from asbru.source.types import INT, Type

# Precisions, in an order that lets `max` combine them. `lowp` is MEDIUM.
NO_PRECISION: Final = 0
MEDIUM: Final = 1
HIGH: Final = 2

WHOLE: Final = -1


class Symbol:
    """A variable or parameter.

    `storage` is local, global, or the mode of a `nir.Variable`. `direction` is set on parameters.
    `value` is that of a constant. `written` ignores the initialiser. A member of a block that has
    no instance name is `field` of `block`. For arrays with no size, `highest_indices` has the
    highest constant index: under `WHOLE` for the variable, and by number for a block's members.
    """

    __slots__ = (
        "block",
        "direction",
        "field",
        "highest_indices",
        "initialiser",
        "name",
        "place",
        "precision",
        "qualifiers",
        "read_only",
        "storage",
        "type",
        "used",
        "value",
        "written",
    )

    def __init__(self, name: str, type: Type, storage: str, precision: int, place: int) -> None:
        self.name = name
        self.type = type
        self.storage = storage
        self.precision = precision
        self.place = place
        self.qualifiers: dict[str, int | str] = {}
        self.direction = ""
        self.read_only = False
        self.used = False
        self.written = False
        self.highest_indices: dict[int, int] = {}
        self.value: tuple[int, ...] | None = None
        self.initialiser: Expression | None = None
        self.block: Symbol | None = None
        self.field = 0

    def highest_index(self, part: int = WHOLE) -> int:
        return self.highest_indices.get(part, -1)

    def note_index(self, part: int, index: int) -> None:
        self.highest_indices[part] = max(self.highest_index(part), index)


class Function:
    """`result` stands for the returned value. `body` is None for a prototype.

    `returns` counts its return statements, and `nesting` is the depth of its deepest code.
    """

    __slots__ = (
        "body",
        "calls",
        "name",
        "nesting",
        "parameters",
        "place",
        "result",
        "returns",
        "signature",
    )

    def __init__(self, name: str, result: Symbol, parameters: list[Symbol], place: int) -> None:
        self.name = name
        self.result = result
        self.parameters = parameters
        self.place = place
        self.signature = f"{name}({', '.join([p.type.name for p in parameters])})"
        self.body: list[Statement] | None = None
        self.calls: list[Call] = []
        self.returns = 0
        self.nesting = 0


class Expression:
    """`constant` marks a constant expression, and `eager` one that is cheap to speculate."""

    __slots__ = ("constant", "eager", "place", "precision", "type")

    def __init__(self, type: Type, place: int, precision: int) -> None:
        self.type = type
        self.place = place
        self.precision = precision
        self.constant = True
        self.eager = True

    def depend_on(self, operand: Expression) -> None:
        if not operand.constant:
            self.constant = False
            if not operand.eager:
                self.eager = False

    def has_effects(self) -> None:
        self.constant = self.eager = False


class Constant(Expression):
    """`patterns` holds the bits of every scalar, in order."""

    __slots__ = ("patterns",)

    def __init__(self, type: Type, patterns: tuple[int, ...], place: int, precision: int) -> None:
        super().__init__(type, place, precision)
        self.patterns = patterns


class Name(Expression):
    __slots__ = ("symbol",)

    def __init__(self, symbol: Symbol, place: int) -> None:
        super().__init__(symbol.type, place, symbol.precision)
        self.symbol = symbol
        self.constant = False
        self.eager = symbol.storage != "ssbo" and symbol.storage != "shared"


class Part(Expression):
    """A member, element or swizzle of `base`."""

    __slots__ = ("base",)

    def __init__(self, base: Expression, type: Type, place: int, precision: int) -> None:
        super().__init__(type, place, precision)
        self.base = base
        self.depend_on(base)


class Member(Part):
    __slots__ = ("field",)

    def __init__(self, base: Expression, field: int, place: int, precision: int) -> None:
        super().__init__(base, base.type.fields[field].type, place, precision)
        self.field = field


class Index(Part):
    """An element of an array, matrix or vector. A constant `index` is a `Constant`."""

    __slots__ = ("index",)

    def __init__(self, base: Expression, index: Expression, place: int) -> None:
        super().__init__(base, base.type.inner, place, base.precision)
        self.index = index
        if not index.constant:
            self.has_effects()  # The condition that guards it may be what keeps it in range.


class Swizzle(Part):
    __slots__ = ("components",)

    def __init__(self, base: Expression, components: list[int], type: Type, place: int) -> None:
        super().__init__(base, type, place, base.precision)
        self.components = components


class Length(Expression):
    """`.length()` of an array whose size is known only after linking, or at run time."""

    __slots__ = ("array",)

    def __init__(self, array: Expression, place: int) -> None:
        super().__init__(INT, place, HIGH)
        self.array = array
        self.constant = False


class Operation(Expression):
    """`precision` is the highest of the operands'. A bool result passes none on."""

    __slots__ = ("operands", "working_precision")

    def __init__(self, type: Type, operands: list[Expression], place: int) -> None:
        super().__init__(type, place, NO_PRECISION)
        self.operands = operands
        precision = NO_PRECISION
        for operand in operands:
            self.depend_on(operand)
            if operand.precision > precision:
                precision = operand.precision
        self.working_precision = precision
        if type.base != "bool":
            self.precision = precision


class Operator(Operation):
    """Unary, binary, `?` with three operands, or `,` with any number."""

    __slots__ = ("operator",)

    def __init__(self, operator: str, type: Type, operands: list[Expression], place: int) -> None:
        super().__init__(type, operands, place)
        self.operator = operator


class Construct(Operation):
    """A constructor, or an implicit conversion."""

    __slots__ = ()


class Assign(Operation):
    """`operator` is empty for plain `=`. With `yields_old`, the result is the previous value."""

    __slots__ = ("operator", "yields_old")

    def __init__(self, operator: str, target: Expression, value: Expression, place: int) -> None:
        super().__init__(target.type, [target, value], place)
        self.operator = operator
        self.yields_old = False
        self.precision = target.precision
        self.has_effects()


class Call(Operation):
    __slots__ = ("function",)

    def __init__(self, function: Function, arguments: list[Expression], place: int) -> None:
        super().__init__(function.result.type, arguments, place)
        self.function = function
        self.precision = function.result.precision
        self.has_effects()


class BuiltinCall(Operation):
    __slots__ = ("overload",)

    def __init__(self, overload: Overload, arguments: list[Expression], place: int) -> None:
        super().__init__(overload.result, arguments, place)
        self.overload = overload


class Statement:
    __slots__ = ("place",)

    def __init__(self, place: int) -> None:
        self.place = place


class Evaluate(Statement):
    __slots__ = ("expression",)

    def __init__(self, expression: Expression) -> None:
        super().__init__(expression.place)
        self.expression = expression


class Declare(Statement):
    __slots__ = ("symbol",)

    def __init__(self, symbol: Symbol) -> None:
        super().__init__(symbol.place)
        self.symbol = symbol


class Branch(Statement):
    __slots__ = ("condition", "else_body", "then_body")

    def __init__(self, condition: Expression, place: int) -> None:
        super().__init__(place)
        self.condition = condition
        self.then_body: list[Statement] = []
        self.else_body: list[Statement] = []


class Loop(Statement):
    """Runs `body`, then `step`, until a `break`. A `continue` goes on at `step`."""

    __slots__ = ("body", "step")

    def __init__(self, place: int) -> None:
        super().__init__(place)
        self.body: list[Statement] = []
        self.step: list[Statement] = []


class Case:
    """A run of labels, and the statements up to the next label."""

    __slots__ = ("body", "is_default", "labels")

    def __init__(self) -> None:
        self.labels: list[int] = []
        self.is_default = False
        self.body: list[Statement] = []


class Switch(Statement):
    """`breaks` counts the statements that leave it; `continues` says if any leaves for a loop."""

    __slots__ = ("breaks", "cases", "continues", "selector")

    def __init__(self, selector: Expression, place: int) -> None:
        super().__init__(place)
        self.selector = selector
        self.cases: list[Case] = []
        self.breaks = 0
        self.continues = False


class Jump(Statement):
    """`keyword` is break, continue, discard or return."""

    __slots__ = ("keyword", "value")

    def __init__(self, keyword: str, place: int, value: Expression | None = None) -> None:
        super().__init__(place)
        self.keyword = keyword
        self.value = value


def root_symbol(expression: Expression) -> Symbol | None:
    """The variable that the expression is, or is a part of."""
    while isinstance(expression, Part):
        expression = expression.base
    return expression.symbol if isinstance(expression, Name) else None


def qualifier_of(expression: Expression, name: str) -> int | str:
    """A qualifier's value, from the innermost member or variable that has it; else 0."""
    while isinstance(expression, Part):
        if isinstance(expression, Member):
            qualifiers = expression.base.type.fields[expression.field].qualifiers
            if name in qualifiers:
                return qualifiers[name]
        expression = expression.base
    return expression.symbol.qualifiers.get(name, 0) if isinstance(expression, Name) else 0
