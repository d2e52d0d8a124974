"""One run of a program over a batch, as the instructions that are not pure arithmetic see it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial, reduce
from typing import TypeVar

import numpy as np

from asbru.execute.arrays import EVERY
from asbru.execute.engine import Batch, ComputeBatch, FragmentBatch, VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.group import UNSET, Access, Group, PendingMessage
from asbru.execute.simulator.races import AccessLog, Kind, Race, Touch
from asbru.execute.simulator.shared_memory import SharedMemory
from asbru.execute.simulator.undefined import Reason, cause, explain, reason_of
from asbru.execute.simulator.values import ZERO, Array, Causes, Mask, Word
from asbru.isa.abi import register_range
from asbru.isa.metadata import Shader

_Kind = TypeVar("_Kind", bound=Batch)


class Threads:
    """A lane is a place in a warp. Lanes are the batch's threads, but for workgroups' padding.

    While a block runs, `group` is the lanes that run it, `values` starts with their registers,
    and `sending` collects what its message leaves outstanding.
    """

    def __init__(
        self,
        batch: Batch,
        shader: Shader,
        warp_size: int,
        name_of: Callable[[int], str],
        source_of: Callable[[int], str],
    ) -> None:
        self.batch = batch
        self.resources = batch.resources
        self.shader = shader
        self.warp_size = warp_size
        self.name_of = name_of
        self._source_of = cache(source_of)
        self._logs: dict[str, AccessLog] = {}
        self.segments: dict[str, int] = {}
        """The global addresses at which shared (wls) and thread-local (tl) memory appear."""
        self.count = self._size = self._stride = batch.count
        present = EVERY
        if isinstance(batch, ComputeBatch):
            self._size = batch.group_size
            self._stride = self._size + -self._size % self.warp_size
            self.count = batch.count // self._size * self._stride
            if self._stride != self._size:
                present = self.lanes % self._stride < self._size
        self.group = Group(present, UNSET.copy(), {}, [])
        self.values = self.group.registers
        self.sending = PendingMessage(0, 0, present)
        self.branch: tuple[Mask, Word] = present, ZERO
        """The lanes in which the last branch was taken, and its target."""
        self.helpers: Mask | None = None
        """Lanes that are not covered, or were discarded; None if there are none."""
        if isinstance(batch, FragmentBatch) and not batch.inputs.covered.all():
            self.helpers = ~batch.inputs.covered
        self._skipped: tuple[Mask | None, Causes] = None, None

    @cached_property
    def lanes(self) -> Array:
        return np.arange(self.count, dtype=np.uint32)

    @cached_property
    def shared(self) -> SharedMemory:
        self.stage(ComputeBatch)
        return SharedMemory(
            self.shader.wls_size, self.lanes // self._stride, self.lanes // self.warp_size
        )

    def log(self, kind: Kind, access: Access, mask: Mask, stored: Sequence[Array] = ()) -> None:
        """Note the running message's access, if the batch is being checked for races."""
        space, addresses, size, _ = access
        if self.batch.races is None or space == "tl":
            return
        if space not in self._logs:
            workgroup, report = None if space == "wls" else self._stride, partial(self._warn, space)
            self._logs[space] = AccessLog(self.count, self.warp_size, workgroup, report)
        if space == "wls":
            addresses = self.shared.addresses(addresses)
        touch = Touch(kind, self.sending.offset, addresses, size, self.effective(mask), stored)
        self._logs[space].add(touch)

    def pass_barrier(self) -> None:
        self.shared.pass_barrier()
        for log in self._logs.values():
            log.pass_barrier()

    def finish(self) -> None:
        for log in self._logs.values():
            log.finish()

    def _warn(self, space: str, race: Race) -> None:
        first, second = race.first, race.second
        if (space, first.kind, second.kind) == ("wls", Kind.STORE, Kind.LOAD):
            return  # That load gives an undefined value, which is an error if it matters.
        here, there = self._source_of(first.offset), self._source_of(second.offset)
        assert self.batch.races is not None
        self.batch.races.setdefault(
            (space, *sorted((here, there))),
            f"data race in {'shared' if space == 'wls' else space} memory: "
            f"{here} {first.kind.value} in thread {self.thread_in(race.first_lane)} what "
            f"{there} {second.kind.value} in thread {self.thread_in(race.second_lane)}, "
            "and no barrier orders them",
        )

    def _explain(self, number: int) -> str:
        if reason_of(number) is not Reason.RACE:
            return explain(number, self.name_of)
        load, store = map(self._source_of, self.shared.races[number])
        return (
            f"data race: {load} loads shared memory that another warp stored in {store}, "
            "with no barrier between"
        )

    def stage(self, kind: type[_Kind]) -> _Kind:
        if not isinstance(self.batch, kind):
            stages = {VertexBatch: "vertex", FragmentBatch: "fragment", ComputeBatch: "compute"}
            name = next(name for stage, name in stages.items() if stage is kind)
            raise ExecutionError(f"only a {name} shader can do this")
        return self.batch

    def thread_in(self, lane: int) -> int:
        return lane // self._stride * self._size + lane % self._stride

    def lane_of(self, thread: int) -> int:
        return thread // self._size * self._stride + thread % self._size

    def spread(self, by_thread: Array) -> Array:
        """An array with an element for each thread, as one with an element for each lane."""
        if self._stride == self._size:
            return by_thread
        rows = by_thread.reshape(-1, self._size)
        return np.pad(rows, ((0, 0), (0, self._stride - self._size))).ravel()

    def by_warp(self, values: Array) -> Array:
        """A row for each warp; a last, partial one is padded with zeros."""
        rows = np.zeros(self.count + -self.count % self.warp_size, values.dtype)
        rows[: self.count] = values
        return rows.reshape(-1, self.warp_size)

    def count_active(self, mask: Mask) -> tuple[int, int]:
        """How many warps have a lane in `mask`, and how many lanes those are."""
        if mask.size == 1:
            return -(-self.count // self.warp_size), self.count
        # Reading a warp's mask as one or two integers is much faster than reducing its bytes.
        first, *others = self.by_warp(mask).view(f"u{min(self.warp_size, 8)}").T
        warps = np.count_nonzero(reduce(np.bitwise_or, others, first))
        return int(warps), int(np.count_nonzero(mask))

    def effective(self, mask: Mask | None = None) -> Mask:
        """Those of the running lanes, or of `mask`, that are not helpers."""
        lanes = self.group.mask if mask is None else mask
        return lanes if self.helpers is None else lanes & ~self.helpers

    def defined(self, causes: Causes) -> Mask:
        """The running lanes in which a value is defined."""
        return self.group.mask if causes is None else self.group.mask & (causes == 0)

    def skipped(self) -> Causes:
        """What `skip` leaves undefined. It is one array, so merging it with itself is free."""
        if self.helpers is not None and self._skipped[0] is not self.helpers:
            self._skipped = self.helpers, self.helpers * np.uint32(cause(Reason.SKIPPED))
        return self._skipped[1]

    def require(self, causes: Causes, what: str, mask: Mask | None = None) -> None:
        """Stop if a value that matters is undefined in `mask`, by default the effective lanes."""
        if causes is not None:
            relevant = causes * (self.effective() if mask is None else mask)
            if relevant.any():
                lane = int(np.argmax(relevant != 0))
                why = self._explain(int(relevant[lane]))
                raise ExecutionError(f"{what} is undefined: {why}", lane)

    def forbid(self, wrong: Mask, message: str, mask: Mask | None = None) -> None:
        """Stop if `wrong` holds in a lane of `mask`, by default the effective lanes."""
        if wrong.any():
            relevant = wrong & (self.effective() if mask is None else mask)
            if relevant.any():
                raise ExecutionError(message, int(np.argmax(relevant)))

    def distinct(self, bits: Array, mask: Mask) -> Iterator[tuple[int, Mask]]:
        """Each value that `bits` has in `mask`, with the lanes that have it."""
        if mask is not self.group.mask and not mask.any():
            return
        if bits.size == 1:
            yield bits.item(), mask
            return
        present = bits[mask] if mask.size > 1 else bits
        if present.size and present.min() == present.max():
            yield present.item(0), mask
            return
        for value in np.unique(present).tolist():
            yield value, mask & (bits == value)

    def for_each(
        self,
        bits: Array,
        mask: Mask,
        count: int,
        work: Callable[[int, Mask], Sequence[Word]],
    ) -> list[Word]:
        """Gather `count` words from `work`, which is done once for each value of an index."""
        results: list[Word] = []
        for value, lanes in self.distinct(bits, mask):
            try:
                words = work(value, lanes)
            except ExecutionError as error:
                effective = self.effective(lanes)
                if not effective.any():
                    continue  # A helper's index may be extrapolated to anything.
                if error.thread is None:
                    error.thread = int(np.argmax(effective))
                raise
            pairs = zip(words, results or words, strict=True)
            results = [word.where(lanes, earlier) for word, earlier in pairs]
        return results or [ZERO] * count

    def descriptor_index(self, word: Word) -> Array:
        """The index of an attribute, image or varying, which a whole warp must agree on."""
        self.require(word.causes(), "the descriptor index")
        bits = word.bits()
        if bits.size > 1:
            active, rows = self.by_warp(self.group.mask), self.by_warp(bits)
            differs = active & (rows != (rows * active).max(axis=1, keepdims=True))
            message = "the descriptor index differs between the lanes of a warp"
            self.forbid(differs.ravel()[: self.count], message, self.group.mask)
        return bits

    def staged(self, first: int, count: int) -> list[Word]:
        """The staging registers that a message reads."""
        registers = self._register_set(first, count)
        self.sending.reads |= registers
        self.group.taint_early_reads(self.values, registers)
        return self.values[first : first + count]

    def deliver(self, first: int, words: Sequence[Word]) -> None:
        """Write a message's result. It is in place at once, but unusable until waited for."""
        self.sending.writes |= self._register_set(first, len(words))
        self.values[first : first + len(words)] = words

    def _register_set(self, first: int, count: int) -> int:
        if first + count > len(UNSET):
            raise ExecutionError(f"{count} staging registers from r{first} run past r63")
        return register_range(first, count)
