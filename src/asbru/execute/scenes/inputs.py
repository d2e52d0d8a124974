"""Finds what a program is to be drawn with: its `[test]` section, or the scene beside it."""

from __future__ import annotations

from pathlib import Path

from asbru.execute.results import Playable
from asbru.execute.scenes import scene
from asbru.execute.scripts.script import Script
from asbru.source.diagnostics import SourceFile
from asbru.source.shader_test import ShaderTest


def script_in(file: SourceFile) -> Playable | None:
    test = ShaderTest(file)
    return Script(test) if test.section("test") else None


def scene_beside(stem: Path) -> Playable | None:
    """`stem` is the path with no extension."""
    for suffix in scene.SUFFIXES:
        path = stem.with_name(stem.name + suffix)
        if path.is_file():
            return scene.read_scene(path)
    return None
