"""Instructions to 64-bit words and back.

Decoding is strict: a word with a reserved value or a stray bit is refused, so whatever decodes
encodes to the same word again.
"""

from __future__ import annotations

from typing import Final

from asbru.isa.abi import REGISTERS
from asbru.isa.valhall.errors import Rule, ValhallError
from asbru.isa.valhall.fau import PAGE_WORDS, SPECIAL_NAMES, UNIFORM_WORDS
from asbru.isa.valhall.flow import FLOW_NAMES
from asbru.isa.valhall.instruction import (
    BOTH_HALVES,
    CONSTANT,
    REGISTER,
    SPECIAL,
    UNIFORM,
    Instruction,
    Source,
)
from asbru.isa.valhall.table import (
    DESTINATION_BIT,
    FLOW_BIT,
    HALVES_BIT,
    INVERT_BIT,
    OPCODE_BIT,
    PAGE_BIT,
    RESERVED,
    Field,
    Form,
    SourceForm,
    StagingForm,
    forms_by_opcode,
)

WORD_BYTES: Final = 8
_ALIGNMENT: Final = 128
_PREFETCHED_BYTES: Final = 16

# The top bits of a source's byte.
_LAST_USE: Final = 0x40
_UNIFORM: Final = 0x80
_CONSTANT: Final = 0xC0
_SPECIAL: Final = 0xE0


def padding_after(size: int) -> int:
    """The zero bytes that follow a program of `size` bytes."""
    return _PREFETCHED_BYTES + -(size + _PREFETCHED_BYTES) % _ALIGNMENT if size else 0


def encode_program(program: list[Instruction], padded: bool = True) -> bytes:
    words = []
    for index, instruction in enumerate(program):
        try:
            words.append(encode(instruction).to_bytes(WORD_BYTES, "little"))
        except ValhallError as error:
            error.index = index
            raise
    code = b"".join(words)
    return code + bytes(padding_after(len(code)) if padded else 0)


def decode_program(code: bytes, start: int = 0, end: int = -1) -> list[Instruction]:
    """The instructions from byte `start` up to the padding, or else to `end`."""
    program: list[Instruction] = []
    for offset in range(start, (len(code) if end < 0 else end) - WORD_BYTES + 1, WORD_BYTES):
        word = word_at(code, offset)
        if word == 0:
            break
        try:
            program.append(decode(word))
        except ValhallError as error:
            error.index = len(program)
            raise
    return program


def word_at(code: bytes, offset: int) -> int:
    return int.from_bytes(code[offset : offset + WORD_BYTES], "little")


def encode(instruction: Instruction) -> int:
    """Refuses what the bits cannot say. `rules.operands` has the limits that they could break."""
    form = instruction.form
    if len(instruction.sources) != len(form.sources):
        raise _invalid(f"{form.name} takes {len(form.sources)} source(s)")
    word = form.exact | instruction.flow << FLOW_BIT | _page(instruction.sources) << PAGE_BIT
    for source, source_form in zip(instruction.sources, form.sources, strict=True):
        word |= _encode_source(source, source_form, form)
    for field in form.modifiers.values():
        word |= _encode_choice(field, instruction.modifiers[field.name], form)
    for name, value in instruction.immediates.items():
        immediate = form.immediates.get(name)
        if immediate is None:
            raise _invalid(f"{form.name} has no immediate '{name}'")
        if not immediate.lowest <= value <= immediate.highest:
            raise _invalid(f"'{name}' must be from {immediate.lowest} to {immediate.highest}")
        word |= (value & immediate.mask) << immediate.start
    if form.destination_words:
        _check_halves(instruction)
        word |= _register(instruction.destination) << DESTINATION_BIT
        word |= instruction.halves << HALVES_BIT
    word |= _encode_run(form.staging_read, instruction.staging, instruction.staging_count)
    word |= _encode_run(form.staging_written, instruction.destination, instruction.result_count)
    return word


def _invalid(reason: str) -> ValhallError:
    return ValhallError(reason, Rule.ENCODING)


def _register(number: int) -> int:
    if not 0 <= number < REGISTERS:
        raise _invalid(f"there is no register r{number}")
    return number


def _check_halves(instruction: Instruction) -> None:
    if instruction.halves == 0:
        raise _invalid("the instruction writes neither half of its destination")
    if instruction.halves != BOTH_HALVES and instruction.form.destination_words == 2:
        raise _invalid("a 64-bit result is written whole")


def _page(sources: list[Source]) -> int:
    page = -1
    for source in sources:
        if source.kind in (UNIFORM, SPECIAL):
            if page not in (-1, source.index // PAGE_WORDS):
                reason = "uniforms and special values must be on one page of 64 words"
                raise ValhallError(reason, Rule.ONE_PAGE)
            page = source.index // PAGE_WORDS
    return max(page, 0)


def _encode_choice(field: Field, choice: str, form: Form) -> int:
    code = field.codes.get(choice)
    if code is None:
        raise _invalid(f"{form.name} has no '.{choice}' there, only .{', .'.join(field.codes)}")
    return code << field.start


def _source_byte(source: Source) -> int:
    if source.kind == REGISTER:
        return _register(source.index) | _LAST_USE * int(source.last_use)
    if source.last_use:
        raise _invalid("only a register can have a last-use mark")
    if source.kind == CONSTANT:
        return _CONSTANT | source.index
    if not 0 <= source.index < UNIFORM_WORDS:
        raise _invalid(f"there is no uniform u{source.index}")
    return (_UNIFORM if source.kind == UNIFORM else _SPECIAL) | source.index % PAGE_WORDS


def _encode_source(source: Source, allowed: SourceForm, form: Form) -> int:
    bits = _source_byte(source) << allowed.start
    if source.negate or source.absolute:
        if not allowed.absneg:
            raise _invalid(f"that source of {form.name} takes neither .neg nor .abs")
        bits |= (int(source.negate) | int(source.absolute) << 1) << allowed.negate_bit
    if source.invert:
        if not allowed.invertible:
            raise _invalid(f"that source of {form.name} takes no .not")
        bits |= 1 << INVERT_BIT
    if allowed.swizzle is not None:
        bits |= _encode_choice(allowed.swizzle, source.swizzle or allowed.swizzle.default, form)
    elif source.swizzle:
        raise _invalid(f"that source of {form.name} takes no .{source.swizzle}")
    return bits


def _encode_run(run: StagingForm | None, first: int, count: int) -> int:
    if run is None:
        return 0
    if count not in run.counts:
        raise ValhallError(f"{count} staging registers cannot be encoded here", Rule.STAGING)
    return (_register(first) if count else 0) << run.start | run.counts.index(
        count
    ) << run.count_start


def decode(word: int) -> Instruction:
    form = _form_of(word)
    instruction = Instruction(form)
    instruction.flow = word >> FLOW_BIT & 15
    if instruction.flow not in FLOW_NAMES:
        raise _invalid(f"flow value {instruction.flow} is reserved")
    instruction.sources = [_decode_source(word, source, form) for source in form.sources]
    if _page(instruction.sources) != word >> PAGE_BIT & 3:
        raise _invalid(f"{form.name} names a page of uniforms, but reads nothing from it")
    for field in form.modifiers.values():
        instruction.modifiers[field.name] = _decode_choice(word, field, form)
    for immediate in form.immediates.values():
        value = word >> immediate.start & immediate.mask
        wrapped = value > immediate.highest
        instruction.immediates[immediate.name] = value - immediate.mask - 1 if wrapped else value
    if form.destination_words:
        instruction.destination = word >> DESTINATION_BIT & 63
        instruction.halves = word >> HALVES_BIT & 3
        _check_halves(instruction)
    if form.staging_read is not None:
        instruction.staging, instruction.staging_count = _decode_run(word, form.staging_read)
    if form.staging_written is not None:
        instruction.destination, instruction.result_count = _decode_run(word, form.staging_written)
    return instruction


def _form_of(word: int) -> Form:
    opcode = word >> OPCODE_BIT & 0x1FF
    candidates = forms_by_opcode().get(opcode)
    if candidates is None:
        raise _invalid(f"no instruction has the opcode {opcode:#x}")
    for form in candidates:
        if word & ~form.free_bits == form.exact:
            return form
    raise _invalid(f"no instruction with the opcode {opcode:#x} has these bits set")


def _decode_choice(word: int, field: Field, form: Form) -> str:
    choice = field.choices[word >> field.start & field.mask]
    if choice == RESERVED:
        raise _invalid(f"{form.name} has a reserved value in its field '{field.name}'")
    return choice


def _decode_source(word: int, allowed: SourceForm, form: Form) -> Source:
    byte = word >> allowed.start & 0xFF
    page_start = PAGE_WORDS * (word >> PAGE_BIT & 3)
    if byte < _UNIFORM:
        source = Source(REGISTER, byte & 63, last_use=byte >= _LAST_USE)
    elif byte < _CONSTANT:
        source = Source(UNIFORM, page_start + byte - _UNIFORM)
    elif byte < _SPECIAL:
        source = Source(CONSTANT, byte - _CONSTANT)
    else:
        source = Source(SPECIAL, page_start + byte - _SPECIAL)
        if source.index & ~1 not in SPECIAL_NAMES:
            raise _invalid(f"{form.name} reads a reserved special value")
    if allowed.absneg:
        source.negate = bool(word >> allowed.negate_bit & 1)
        source.absolute = bool(word >> allowed.negate_bit & 2)
    source.invert = allowed.invertible and bool(word >> INVERT_BIT & 1)
    if allowed.swizzle is not None:
        choice = _decode_choice(word, allowed.swizzle, form)
        if choice != allowed.swizzle.default or allowed.swizzle.shows_default:
            source.swizzle = choice
    return source


def _decode_run(word: int, run: StagingForm) -> tuple[int, int]:
    first, count = word >> run.start & 63, run.counts[word >> run.count_start & 7]
    if first and not count:
        raise _invalid("an empty run of staging registers names a register")
    return first, count
