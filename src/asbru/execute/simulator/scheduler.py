"""Runs one program over a batch: which lanes go next, and what each warp issues.

A warp runs its lanes with the lowest program counter, and chooses again after a branch and wherever
the code says to reconverge. Taking the lowest of the whole batch gives every warp just that order,
and lets all the warps that are at one block run it together.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

import numpy as np

from asbru.execute.errors import ExecutionError
from asbru.execute.simulator import scoreboard
from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.blocks import Block, Step
from asbru.execute.simulator.code import Code
from asbru.execute.simulator.group import Group, PendingMessage
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.trace import TraceStep, observe
from asbru.execute.simulator.values import Mask, Word
from asbru.isa.abi import REGISTERS

# A larger batch gets fewer steps, so that an endless loop is stopped about as soon.
_THREADS_AT_FULL_LIMIT: Final = 1 << 14
_LANES_WAIT: Final = "other lanes of the warp wait at the next instruction"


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
        self._step: Step | None = None

    def run(self, watched: int | None) -> Iterator[TraceStep]:
        """Run to the end, pausing after each step that the lane `watched` takes part in."""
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
                    self._threads.pass_barrier()
            self._threads.finish()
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
                np.argmax(threads.effective())
                if threads.effective().any()
                else np.argmax(threads.group.mask)
            )
        thread = threads.thread_in(lane)
        place = self._step.location if self._step else self._code.name_of(self._offset)
        where = f"{place}, thread {thread}"
        return ExecutionError(f"{threads.shader.stage} shader, {where}: {error}", thread)

    def _enter(self, group: Group) -> Block | None:
        """Set up the next block; None if it ends all of the group's threads."""
        threads = self._threads
        threads.group = group
        block = self._code.block_at(self._offset)
        if block.ends_helpers_before and not self._end_helpers(group):
            return None
        self._count(block, group)
        threads.values = values = group.registers + block.places
        for key, place in block.inputs.items():
            word = self._inputs.get(key)
            if word is None:
                word = self._inputs[key] = self._code.input_word(threads, *key)
            values[place] = word
        if group.pending:
            group.taint_early_reads(values, block.reads)
        if block.slot is not None:
            threads.sending = PendingMessage(block.steps[-1].offset, block.slot, group.mask)
        return block

    def _end_helpers(self, group: Group) -> bool:
        """False if that leaves no lane."""
        helpers = self._threads.helpers
        if helpers is None or group.cleared_of is helpers:
            return True
        group.mask, group.cleared_of, group.warps = group.mask & ~helpers, helpers, 0
        return bool(group.mask.any())

    def _count(self, block: Block, group: Group) -> None:
        self._steps += len(block.steps)
        if self._steps > self._step_limit:
            limit = f"{self._step_limit} {self._code.step_name}s"
            raise ExecutionError(f"still running at the step limit of {limit}")
        if not group.warps:
            group.warps, group.threads = self._threads.count_active(group.mask)
        self._threads.batch.counts.add(block.issued, group.warps, group.threads)

    def _issue(self, block: Block) -> None:
        threads, values = self._threads, self._threads.values
        for step in block.steps:
            self._step = step
            for action in step.actions:
                action(values, threads)

    def _issue_watched(self, block: Block, lane: int) -> Iterator[TraceStep]:
        threads, values = self._threads, self._threads.values
        for step in block.steps:
            self._step, before = step, values[:REGISTERS]
            for action in step.actions:
                action(values, threads)
            yield observe(threads, lane, step, before)

    def _leave(self, block: Block, group: Group) -> Group | None:
        """Finish a block. Gives the group back if it goes straight on to the next."""
        threads, self._step = self._threads, None
        group.registers = threads.values[:REGISTERS]
        sent = None if block.slot is None else threads.sending
        if group.pending:
            scoreboard.check_writes(threads, block.writes | (sent.writes if sent else 0))
        if block.ends or (block.ends_helpers_after and not self._end_helpers(group)):
            return None
        if group.pending or sent:
            scoreboard.finish_block(group, sent, block.waits, block.frees_staging_inputs)
        following = block.following
        queue = self._at_barrier if block.synchronises else self._ready
        if block.branches:
            self._branch(block, group, queue)
        elif block.stays_converged and following in queue and not block.synchronises:
            self._check_apart(block, group.mask, queue[following].mask, _LANES_WAIT)
            _enqueue(queue, following, group)
        elif block.synchronises or (self._ready and block.reconverges):
            _enqueue(queue, following, group)
        else:
            self._offset = following
            return group
        return None

    def _branch(self, block: Block, group: Group, queue: dict[int, Group]) -> None:
        threads, following = self._threads, block.following
        condition, target = threads.branch
        taken, stays = _divide(group.mask, condition)
        if block.stays_converged and stays is not None:
            if taken is not None:
                self._check_apart(block, stays, taken, "the branch divides the warp")
            if following in queue:
                self._check_apart(block, stays, queue[following].mask, _LANES_WAIT)
        if taken is not None:
            threads.require(target.causes(), "the target of the branch", taken)
            for address, lanes in threads.distinct(target.bits(), taken):
                distance = (address - threads.resources.code_address) & 0xFFFF_FFFF
                if (offset := self._code.branch_target(address, distance)) is not None:
                    _enqueue(queue, offset, group if lanes is group.mask else group.subset(lanes))
        if stays is not None:
            _enqueue(queue, following, group if stays is group.mask else group.subset(stays))

    def _check_apart(self, block: Block, lanes: Mask, others: Mask, reason: str) -> None:
        """Lanes of different warps may part and meet here freely, but not those of one warp."""
        threads = self._threads
        shared = threads.by_warp(others).any(axis=1).repeat(threads.warp_size)[: threads.count]
        self._step = block.steps[-1]
        threads.forbid(shared, f"missing reconvergence: {reason}", lanes)
        self._step = None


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
