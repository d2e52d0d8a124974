"""Data flow in GLSL source: which values 16 bits must, or probably would, harm."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Final

from asbru.analysis.tune.parsed import Parsed, nodes, statements
from asbru.frontend.glsl import tree

_Value = tree.Expression | tree.Symbol
_Edges = dict[_Value, list[_Value]]

_PERIODIC: Final = ("sin", "cos", "tan", "fract", "mod")
# They magnify a small error in their arguments, or take an address.
_SENSITIVE: Final = (
    *(*_PERIODIC, "floor", "ceil", "round", "trunc", "length", "distance", "dFd", "fwidth"),
    *("pack", "floatBits", "frexp", "texture", "texel", "shadow", "image"),
)
_NOT_COLOURS: Final = ("gl_FragDepth", "gl_SampleMask", "gl_FragStencil")


class Flow:
    """`pinned` values must stay highp, since a small picture would not show the harm.

    `suspects` probably must. `phases` names the scalar uniforms that may be a time.
    """

    def __init__(self, parsed: Parsed) -> None:
        self._inputs: _Edges = defaultdict(list)
        expressions = list(parsed.expressions())
        for symbol in parsed.unit.globals:
            if symbol.initialiser is not None:
                self._inputs[symbol].append(symbol.initialiser)
                expressions += nodes(symbol.initialiser)
        for function in parsed.functions:
            self._add_statements(function)
        for expression in expressions:
            self._add(expression)

        # A built-in function usually brings a large value back to a small range.
        arithmetic: _Edges = {
            value: inputs
            for value, inputs in self._inputs.items()
            if value.type.base in ("float", "struct") and not isinstance(value, tree.BuiltinCall)
        }
        symbols = {each.symbol for each in expressions if isinstance(each, tree.Name)}
        unseen = [each for each in symbols if each.name.startswith(_NOT_COLOURS)]
        # Past 1,024, 16-bit floats are a whole pixel apart.
        pixels = [each for each in symbols if each.name == "gl_FragCoord"]
        self.pinned = _reached(unseen, self._inputs) | _reached(pixels, _reversed(arithmetic))
        operations = [each for each in expressions if isinstance(each, tree.Operation)]
        delicate = [
            operand for each in operations if _is_delicate(each) for operand in each.operands
        ]
        self.suspects = _reached(delicate, self._inputs)
        angles = [each.operands[0] for each in operations if _name_of(each) in _PERIODIC]
        self.phases = {
            name
            for each in _reached(angles, arithmetic)
            if each.type.name == "float" and (name := _uniform_name(each))
        }

    def _add_statements(self, function: tree.Function) -> None:
        for statement in statements(function.body or []):
            if isinstance(statement, tree.Declare) and statement.symbol.initialiser is not None:
                self._inputs[statement.symbol].append(statement.symbol.initialiser)
            elif isinstance(statement, tree.Jump) and statement.value is not None:
                self._inputs[function.result].append(statement.value)

    def _add(self, expression: tree.Expression) -> None:
        inputs = self._inputs[expression]
        if isinstance(expression, tree.Name):
            inputs.append(expression.symbol)
        elif isinstance(expression, tree.Part):
            inputs.append(expression.base)
        elif isinstance(expression, tree.Call):
            inputs.append(expression.function.result)
            parameters = expression.function.parameters
            for parameter, argument in zip(parameters, expression.operands, strict=True):
                self._inputs[parameter].append(argument)
                if "out" in parameter.direction:
                    self._assign(argument, parameter)
        elif isinstance(expression, tree.Operation):
            inputs += expression.operands
            if isinstance(expression, tree.Assign):
                self._assign(expression.operands[0], expression.operands[1])

    def _assign(self, target: tree.Expression, value: _Value) -> None:
        if (symbol := tree.root_symbol(target)) is not None:
            self._inputs[symbol].append(value)


def _reached(starts: Iterable[_Value], edges: _Edges) -> set[_Value]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(edges.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found


def _reversed(edges: _Edges) -> _Edges:
    result: _Edges = defaultdict(list)
    for value, inputs in edges.items():
        for each in inputs:
            result[each].append(value)
    return result


def _name_of(operation: tree.Operation) -> str:
    return operation.overload.name if isinstance(operation, tree.BuiltinCall) else ""


def _uniform_name(value: _Value) -> str:
    symbol = tree.root_symbol(value) if isinstance(value, tree.Expression) else None
    if symbol is None or symbol.storage not in ("uniform", "ubo"):
        return ""
    if isinstance(value, tree.Member):
        return value.base.type.fields[value.field].name
    return symbol.name if isinstance(value, tree.Name) else ""


def _is_delicate(operation: tree.Operation) -> bool:
    operands, name = operation.operands, _name_of(operation)
    if name == "normalize":  # The difference of two positions, most likely.
        return isinstance(operands[0], tree.Operator) and operands[0].operator == "-"
    if isinstance(operation, tree.Construct):
        return operation.type.base in ("int", "uint")
    return name.startswith(_SENSITIVE)
