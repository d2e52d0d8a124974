"""Bifrost's rules, numbered as in docs/assembly.md, and the error for breaking one."""

from __future__ import annotations

from enum import IntEnum

from asbru.isa.errors import IsaError


class Rule(IntEnum):
    ENCODING = 1
    ONE_MESSAGE = 2
    DISCARD_ALONE = 3
    LAST_TUPLE = 4
    PAIRED_UNITS = 6
    READ_PORTS = 8
    SHARED_PORTS = 9
    LAST_WRITE = 10
    PORT_ORDER = 11
    PORT_CONFLICT = 12
    PORT_ENABLED = 13
    WRITE_LATENCY = 14
    RESULT_WRITTEN = 16
    NO_RESULT = 17
    ONE_FAU = 19
    FREE_ZERO = 21
    CONSTANT_SPACE = 22
    LABEL_CONSTANT = 23
    CONSTANT_MODE = 24
    ATEST_DATUM = 25
    BLEND_DESCRIPTOR = 26
    OPERAND_SOURCE = 28
    TABLE_OPERAND = 29
    ATEST_COVERAGE = 32
    PASSTHROUGH_LANES = 33
    STAGING_READY = 34
    STAGING_RESERVED = 35
    WAIT_FOR_RESULT = 36
    WAIT_FOR_READ = 37
    MESSAGE_SLOT = 39
    ATEST_SLOT = 40
    BARRIER_WAITS = 41
    TILE_WAITS = 42
    FIRST_CLAUSE_WAITS = 43
    MEMORY_ORDER = 44
    VARYING_ORDER = 45
    FRAGMENT_ORDER = 48
    REGISTER_EXISTS = 49
    STAGING_EXISTS = 50
    BLEND_CALL = 53
    UNDEFINED_REGISTER = 54
    BRANCH_TARGET = 55
    RECONVERGE = 56
    PROGRAM_END = 57
    KNOWN_FLOW = 58
    PREFETCH = 59
    NEXT_MESSAGE = 60
    HELPER_LANES = 61
    SKIP = 62
    PADDING = 63
    GPU_FUNCTIONS = 64
    GPU_CROSS_LANE = 65
    GPU_MODES = 67
    GPU_DOT_PRODUCT = 68
    GPU_WIDE_MULTIPLY = 69


class BifrostError(IsaError):
    """`clause` and `tuple_index` are -1 if unknown."""

    def __init__(
        self, reason: str, rule: Rule | None = None, clause: int = -1, tuple_index: int = -1
    ) -> None:
        super().__init__(reason, rule)
        self.clause = clause
        self.tuple_index = tuple_index

    def place(self) -> str:
        within = f", tuple {self.tuple_index}" if self.tuple_index >= 0 else ""
        return f"clause {self.clause}{within}" if self.clause >= 0 else ""
