"""The arithmetic that both architectures have."""

from __future__ import annotations

from typing import Final

from asbru.execute.simulator.alu import conversions, floats, integers, selection, special
from asbru.execute.simulator.alu.variant import Operations

COMMON_OPERATIONS: Final = Operations(
    conversions.OPERATIONS
    | floats.OPERATIONS
    | integers.OPERATIONS
    | selection.OPERATIONS
    | special.OPERATIONS
)
