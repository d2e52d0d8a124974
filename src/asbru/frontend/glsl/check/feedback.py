"""Checks the transform feedback layouts (`xfb_`). They change no code, but must not contradict."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.shapes import is_unsized, scalar_count
from asbru.source.types import Type

FEEDBACK_LAYOUT: Final = ("xfb_buffer", "xfb_offset", "xfb_stride")
FEEDBACK_BUFFERS: Final = 4
FEEDBACK_COMPONENTS: Final = 64


class Feedback:
    def __init__(self) -> None:
        self.default_buffer = 0
        self._strides: dict[int, int] = {}
        self._captured: dict[int, list[tuple[int, int]]] = {}

    def declare(self, type: Type, layout: dict[str, int | str], buffer: int, place: int) -> None:
        """`buffer` applies if the layout names none."""
        buffer = int(layout.get("xfb_buffer", buffer))
        if buffer >= FEEDBACK_BUFFERS:
            raise Rejected(f"xfb_buffer must be less than {FEEDBACK_BUFFERS}", place)
        if int(layout.get("xfb_offset", 0)) % 4 or int(layout.get("xfb_stride", 0)) % 4:
            raise Rejected("xfb_offset and xfb_stride must be multiples of 4", place)
        if "xfb_stride" in layout:
            stride = int(layout["xfb_stride"])
            if self._strides.setdefault(buffer, stride) != stride:
                raise Rejected(f"feedback buffer {buffer} already has another stride", place)
        captured = self._captured.setdefault(buffer, [])
        if "xfb_offset" in layout:
            if is_unsized(type):
                raise Rejected("an array with an xfb_offset must have a size", place)
            start = int(layout["xfb_offset"])
            end = start + 4 * scalar_count(type)
            if any(start < last and first < end for first, last in captured):
                raise Rejected(f"outputs overlap in feedback buffer {buffer}", place)
            captured.append((start, end))
        room = self._strides.get(buffer, 4 * FEEDBACK_COMPONENTS)
        if room > 4 * FEEDBACK_COMPONENTS:
            raise Rejected(f"xfb_stride is at most {4 * FEEDBACK_COMPONENTS}", place)
        if any(last > room for _, last in captured):
            raise Rejected(f"outputs do not fit in the stride of feedback buffer {buffer}", place)
