"""Loads a program for the interpreter with every `mediump` value in 16 bits.

A compiler may keep `mediump` in 32 bits, and asbru's often does. The user's driver may not, so a
change is judged by the least precision that the language allows: operations are narrowed, and a
`mediump` variable is rounded even where a `highp` operation reads it.
"""

from __future__ import annotations

from msgspec.structs import replace

from asbru.analysis.tune.parsed import Parsed, children, parse_stage, statements
from asbru.driver.compile import Compilation, run_steps
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.frontend.builtins.overload import IN
from asbru.frontend.glsl import tree
from asbru.frontend.glsl.compile import emit_stage
from asbru.frontend.shapes import is_basic
from asbru.nir.floats import to_bits
from asbru.passes.precision.narrow import narrow_mediump
from asbru.source.interface import ProgramInterface
from asbru.source.types import FLOAT


def strict_nir(source: Input, options: Options) -> Compilation:
    """Unoptimised, so that a line's code stays in its own block."""
    options = replace(options, level=0, validate=False)
    stages = [parse_stage(source, options, stage) for stage in ("vertex", "fragment")]
    assert stages[1] is not None
    _round_reads(stages[1])
    shaders = [emit_stage(each.stage, [each.unit], each.log) for each in stages if each is not None]
    state = Compilation(source, options, None, shaders, ProgramInterface(), [])
    run_steps(state, ["inline", "link", "optimise"])
    narrow_mediump(state.shaders[-1])
    return state


def _round_reads(parsed: Parsed) -> None:
    for operation in [each for each in parsed.expressions() if isinstance(each, tree.Operation)]:
        if isinstance(operation, tree.Operator) and operation.working_precision == tree.MEDIUM:
            continue
        is_read = [True] * len(children(operation))
        if isinstance(operation, tree.Assign):
            is_read[0] = False
        elif isinstance(operation, tree.Call):
            is_read = [each.direction == "in" for each in operation.function.parameters]
        elif isinstance(operation, tree.BuiltinCall):
            is_read = [way == IN for way in operation.overload.passing]
        pairs = zip(operation.operands, is_read, strict=True)
        operation.operands = [_rounded(each) if read else each for each, read in pairs]
    for function in parsed.functions:
        for statement in statements(function.body or []):
            if isinstance(statement, tree.Declare) and statement.symbol.initialiser is not None:
                statement.symbol.initialiser = _rounded(statement.symbol.initialiser)
            elif isinstance(statement, tree.Jump) and statement.value is not None:
                statement.value = _rounded(statement.value)
            elif isinstance(statement, tree.Evaluate):
                _round_output(statement.expression)


def _round_output(expression: tree.Expression) -> None:
    """Nothing reads an output, so it is rounded as it is written."""
    if isinstance(expression, tree.Assign) and expression.precision == tree.MEDIUM:
        symbol, value = tree.root_symbol(expression.operands[0]), expression.operands[1]
        if symbol and symbol.storage == "out" and _is_float(value):
            expression.operands[1] = _times_one(value)


def _is_float(value: tree.Expression) -> bool:
    return value.type.base == "float" and is_basic(value.type)


def _rounded(value: tree.Expression) -> tree.Expression:
    is_stored = value.precision == tree.MEDIUM and not isinstance(value, tree.Operator)
    return _times_one(value) if is_stored and _is_float(value) and not value.constant else value


def _times_one(value: tree.Expression) -> tree.Expression:
    one = tree.Constant(FLOAT, (to_bits(1.0, 32),), value.place, tree.NO_PRECISION)
    product = tree.Operator("*", value.type, [value, one], value.place)
    product.precision = product.working_precision = tree.MEDIUM
    return product
