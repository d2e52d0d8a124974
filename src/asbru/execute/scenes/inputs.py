"""Finds the scene that lies beside a program or a capture."""

from __future__ import annotations

from pathlib import Path

from asbru.execute.results import Playable
from asbru.execute.scenes import scene


def scene_paths(stem: Path) -> list[Path]:
    """Where a scene is looked for. `stem` is the program's path with no extension."""
    return [stem.with_name(stem.name + suffix) for suffix in scene.SUFFIXES]


def scene_beside(stem: Path) -> Playable | None:
    return next((scene.read_scene(path) for path in scene_paths(stem) if path.is_file()), None)
