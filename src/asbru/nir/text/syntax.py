"""The version and the lexical rules of NIR text, shared by the printer and the parser."""

from __future__ import annotations

import json
import re
from typing import Final

VERSION: Final = 1
CHANNELS: Final = "xyzw"
MODES: Final = ("temp", "shared", "in", "out", "system", "uniform", "ubo", "ssbo", "push_const")
WORD: Final = r"[A-Za-z_][A-Za-z0-9_]*"
_BARE: Final = re.compile(WORD)


def quoted(name: str) -> str:
    """A name as one token: bare if it can be, else as a JSON string."""
    return name if _BARE.fullmatch(name) else json.dumps(name)
