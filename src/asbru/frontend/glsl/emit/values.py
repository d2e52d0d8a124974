"""Expressions to NIR."""

from __future__ import annotations

from asbru.frontend.builtins import library, overload
from asbru.frontend.glsl.emit import arithmetic
from asbru.frontend.glsl.emit.storage import (
    Globals,
    Target,
    constant_value,
    fits_in_values,
    load,
    store,
)
from asbru.frontend.glsl.tree import (
    MEDIUM,
    NO_PRECISION,
    Assign,
    BuiltinCall,
    Call,
    Constant,
    Construct,
    Expression,
    Index,
    Length,
    Member,
    Name,
    Operation,
    Operator,
    Part,
    Swizzle,
    Symbol,
    qualifier_of,
    root_symbol,
)
from asbru.frontend.shapes import OPAQUE, is_vector, scalar_count, vectors
from asbru.nir.access import access_bits, add_access
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr, Variable
from asbru.nir.op import LOAD_CONST
from asbru.source import limits
from asbru.source.diagnostics import SourceError
from asbru.source.types import BOOL, Type


def _is_mediump(precision: int, consumer_is_mediump: bool) -> bool:
    return consumer_is_mediump if precision == NO_PRECISION else precision == MEDIUM


def _operands_mediump(operation: Operation, consumer_is_mediump: bool) -> bool:
    inherits = consumer_is_mediump and operation.type.base != "bool"
    return _is_mediump(operation.working_precision, inherits)


def _is_exact(target: Expression) -> bool:
    return bool(qualifier_of(target, "precise") or qualifier_of(target, "invariant"))


class ValueEmitter:
    """Emits expressions. A *place* is a deref.

    A `mediump` argument is the consumer's precision, which an expression with none inherits. A
    symbol is in `values` if it never changes, in `places` if it aliases a deref, and otherwise has
    a variable.
    """

    def __init__(self, b: Builder, globals: Globals) -> None:
        self.b = b
        self.globals = globals
        self.values: dict[Symbol, list[Instr]] = {}
        self.places: dict[Symbol, Deref] = {}
        self.locals: dict[Symbol, Variable] = {}
        self.work = 0
        self._last_place = -1

    def call(self, call: Call) -> list[Instr]:
        raise AssertionError("a constant expression calls no user function")

    def stamp(self, place: int, mediump: bool) -> None:
        self.b.mediump = mediump
        if place != self._last_place:
            self._last_place = place
            self.b.position = self.globals.source_map.position(place)

    def scalar(self, expression: Expression) -> Instr:
        return self.value(expression, False)[0]

    def value(self, expression: Expression, mediump: bool) -> list[Instr]:
        self.charge(1)
        if isinstance(expression, Operation):
            mediump = _operands_mediump(expression, mediump)
            if isinstance(expression, Operator):
                return self._operator(expression, mediump)
            if isinstance(expression, Construct):
                values = [self.value(operand, mediump) for operand in expression.operands]
                bases = [operand.type.base for operand in expression.operands]
                self.stamp(expression.place, mediump)
                return arithmetic.construct(self.b, expression.type, bases, values)
            if isinstance(expression, BuiltinCall):
                return self._builtin(expression, mediump)
            if isinstance(expression, Assign):
                return self.assign(expression, True)
            assert isinstance(expression, Call)
            return self.call(expression)
        mediump = _is_mediump(expression.precision, mediump)
        if isinstance(expression, Constant):
            self.stamp(expression.place, mediump)
            self._charge_for(expression.type)
            return constant_value(self.b, expression.type, expression.patterns)
        if isinstance(expression, Length):
            return [self._length(expression)]
        if isinstance(expression, Name):
            known = self.values.get(expression.symbol)
            if known is not None:
                return known
            fixed = self._fixed_global(expression.symbol)
            if fixed is not None:
                self.stamp(expression.place, mediump)
                self._charge_for(fixed.type)
                return constant_value(self.b, fixed.type, fixed.patterns)
        elif isinstance(expression, Part):
            if is_vector(expression.base.type):
                return [self._component(expression, self.value(expression.base, mediump)[0])]
            if not self.has_place(expression):
                return self._part_of_value(expression, mediump)
        place = self.place(expression)
        self.stamp(expression.place, mediump)
        self._charge_for(place.type)
        return load(self.b, place)

    def charge(self, work: int) -> None:
        """Counts emitted code against the limit; large arrays make much from little text."""
        self.work += work
        if self.work > limits.INLINED_INSTRUCTIONS:
            message = f"the code needs over {limits.INLINED_INSTRUCTIONS} instructions"
            raise SourceError(message, self.b.position)

    def _charge_for(self, type: Type) -> None:
        if not is_vector(type):
            self.charge(scalar_count(type))

    def _fixed_global(self, symbol: Symbol) -> Constant | None:
        """The value of a private global that nothing changes."""
        if symbol.storage != "global":
            return None
        symbol = self.globals.aliases.get(symbol, symbol)
        initialiser = symbol.initialiser
        return initialiser if isinstance(initialiser, Constant) and not symbol.written else None

    def _component(self, part: Part, vector: Instr) -> Instr:
        mediump = part.precision == MEDIUM
        if isinstance(part, Swizzle):
            self.stamp(part.place, mediump)
            return self.b.swizzle(vector, part.components)
        assert isinstance(part, Index)
        index = self.scalar(part.index)
        self.stamp(part.place, mediump)
        return arithmetic.pick(self.b, vector, index)

    def _part_of_value(self, part: Part, mediump: bool) -> list[Instr]:
        value = self.value(part.base, mediump)
        size = len(vectors(part.type))
        if isinstance(part, Member):
            start = self.globals.first_vector(part.base.type, part.field)
        else:
            assert isinstance(part, Index) and isinstance(part.index, Constant)
            start = part.index.patterns[0] * size
        return value[start : start + size]

    def has_place(self, expression: Expression) -> bool:
        """Whether the expression is read through a deref, and not computed."""
        while isinstance(expression, Part):
            if isinstance(expression, Index) and not isinstance(expression.index, Constant):
                return True
            expression = expression.base
        if not isinstance(expression, Name) or expression.symbol in self.values:
            return False
        return self._fixed_global(expression.symbol) is None or not fits_in_values(expression.type)

    def place(self, expression: Expression) -> Deref:
        """A deref for the expression, which is put in a temporary if it has none."""
        b = self.b
        if isinstance(expression, Member):
            return b.deref_struct(self.place(expression.base), expression.field)
        if isinstance(expression, Index) and not is_vector(expression.base.type):
            parent = self.place(expression.base)
            index = self.scalar(expression.index)
            self.stamp(expression.place, False)
            return b.deref_array(parent, index)
        self.stamp(expression.place, False)
        if isinstance(expression, Name) and expression.symbol not in self.values:
            fixed = self._fixed_global(expression.symbol)
            if fixed is None:
                return self.place_of(expression.symbol)
            expression = fixed
        if isinstance(expression, Constant):
            return b.deref_var(self.globals.table(b, expression.type, expression.patterns))
        value = self.value(expression, False)
        place = self.temporary("temporary", expression.type, expression.precision)
        store(b, place, value)
        return place

    def place_of(self, symbol: Symbol) -> Deref:
        if symbol.storage != "local":
            return self.b.deref_var(self.globals.variable(symbol))
        if symbol in self.places:
            return self.places[symbol]
        if symbol not in self.locals:
            self.new_local(symbol)
        return self.b.deref_var(self.locals[symbol])

    def new_local(self, symbol: Symbol) -> None:
        variable = self.locals[symbol] = self.b.local(symbol.name, symbol.type)
        variable.mediump = symbol.precision == MEDIUM
        variable.qualifiers = dict(symbol.qualifiers)

    def temporary(self, name: str, type: Type, precision: int) -> Deref:
        self.b.mediump = precision == MEDIUM
        return self.b.deref_var(self.b.local(name, type))

    def target(self, expression: Expression) -> Target:
        if not isinstance(expression, Part) or not is_vector(expression.base.type):
            return Target(self.place(expression), [])
        whole = self.target(expression.base)
        if isinstance(expression, Swizzle):
            outer = whole.components or [0, 1, 2, 3]
            return Target(whole.place, [outer[component] for component in expression.components])
        assert isinstance(expression, Index)
        index = self.scalar(expression.index)
        if whole.components:
            index = arithmetic.pick(self.b, self.b.constant(whole.components, 32), index)
        return Target(self.b.deref_array(whole.place, index), [])

    def write(self, expression: Expression, target: Target, value: list[Instr]) -> None:
        """Stores to the target that `expression` gave."""
        was_exact = self.b.exact
        self.b.exact = was_exact or _is_exact(expression)
        target.write(self.b, value)
        self.b.exact = was_exact

    def assign(self, assignment: Assign, wants_value: bool) -> list[Instr]:
        b = self.b
        left, right = assignment.operands
        mediump = left.precision == MEDIUM
        was_exact = b.exact
        target = self.target(left)
        b.exact = was_exact or _is_exact(left)
        if assignment.operator:
            works_mediump = assignment.working_precision == MEDIUM
            operand = self.value(right, works_mediump)
            self.stamp(assignment.place, mediump)
            old = target.read(b)
            b.mediump = works_mediump
            value = arithmetic.binary(b, assignment.operator, left.type, old, operand)
            b.mediump = mediump
            target.write(b, value)
            result = old if assignment.yields_old else value
        elif wants_value or target.components:
            result = self.value(right, mediump)
            self.stamp(assignment.place, mediump)
            target.write(b, result)
        else:
            self.initialise(target.place, right, assignment.place, mediump)
            result = []
        b.exact = was_exact
        return result

    def initialise(self, place: Deref, source: Expression, at: int, mediump: bool) -> None:
        if not fits_in_values(source.type) and self.has_place(source):
            original = self.place(source)
            self.stamp(at, mediump)
            self.b.copy_deref(place, original)
        else:
            value = self.value(source, mediump)
            self.stamp(at, mediump)
            self._charge_for(place.type)
            store(self.b, place, value)

    def effects(self, expression: Expression) -> None:
        if isinstance(expression, Assign):
            self.assign(expression, False)
        elif not expression.eager and not isinstance(expression, Name):
            is_seen = qualifier_of(expression, "volatile") or qualifier_of(expression, "coherent")
            if fits_in_values(expression.type) or is_seen or not self.has_place(expression):
                self.value(expression, False)
            else:
                self.place(expression)

    def _operator(self, node: Operator, mediump: bool) -> list[Instr]:
        operands = node.operands
        if node.operator == "?":
            return self._select(node, mediump)
        if node.operator == ",":
            for operand in operands[:-1]:
                self.effects(operand)
            return self.value(operands[-1], mediump)
        if len(operands) == 1:
            value = self.value(operands[0], mediump)
            self.stamp(node.place, mediump)
            return arithmetic.unary(self.b, node.operator, node.type, value)

        # A long sum is a deep tree, so go down its left side with a loop.
        chain = [(node, mediump)]
        first = operands[0]
        while isinstance(first, Operator) and len(first.operands) == 2 and first.operator != ",":
            mediump = _operands_mediump(first, mediump)
            chain.append((first, mediump))
            first = first.operands[0]
        value = self.value(first, mediump)
        while chain:
            node, mediump = chain.pop()
            left, right = node.operands
            if not right.eager and (node.operator == "&&" or node.operator == "||"):
                value = [self._short_circuit(node, value[0])]
            else:
                other = self.value(right, mediump)
                self.stamp(node.place, mediump)
                was_exact = self.b.exact
                # A test of a precise value must see its NaNs.
                if node.type is BOOL and (_is_exact(left) or _is_exact(right)):
                    self.b.exact = True
                value = arithmetic.binary(self.b, node.operator, left.type, value, other)
                self.b.exact = was_exact
        return value

    def _short_circuit(self, node: Operator, left: Instr) -> Instr:
        b = self.b
        is_and = node.operator == "&&"
        if left.op is LOAD_CONST:
            return self.scalar(node.operands[1]) if bool(left.values[0]) == is_and else left
        self.stamp(node.place, False)
        decided = b.imm_bool(not is_and)
        b.push_if(left if is_and else b.inot(left))
        right = self.scalar(node.operands[1])
        b.pop_if()
        self.stamp(node.place, False)
        return b.if_phi(right, decided)

    def _select(self, node: Operator, mediump: bool) -> list[Instr]:
        b = self.b
        test, chosen, other = node.operands
        condition = self.scalar(test)
        if condition.op is LOAD_CONST:
            return self.value(chosen if condition.values[0] else other, mediump)
        if chosen.eager and other.eager:
            pairs = zip(self.value(chosen, mediump), self.value(other, mediump), strict=True)
            self.stamp(node.place, mediump)
            return [b.bcsel(condition, x, y) for x, y in pairs]
        self.stamp(node.place, mediump)
        b.push_if(condition)
        then_value = self.value(chosen, mediump)
        b.push_else()
        else_value = self.value(other, mediump)
        b.pop_if()
        self.stamp(node.place, mediump)
        return [b.if_phi(x, y) for x, y in zip(then_value, else_value, strict=True)]

    def _length(self, length: Length) -> Instr:
        place = self.place(length.array)
        self.stamp(length.place, False)
        symbol = root_symbol(length.array)
        if place.type.length or symbol is None or symbol.storage != "ssbo":
            return self.b.imm_int(place.type.length)
        return self.b.intrinsic("deref_buffer_array_length", [place], 1, 32)

    def _builtin(self, call: BuiltinCall, mediump: bool) -> list[Instr]:
        b, builtin = self.b, call.overload
        arguments: list[Instr | list[Instr]] = []
        results: list[tuple[Target, Deref]] = []
        selections: list[Part] = []
        for number, operand in enumerate(call.operands):
            passing = builtin.passing[number]
            if passing == overload.OUT:
                target = self.target(operand)
                results.append((target, self.temporary("result", operand.type, operand.precision)))
                arguments.append(results[-1][1])
            elif passing == overload.MEMORY:
                target = self.target(operand)
                is_component = bool(target.components) and target.place.type.rows > 1
                place = target.place
                arguments.append(
                    b.deref_array(place, target.components[0]) if is_component else place
                )
            elif passing == overload.INTERPOLANT:
                while isinstance(operand, Part) and is_vector(operand.base.type):
                    selections.append(operand)
                    operand = operand.base
                arguments.append(self.place(operand))
            elif operand.type.base in OPAQUE:
                arguments.append(self.place(operand))
            else:
                value = self.value(operand, mediump and number in builtin.precision_arguments)
                arguments.append(value[0] if is_vector(operand.type) else value)
        self.stamp(call.place, mediump)
        result = library.emit(b, builtin, arguments)
        for target, place in results:
            target.write(b, load(b, place))
        if not isinstance(result, Instr):
            return result or []
        if builtin.reads and call.operands[0].type.base == "image":
            # A parameter may be more strictly qualified than the image that it stands for.
            for word in ("coherent", "volatile"):
                if qualifier_of(call.operands[0], word):
                    add_access(result, access_bits({word: 1}))
        for part in reversed(selections):
            result = self._component(part, result)
        return [result]
