"""`asbru replay`: captured machine code and state, checked by the script or scene beside it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Final

from asbru.driver import formats
from asbru.driver.inputs import InputFile
from asbru.execute.capture.replay import ReplayDevice
from asbru.execute.gl.context import Device
from asbru.execute.pipeline.gpu import Gpu, Trace
from asbru.execute.results import Playable, RunResult, excused_skip, judge
from asbru.execute.scenes.inputs import scene_beside, scene_paths
from asbru.execute.scenes.scene import read_scene
from asbru.execute.scripts.script import Script
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.files import read_text
from asbru.source.shader_test import ShaderTest

_CAPTURE_SUFFIX: Final = re.compile(r"(\.g\d{2,3}(ae)?)?\.json(\.gz)?$", re.IGNORECASE)


def replay(
    path: Path, scene: Path | None = None, trace: Trace | None = None, picture: bool = True
) -> RunResult:
    gpu = Gpu(trace)

    def prepare() -> tuple[Playable, Device]:
        with formats.expecting(InputFile(str(path)), formats.CAPTURE, formats.JSON):
            device = ReplayDevice(path, gpu)
        return read_scene(scene) if scene else _check_beside(path), device

    result = judge(prepare, gpu, picture)
    if result.result == "skip" and not scene and _test_path(path).is_file():
        return excused_skip(ShaderTest(read_text(_test_path(path))), result.message) or result
    return result


def data_files(path: Path, scene: Path | None) -> list[Path]:
    """The files that a replay may read besides the capture."""
    return [scene] if scene else [_test_path(path), *scene_paths(_stem(path))]


def find_captures(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(path.rglob("*.g[0-9][0-9]*.json*"))
    if not found:
        raise SourceError("no captures in this folder", whole_file(str(path)))
    return found


def capture_name(path: Path) -> str:
    """`water` for water.g52.json.gz."""
    return _CAPTURE_SUFFIX.sub("", path.name) or path.name


def _stem(path: Path) -> Path:
    return path.with_name(capture_name(path))


def _test_path(path: Path) -> Path:
    return path.with_name(f"{capture_name(path)}.shader_test")


def _check_beside(path: Path) -> Playable:
    beside = _test_path(path)
    if beside.is_file() and (test := ShaderTest(read_text(beside))).section("test"):
        return Script(test)
    if scene := scene_beside(_stem(path)):
        return scene
    message = f"found neither {beside.name} with a [test] section nor {beside.stem}.scene.json"
    raise SourceError(f"{message} beside it", whole_file(str(path)))
