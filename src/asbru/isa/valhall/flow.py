"""The flow field. It acts once its instruction has been issued, so a wait guards the next one."""

from __future__ import annotations

from typing import Final

# Values 1 to 7 wait for the scoreboard slots 0, 1 and 2 whose bits they have.
NO_FLOW: Final = 0
WAIT_DEPTH: Final = 8  # slots 0, 1, 2 and 6
WAIT_ALL: Final = 9  # those and slot 7
RECONVERGE: Final = 10
WAIT_RESOURCE: Final = 12  # v10 only
DISCARD: Final = 13  # ends the lanes that are helpers or were discarded
END: Final = 15

MESSAGE_SLOTS: Final = 3

FLOW_NAMES: Final = {
    NO_FLOW: "",
    1: "wait0",
    2: "wait1",
    3: "wait01",
    4: "wait2",
    5: "wait02",
    6: "wait12",
    7: "wait012",
    WAIT_DEPTH: "wait0126",
    WAIT_ALL: "wait",
    RECONVERGE: "reconverge",
    WAIT_RESOURCE: "wait_resource",
    DISCARD: "discard",
    END: "end",
}


def slots_waited(flow: int) -> int:
    """Bit n stands for slot n."""
    if flow == WAIT_ALL:
        return 0b11000111
    return 0b01000111 if flow == WAIT_DEPTH else flow if flow < WAIT_DEPTH else 0


def wait_for(slots: int) -> int:
    """The weakest flow value that waits for all of `slots`."""
    return WAIT_ALL if slots & 1 << 7 else WAIT_DEPTH if slots & 1 << 6 else slots
