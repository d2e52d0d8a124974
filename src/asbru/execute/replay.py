"""`asbru replay`: captured machine code and state, checked by the script or scene beside it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Final

from asbru.execute.capture.replay import ReplayDevice
from asbru.execute.gl.context import Device
from asbru.execute.pipeline.gpu import Gpu, Trace
from asbru.execute.results import Playable, RunResult, judge
from asbru.execute.scenes.inputs import scene_beside, script_in
from asbru.execute.scenes.scene import read_scene
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.files import read_text

_CAPTURE_SUFFIX: Final = re.compile(r"(\.g\d\d)?\.json(\.gz)?$", re.IGNORECASE)


def replay(
    path: Path, scene: Path | None = None, trace: Trace | None = None, picture: bool = True
) -> RunResult:
    gpu = Gpu(trace)

    def prepare() -> tuple[Playable, Device]:
        device = ReplayDevice(path, gpu)
        return read_scene(scene) if scene else _check_beside(path), device

    return judge(prepare, gpu, picture)


def find_captures(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(path.rglob("*.g[0-9][0-9].json*"))
    if not found:
        raise SourceError("no captures in this folder", whole_file(str(path)))
    return found


def capture_name(path: Path) -> str:
    """`water` for water.g52.json.gz."""
    return _CAPTURE_SUFFIX.sub("", path.name) or path.name


def _check_beside(path: Path) -> Playable:
    name = capture_name(path)
    test = path.with_name(f"{name}.shader_test")
    script = script_in(read_text(test)) if test.is_file() else None
    found = script or scene_beside(path.with_name(name))
    if found is None:
        message = f"found neither {test.name} with a [test] section nor {name}.scene.json beside it"
        raise SourceError(message, whole_file(str(path)))
    return found
