"""The rules that one instruction can break alone: alignment, staging counts and FAU limits."""

from __future__ import annotations

from asbru.isa.abi import REGISTERS
from asbru.isa.valhall.errors import Rule, ValhallError
from asbru.isa.valhall.fau import PAGE_WORDS
from asbru.isa.valhall.instruction import CONSTANT, REGISTER, Instruction, Source
from asbru.isa.valhall.staging import staging_counts
from asbru.isa.valhall.table import VARYING_TEXTURE, Form


def operand_error(instruction: Instruction) -> ValhallError | None:
    return (
        _alignment_error(instruction)
        or _staging_error(instruction)
        or fau_error(instruction.form, instruction.sources)
    )


def fau_limits(form: Form) -> tuple[int, int]:
    """How many slots (aligned pairs of uniforms, or special values) and words it may read.

    Constants take no slot, but each is a word, even zero.
    """
    return (2, 3) if form.is_message and form.name not in ("ATEST", "BLEND") else (1, 2)


def fau_error(form: Form, sources: list[Source]) -> ValhallError | None:
    """None if these uniforms, constants and special values can be read together."""
    words: set[tuple[int, int]] = set()
    slots: set[tuple[int, int]] = set()
    for source, allowed in zip(sources, form.sources, strict=True):
        if source.kind == REGISTER:
            continue
        words.add((source.kind, source.index))
        if source.kind != CONSTANT:
            words.add((source.kind, source.index + allowed.words - 1))
            slots.add((source.kind, source.index & ~1))
        name = source.special_name()
        if form.is_message and name in ("warp_id", "lane_id", "core_id", "program_counter"):
            return ValhallError(f"a message cannot read {name}", Rule.MESSAGE_SPECIAL)
    pages = {index // PAGE_WORDS for _, index in slots}
    if len(pages) > 1:
        reason = "uniforms and special values must be on one page of 64 words"
        return ValhallError(reason, Rule.ONE_PAGE)
    if form.is_message and 3 in pages:
        return ValhallError("a message cannot read the last page of uniforms", Rule.MESSAGE_SPECIAL)
    most_slots, most_words = fau_limits(form)
    if len(slots) > most_slots:
        reason = f"{form.name} reads at most {most_slots} pair(s) of uniforms or special value(s)"
        return ValhallError(reason, Rule.ONE_FAU_SLOT if most_slots == 1 else Rule.MESSAGE_FAU)
    if len(words) > most_words:
        reason = f"{form.name} reads at most {most_words} uniforms and constants, zero included"
        return ValhallError(reason, Rule.TWO_FAU_WORDS if most_slots == 1 else Rule.MESSAGE_FAU)
    return None


def _alignment_error(instruction: Instruction) -> ValhallError | None:
    form = instruction.form
    if form.destination_words == 2 and instruction.destination % 2:
        return ValhallError("a 64-bit result starts at an even register", Rule.PAIR_ALIGNED)
    for source, allowed in zip(instruction.sources, form.sources, strict=True):
        if allowed.words == 2 and source.kind != CONSTANT and source.index % 2:
            return ValhallError("a 64-bit source starts at an even word", Rule.PAIR_ALIGNED)
    return None


def _staging_error(instruction: Instruction) -> ValhallError | None:
    form = instruction.form
    if not form.is_message:
        return None
    read, written = staging_counts(form, instruction.modifiers)
    if form.unit == VARYING_TEXTURE:
        written = min(written, instruction.result_count)
    elif form.mnemonic == "ATOM1_RETURN" and instruction.result_count == 0:
        written = 0
    for verb, first, count, wanted in (
        ("reads", instruction.staging, instruction.staging_count, read),
        ("writes", instruction.destination, instruction.result_count, written),
    ):
        if count != wanted and form.documented:
            reason = f"this {form.name} {verb} {wanted} staging register(s), not {count}"
        elif count > 1 and first % 2:
            reason = "a run of staging registers starts at an even register"
        elif first + count > REGISTERS:
            reason = "the staging registers go past r63"
        else:
            continue
        return ValhallError(reason, Rule.STAGING)
    return None
