"""What running or replaying one input gives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from asbru.execute.arrays import Bytes
from asbru.execute.engine import Counts
from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.gl.context import Context, Device
from asbru.execute.gl.objects import RGBA8
from asbru.execute.pipeline.gpu import Gpu
from asbru.execute.resources.pictures import to_bytes


class Playable(Protocol):
    """A script, a scene, or the quad that a lone fragment shader is drawn over."""

    def start(self, device: Device, format: str = RGBA8) -> Context:
        """The state before the first draw, with a window of this format."""

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        """Draw. Returns how the outcome differs from what was expected, or None."""


@dataclass(slots=True)
class RunResult:
    """`message` says why a run failed or was skipped.

    `executed` counts what each warp issued, and `pilot` what pilots did besides. `pixels` is the
    last framebuffer as RGBA bytes of shape (height, width, 4), bottom row first.
    """

    result: Literal["pass", "fail", "skip"]
    message: str = ""
    executed: Counts = field(default_factory=Counts)
    pilot: Counts = field(default_factory=Counts)
    pixels: Bytes | None = None


def judge(prepare: Callable[[], tuple[Playable, Device]], gpu: Gpu, picture: bool) -> RunResult:
    """Play to the end. Bad input raises `SourceError`; all else is in the result."""
    try:
        playable, device = prepare()
        context = playable.start(device)
        mismatch = playable.play(device, context)
    except Unsupported as error:
        return RunResult("skip", f"not supported: {error}")
    except ExecutionError as error:
        return RunResult("fail", str(error), gpu.counts, gpu.pilot_counts)
    pixels = to_bytes(context.read_framebuffer.buffers.targets[0]) if picture else None
    verdict: Literal["pass", "fail"] = "fail" if mismatch else "pass"
    return RunResult(verdict, mismatch or "", gpu.counts, gpu.pilot_counts, pixels)
