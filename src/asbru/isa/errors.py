"""The error for code that cannot be encoded, cannot be decoded, or breaks a hardware rule."""

from __future__ import annotations

from enum import IntEnum


class IsaError(Exception):
    """Each architecture has an enum of its rules, and a subclass that says where in the code."""

    def __init__(self, reason: str, rule: IntEnum | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.rule = rule

    def explanation(self) -> str:
        if self.rule is None:
            return self.reason
        return f"rule {self.rule.value}: {self.reason} [{self.rule.name.lower().replace('_', '-')}]"

    def place(self) -> str:
        return ""

    def __str__(self) -> str:
        return f"{self.place()}: {self.explanation()}" if self.place() else self.explanation()
