"""What running or replaying one input gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from asbru.execute.arrays import Bytes
from asbru.execute.engine import Counts
from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.gl.context import Context, Device
from asbru.execute.gl.objects import RGBA8
from asbru.execute.pipeline.gpu import Gpu
from asbru.execute.resources.pictures import to_bytes
from asbru.execute.scenes.names import listed
from asbru.source.shader_test import ShaderTest


class Playable(Protocol):
    """A script, a scene, or the quad that a lone fragment shader is drawn over."""

    def start(self, device: Device, format: str = RGBA8) -> Context:
        """The state before the first draw, with a window of this format."""

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        """Draw. Returns how the outcome differs from what was expected, or None."""


class Recording(NamedTuple):
    """The bytes of a capture, and the short name of the GPU that it is for."""

    gpu: str
    data: bytes


@dataclass(slots=True)
class RunResult:
    """`message` says why a run failed or was skipped.

    `executed` counts what each warp issued, and `pilot` what pilots did besides. `pixels` is the
    last framebuffer as RGBA bytes of shape (height, width, 4), bottom row first.
    `unmet_requirement` is the line of `[require]` that excuses a skip, if there is one.
    """

    result: Literal["pass", "fail", "skip"]
    message: str = ""
    executed: Counts = field(default_factory=Counts)
    pilot: Counts = field(default_factory=Counts)
    pixels: Bytes | None = None
    warnings: list[str] = field(default_factory=list)
    unmet_requirement: str = ""
    recording: Recording | None = None

    @property
    def is_failure(self) -> bool:
        """A skip checks nothing, so it counts as a failure unless the test itself asks for it."""
        return self.result != "pass" and not self.unmet_requirement


def judge(prepare: Callable[[], tuple[Playable, Device]], gpu: Gpu, picture: bool) -> RunResult:
    """Runs a script or scene to its end.

    Bad input raises `SourceError`; all else is in the result.
    """
    try:
        playable, device = prepare()
        context = playable.start(device)
        mismatch = playable.play(device, context)
    except Unsupported as error:
        return RunResult("skip", f"not supported: {error}")
    except ExecutionError as error:
        return RunResult("fail", str(error), gpu.counts, gpu.pilot_counts)
    pixels = to_bytes(context.picture()) if picture else None
    verdict: Literal["pass", "fail"] = "fail" if mismatch else "pass"
    warnings = [*gpu.races.values(), *_blank_draw_warnings(gpu, context)]
    return RunResult(verdict, mismatch or "", gpu.counts, gpu.pilot_counts, pixels, warnings)


def excused_skip(test: ShaderTest, cause: str) -> RunResult | None:
    """The result of a test that could not run, if its `[require]` asks for what asbru lacks."""
    from asbru.execute.scripts.requirements import unmet_requirement

    unmet = unmet_requirement(test)
    message = f"requires {unmet}, which asbru lacks ({cause.splitlines()[0]})"
    return RunResult("skip", message, unmet_requirement=unmet) if unmet else None


def _blank_draw_warnings(gpu: Gpu, context: Context) -> Iterator[str]:
    """Warns of draws that wrote no pixel, usually for a matrix that was left at zero."""
    unset = listed(context.uniforms.unset())
    hint = f"; uniforms left unset: {unset}" if unset else ""
    outcomes = {
        False: "covered no pixel",
        True: "wrote no pixel: every fragment was discarded or failed the depth test",
    }
    for covered, outcome in outcomes.items():
        if numbers := [str(n) for n, found in gpu.blank_draws.items() if found == covered]:
            draws = "draws" if len(numbers) > 1 else "draw"
            subject = f"{draws} {listed(numbers)}" if gpu.submitted > 1 else "the draw"
            yield f"{subject} {outcome}{hint}"
