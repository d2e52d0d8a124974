"""Operators and integer literals, which the preprocessor and the parser read alike."""

from __future__ import annotations

import re
from typing import Final

_LOOSEST_FIRST: Final = "||,^^,&&,|,^,&,== !=,< > <= >=,<< >>,+ -,* / %"
BINARY_PRECEDENCE: Final = {
    operator: level + 1
    for level, operators in enumerate(_LOOSEST_FIRST.split(","))
    for operator in operators.split()
}
ASSIGNMENTS: Final = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="])
_INTEGER: Final = re.compile(r"([1-9][0-9]{0,63})|(0[0-7]{0,63})|(0[xX][0-9a-fA-F]{1,64})")
_RADIXES: Final = (0, 10, 8, 16)


def integer_value(digits: str) -> int:
    """A decimal, octal or hexadecimal literal without its suffix; -1 if it is none of them."""
    match = _INTEGER.fullmatch(digits)
    return int(digits, _RADIXES[match.lastindex or 0]) if match else -1
