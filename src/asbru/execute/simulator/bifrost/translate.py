"""Translates a decoded clause into a block. Ports and passthroughs become places in its values."""

from __future__ import annotations

from functools import partial
from typing import Final

from asbru.execute.arrays import EVERY
from asbru.execute.engine import Counts
from asbru.execute.simulator import blocks
from asbru.execute.simulator.alu.selection import comparison
from asbru.execute.simulator.alu.variant import FloatMode, Operation, UnknownBehaviourError
from asbru.execute.simulator.bifrost import attributes, fragment, memory, textures
from asbru.execute.simulator.bifrost.alu import SECOND_HALVES, operation_for, variant_of
from asbru.execute.simulator.bifrost.site import ClauseEffects, ClauseSite
from asbru.execute.simulator.blocks import Action, Block, Step
from asbru.execute.simulator.messages.catalogue import COMMON_EFFECTS
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.undefined import Reason, cause
from asbru.execute.simulator.values import ZERO, Word, undefined
from asbru.isa.bifrost import program
from asbru.isa.bifrost.encoding.header import FLOW_END, FLUSH_ALWAYS, RECONVERGING_FLOWS
from asbru.isa.bifrost.encoding.table import ADD, FMA
from asbru.isa.bifrost.program import Clause, Instruction, Operand, Tuple
from asbru.isa.bifrost.text.syntax import format_slot, label_at

EFFECTS: Final = ClauseEffects(
    {
        **COMMON_EFFECTS,
        **attributes.EFFECTS,
        **fragment.EFFECTS,
        **memory.EFFECTS,
        **textures.EFFECTS,
    }
)

_STEERING: Final = ("DTSEL_IMM", "ATOM_C", "ATOM_C1", "ATOM_C_RETURN", "ATOM_C1_RETURN")
_ELIDING_FLOWS: Final = (6, 7)


def translate(clause: Clause, labelled: list[Clause]) -> Block:
    """`labelled` is the program, whose clauses the labels number."""
    return _Translator(clause, labelled).block


class _Translator:
    def __init__(self, clause: Clause, labelled: list[Clause]) -> None:
        header, self._offset = clause.header, clause.offset
        self.block = Block(
            clause.offset,
            clause.offset + clause.size,
            issued=Counts(tuples=len(clause.tuples), clauses=1),
            waits=header.wait,
            frees_staging_inputs=header.staging_barrier,
            ends_helpers_before=header.terminate,
            reconverges=header.flow in RECONVERGING_FLOWS,
            ends=header.flow == FLOW_END,
        )
        self._clause, self._header, self._labelled = clause, header, labelled
        flushed = (16, 32) if header.flush_to_zero == FLUSH_ALWAYS else ()
        self._mode = FloatMode(flushed, header.suppress_inf, header.suppress_nan)
        self._passthroughs: dict[int, int | None] = {}
        self._just_written: list[int] = []
        label = label_at(clause.offset)
        for index, pair in enumerate(clause.tuples):
            text = partial(self._text, pair)
            step = Step(clause.offset, index, f"{label}, tuple {index}", f"{label}.{index}", text)
            try:
                self._translate(pair, step)
            except UnknownBehaviourError as error:
                step.actions = [blocks.fail(error)]
            self.block.steps.append(step)

    def _text(self, pair: Tuple) -> str:
        slots = ((FMA, pair.fma), (ADD, pair.add))
        return "  ".join(format_slot(*slot, self._clause, self._labelled) for slot in slots)

    def _translate(self, pair: Tuple, step: Step) -> None:
        if self._header.flush_to_zero not in (0, FLUSH_ALWAYS):
            raise UnknownBehaviourError(f"flush-to-zero mode {self._header.flush_to_zero}")
        if self._header.flow in _ELIDING_FLOWS:
            raise UnknownBehaviourError(f"flow control value {self._header.flow}")
        fma, add = pair.fma, pair.add
        fma_places: list[int] = []
        first = second = None
        if fma is not None:
            fma_places = [self._place_of(operand) for operand in fma.operands]
            first = self._first_half(fma, fma_places, step)
        self._passthroughs[program.T] = first
        if add is not None:
            places = [self._place_of(operand) for operand in add.operands]
            second = self._second_half(pair, add, places, fma_places, step)

        self._passthroughs = {program.T0: first, program.T1: second}
        step.passthroughs, self._just_written = (first, second), []
        for instruction, result in ((fma, first), (add, second)):
            if instruction is not None:
                self.block.issued.thread_instructions += instruction.spec.name != "NOP"
                if instruction.destination >= 0:
                    self._commit(instruction, result, step)
        if add is not None and add.spec.name == "BLEND":
            step.actions.append(blocks.call_blend_shader(self._offset))

    def _first_half(self, fma: Instruction, places: list[int], step: Step) -> int | None:
        if fma.spec.name == "NOP" or (fma.spec.mnemonic in _STEERING and not fma.spec.has_result):
            return None
        return self._compute(operation_for(fma, self._mode), places, step)

    def _second_half(
        self, pair: Tuple, add: Instruction, places: list[int], fma_places: list[int], step: Step
    ) -> int | None:
        spec, fma = add.spec, pair.fma
        if spec.message:
            self.block.slot = self._header.slot
        if spec.name in ("NOP", "BARRIER"):
            self.block.synchronises |= spec.name == "BARRIER"
            return None
        if spec.is_branch:
            self.block.branches = True
            step.actions.append(self._branch(add, places))
            return None
        if spec.key in SECOND_HALVES:
            first, build = SECOND_HALVES[spec.key]
            if fma is None or fma.spec.mnemonic != first:
                raise UnknownBehaviourError(f"{spec.key} without {first} in its tuple")
            return self._compute(build(variant_of(fma, self._mode)), fma_places + places, step)
        builder = EFFECTS.find(spec.name)
        if builder is None:
            return self._compute(operation_for(add, self._mode), places, step)
        partner = variant_of(fma, self._mode) if fma and fma.spec.mnemonic in _STEERING else None
        variant = variant_of(add, self._mode)
        site = ClauseSite(variant, self._offset, self._header.staging_register, pair.fau, partner)
        operands = places + fma_places if spec.name == "ATOM_CX" else places
        result = self.block.new_place(undefined(cause(Reason.PASSTHROUGH, self._offset)))
        step.actions.append(blocks.perform(builder(site), operands, result))
        return result if spec.has_result else None

    def _compute(self, operation: Operation, operands: list[int], step: Step) -> int:
        result = self.block.new_place()
        step.actions.append(blocks.compute(operation, operands, result))
        return result

    def _branch(self, branch: Instruction, places: list[int]) -> Action:
        mnemonic, target = branch.spec.mnemonic, places[-1]
        if mnemonic not in ("JUMP", "BRANCH", "BRANCHZ"):
            raise UnknownBehaviourError(branch.spec.key)
        test = None if mnemonic == "JUMP" else comparison(variant_of(branch, self._mode))

        def action(values: list[Word], threads: Threads) -> None:
            taken = EVERY
            if test is not None:
                other = values[places[1]] if mnemonic == "BRANCH" else ZERO
                taken, causes = test(values[places[0]], other)
                threads.require(causes, "the condition of the branch", threads.group.mask)
            threads.branch = taken, values[target]

        return action

    def _commit(self, instruction: Instruction, result: int | None, step: Step) -> None:
        register = instruction.destination
        source = self._undefined(Reason.PASSTHROUGH) if result is None else result
        self.block.writes |= 1 << register
        self._just_written.append(register)
        if instruction.write_mask == program.WHOLE:
            step.actions.append(blocks.copy(source, register))
        else:
            half = int(instruction.write_mask == program.HIGH_HALF)
            step.actions.append(blocks.copy_half(source, register, half))

    def _place_of(self, operand: Operand) -> int:
        kind, value = operand.kind, operand.value
        if kind == program.REGISTER:
            if value in self._just_written:
                return self._undefined(Reason.LATENCY, value)
            self.block.reads |= 1 << value
            return value
        if kind == program.PASSTHROUGH:
            place = self._passthroughs.get(value)
            return self._undefined(Reason.PASSTHROUGH) if place is None else place
        if kind == program.CONSTANT:
            return self.block.constant_place(value)
        if kind == program.LABEL:
            kind, value = program.ADDRESS, self._labelled[value].offset
        return self.block.input_place(kind, value)

    def _undefined(self, reason: Reason, register: int = 0) -> int:
        return self.block.new_place(undefined(cause(reason, self._offset, register)))
