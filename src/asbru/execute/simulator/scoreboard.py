"""What goes wrong when a message is not waited for."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from asbru.execute.resources.memory import NOWHERE
from asbru.execute.simulator.group import Access, Group, PendingMessage
from asbru.execute.simulator.threads import Threads
from asbru.isa.abi import registers_in

# A loop of stores need never wait. Only the newest are kept, so that time stays linear.
_REMEMBERED_ACCESSES: Final = 8


def check_writes(threads: Threads, registers: int) -> None:
    """After a block: none of the `registers` that it wrote may belong to a message in flight."""
    for sent in threads.group.pending:
        for register in registers_in((sent.reads | sent.writes) & registers):
            verb = "writing" if sent.writes >> register & 1 else "reading"
            message = (
                f"missing wait: r{register} is overwritten while the message in "
                f"{threads.name_of(sent.offset)} may still be {verb} it"
            )
            threads.forbid(sent.lanes, message, threads.group.mask)


def start_access(threads: Threads, access: Access) -> None:
    """A thread's accesses to the same bytes, one of them a write, are ordered only by a wait."""
    for sent in threads.group.pending:
        earlier = sent.access
        if earlier and earlier.space == access.space and (earlier.writes or access.writes):
            distance = access.addresses.astype(np.int64) - earlier.addresses.astype(np.int64)
            overlap = (distance < earlier.size) & (distance > -access.size) & sent.lanes
            overlap = overlap & (access.addresses != NOWHERE)
            where = threads.name_of(sent.offset)
            threads.forbid(overlap, f"missing wait: the message in {where} uses the same memory")
    threads.sending.access = access


def finish_block(group: Group, sent: PendingMessage | None, wait: int, frees_inputs: bool) -> None:
    """Add the block's own message to those in flight, then do its waits."""
    pending = group.pending if sent is None else [*group.pending, sent]
    kept = []
    accesses = 0
    for item in reversed(pending):
        if wait >> item.slot & 1:
            continue
        if frees_inputs and item.reads:
            item = replace(item, reads=0)
        accesses += item.access is not None
        repeated = sent is not None and item is not pending[-1] and item.offset == sent.offset
        if item.access is not None and accesses <= _REMEMBERED_ACCESSES:
            kept.append(item)
        elif (item.reads or item.writes) and not repeated:
            kept.append(replace(item, access=None) if item.access else item)
    group.pending = kept[::-1]
