"""Translates instructions into a block, up to the first that sends, branches or has a flow."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import partial
from typing import Final, NamedTuple

from asbru.execute.simulator import blocks
from asbru.execute.simulator.alu.variant import FloatMode, UnknownBehaviourError, Variant
from asbru.execute.simulator.blocks import Action, Block, Step
from asbru.execute.simulator.messages.catalogue import COMMON_EFFECTS
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.undefined import Reason
from asbru.execute.simulator.valhall import (
    attributes,
    fragment,
    memory,
    records,
    textures,
    varyings,
)
from asbru.execute.simulator.valhall.alu import operation_for
from asbru.execute.simulator.valhall.site import ProgramEffects, ProgramSite, variant_of
from asbru.execute.simulator.valhall.wide import wide_operation
from asbru.execute.simulator.values import Word
from asbru.isa.valhall import flow
from asbru.isa.valhall.encoding import WORD_BYTES
from asbru.isa.valhall.fau import CONSTANTS
from asbru.isa.valhall.instruction import (
    BOTH_HALVES,
    CONSTANT,
    HIGH_HALF,
    REGISTER,
    Instruction,
    Source,
)
from asbru.isa.valhall.text.syntax import format_instruction, label_at

EFFECTS: Final = ProgramEffects(
    {
        **COMMON_EFFECTS,
        **attributes.EFFECTS,
        **fragment.EFFECTS,
        **memory.EFFECTS,
        **records.EFFECTS,
        **textures.EFFECTS,
        **varyings.EFFECTS,
    }
)

# Kinds of input besides those of a `Source`: the low and the high word of an offset's address.
ADDRESS: Final = -1
ADDRESS_HIGH: Final = -2


class Listing(NamedTuple):
    """A program that starts at byte `start`. `targets` are the indices that branches go to."""

    program: list[Instruction]
    start: int
    part: str
    mode: FloatMode
    targets: Container[int | None]
    name_of: Callable[[int], str]


def translate(listing: Listing, offset: int) -> Block:
    translator = _Translator(listing, offset)
    for index in range((offset - listing.start) // WORD_BYTES, len(listing.program)):
        instruction = listing.program[index]
        translator.add(index, instruction)
        form = instruction.form
        if form.is_message or form.is_branch or instruction.flow or index + 1 in listing.targets:
            break
    return translator.block


class _Translator:
    def __init__(self, listing: Listing, offset: int) -> None:
        self._listing, self._offset = listing, offset
        self.block = Block(offset, offset, frees_staging_inputs=True)

    def add(self, index: int, instruction: Instruction) -> None:
        block, offset = self.block, self.block.following
        self._offset, block.following = offset, offset + WORD_BYTES
        text = partial(format_instruction, instruction)
        step = Step(offset, 0, self._listing.name_of(offset), label_at(index), text)
        block.steps.append(step)
        block.issued.instructions += 1
        block.issued.thread_instructions += instruction.form.name != "NOP"
        block.reads |= instruction.read() & ~instruction.staged()
        try:
            self._apply_flow(instruction)
            step.actions = self._actions(instruction)
        except UnknownBehaviourError as error:
            step.actions = [blocks.fail(error)]

    def _apply_flow(self, instruction: Instruction) -> None:
        block, value = self.block, instruction.flow
        if value == flow.WAIT_RESOURCE:
            raise UnknownBehaviourError("the flow wait_resource")
        block.waits, block.ends = flow.slots_waited(value), value == flow.END
        block.ends_helpers_after = value == flow.DISCARD
        block.reconverges = value == flow.RECONVERGE
        block.stays_converged = not block.reconverges

    def _actions(self, instruction: Instruction) -> list[Action]:
        form, block = instruction.form, self.block
        if not form.documented:
            raise UnknownBehaviourError(form.name)
        if form.name in ("NOP", "BARRIER"):
            block.synchronises = form.name == "BARRIER"
            return []
        variant = variant_of(instruction, self._listing.mode)
        operands = [
            self._place_of(source, word)
            for source, allowed in zip(instruction.sources, form.sources, strict=True)
            for word in range(allowed.words)
        ]
        is_whole = instruction.halves == BOTH_HALVES
        result = instruction.destination if is_whole else block.new_place()
        if form.is_branch:
            actions = [self._branch(instruction, operands)]
        elif form.is_message or EFFECTS.find(form.name):
            actions = self._effect(instruction, variant, operands, result)
        else:
            actions = [self._arithmetic(instruction, variant, operands, result)]
        if not form.is_message:
            block.writes |= instruction.written()
        if dropped := instruction.last_used() & ~(instruction.written() if is_whole else 0):
            actions.append(blocks.destroy(dropped, Reason.LAST_USE, self._offset))
        if not is_whole:
            actions += self._write_half(instruction, result)
        return actions

    def _arithmetic(
        self, instruction: Instruction, variant: Variant, operands: list[int], result: int
    ) -> Action:
        if instruction.result_count == 2:
            operation = wide_operation(instruction, variant)

            def write_pair(values: list[Word], _: Threads) -> None:
                values[result : result + 2] = operation(*[values[place] for place in operands])

            return write_pair
        if "constant" in instruction.immediates:
            operands.append(self.block.constant_place(instruction.immediates["constant"]))
        loads_constant = variant.stem == "IADD_IMM" and instruction.sources[0].is_zero()
        if loads_constant or variant.stem == "MOV":
            return blocks.copy(operands[-1], result)
        return blocks.compute(operation_for(variant), operands, result)

    def _write_half(self, instruction: Instruction, result: int) -> list[Action]:
        actions, is_high = [], instruction.halves == HIGH_HALF
        if is_high and instruction.form.type == "f16":  # Its one result goes to the half named.
            spread = Variant("SWZ.v2i16", {"swz0": "h00"}, FloatMode())
            actions.append(blocks.compute(operation_for(spread), [result], result))
        return [*actions, blocks.copy_half(result, instruction.destination, is_high)]

    def _effect(
        self, instruction: Instruction, variant: Variant, operands: list[int], result: int
    ) -> list[Action]:
        form, block, actions = instruction.form, self.block, []
        builder = EFFECTS.find(form.name)
        assert builder is not None, form.name
        if form.mnemonic == "CLPER":  # The shared effect wants the lane's number in the low byte.
            byte = Variant("U8_TO_U32", {"swz0": variant["swz1"]}, FloatMode())
            lane = block.new_place()
            actions.append(blocks.compute(operation_for(byte), operands[1:], lane))
            operands[1] = lane
        first = instruction.staging if form.staging_read else instruction.destination
        site = ProgramSite(variant, self._offset, first, instruction, self._listing.part)
        if form.is_message:
            block.slot, result = instruction.slot, block.new_place()
        actions.append(blocks.perform(builder(site), operands, result))
        if form.name == "BLEND":
            block.following += WORD_BYTES * instruction.immediates["target"]
            actions.append(blocks.call_blend_shader(self._offset))
        return actions

    def _branch(self, branch: Instruction, operands: list[int]) -> Action:
        tested, on_zero = branch.sources[0].swizzle, branch.has("eq")
        is_relative = branch.form.name == "BRANCHZI" and not branch.has("absolute")
        if tested in ("and", "lowbits") or branch.has("conservative") or is_relative:
            raise UnknownBehaviourError(format_instruction(branch))
        self.block.branches, target = True, operands[-1]
        if branch.form.name == "BRANCHZ":
            distance = WORD_BYTES * branch.immediates["offset"]
            target = self.block.input_place(ADDRESS, self.block.following + distance)

        def action(values: list[Word], threads: Threads) -> None:
            word = values[operands[0]]
            bits = word.halves()[int(tested[1])].bits() if tested else word.bits()
            causes = word.half_causes(int(tested[1])) if tested else word.causes()
            threads.require(causes, "the condition of the branch", threads.group.mask)
            threads.branch = bits == 0 if on_zero else bits != 0, values[target]

        return action

    def _place_of(self, source: Source, word: int) -> int:
        if source.kind == REGISTER:
            return source.index + word
        if source.kind == CONSTANT:
            return self.block.constant_place(0 if word else CONSTANTS[source.index])
        if source.special_name() == "program_counter":
            kind = ADDRESS_HIGH if (source.index + word) % 2 else ADDRESS
            return self.block.input_place(kind, self.block.following)
        return self.block.input_place(source.kind, source.index + word)
