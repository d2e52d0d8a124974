"""Functions and calls to NIR. Only what `main` reaches is emitted.

A function whose only `return` is its last statement is expanded where it is called, which costs
less than building it and inlining it later, and lets constant arguments fold at once.
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.emit import arithmetic
from asbru.frontend.glsl.emit.control import StatementEmitter
from asbru.frontend.glsl.emit.storage import Globals, Target, fits_in_values, load, store
from asbru.frontend.glsl.tree import MEDIUM, Call, Expression, Function, Jump, Symbol, root_symbol
from asbru.frontend.shapes import OPAQUE, contains, is_vector, vectors
from asbru.nir import ir
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr
from asbru.source import limits
from asbru.source.diagnostics import SourceError
from asbru.source.types import VOID

# Past so many expressions, calls stay calls, and the inliner refuses what grows too large.
_EXPANSION_BUDGET: Final = 20_000
_NESTING_OF_A_CALL: Final = 2


def _by_value(parameter: Symbol) -> bool:
    is_fixed = parameter.direction == "in" and not parameter.written
    return is_fixed and fits_in_values(parameter.type)


class FunctionEmitter(StatementEmitter):
    """`definitions` maps a signature to the function that has its body."""

    def __init__(self, globals: Globals, definitions: dict[str, Function]) -> None:
        super().__init__(Builder(globals.shader), globals)
        self._definitions = definitions
        self._emitted: dict[Function, ir.Function] = {}
        self._waiting: list[Function] = []
        self._nesting = 0

    def program(self, main: Function, initialised: list[Symbol], outside_nesting: int) -> None:
        self._nesting = outside_nesting
        for symbol in initialised:
            self.declare(symbol)
        self._nesting = main.nesting
        self.statements(main.body or [])
        while self._waiting:
            self._define(self._waiting.pop())

    def _define(self, function: Function) -> None:
        b = self.b = Builder(self.globals.shader, self._emitted[function])
        self.values, self.places, self.locals = {}, {}, {}
        self._nesting = function.nesting
        b.position = self.globals.source_map.position(function.place)
        self.stamp(function.place, False)
        count = 0
        for parameter in function.parameters:
            if _by_value(parameter):
                value = self.values[parameter] = []
                for vector in vectors(parameter.type):
                    value.append(b.parameter(count, vector.rows, vector.bits))
                    count += 1
            else:
                self.places[parameter] = b.reference_parameter(count, parameter.type)
                count += 1
        if function.result.type is not VOID:
            self.result = function.result, b.reference_parameter(count, function.result.type)
        self.statements(function.body or [])

    def call(self, call: Call) -> list[Instr]:
        function = call.function
        if function.body is None:
            if function.signature not in self._definitions:
                position = self.globals.source_map.position(call.place)
                raise SourceError(f"{function.signature} is declared but never defined", position)
            function = self._definitions[function.signature]
        arguments: list[list[Instr]] = []
        outputs: list[tuple[Expression, Target, Deref]] = []
        for parameter, operand in zip(function.parameters, call.operands, strict=True):
            if _by_value(parameter):
                arguments.append(self.value(operand, parameter.precision == MEDIUM))
            elif parameter.direction == "in":
                arguments.append([self._input_place(parameter, operand)])
            else:
                target = self.target(operand)
                place = self._parameter_place(parameter)
                if parameter.direction == "inout":
                    store(self.b, place, target.read(self.b))
                arguments.append([place])
                outputs.append((operand, target, place))

        if self._can_expand(function):
            result = self._expand(function, arguments)
        else:
            result = self._emit_call(function, arguments, call.place)

        for operand, target, place in outputs:
            self.stamp(operand.place, operand.precision == MEDIUM)
            value = load(self.b, place)
            if is_vector(place.type):
                value = [arithmetic.convert(self.b, value[0], place.type.base, operand.type.base)]
            self.write(operand, target, value)
        return result

    def _parameter_place(self, parameter: Symbol) -> Deref:
        self.stamp(parameter.place, False)
        return self.temporary(parameter.name, parameter.type, parameter.precision)

    def _input_place(self, parameter: Symbol, operand: Expression) -> Deref:
        """A deref for an `in` parameter: a copy, unless neither side can change."""
        if contains(parameter.type, OPAQUE):
            if parameter.written:
                position = self.globals.source_map.position(parameter.place)
                raise SourceError("cannot change a parameter that holds a sampler", position)
            return self.place(operand)
        symbol = root_symbol(operand)
        is_fixed = symbol is None or not self.globals.aliases.get(symbol, symbol).written
        in_memory = symbol is not None and symbol.storage in ("ssbo", "shared")
        if is_fixed and not in_memory and not parameter.written:
            return self.place(operand)
        place = self._parameter_place(parameter)
        self.initialise(place, operand, operand.place, parameter.precision == MEDIUM)
        return place

    def _can_expand(self, function: Function) -> bool:
        last = function.body[-1] if function.body else None
        ends_with_return = isinstance(last, Jump) and last.keyword == "return"
        nesting = self._nesting + function.nesting + _NESTING_OF_A_CALL
        return (
            function.returns == int(ends_with_return)
            and nesting <= limits.GLSL_NESTING
            and self.work < _EXPANSION_BUDGET
        )

    def _expand(self, function: Function, arguments: list[list[Instr]]) -> list[Instr]:
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            place = argument[0]
            if isinstance(place, Deref):
                self.places[parameter] = place
            else:
                self.values[parameter] = argument
        body = function.body or []
        self._nesting += function.nesting + _NESTING_OF_A_CALL
        self.statements(body[: len(body) - function.returns])
        result: list[Instr] = []
        last = body[-1] if function.returns else None
        if isinstance(last, Jump) and last.value is not None:
            was_exact = self.b.exact
            self.b.exact = was_exact or "precise" in function.result.qualifiers
            result = self.value(last.value, function.result.precision == MEDIUM)
            if self.b.exact:
                result = self._through_variable(function.result, result)
            self.b.exact = was_exact
        self._nesting -= function.nesting + _NESTING_OF_A_CALL
        return result

    def _through_variable(self, symbol: Symbol, value: list[Instr]) -> list[Instr]:
        """Passes a value through a variable, whose exact store makes it exact."""
        place = self._parameter_place(symbol)
        store(self.b, place, value)
        return load(self.b, place)

    def _emit_call(self, function: Function, arguments: list[list[Instr]], at: int) -> list[Instr]:
        callee = self._emitted.get(function)
        if callee is None:
            functions = self.globals.shader.functions
            callee = self._emitted[function] = ir.Function(f"{function.name}_{len(functions)}")
            functions.append(callee)
            self._waiting.append(function)
        sources = [source for argument in arguments for source in argument]
        result = function.result
        self.stamp(at, False)
        if result.type is VOID:
            self.b.call(callee, sources)
            return []
        place = self.temporary(result.name, result.type, result.precision)
        self.b.call(callee, [*sources, place])
        return load(self.b, place)
