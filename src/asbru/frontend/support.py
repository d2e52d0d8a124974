"""What a front end does with each keyword of its language: honour it, ignore it, or refuse it.

A keyword may be ignored only for a stated reason. The tables are `spirv/binary/enumerations.py`
and `glsl/language/qualifiers.py`. The readers look every keyword up there, and tests walk them.
"""

from __future__ import annotations

from enum import Enum


class Support(Enum):
    HONOURED = "honoured"
    IRRELEVANT = "irrelevant"  # It cannot change what a valid shader computes.
    REFUSED = "refused"


class Keyword:
    """`reason` says why an irrelevant keyword cannot matter, or why a refused one is refused."""

    __slots__ = ("name", "reason", "support")

    def __init__(self, name: str, support: Support, reason: str = "") -> None:
        self.name = name
        self.support = support
        self.reason = reason
