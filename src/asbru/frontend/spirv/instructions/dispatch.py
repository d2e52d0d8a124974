"""Sending each instruction to the function that translates it."""

from __future__ import annotations

from typing import Final

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.context import Context, Handler, Result
from asbru.frontend.spirv.instructions import (
    addresses,
    arithmetic,
    calls,
    composites,
    extended,
    groups,
    images,
    memory,
)

_NO_RESULT: Final = ("Store", "CopyMemory", "ImageWrite", "AtomicStore")


def _gather_handlers() -> dict[str, Handler]:
    tables = [
        addresses.handlers(),
        arithmetic.handlers(),
        calls.handlers(),
        composites.handlers(),
        extended.handlers(),
        groups.handlers(),
        images.handlers(),
        memory.handlers(),
    ]
    return {name: table[names] for table in tables for names in table for name in names.split()}


_HANDLERS: Final = _gather_handlers()


def evaluate(c: Context, i: Instruction) -> Result:
    handler = _HANDLERS.get(i.name)
    if handler is None:
        raise i.error("this instruction is not supported here")
    c.spend(i, 1)
    c.begin(i, i.words[1] if len(i.words) > 1 and i.name not in _NO_RESULT else -1)
    return handler(c, i)
