"""One line of assembly text to an instruction or a header."""

from __future__ import annotations

import re
import struct
from typing import Final

from asbru.isa.bifrost.encoding.header import Header
from asbru.isa.bifrost.encoding.table import ADD, FMA, RESERVED, Spec, all_specs, lookup
from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.program import (
    ADDRESS,
    ADDRESS_HIGH,
    ANY,
    CONSTANT,
    END,
    LABEL,
    PASSTHROUGH,
    REGISTER,
    SPECIAL,
    UNIFORM,
    WHOLE,
    Instruction,
    Operand,
)
from asbru.isa.bifrost.text.syntax import (
    EXCEPTION_NAMES,
    FLOW_NAMES,
    FLUSH_NAMES,
    HALF_NAMES,
    MESSAGE_NAMES,
    PASSTHROUGH_NAMES,
    SPECIAL_NAMES,
)
from asbru.isa.syntax import INTEGER, REGISTER_NAME, parse_integer, parse_register

_FLOAT: Final = re.compile(r"([-+]?[0-9]+(?:\.[0-9]+(?:[eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+))(h?)(.*)")
_UNIFORM: Final = re.compile(r"u([0-9]{1,3})")
_DESTINATION: Final = re.compile(r"(?:r([0-9]{1,3})(?::t[01])?|t[01]?|_)(\.h[01])?")
_ADDRESS: Final = re.compile(r"pc(_high)?\((.*)\)")
_NAME: Final = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_IMMEDIATE: Final = re.compile(r"([a-z_]+)\s*:\s*(\S+)")
_HEADER_WORD: Final = re.compile(r"\w+\([^)]*\)|\S+")
_PASSTHROUGHS: Final = {name: value for value, name in PASSTHROUGH_NAMES.items()}
_HALVES: Final = {name: mask for mask, name in HALF_NAMES.items()}


class Statement:
    """An instruction as written: one candidate for each unit that could run it, FMA first.

    The candidates share their operands. `label` names the one of kind LABEL, if it is not END.
    """

    def __init__(self) -> None:
        self.candidates: list[Instruction] = []
        self.staging_register = -1
        self.label = ""


def is_label_name(text: str) -> bool:
    taken = text == "end" or text == "_" or text in _PASSTHROUGHS or text in SPECIAL_NAMES
    numbered = REGISTER_NAME.fullmatch(text) or _UNIFORM.fullmatch(text)
    return bool(_NAME.fullmatch(text)) and not taken and not numbered


def parse_statement(text: str) -> Statement:
    pieces = text.split(None, 1)
    units = [FMA] if text[0] == "*" else [ADD] if text[0] == "+" else [FMA, ADD]
    words = pieces[0].lstrip("*+").split(".")
    fields = [field.strip() for field in pieces[1].split(",")] if len(pieces) > 1 else []
    statement = Statement()
    refusal: BifrostError | None = None
    for unit in units:
        typed = lookup(unit, ".".join(words[:2]))
        spec = typed or lookup(unit, words[0])
        if spec is None:
            continue
        try:
            instruction = _parse_instruction(spec, words[2 if typed else 1 :], fields, statement)
        except BifrostError as error:
            refusal = refusal or error
            continue
        if statement.candidates:
            instruction.operands = statement.candidates[0].operands
        statement.candidates.append(instruction)
    if not statement.candidates:
        raise refusal or _unknown(pieces[0], words[0])
    return statement


def _unknown(written: str, mnemonic: str) -> BifrostError:
    similar = [spec.key for spec in all_specs() if spec.mnemonic == mnemonic.upper()]
    hint = f"; there are {', '.join(similar)}" if similar else ""
    return BifrostError(
        f"unknown instruction '{written}'{hint}", Rule.ENCODING if similar else None
    )


def _parse_instruction(
    spec: Spec, suffixes: list[str], fields: list[str], statement: Statement
) -> Instruction:
    instruction = Instruction(spec, [])
    _add_modifiers(instruction, -1, suffixes)
    positional: list[str] = []
    for field in fields:
        immediate = _IMMEDIATE.fullmatch(field)
        if field.startswith("@"):
            statement.staging_register = parse_register(field[1:])
        elif immediate is not None:
            instruction.immediates[immediate[1]] = parse_integer(immediate[2])
        else:
            positional.append(field)
    if bool(spec.staging) != (statement.staging_register >= 0):
        need = "needs a staging register, such as @r0" if spec.staging else "stages nothing"
        raise BifrostError(f"{spec.name} {need}", Rule.ONE_MESSAGE)
    count = len(spec.operand_masks)
    if len(positional) == count + 1:
        _set_destination(instruction, positional.pop(0))
    elif len(positional) != count or spec.has_result:
        wanted = "a destination and " if spec.has_result else ""
        raise BifrostError(
            f"{spec.name} takes {wanted}{count} operand{'s' * (count != 1)}", Rule.ENCODING
        )
    for index, field in enumerate(positional):
        operand, rest = _parse_operand(field, statement)
        instruction.operands.append(operand)
        _add_modifiers(instruction, index, rest)
    return instruction


def _set_destination(instruction: Instruction, text: str) -> None:
    found = _DESTINATION.fullmatch(text)
    if found is None:
        raise BifrostError(f"'{text}' is not a destination")
    if found[1] is not None:
        instruction.destination = parse_register(f"r{found[1]}")
        instruction.write_mask = _HALVES[found[2]] if found[2] else WHOLE


def _add_modifiers(instruction: Instruction, operand: int, words: list[str]) -> None:
    spec = instruction.spec
    available = [modifier for modifier in spec.modifiers.values() if modifier.operand == operand]
    for word in words:
        matching = [m for m in available if word in m.options and word not in (RESERVED, "none")]
        if not matching:
            where = spec.key if operand < 0 else f"operand {operand} of {spec.key}"
            options = [o for m in available for o in m.options if o not in (RESERVED, "none")]
            hint = f"; it can take {' '.join(options)}" if options else ""
            raise BifrostError(f"'.{word}' does not fit {where}{hint}", Rule.ENCODING)
        modifier = matching[0]
        available.remove(modifier)
        if word != modifier.default:
            instruction.modifiers[modifier.name] = word


def _parse_operand(text: str, statement: Statement) -> tuple[Operand, list[str]]:
    """The operand, and the words of its modifiers."""
    number = _FLOAT.fullmatch(text)
    if number is not None and (not number[3] or number[3].startswith(".")):
        return Operand(CONSTANT, _float_bits(number[1], bool(number[2]))), number[3].split(".")[1:]
    words = [word.strip() for word in text.split(".")]
    base = words.pop(0)
    word = words[0] if words else ""
    if base in SPECIAL_NAMES and base and word in ("x", "y"):
        return Operand(SPECIAL, 2 * SPECIAL_NAMES.index(base) + "xy".index(word)), words[1:]
    uniform = _UNIFORM.fullmatch(base)
    if uniform is not None:
        if word not in ("w0", "w1") or int(uniform[1]) > 127:
            raise BifrostError(f"uniforms are u0.w0 to u127.w1, not '{text}'", Rule.ONE_FAU)
        return Operand(UNIFORM, 2 * int(uniform[1]) + int(word[1])), words[1:]
    return _parse_plain_operand(base, statement), words


def _parse_plain_operand(text: str, statement: Statement) -> Operand:
    if REGISTER_NAME.fullmatch(text):
        return Operand(REGISTER, parse_register(text))
    if text in _PASSTHROUGHS:
        return Operand(PASSTHROUGH, _PASSTHROUGHS[text])
    if INTEGER.fullmatch(text.removeprefix("#")):
        value = parse_integer(text.removeprefix("#"))
        if not -(1 << 31) <= value < 1 << 32:
            raise BifrostError(f"{text} does not fit in 32 bits", Rule.ONE_FAU)
        return Operand(CONSTANT, value & 0xFFFFFFFF)
    if text in ("_", "end"):
        return Operand(ANY) if text == "_" else Operand(LABEL, END)
    address = _ADDRESS.fullmatch(text)
    if address is not None:
        return Operand(ADDRESS_HIGH if address[1] else ADDRESS, parse_integer(address[2]))
    if not is_label_name(text):
        raise BifrostError(f"'{text}' is not an operand")
    if statement.label not in ("", text):
        raise BifrostError("a tuple can read one label", Rule.LABEL_CONSTANT)
    statement.label = text
    return Operand(LABEL, 0)


def _float_bits(text: str, half: bool) -> int:
    """A 16-bit float fills both halves of the word."""
    try:
        data = struct.pack("<e", float(text)) * 2 if half else struct.pack("<f", float(text))
    except OverflowError:
        raise BifrostError(f"{text} is too large for a {16 if half else 32}-bit float") from None
    return int.from_bytes(data, "little")


def parse_header(text: str) -> Header:
    """Every field is as written: one that is left out is zero."""
    header = Header()
    header.prefetch = header.message_type = header.next_message_type = 0
    flow: list[str] = []
    for word in _HEADER_WORD.findall(text):
        if word in ("eos", "nbb", "bb", "we", "br_pc", "r_uncond"):
            flow.append(word)
        elif word.startswith("ds(") and word.endswith(")"):
            header.slot = _parse_slot(word[3:-1])
        elif word.startswith("dwb(") and word.endswith(")"):
            for slot in word[4:-1].split(","):
                header.wait |= 1 << _parse_slot(slot)
        else:
            _set_header_flag(header, word)
    if " ".join(flow) not in FLOW_NAMES:
        raise BifrostError(f"a header needs one of: {', '.join(FLOW_NAMES)}")
    header.flow = FLOW_NAMES.index(" ".join(flow))
    return header


def _parse_slot(text: str) -> int:
    slot = parse_integer(text.strip())
    if not 0 <= slot < 8:
        raise BifrostError("scoreboard slots are 0 to 7", Rule.MESSAGE_SLOT)
    return slot


def _set_header_flag(header: Header, word: str) -> None:
    if word == "osrb":
        header.staging_barrier = True
    elif word == "td":
        header.terminate = True
    elif word == "ncph":
        header.prefetch = 1
    elif word == "inf_suppress":
        header.suppress_inf = True
    elif word == "nan_suppress":
        header.suppress_nan = True
    elif word in FLUSH_NAMES:
        header.flush_to_zero = FLUSH_NAMES.index(word)
    elif word in EXCEPTION_NAMES:
        header.float_exceptions = EXCEPTION_NAMES.index(word)
    elif word in MESSAGE_NAMES:
        header.message_type = MESSAGE_NAMES.index(word)
    elif word.removeprefix("next_") in MESSAGE_NAMES:
        header.next_message_type = MESSAGE_NAMES.index(word.removeprefix("next_"))
    else:
        raise BifrostError(f"'{word}' is not part of a clause header")
