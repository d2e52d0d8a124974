"""Finds the variables of a GLSL source that 16 bits would probably harm."""

from __future__ import annotations

from collections import defaultdict
from typing import Final

from asbru.frontend.glsl import tree
from asbru.frontend.glsl.parse.unit import Unit
from asbru.nir.floats import from_bits

_Value = tree.Expression | tree.Symbol

# They magnify a small error in their arguments, or square them.
_SENSITIVE: Final = ("sin", "cos", "tan", "fract", "mod", "floor", "ceil", "round", "trunc")
_SENSITIVE_TOO: Final = ("length", "distance", "dFd", "fwidth", "pack", "floatBits", "frexp")
_ADDRESSED: Final = ("texture", "texel", "shadow", "image", "atomic")
_SAFE_MAGNITUDES: Final = (1e-4, 1024.0)


class Sensitivity:
    """`symbols` are the globals, and what the functions that `main` reaches declare.

    Of those, `used` are named in those functions, and `sensitive` should stay highp.
    """

    def __init__(self, unit: Unit) -> None:
        self.symbols: list[tree.Symbol] = list(unit.globals)
        self.used: set[tree.Symbol] = set()
        self.signatures: set[tree.Symbol] = set()
        self._inputs: dict[_Value, list[_Value]] = defaultdict(list)
        self._seeds: list[_Value] = []
        self._pending: list[tree.Expression] = []
        self._is_fragment = unit.language.stage == "fragment"
        for symbol in unit.globals:
            self._declare(symbol)
        for function in unit.functions.get("main", []):
            self._enter(function)
        while self._pending:
            self._expression(self._pending.pop())
        self.sensitive = _reached(self._seeds + self._pixel_positions(), self._inputs)

    def _pixel_positions(self) -> list[_Value]:
        """The variables computed from gl_FragCoord. Past 1,024, 16-bit floats are a pixel apart."""
        carriers: dict[_Value, list[_Value]] = defaultdict(list)
        for value, inputs in self._inputs.items():
            if value.type.base == "float" and not isinstance(value, tree.BuiltinCall):
                for each in inputs:
                    carriers[each].append(value)
        return list(_reached([each for each in self.used if each.name == "gl_FragCoord"], carriers))

    def _enter(self, function: tree.Function) -> None:
        if function.result not in self.signatures:
            self.signatures.update([function.result, *function.parameters])
            self.symbols += [function.result, *function.parameters]
            self._statements(function.body or [], function)

    def _declare(self, symbol: tree.Symbol) -> None:
        if symbol.initialiser is not None:
            self._inputs[symbol].append(symbol.initialiser)
            self._pending.append(symbol.initialiser)
            if _is_extreme(symbol.initialiser):
                self._seeds.append(symbol)

    def _statements(self, body: list[tree.Statement], function: tree.Function) -> None:
        for statement in body:
            if isinstance(statement, tree.Evaluate):
                self._pending.append(statement.expression)
            elif isinstance(statement, tree.Declare):
                self.symbols.append(statement.symbol)
                self._declare(statement.symbol)
            elif isinstance(statement, tree.Branch):
                sides = statement.then_body + statement.else_body
                self._pending.append(statement.condition)
                if any(isinstance(s, tree.Jump) and s.keyword == "break" for s in sides):
                    self._seeds.append(statement.condition)
                self._statements(sides, function)
            elif isinstance(statement, tree.Loop):
                self._statements(statement.body + statement.step, function)
            elif isinstance(statement, tree.Switch):
                self._pending.append(statement.selector)
                self._statements([s for case in statement.cases for s in case.body], function)
            elif isinstance(statement, tree.Jump) and statement.value is not None:
                self._inputs[function.result].append(statement.value)
                self._pending.append(statement.value)

    def _expression(self, expression: tree.Expression) -> None:
        inputs = self._inputs[expression]
        if isinstance(expression, tree.Name):
            inputs.append(expression.symbol)
            self.used.add(expression.symbol)
        elif isinstance(expression, tree.Part):
            inputs.append(expression.base)
            self._pending.append(expression.base)
            if isinstance(expression, tree.Index):
                self._pending.append(expression.index)
        elif isinstance(expression, tree.Call):
            self._pending += expression.operands
            self._enter(expression.function)
            inputs.append(expression.function.result)
            parameters = expression.function.parameters
            for parameter, argument in zip(parameters, expression.operands, strict=True):
                self._inputs[parameter].append(argument)
                if "out" in parameter.direction:
                    self._assign(argument, parameter)
        elif isinstance(expression, tree.Operation):
            self._pending += expression.operands
            inputs += expression.operands
            if _needs_precision(expression):
                self._seeds += expression.operands
            if isinstance(expression, tree.Assign):
                self._assign(expression.operands[0], expression.operands[1])

    def _assign(self, target: tree.Expression, value: _Value) -> None:
        symbol = tree.root_symbol(target)
        if symbol is None:
            return
        self._inputs[symbol].append(value)
        is_colour = self._is_fragment and not symbol.name.startswith("gl_FragDepth")
        leaves = symbol.storage in ("ssbo", "shared") or (symbol.storage == "out" and not is_colour)
        if leaves and target.precision != tree.MEDIUM:
            self._seeds.append(symbol)


def _reached(starts: list[_Value], edges: dict[_Value, list[_Value]]) -> set[_Value]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(edges.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found


def _needs_precision(operation: tree.Operation) -> bool:
    operands = operation.operands
    if any(map(_is_extreme, operands)):
        return True
    if isinstance(operation, tree.BuiltinCall):
        name = operation.overload.name
        if name == "normalize":  # The difference of two positions, most likely.
            return isinstance(operands[0], tree.Operator) and operands[0].operator == "-"
        return name.startswith(_SENSITIVE + _SENSITIVE_TOO + _ADDRESSED)
    if isinstance(operation, tree.Construct):
        return operation.type.base in ("int", "uint")
    return any(each.type.columns == 4 and each.type.base == "float" for each in operands)


def _is_extreme(value: tree.Expression) -> bool:
    if not isinstance(value, tree.Constant) or value.type.base != "float":
        return False
    least, most = _SAFE_MAGNITUDES
    sizes = [abs(from_bits(pattern, 32)) for pattern in value.patterns]
    return any(size and not least <= size <= most for size in sizes)
