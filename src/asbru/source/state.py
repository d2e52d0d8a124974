"""The OpenGL state that Mali has no hardware for, and that is therefore compiled into shaders.

As in Panfrost, each value of this state needs its own variant of the program. A `State` holds the
values that were asked for. A program's interface holds those that its code depends on.
"""

from __future__ import annotations

from typing import Final, TypeAlias

from asbru.source import limits, slots

State: TypeAlias = dict[str, int]

CLIP_DISTANCES: Final = 8

RENDER_TARGETS: Final = "render-targets"  # how many gl_FragColor goes to
CLIP_PLANES: Final = "clip-planes"  # bit n is GL_CLIP_DISTANCEn
TWO_SIDED: Final = "two-sided"  # GL_VERTEX_PROGRAM_TWO_SIDE
FLAT_SHADING: Final = "flat-shading"  # glShadeModel(GL_FLAT)
FRAMEBUFFER_HEIGHT: Final = "framebuffer-height"  # 0 if the viewport has the same height

_RANGES: Final = {
    RENDER_TARGETS: (1, slots.RENDER_TARGETS),
    CLIP_PLANES: (0, (1 << CLIP_DISTANCES) - 1),
    TWO_SIDED: (0, 1),
    FLAT_SHADING: (0, 1),
    FRAMEBUFFER_HEIGHT: (0, limits.TEXTURE_SIDE),
}


def check_state(state: State) -> None:
    """Raises ValueError for an unknown name or a value out of range."""
    for name, value in state.items():
        if name not in _RANGES:
            raise ValueError(f"there is no state '{name}', only {', '.join(_RANGES)}")
        least, most = _RANGES[name]
        if not least <= value <= most:
            raise ValueError(f"{name} is from {least} to {most}, not {value}")
