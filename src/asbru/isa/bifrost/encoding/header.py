"""The 45-bit clause header: flow control, scoreboard waits and float modes."""

from __future__ import annotations

from typing import Final

from asbru.isa.bifrost.errors import BifrostError, Rule

AUTOMATIC: Final = -1  # The packer works the field out.

FLOW_END: Final = 0
FLOW_RECONVERGE: Final = 2
FLOW_NEXT: Final = 3
RECONVERGING_FLOWS: Final = (1, 2, 4, 6)

FLUSH_ALWAYS: Final = 2

# Indexed by message type; a `Spec.message` is one of these names.
MESSAGE_TYPES: Final = (
    "",
    "varying",
    "attribute",
    "tex",
    "vartex",
    "load",
    "store",
    "atomic",
    "barrier",
    "blend",
    "tile",
    "reserved",
    "z_stencil",
    "atest",
    "job",
    "64bit",
)

_RESERVED_BITS: Final = 0x401F


class Header:
    """`wait` (a mask of scoreboard slots) and `staging_barrier` guard the *next* clause.

    `terminate` (td in text) ends helper lanes; `slot` is that of this clause's message.
    """

    __slots__ = (
        "float_exceptions",
        "flow",
        "flush_to_zero",
        "message_type",
        "next_message_type",
        "prefetch",
        "slot",
        "staging_barrier",
        "staging_register",
        "suppress_inf",
        "suppress_nan",
        "terminate",
        "wait",
    )

    def __init__(
        self,
        flow: int = FLOW_NEXT,
        staging_register: int = 0,
        slot: int = 0,
        wait: int = 0,
        staging_barrier: bool = False,
        terminate: bool = False,
        flush_to_zero: int = 0,
    ) -> None:
        self.flow = flow
        self.staging_register = staging_register
        self.slot = slot
        self.wait = wait
        self.staging_barrier = staging_barrier
        self.terminate = terminate
        self.flush_to_zero = flush_to_zero
        self.suppress_inf = False
        self.suppress_nan = False
        self.float_exceptions = 0
        self.prefetch = AUTOMATIC  # 0 or 1
        self.message_type = AUTOMATIC
        self.next_message_type = AUTOMATIC


def pack_header(header: Header, prefetch: int, message_type: int, next_message_type: int) -> int:
    """The last three arguments stand in for fields that are AUTOMATIC."""
    if not 0 <= header.staging_register < 64:
        raise BifrostError(
            f"there is no staging register r{header.staging_register}", Rule.STAGING_EXISTS
        )
    if not (0 <= header.slot < 8 and 0 <= header.wait < 256):
        raise BifrostError("scoreboard slots are 0 to 7", Rule.MESSAGE_SLOT)
    if header.prefetch != AUTOMATIC:
        prefetch = header.prefetch
    if header.message_type != AUTOMATIC:
        message_type = header.message_type
    if header.next_message_type != AUTOMATIC:
        next_message_type = header.next_message_type
    return (
        header.flush_to_zero << 5
        | int(header.suppress_inf) << 7
        | int(header.suppress_nan) << 8
        | header.float_exceptions << 9
        | header.flow << 11
        | int(header.terminate) << 15
        | prefetch << 16
        | int(header.staging_barrier) << 17
        | header.staging_register << 18
        | header.wait << 24
        | header.slot << 32
        | message_type << 35
        | next_message_type << 40
    )


def unpack_header(bits: int) -> Header:
    if bits & _RESERVED_BITS:
        raise BifrostError("reserved bits of the header are set")
    header = Header(
        flow=bits >> 11 & 7,
        staging_register=bits >> 18 & 63,
        slot=bits >> 32 & 7,
        wait=bits >> 24 & 255,
        staging_barrier=bool(bits >> 17 & 1),
        terminate=bool(bits >> 15 & 1),
        flush_to_zero=bits >> 5 & 3,
    )
    header.suppress_inf = bool(bits >> 7 & 1)
    header.suppress_nan = bool(bits >> 8 & 1)
    header.float_exceptions = bits >> 9 & 3
    header.prefetch = bits >> 16 & 1
    header.message_type = bits >> 35 & 31
    header.next_message_type = bits >> 40 & 31
    if max(header.message_type, header.next_message_type) >= len(MESSAGE_TYPES):
        raise BifrostError("the header has a reserved message type")
    return header
