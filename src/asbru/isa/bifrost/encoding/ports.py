"""A tuple's register ports: 27 bits that name its reads, and the previous tuple's writes."""

from __future__ import annotations

from typing import Final

from asbru.isa.bifrost.errors import BifrostError, Rule
from asbru.isa.bifrost.program import HIGH_HALF, LOW_HALF, WHOLE

# mode: (port 2 reads, mask of the FMA write, mask of the ADD write)
_MODES: Final[dict[int, tuple[bool, int, int]]] = {
    1: (True, LOW_HALF, 0),
    2: (True, HIGH_HALF, 0),
    3: (True, WHOLE, 0),
    4: (True, 0, LOW_HALF),
    5: (True, 0, HIGH_HALF),
    6: (True, 0, WHOLE),
    7: (False, LOW_HALF, LOW_HALF),
    8: (False, LOW_HALF, HIGH_HALF),
    9: (False, LOW_HALF, WHOLE),
    10: (False, HIGH_HALF, LOW_HALF),
    11: (False, HIGH_HALF, HIGH_HALF),
    12: (False, HIGH_HALF, WHOLE),
    13: (False, WHOLE, LOW_HALF),
    14: (False, WHOLE, HIGH_HALF),
    15: (False, WHOLE, WHOLE),
    16: (False, 0, 0),
    17: (False, WHOLE, 0),
    18: (False, LOW_HALF, 0),
    19: (False, HIGH_HALF, 0),
    20: (True, 0, 0),
    21: (False, 0, WHOLE),
    22: (False, 0, LOW_HALF),
    23: (False, 0, HIGH_HALF),
}
_MODE_OF: Final = {use: mode for mode, use in _MODES.items()}
_IDLE_FIRST: Final = 16
_IDLE_LATER: Final = 27
# Outside the first tuple: the two halves of one register, and an idle mode of its own.
_LATER_MODES: Final = {24: 8, 26: 10, _IDLE_LATER: _IDLE_FIRST}


class Ports:
    """Registers are -1 where a port is off. A mask of 0 means that the unit writes nothing."""

    __slots__ = ("add_mask", "add_write", "fma_mask", "fma_write", "reads")

    def __init__(self, reads: tuple[int, int, int]) -> None:
        self.reads = reads
        self.fma_write = -1
        self.fma_mask = 0
        self.add_write = -1
        self.add_mask = 0


def pack_ports(ports: Ports, first: bool) -> int:
    """Bits 34:8 of a tuple, in place. The first tuple holds the writes of the last."""
    port0, port1, port2 = ports.reads
    both = ports.fma_mask != 0 and ports.add_mask != 0
    if both and first:
        raise BifrostError("the last tuple of a clause writes two registers", Rule.LAST_WRITE)
    if both and port2 >= 0:
        raise BifrostError("three register reads follow two register writes", Rule.SHARED_PORTS)
    mode = _MODE_OF[port2 >= 0, ports.fma_mask, ports.add_mask]
    reg3 = ports.add_write if ports.add_mask else ports.fma_write
    reg2 = ports.fma_write if both else port2
    if mode >= 16:
        reg2 = reg3 = max(reg2, reg3, 0)
        control = mode - 8 if first else (_IDLE_LATER if mode == _IDLE_FIRST else mode) - 16
    elif reg2 == reg3 and not first and mode not in (8, 10):
        conflict = "both units write" if both else "the next tuple reads on port 2 the new value of"
        raise BifrostError(f"{conflict} r{reg2}", Rule.PORT_CONFLICT)
    else:
        control = mode
    if port1 >= 0:
        if not 0 <= port0 < port1:
            raise BifrostError("port 0 must hold a lower register than port 1", Rule.PORT_ORDER)
        reg0, reg1 = (port0, port1) if port0 < 32 else (63 - port0, 63 - port1)
    else:
        reg0 = max(port0, 0) & 31
        reg1 = control << 2 | (port0 >> 5 if port0 >= 0 else 2)
        control = 0
    return reg3 << 8 | reg2 << 14 | reg0 << 20 | reg1 << 25 | control << 31


def unpack_ports(block: int, first: bool) -> Ports:
    reg3, reg2 = block >> 8 & 63, block >> 14 & 63
    reg0, reg1, control = block >> 20 & 31, block >> 25 & 63, block >> 31 & 15
    if control:
        port0, port1 = (reg0, reg1) if reg0 <= reg1 else (63 - reg0, 63 - reg1)
    else:
        control = reg1 >> 2
        port0, port1 = -1 if reg1 & 2 else reg0 | (reg1 & 1) << 5, -1
    if first:
        mode = control if control < 8 else control + 8
        if mode >= 16 and reg2 != reg3:
            raise BifrostError(
                "the first tuple must name one register on ports 2 and 3", Rule.PORT_CONFLICT
            )
    else:
        mode = control + 16 if reg2 == reg3 else control
    use = _MODES.get(_LATER_MODES.get(mode, mode))
    if use is None:
        raise BifrostError(f"the register block has the reserved mode {mode}")
    reads_port2, fma_mask, add_mask = use
    ports = Ports((port0, port1, reg2 if reads_port2 else -1))
    ports.fma_mask, ports.add_mask = fma_mask, add_mask
    if fma_mask:
        ports.fma_write = reg2 if add_mask else reg3
    if add_mask:
        ports.add_write = reg3
    return ports
