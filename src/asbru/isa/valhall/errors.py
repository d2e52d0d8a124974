"""Valhall's rules, numbered as in docs/valhall.md, and the error for breaking one."""

from __future__ import annotations

from enum import IntEnum

from asbru.isa.errors import IsaError


class Rule(IntEnum):
    ENCODING = 1
    REGISTER_EXISTS = 2
    PAIR_ALIGNED = 3
    STAGING = 4
    ONE_PAGE = 5
    ONE_FAU_SLOT = 6
    TWO_FAU_WORDS = 7
    MESSAGE_FAU = 8
    MESSAGE_SPECIAL = 9
    UNIFORM_PUSHED = 10
    WAIT_FOR_RESULT = 11
    BARRIER_WAITS = 13
    MEMORY_ORDER = 14
    VARYING_ORDER = 15
    VARYING_AT_BRANCH = 16
    ATEST_WAITS = 17
    TILE_WAITS = 18
    UNIFORM_HANDLE = 20
    READ_AFTER_LAST_USE = 21
    LAST_USE_OF_STAGING = 22
    UNDEFINED_REGISTER = 23
    RECONVERGE = 24
    PROGRAM_END = 25
    HELPER_LANES = 27
    SKIP = 28
    HELPERS_DECLARED = 29
    FRAGMENT_ORDER = 30
    COVERAGE_REGISTER = 31
    BLEND_CALL = 32
    PRIVATE_ACCESS = 33
    PADDING = 34


class ValhallError(IsaError):
    """`index` counts instructions from the start of the program, and is -1 if unknown."""

    def __init__(self, reason: str, rule: IntEnum | None = None, index: int = -1) -> None:
        super().__init__(reason, rule)
        self.index = index

    def place(self) -> str:
        return f"instruction {self.index}" if self.index >= 0 else ""
