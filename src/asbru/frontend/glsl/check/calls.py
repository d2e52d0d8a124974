"""Overload resolution, and the checking of a call's arguments."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins import library, overload
from asbru.frontend.builtins.overload import Overload
from asbru.frontend.glsl.check.constants import fold
from asbru.frontend.glsl.check.operators import binary, convert, converts, mark_written
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.predeclared import builtin_variable
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import (
    HIGH,
    MEDIUM,
    NO_PRECISION,
    BuiltinCall,
    Call,
    Constant,
    Expression,
    Function,
    Name,
    qualifier_of,
    root_symbol,
)
from asbru.frontend.shapes import OPAQUE, innermost, same
from asbru.source.types import Type

_KEPT_MEMORY_QUALIFIERS: Final = ("coherent", "volatile", "readonly", "writeonly")


def call(unit: Unit, name: str, arguments: list[Expression], place: int) -> Expression:
    if name in unit.scopes.visible and unit.language.version != 110:
        raise Rejected(f"'{name}' is a variable here, not a function", place)
    functions = unit.functions.get(name, [])
    for function in functions:
        if _exact([parameter.type for parameter in function.parameters], arguments):
            return _user_call(unit, function, arguments, place)
    builtins = unit.builtin_overloads(name)
    for builtin in builtins:
        if _exact(builtin.parameters, arguments):
            return _builtin_call(unit, builtin, arguments, place)
    if name == "ftransform" and not arguments and unit.language.stage == "vertex":
        return _fixed_function_transform(unit, place)

    signatures = [[(p.type, p.direction) for p in function.parameters] for function in functions]
    chosen = _best_with_conversions(unit, signatures, arguments, False, place)
    if chosen >= 0:
        return _user_call(unit, functions[chosen], arguments, place)
    signatures = [list(zip(b.parameters, b.passing, strict=True)) for b in builtins]
    chosen = _best_with_conversions(unit, signatures, arguments, True, place)
    if chosen >= 0:
        return _builtin_call(unit, builtins[chosen], arguments, place)

    if functions or builtins:
        given = ", ".join([argument.type.name for argument in arguments])
        raise Rejected(f"no overload of '{name}' takes ({given})", place)
    requirement = library.requirement(name)
    if requirement:
        raise Rejected(f"'{name}' is not available here: it needs {requirement}", place)
    raise unit.undeclared(name, place)


def _exact(parameters: list[Type], arguments: list[Expression]) -> bool:
    if len(parameters) != len(arguments):
        return False
    for number in range(len(parameters)):
        if not same(parameters[number], arguments[number].type):
            return False
    return True


def _conversion_costs(
    unit: Unit, signature: list[tuple[Type, str]], arguments: list[Expression], is_builtin: bool
) -> list[int] | None:
    if len(signature) != len(arguments):
        return None
    costs: list[int] = []
    for (type, direction), argument in zip(signature, arguments, strict=True):
        if same(type, argument.type):
            costs.append(0)
        elif direction == "in" and converts(argument.type, type, unit.language):
            costs.append(2 if is_builtin and type.base == "float" else 1)
        elif direction == "out" and not is_builtin and converts(type, argument.type, unit.language):
            costs.append(1)
        else:
            return None
    return costs


def _best_with_conversions(
    unit: Unit,
    signatures: list[list[tuple[Type, str]]],
    arguments: list[Expression],
    is_builtin: bool,
    place: int,
) -> int:
    """The index of the signature whose conversions are best for every argument; else -1."""
    fitting: dict[int, list[int]] = {}
    for number, signature in enumerate(signatures):
        costs = _conversion_costs(unit, signature, arguments, is_builtin)
        if costs is not None:
            fitting[number] = costs
    if not fitting:
        return -1
    lowest = [min(column) for column in zip(*fitting.values(), strict=True)]
    best = [number for number, costs in fitting.items() if costs == lowest]
    ranks = len(fitting) == 1 or unit.language.has("conversions from int to uint")
    if best and (is_builtin or (ranks and len(best) == 1)):
        return best[0]
    raise Rejected("the call is ambiguous: several overloads fit after conversions", place)


def _user_call(unit: Unit, function: Function, arguments: list[Expression], place: int) -> Call:
    passed: list[Expression] = []
    for parameter, argument in zip(function.parameters, arguments, strict=True):
        if parameter.direction == "in":
            argument = convert(argument, parameter.type, unit.language, "the argument")
        else:
            mark_written(argument)
        if innermost(parameter.type).base == "image":
            for qualifier in _KEPT_MEMORY_QUALIFIERS:
                if qualifier_of(argument, qualifier) and qualifier not in parameter.qualifiers:
                    raise Rejected(f"the call would drop '{qualifier}'", argument.place)
        passed.append(argument)
    result = Call(function, passed, place)
    unit.function.calls.append(result)
    return result


def _builtin_call(
    unit: Unit, builtin: Overload, arguments: list[Expression], place: int
) -> Expression:
    passed: list[Expression] = []
    plain = True
    for number, argument in enumerate(arguments):
        passing = builtin.passing[number]
        if passing != overload.IN or argument.type.base in OPAQUE:
            plain = False
            _check_reference(builtin, passing, argument)
        else:
            argument = convert(argument, builtin.parameters[number], unit.language, "the argument")
        if number in builtin.constant_arguments:
            if not argument.constant:
                raise Rejected(f"this argument of {builtin.name} must be constant", argument.place)
            argument = fold(unit, argument)
        passed.append(argument)
    if builtin.name.startswith(("dFd", "fwidth")) and passed[0].constant:
        return Constant(builtin.result, (0,) * builtin.result.rows, place, NO_PRECISION)
    result = BuiltinCall(builtin, passed, place)
    if not (plain and builtin.constant):
        result.has_effects()
    precision = NO_PRECISION
    for number in builtin.precision_arguments:
        precision = max(precision, passed[number].precision)
    if builtin.precision != overload.ARGUMENTS:
        precision = MEDIUM if builtin.precision == overload.MEDIUMP and unit.language.es else HIGH
    result.working_precision = precision
    result.precision = NO_PRECISION if builtin.result.base == "bool" else precision
    return result


def _check_reference(builtin: Overload, passing: str, argument: Expression) -> None:
    symbol = root_symbol(argument)
    storage = symbol.storage if symbol is not None else ""
    if passing == overload.MEMORY and storage not in ("ssbo", "shared"):
        raise Rejected(f"{builtin.name} needs a buffer or shared variable", argument.place)
    if passing == overload.INTERPOLANT and storage != "in":
        raise Rejected(f"{builtin.name} needs a shader input", argument.place)
    if passing == overload.OUT or passing == overload.MEMORY:
        mark_written(argument)
    if builtin.reads and qualifier_of(argument, "writeonly"):
        raise Rejected(f"{builtin.name} cannot read what is writeonly", argument.place)
    if builtin.writes and qualifier_of(argument, "readonly"):
        raise Rejected(f"{builtin.name} cannot write what is readonly", argument.place)


def _fixed_function_transform(unit: Unit, place: int) -> Expression:
    operands: list[Expression] = []
    for name in ("gl_ModelViewProjectionMatrix", "gl_Vertex"):
        symbol = builtin_variable(unit, name, place)
        assert symbol is not None
        symbol.used = True
        operands.append(Name(symbol, place))
    return binary("*", operands[0], operands[1], unit.language, place)
