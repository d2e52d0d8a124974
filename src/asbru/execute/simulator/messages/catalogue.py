"""The instructions with effects that both architectures have, with the same operands."""

from __future__ import annotations

from typing import Final

from asbru.execute.simulator.messages import fragment, varyings, warp
from asbru.execute.simulator.messages.site import Effects

COMMON_EFFECTS: Final = Effects(fragment.EFFECTS | varyings.EFFECTS | warp.EFFECTS)
