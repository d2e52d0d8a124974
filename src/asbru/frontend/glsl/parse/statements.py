"""Parsing statements. Each function appends what it reads to `body`."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.check.constants import fold_integer
from asbru.frontend.glsl.check.operators import convert, converts
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.parse.expressions import assignment, expression
from asbru.frontend.glsl.parse.prototypes import parse_prototype
from asbru.frontend.glsl.parse.qualifiers import parse_qualifiers
from asbru.frontend.glsl.parse.redeclarations import requalify
from asbru.frontend.glsl.parse.specifiers import parse_precision_statement, parse_type
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.parse.variables import parse_declarator, parse_declarators
from asbru.frontend.glsl.preprocess.lexer import is_name
from asbru.frontend.glsl.tree import (
    NO_PRECISION,
    Assign,
    Branch,
    Case,
    Constant,
    Declare,
    Evaluate,
    Expression,
    Jump,
    Loop,
    Name,
    Statement,
    Switch,
    Symbol,
)
from asbru.frontend.shapes import is_integer_scalar, same
from asbru.source.types import BOOL, VOID

_NESTED_ARMS: Final = 48


def parse_compound(unit: Unit, body: list[Statement]) -> None:
    """From `{` to `}`, in the current scope."""
    unit.expect("{")
    while unit.token and unit.token != "}":
        _statement_or_error(unit, body)
    unit.expect("}")


def _statement_or_error(unit: Unit, body: list[Statement]) -> None:
    start, scope_depth, nesting = unit.at, unit.scopes.depth(), unit.nesting
    breakables = len(unit.breakable)
    try:
        _statement(unit, body)
    except Rejected as error:
        del unit.breakable[breakables:]
        unit.recover(error, start, scope_depth, nesting)


def _statement(unit: Unit, body: list[Statement]) -> None:
    token = unit.token
    if token == "{":
        _nested(unit, body, True)
    elif token == "if":
        _if(unit, body)
    elif token == "for" or token == "while":
        _loop(unit, body)
    elif token == "do":
        _do_loop(unit, body)
    elif token == "return":
        _return(unit, body)
    elif token == "break" or token == "continue" or token == "discard":
        _jump(unit, body)
    elif token == "switch":
        _switch(unit, body)
    elif token == "precision" and token in unit.keywords.reserved:
        parse_precision_statement(unit)
    elif token == "[" and unit.peek() == "[":
        _skip_attributes(unit)
        _statement(unit, body)
    else:
        _simple_statement(unit, body)


def _nested(unit: Unit, body: list[Statement], new_scope: bool) -> None:
    unit.enter()
    if new_scope:
        unit.scopes.push()
    if unit.token == "{":
        parse_compound(unit, body)
    else:
        _statement(unit, body)
    if new_scope:
        unit.scopes.pop()
    unit.nesting -= 1


def _starts_declaration(unit: Unit) -> bool:
    token = unit.token
    if token in unit.keywords.qualifiers or token == "struct":
        return True
    if unit.named_type(token) is None:
        return is_name(unit.peek()) and is_name(token)
    distance = 1
    depth = 0
    while unit.peek(distance) and (depth or unit.peek(distance) == "["):
        depth += (unit.peek(distance) == "[") - (unit.peek(distance) == "]")
        distance += 1
    return unit.peek(distance) != "("


def _simple_statement(unit: Unit, body: list[Statement]) -> None:
    if not _starts_declaration(unit):
        if unit.token != ";":
            body.append(Evaluate(expression(unit)))
        unit.expect(";")
        return
    qualifiers = parse_qualifiers(unit)
    if unit.peek() in (";", ",") and unit.named_type(unit.token) is None:
        requalify(unit, qualifiers)
        return
    type = parse_type(unit)
    if unit.peek() == "(" and is_name(unit.token):
        if unit.language.version != 110:
            raise Rejected("a function cannot be declared inside another", unit.place())
        parse_prototype(unit, qualifiers, type)
        unit.expect(";")
    else:
        parse_declarators(unit, qualifiers, type, body)


def _condition(unit: Unit) -> Expression:
    return convert(expression(unit), BOOL, unit.language, "the condition")


def _if(unit: Unit, body: list[Statement]) -> None:
    """Parses an `if`.

    A long `else if` chain is cut into pieces joined by a flag, to bound nesting.
    """
    place = unit.place()
    piece: list[Statement] = []
    rest = _if_arms(unit, piece)
    while rest is not None:
        goes_on = Symbol("goes_on", BOOL, "local", NO_PRECISION, place)
        goes_on.initialiser = Constant(BOOL, (0,), place, NO_PRECISION)
        goes_on.used = goes_on.written = True
        true = Constant(BOOL, (1,), place, NO_PRECISION)
        rest.append(Evaluate(Assign("", Name(goes_on, place), true, place)))
        body += [Declare(goes_on), *piece]
        guard = Branch(Name(goes_on, place), place)
        piece = [guard]
        rest = _if_arms(unit, guard.then_body)
    body += piece


def _if_arms(unit: Unit, body: list[Statement]) -> list[Statement] | None:
    """Parses one piece of a chain. Returns its last `else`, still empty, if the chain goes on."""
    nesting = unit.nesting
    for _ in range(_NESTED_ARMS):
        place = unit.place()
        unit.advance()
        unit.expect("(")
        branch = Branch(_condition(unit), place)
        unit.expect(")")
        _nested(unit, branch.then_body, True)
        body.append(branch)
        body = branch.else_body
        has_else = unit.accept("else")
        if not has_else or unit.token != "if":
            if has_else:
                _nested(unit, body, True)
            unit.nesting = nesting
            return None
        unit.enter()
    unit.nesting = nesting
    return body


def _break_unless(condition: Expression) -> Branch:
    branch = Branch(condition, condition.place)
    branch.else_body.append(Jump("break", condition.place))
    return branch


def _loop(unit: Unit, body: list[Statement]) -> None:
    loop = Loop(unit.place())
    is_for = unit.advance() == "for"
    unit.expect("(")
    unit.scopes.push()
    if is_for:
        _simple_statement(unit, body)
    if _starts_declaration(unit):
        qualifiers = parse_qualifiers(unit)
        symbol = parse_declarator(unit, qualifiers, parse_type(unit), loop.body)
        if symbol.initialiser is None or symbol.type is not BOOL:
            raise Rejected("a condition's variable must be a bool with a value", symbol.place)
        value = symbol.initialiser if symbol.value is not None else Name(symbol, symbol.place)
        loop.body.append(_break_unless(value))
    elif not is_for or unit.token != ";":
        loop.body.append(_break_unless(_condition(unit)))
    if is_for:
        unit.expect(";")
        if unit.token != ")":
            loop.step.append(Evaluate(expression(unit)))
    unit.expect(")")
    unit.breakable.append(loop)
    # Desktop drivers let the body redeclare the counter of a for loop.
    _nested(unit, loop.body, is_for and not unit.language.es)
    unit.breakable.pop()
    unit.scopes.pop()
    body.append(loop)


def _do_loop(unit: Unit, body: list[Statement]) -> None:
    loop = Loop(unit.place())
    unit.advance()
    unit.breakable.append(loop)
    _nested(unit, loop.body, True)
    unit.breakable.pop()
    unit.expect("while")
    unit.expect("(")
    loop.step.append(_break_unless(_condition(unit)))
    unit.expect(")")
    unit.expect(";")
    body.append(loop)


def _return(unit: Unit, body: list[Statement]) -> None:
    place = unit.place()
    unit.advance()
    function = unit.function
    function.returns += 1
    type = function.result.type
    value = None if unit.token == ";" else expression(unit)
    if (value is None) != (type is VOID):
        raise Rejected(f"'{function.name}' returns {type.name}", place)
    if value is not None:
        if not same(value.type, type) and not unit.language.has("converted return values"):
            raise Rejected(f"'{function.name}' returns {type}, not {value.type}", value.place)
        value = convert(value, type, unit.language, "the returned value")
    unit.expect(";")
    body.append(Jump("return", place, value))


def _jump(unit: Unit, body: list[Statement]) -> None:
    place = unit.place()
    keyword = unit.advance()
    if keyword == "discard":
        if unit.language.stage != "fragment":
            raise Rejected("only a fragment shader can discard", place)
    else:
        for target in reversed(unit.breakable):
            if not isinstance(target, Switch):
                break
            if keyword == "break":
                target.breaks += 1
                break
            target.continues = True
        else:
            raise Rejected(f"'{keyword}' is outside any loop", place)
    unit.expect(";")
    body.append(Jump(keyword, place))


def _switch(unit: Unit, body: list[Statement]) -> None:
    place = unit.place()
    unit.language.require("switch statements", place)
    unit.advance()
    unit.expect("(")
    switch = Switch(expression(unit), place)
    if not is_integer_scalar(switch.selector.type):
        raise Rejected(f"cannot switch on {switch.selector.type.name}", switch.selector.place)
    unit.expect(")")
    unit.expect("{")
    unit.enter()
    unit.scopes.push()
    unit.breakable.append(switch)
    seen: set[int] = set()
    while unit.token and unit.token != "}":
        case = Case()
        while unit.token == "case" or unit.token == "default":
            _label(unit, switch, case, seen)
        if unit.token == "}" or not (case.labels or case.is_default):
            raise unit.unexpected("a statement" if unit.token == "}" else "'case' or 'default'")
        while unit.token not in ("case", "default", "}", ""):
            _statement_or_error(unit, case.body)
        switch.cases.append(case)
    unit.expect("}")
    unit.breakable.pop()
    unit.scopes.pop()
    unit.nesting -= 1
    # A later case may use what an earlier one declares, though the initialiser did not run.
    for case in switch.cases[:-1]:
        for statement in case.body:
            if isinstance(statement, Declare):
                statement.symbol.written = True
    body.append(switch)


def _label(unit: Unit, switch: Switch, case: Case, seen: set[int]) -> None:
    place = unit.place()
    value = -1
    if unit.advance() == "default":
        case.is_default = True
    else:
        label, type = assignment(unit), switch.selector.type
        value = fold_integer(unit, label, "a case label") & 0xFFFFFFFF
        language = unit.language
        if label.type is not type and not (
            converts(label.type, type, language) or converts(type, label.type, language)
        ):
            raise Rejected(f"the label must be {type.name}, not {label.type.name}", label.place)
        case.labels.append(value)
    if value in seen:
        raise Rejected("the switch already has this label", place)
    seen.add(value)
    unit.expect(":")


def _skip_attributes(unit: Unit) -> None:
    """Hints such as `[[unroll]]` change no result, and the optimiser decides for itself."""
    unit.language.require("attributes on statements", unit.place())
    while unit.token and not (unit.token == "]" and unit.peek() == "]"):
        unit.advance()
    unit.expect("]")
    unit.expect("]")
    if unit.token not in ("if", "for", "while", "do", "switch"):
        raise unit.unexpected("a branch or a loop")
