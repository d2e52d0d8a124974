"""Finds the shaders in Mesa's output, which may be one dump or a whole debugging log."""

from __future__ import annotations

import re
from typing import Final

_START: Final = re.compile(r"^shader: MESA_SHADER_\w+", re.MULTILINE)
# NIR_DEBUG=print names each pass and then prints the shader. After this pass it is what Panfrost
# hands to its back end.
_HANDOVER: Final = "panfrost_nir_lower_sysvals\n"


def find_dumps(text: str) -> list[int]:
    """The offset at which each shader worth compiling starts; none if the text is not Mesa's."""
    starts = [found.start() for found in _START.finditer(text)]
    return [start for start in starts if text.endswith(_HANDOVER, 0, start)] or starts
