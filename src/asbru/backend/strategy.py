"""What the back end is asked for, and the ways in which it tries to compile one shader."""

from __future__ import annotations

from asbru.backend import tuning
from asbru.backend.contract import PANFROST, Contract
from asbru.backend.shader_info import ShaderInfo
from asbru.isa.gpus import Gpu


class Settings:
    """With `debug`, the result records source lines. With `validate`, every step is checked."""

    def __init__(
        self,
        gpu: Gpu,
        level: int = 2,
        contract: Contract = PANFROST,
        debug: bool = False,
        validate: bool = False,
    ) -> None:
        self.gpu = gpu
        self.level = level
        self.contract = contract
        self.debug = debug
        self.validate = validate


class Strategy:
    """The scheduler keeps `beam_width` states, and extends each by `breadth` instructions."""

    def __init__(self, level: int, size: int) -> None:
        self.beam_width, self.breadth, self.schedules_tried = 1, 1 + 2 * level, 1
        self.narrowing_rounds = 1
        self.narrows_greedily = False
        self.preloads = True
        if level > 1:
            affordable = tuning.BEAM_BUDGET[level] // max(size, 1)
            self.beam_width = max(2, min(affordable, tuning.WIDEST_BEAM[level]))
            self.breadth, self.schedules_tried = 4, tuning.SCHEDULES_TRIED[level]
            self.narrowing_rounds = tuning.NARROWING_ROUNDS


def strategies(info: ShaderInfo, settings: Settings) -> list[Strategy]:
    """Each is compiled in full, and the cheapest result is kept."""
    level = settings.level
    found = [Strategy(level, info.size)]
    if level < 2 or info.shader.stage != "fragment" or info.size > tuning.SHORT_SHADER[level]:
        return found
    if info.has_mediump:
        found.append(Strategy(level, info.size))
        found[-1].narrows_greedily = True
    if info.can_preload(settings.gpu):
        found.append(Strategy(level, info.size))
        found[-1].preloads = False
    return found
