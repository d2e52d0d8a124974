"""Runs one program over a batch: which lanes go next, and what each warp issues.

A warp runs its lanes with the lowest program counter, and chooses again after a branch or a
reconverging clause. Taking the lowest of the whole batch gives every warp just that order, and
lets all the warps that are at one clause run it together.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

import numpy as np

from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.alu.form import UnknownBehaviourError
from asbru.execute.simulator.bifrost import scoreboard
from asbru.execute.simulator.bifrost.blocks import Block
from asbru.execute.simulator.bifrost.code import Code
from asbru.execute.simulator.bifrost.entry import fau_word
from asbru.execute.simulator.causes import clause_name
from asbru.execute.simulator.group import REGISTERS, Flight, Group
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.trace import TraceStep, observe
from asbru.execute.simulator.words import Mask, Word
from asbru.isa.bifrost.encoding.header import FLOW_END, RECONVERGING_FLOWS

# A larger batch gets fewer steps, so that an endless loop is stopped about as soon.
_THREADS_AT_FULL_LIMIT: Final = 1 << 14


class Scheduler:
    def __init__(self, code: Code, threads: Threads, step_limit: int) -> None:
        self._code = code
        self._threads = threads
        self._step_limit = step_limit // max(threads.count // _THREADS_AT_FULL_LIMIT, 1)
        self._steps = 0
        self._inputs: dict[tuple[int, int], Word] = {}
        self._ready: dict[int, Group] = {}
        self._at_barrier: dict[int, Group] = {}
        self._offset = code.part.offset
        self._tuple: int | None = None

    def run(self, watched: int | None) -> Iterator[TraceStep]:
        """Run to the end, pausing after each tuple that the lane `watched` takes part in."""
        self._ready[self._offset] = self._threads.group
        try:
            while self._ready:
                self._offset = min(self._ready)
                group: Group | None = self._ready.pop(self._offset)
                while group is not None:
                    block = self._enter(group)
                    if block is None:
                        break
                    if watched is not None and group.mask.take(watched, mode="clip"):
                        yield from self._issue_watched(block, watched)
                    else:
                        self._issue(block)
                    group = self._leave(block, group)
                if not self._ready and self._at_barrier:
                    self._ready, self._at_barrier = self._at_barrier, {}
                    self._threads.shared.pass_barrier()
        except UnknownBehaviourError as error:
            unknown = ExecutionError(f"unknown instruction: nobody has described {error}")
            raise self._located(unknown) from None
        except ExecutionError as error:
            raise self._located(error) from None

    def _located(self, error: ExecutionError) -> ExecutionError:
        threads = self._threads
        lane = error.thread
        if lane is None or not threads.group.mask.take(lane, mode="clip"):
            lane = int(
                np.argmax(threads.real()) if threads.real().any() else np.argmax(threads.group.mask)
            )
        thread = threads.thread_in(lane)
        within = "" if self._tuple is None else f", tuple {self._tuple}"
        where = f"{clause_name(self._offset)}{within}, thread {thread}"
        return ExecutionError(f"{threads.shader.stage} shader, {where}: {error}", thread)

    def _enter(self, group: Group) -> Block | None:
        """Set up the next clause; None if it ends all of the group's threads."""
        threads = self._threads
        threads.group = group
        block = self._code.block_at(self._offset)
        header = block.clause.header
        helpers = threads.helpers
        if header.terminate and helpers is not None and group.cleared_of is not helpers:
            group.mask, group.cleared_of, group.warps = group.mask & ~helpers, helpers, 0
            if not group.mask.any():
                return None
        self._count(block, group)
        threads.values = values = group.registers + block.places
        for key, place in block.inputs.items():
            word = self._inputs.get(key)
            if word is None:
                word = self._inputs[key] = fau_word(threads, *key)
            values[place] = word
        if group.flights:
            group.spoil_early_reads(values, block.reads)
        if block.sends:
            threads.flight = Flight(self._offset, header.slot, group.mask)
        return block

    def _count(self, block: Block, group: Group) -> None:
        threads, tuples = self._threads, len(block.issues)
        self._steps += tuples
        if self._steps > self._step_limit:
            raise ExecutionError(f"still running at the step limit of {self._step_limit} tuples")
        if not group.warps:
            group.warps, group.threads = threads.census(group.mask)
        counts = threads.batch.counts
        counts.clauses += group.warps
        counts.tuples += group.warps * tuples
        counts.thread_instructions += group.threads * block.instructions

    def _issue(self, block: Block) -> None:
        threads, values = self._threads, self._threads.values
        for index, issue in enumerate(block.issues):
            self._tuple = index
            for step in issue.steps:
                step(values, threads)

    def _issue_watched(self, block: Block, lane: int) -> Iterator[TraceStep]:
        threads, values = self._threads, self._threads.values
        for index, issue in enumerate(block.issues):
            self._tuple, before = index, values[:REGISTERS]
            for step in issue.steps:
                step(values, threads)
            text = self._code.tuple_text(block.clause, index)
            yield observe(threads, lane, block, index, text, before)

    def _leave(self, block: Block, group: Group) -> Group | None:
        """Finish a clause. Gives the group back if it goes straight on to the next."""
        threads, header = self._threads, block.clause.header
        self._tuple = None
        group.registers = threads.values[:REGISTERS]
        flight = threads.flight if block.sends else None
        if group.flights:
            scoreboard.check_writes(threads, block.writes | (flight.writes if flight else 0))
        if header.flow == FLOW_END:
            return None
        if group.flights or flight:
            scoreboard.finish_clause(group, flight, header.wait, header.staging_barrier)
        following = self._offset + block.clause.size
        queue = self._at_barrier if block.synchronises else self._ready
        if block.branches:
            self._branch(group, following, queue)
        elif block.synchronises or (self._ready and header.flow in RECONVERGING_FLOWS):
            _enqueue(queue, following, group)
        else:
            self._offset = following
            return group
        return None

    def _branch(self, group: Group, following: int, queue: dict[int, Group]) -> None:
        threads = self._threads
        condition, target = threads.branch
        taken, stays = _divide(group.mask, condition)
        if taken is not None:
            threads.require(target.causes(), "the target of the branch", taken)
            for address, lanes in threads.distinct(target.bits(), taken):
                if address:
                    offset = (address - threads.resources.code_address) & 0xFFFF_FFFF
                    if offset not in self._code.clauses:
                        raise ExecutionError(f"no clause starts at the target, {address:#x}")
                    _enqueue(queue, offset, group if lanes is group.mask else group.subset(lanes))
        if stays is not None:
            _enqueue(queue, following, group if stays is group.mask else group.subset(stays))


def _divide(mask: Mask, condition: Mask) -> tuple[Mask | None, Mask | None]:
    """The lanes where `condition` holds, and the rest. A side with all of them is `mask` itself."""
    if condition.size == 1:
        return (mask, None) if condition[0] else (None, mask)
    holds, fails = mask & condition, mask & ~condition
    if not holds.any():
        return None, mask
    return (holds, fails) if fails.any() else (mask, None)


def _enqueue(queue: dict[int, Group], offset: int, group: Group) -> None:
    waiting = queue.get(offset)
    queue[offset] = group if waiting is None else waiting.joined(group)
