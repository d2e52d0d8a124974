"""Internal compiler errors, as opposed to errors in the user's input."""

from __future__ import annotations

import traceback
from pathlib import PurePath

_PASS_PACKAGES = ("passes", "backend")


class InternalError(Exception):
    """A checker found that a step of the compiler made something invalid."""


def blamed_step(error: BaseException) -> str:
    """The module that an unexpected exception came from, preferring a pass to its helpers."""
    modules = []
    for frame in traceback.extract_tb(error.__traceback__):
        parts = PurePath(frame.filename).with_suffix("").parts
        if "asbru" in parts:
            modules.append(parts[len(parts) - parts[::-1].index("asbru") :])
    passes = [module for module in modules if module and module[0] in _PASS_PACKAGES]
    return ".".join((passes or modules or [("asbru",)])[-1])


def describe_crash(error: BaseException) -> str:
    if isinstance(error, InternalError):
        return f"internal error: {error}"
    return f"internal error in {blamed_step(error)}: {type(error).__name__}: {error}"
