"""The tokens that every architecture's assembly text has."""

from __future__ import annotations

import re
from typing import Final

from asbru.isa.abi import REGISTERS
from asbru.isa.errors import IsaError

TEXT_VERSION: Final = 1

INTEGER: Final = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]{1,16}|[0-9]{1,20})")
REGISTER_NAME: Final = re.compile(r"r([0-9]{1,3})")


def parse_integer(text: str) -> int:
    if not INTEGER.fullmatch(text):
        raise IsaError(f"expected a number, not '{text}'")
    return int(text, 16 if "x" in text.lower() else 10)


def parse_register(text: str) -> int:
    found = REGISTER_NAME.fullmatch(text)
    if found is None or int(found[1]) >= REGISTERS:
        raise IsaError(f"expected a register from r0 to r63, not '{text}'")
    return int(found[1])
