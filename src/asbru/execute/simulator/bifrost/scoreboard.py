"""What goes wrong when a message is not waited for."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from asbru.execute.resources.memory import NOWHERE
from asbru.execute.simulator.causes import clause_name
from asbru.execute.simulator.group import Access, Flight, Group, members
from asbru.execute.simulator.threads import Threads

# A loop of stores need never wait. Only the newest are kept, so that time stays linear.
_REMEMBERED_ACCESSES: Final = 8


def check_writes(threads: Threads, registers: int) -> None:
    """After a clause: none of the `registers` that it wrote may belong to a message in flight."""
    for flight in threads.group.flights:
        for register in members((flight.reads | flight.writes) & registers):
            verb = "writing" if flight.writes >> register & 1 else "reading"
            message = (
                f"missing wait: r{register} is overwritten while the message in "
                f"{clause_name(flight.clause)} may still be {verb} it"
            )
            threads.forbid(flight.lanes, message, threads.group.mask)


def start_access(threads: Threads, access: Access) -> None:
    """A thread's accesses to the same bytes, one of them a write, are ordered only by a wait."""
    for flight in threads.group.flights:
        earlier = flight.access
        if earlier and earlier.space == access.space and (earlier.writes or access.writes):
            distance = access.addresses.astype(np.int64) - earlier.addresses.astype(np.int64)
            overlap = (distance < earlier.size) & (distance > -access.size) & flight.lanes
            overlap = overlap & (access.addresses != NOWHERE)
            where = clause_name(flight.clause)
            threads.forbid(overlap, f"missing wait: the message in {where} uses the same memory")
    threads.flight.access = access


def finish_clause(group: Group, flight: Flight | None, wait: int, staging_barrier: bool) -> None:
    """Add the clause's own message to those in flight, then honour its header."""
    flights = group.flights if flight is None else [*group.flights, flight]
    kept = []
    accesses = 0
    for item in reversed(flights):
        if wait >> item.slot & 1:
            continue
        if staging_barrier and item.reads:
            item = replace(item, reads=0)
        accesses += item.access is not None
        repeated = flight is not None and item is not flights[-1] and item.clause == flight.clause
        if item.access is not None and accesses <= _REMEMBERED_ACCESSES:
            kept.append(item)
        elif (item.reads or item.writes) and not repeated:
            kept.append(replace(item, access=None) if item.access else item)
    group.flights = kept[::-1]
