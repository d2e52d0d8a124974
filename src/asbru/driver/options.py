"""Compiler options. With the input, they determine the output."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Final

from msgspec import Struct, field

from asbru.backend.contract import ARM, CONTRACTS, Contract
from asbru.isa.gpus import Gpu, find_gpu
from asbru.source.stages import STAGES, Stage
from asbru.source.state import check_state

if TYPE_CHECKING:
    from asbru.backend.strategy import Settings


_ES_VERSIONS: Final = (100, 300, 310, 320)
_DESKTOP_VERSIONS: Final = (110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460)


def parse_glsl_version(text: str) -> tuple[int, bool]:
    """The number, and whether it is GLSL ES, of such as "300 es" or "330". Raises ValueError."""
    found = re.fullmatch(r"([0-9]{3}) ?(es|core|compatibility)?", text.strip())
    number = int(found[1]) if found else 0
    if not found or number not in (
        _ES_VERSIONS if found[2] == "es" else _ES_VERSIONS + _DESKTOP_VERSIONS
    ):
        raise ValueError(f"'{text}' is not a version of GLSL, such as '300 es' or '330'")
    return number, number in _ES_VERSIONS


class Options(Struct, frozen=True, kw_only=True):
    """How to compile. `msgspec.structs.replace(options, level=0)` makes a changed copy."""

    core: str = "g52"
    level: int = 2
    defines: dict[str, str] = field(default_factory=dict)
    include_dirs: tuple[str, ...] = ()
    stage: Stage | None = None  # for GLSL, in place of what the file's name says
    glsl_version: str | None = None  # such as "300 es", for text with no #version
    vulkan: bool = False  # GLSL goes through glslang
    opengl: bool = False  # SPIR-V is OpenGL's, even if it would do for Vulkan
    entry: str | None = None  # of SPIR-V, HLSL or Slang
    specializations: dict[int, str] = field(default_factory=dict)
    state: dict[str, int] = field(default_factory=dict)  # OpenGL state that is compiled in
    driver: str = "panfrost"  # or "arm": what the driver does for the code
    pilot: bool = False  # needs, and so implies, the driver "arm"
    debug: bool = False  # record each tuple's source lines and live registers
    validate: bool = False  # check the NIR after every pass, and the code against every rule

    def __post_init__(self) -> None:
        find_gpu(self.core)
        check_state(self.state)
        if self.glsl_version is not None:
            parse_glsl_version(self.glsl_version)
        if self.level not in (0, 1, 2, 3):
            raise ValueError(f"the level is 0, 1, 2 or 3, not {self.level!r}")
        if self.driver not in CONTRACTS:
            raise ValueError(f"the drivers are {', '.join(CONTRACTS)}, not {self.driver!r}")
        if self.stage not in (None, *STAGES):
            raise ValueError(f"the stages are {', '.join(STAGES)}, not {self.stage!r}")

    @property
    def gpu(self) -> Gpu:
        return find_gpu(self.core)

    @property
    def contract(self) -> Contract:
        return ARM if self.pilot else CONTRACTS[self.driver]

    def back_end_settings(self) -> Settings:
        from asbru.backend.strategy import Settings

        return Settings(self.gpu, self.level, self.contract, self.debug, self.validate)
