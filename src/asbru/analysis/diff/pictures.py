"""Draws two versions of a program on the same inputs, and saves where they differ."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Final

import numpy as np

from asbru.analysis.tune.trials import shared_trial
from asbru.driver.inputs import Input
from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.executable import load_binary
from asbru.execute.resources.pictures import comparison_pictures, write_png
from asbru.execute.run import DEFAULT_SIZE, Settings, find_playable, render
from asbru.isa.binary import Program
from asbru.source.files import make_folder

_NAMES: Final = ("old", "new", "difference")


def compare_pictures(old: Program, new: Program, source: Input, folder: Path) -> str:
    """What was seen, in words. The scene is that of the new version, if it has one."""
    if any(program.shaders[-1].stage != "fragment" for program in (old, new)):
        return "not drawn: it has no fragment shader"
    playable = find_playable(source, Settings())
    inputs = "its scene" if playable else "generated inputs"
    playable = playable or shared_trial([old.interface, new.interface], DEFAULT_SIZE)
    try:
        with np.errstate(all="ignore"):
            drawn = [
                render(load_binary(each.shaders, each.interface), playable) for each in (old, new)
            ]
    except (ExecutionError, Unsupported) as error:
        return f"not drawn: {error}"
    pictures = comparison_pictures(*drawn)
    steps = abs(pictures[0].astype(int) - pictures[1]).max(axis=-1)
    if not steps.any():
        return f"the same on {inputs}" if pictures[0].any() else f"both are blank on {inputs}"
    stem = re.sub(r"[^\w=.+-]+", "_", source.name).strip("_.")
    make_folder(folder)
    for name, pixels in zip(_NAMES, pictures, strict=True):
        write_png(folder / f"{stem}.{name}.png", pixels)
    share = f"{(steps > 0).mean():.1%} of pixels differ on {inputs}, by up to {steps.max()}/255"
    return f"{share}: {folder / stem}.difference.png"
