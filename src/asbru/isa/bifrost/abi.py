"""What only Bifrost's shaders and driver agree on. `isa.abi` has the rest."""

from __future__ import annotations

from typing import Final

# Preloaded in a vertex shader. Only the position program gets the address, in two registers.
POSITION_ADDRESS: Final = 58
VERTEX_ID: Final = 61
INSTANCE_ID: Final = 62
