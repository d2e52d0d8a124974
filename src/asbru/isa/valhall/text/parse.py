"""A line of text to an instruction. Modifiers may come in any order."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from typing import Final

from asbru.isa.syntax import INTEGER, parse_integer, parse_register
from asbru.isa.valhall.errors import ValhallError
from asbru.isa.valhall.fau import CONSTANTS, SPECIALS
from asbru.isa.valhall.flow import FLOW_NAMES
from asbru.isa.valhall.instruction import (
    CONSTANT,
    Instruction,
    Source,
    choose_modifiers,
    constant,
    register,
    special,
    uniform,
)
from asbru.isa.valhall.table import Form, forms
from asbru.isa.valhall.text.syntax import HALF_SUFFIXES, SECOND_ZERO

_FLOWS: Final = {name: flow for flow, name in FLOW_NAMES.items() if name}
_HALVES: Final = {suffix: halves for halves, suffix in HALF_SUFFIXES.items()}
_UNIFORM: Final = re.compile(r"u([0-9]{1,3})")
# A dot separates modifiers, except within the register widths `16.32` and `32.32` of VAR_TEX.
_PAIRED_WIDTH: Final = re.compile(r"(?:16|32)\.32\b|[^.]+")


def parse_instruction(line: str, offset_of: Callable[[str], int] = parse_integer) -> Instruction:
    """`offset_of` reads a branch's offset, which may be a label."""
    head, rest = [*line.split(None, 1), ""][:2]
    instruction = _parse_head(head)
    form = instruction.form
    operands = [operand.strip() for operand in rest.split(",")] if rest else []
    wanted = _operand_names(form)
    if len(operands) != len(wanted):
        raise ValhallError(f"{form.name} takes {', '.join(wanted) or 'no operands'}")
    if form.destination_words:
        name, dot, half = operands.pop(0).partition(".")
        if dot + half not in _HALVES:
            raise ValhallError(f"a destination may have .h0 or .h1, not '.{half}'")
        instruction.destination, instruction.halves = parse_register(name), _HALVES[dot + half]
    if form.staging_written is not None:
        instruction.destination, instruction.result_count = _parse_run(operands.pop(0))
    if form.staging_read is not None:
        instruction.staging, instruction.staging_count = _parse_run(operands.pop(0))
    instruction.sources = [_parse_source(operands.pop(0)) for _ in form.sources]
    for operand in operands:
        name, _, value = operand.replace("#", "constant:", 1).partition(":")
        if name not in form.immediates or name in instruction.immediates:
            raise ValhallError(f"{form.name} takes {', '.join(wanted)}, not '{operand}'")
        read = offset_of if form.is_branch else parse_integer
        instruction.immediates[name] = read(value.strip())
    return instruction


def _operand_names(form: Form) -> list[str]:
    names = ["a destination"] * bool(form.destination_words)
    names += ["@results"] * (form.staging_written is not None)
    names += ["@inputs"] * (form.staging_read is not None)
    names += ["a source"] * len(form.sources)
    return names + ["#VALUE" if name == "constant" else f"{name}:N" for name in form.immediates]


def _parse_head(head: str) -> Instruction:
    words = head.split(".")
    typed = ".".join(words[:2])
    form = forms().get(typed) or forms().get(words[0])
    if form is None:
        close = difflib.get_close_matches(typed[:40], forms(), 1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise ValhallError(f"unknown instruction '{typed}'{hint}")
    words = words[form.name.count(".") + 1 :]
    if form.allows("32.32"):
        words = _PAIRED_WIDTH.findall(".".join(words))
    flows = [word for word in words if word in _FLOWS]
    if len(flows) > 1:
        raise ValhallError(f"there is one flow field: put '.{flows[1]}' on a NOP")
    instruction = Instruction(form)
    instruction.flow = _FLOWS[flows[0]] if flows else 0
    instruction.modifiers = choose_modifiers(form, [w for w in words if w not in _FLOWS], {})
    return instruction


def _parse_run(text: str) -> tuple[int, int]:
    if not text.startswith("@"):
        raise ValhallError(f"expected staging registers such as @r0:r1, not '{text}'")
    numbers = [parse_register(name) for name in text[1:].split(":")] if text != "@" else []
    first = numbers[0] if numbers else 0
    if numbers != list(range(first, first + len(numbers))):
        raise ValhallError("staging registers are consecutive")
    return first, len(numbers)


def _parse_source(text: str) -> Source:
    name, *words = text.removeprefix("^").split(".")
    if name in SPECIALS:
        if not words or words[0] not in ("w0", "w1"):
            raise ValhallError(f"'{name}' has two words: write {name}.w0 or {name}.w1")
        source = special(name, int(words.pop(0)[1]))
    elif name == SECOND_ZERO:
        source = Source(CONSTANT, CONSTANTS.index(0, 1))
    elif INTEGER.fullmatch(name):
        source = constant(parse_integer(name))
    elif found := _UNIFORM.fullmatch(name):
        source = uniform(int(found[1]))
    elif name.startswith("r"):
        source = register(parse_register(name))
    else:
        raise ValhallError(f"expected a register, uniform, constant or special value, not '{text}'")
    swizzles = [word for word in words if word not in ("neg", "abs", "not")]
    if len(swizzles) > 1 or len(set(words)) < len(words) or "" in words:
        raise ValhallError(f"'{text}' has a modifier too many")
    source = source.modified("".join(swizzles), "abs" in words, "neg" in words, "not" in words)
    return source.last(text.startswith("^"))
