"""Finds a line of a test's `[require]` section that asbru does not meet."""

from __future__ import annotations

import operator
import re
from typing import Final

from asbru.frontend.glsl.language.extensions import supported_extensions
from asbru.frontend.glsl.language.predeclared import LIMITS
from asbru.source.shader_test import ShaderTest

_NEWEST: Final = {"GL": 4.6, "GL ES": 3.2, "GLSL": 4.6, "GLSL ES": 3.2}
# The pipeline models these. They add nothing to GLSL, so the front end does not list them.
_API_EXTENSIONS: Final = (
    "GL_ARB_depth_texture GL_ARB_fragment_shader GL_ARB_framebuffer_object GL_ARB_shadow "
    "GL_ARB_seamless_cube_map GL_ARB_texture_float GL_ARB_texture_non_power_of_two "
    "GL_ARB_texture_rg GL_ARB_texture_storage GL_ARB_vertex_shader GL_EXT_framebuffer_object "
    "GL_EXT_texture_integer GL_EXT_texture_swizzle"
)
_EXTENSION: Final = re.compile(r"(!?)(GL_[A-Z0-9]+_\w+)")
_BOUND: Final = re.compile(
    r"(?:INT )?(GL(?:SL)?(?: ES)?|GL_\w+)(?: CORE| COMPAT)? ?(>=|>|==) ?(\d{1,9}(?:\.\d+)?)"
)
_RELATIONS: Final = {">=": operator.ge, ">": operator.gt, "==": operator.ge}


def unmet_requirement(test: ShaderTest) -> str:
    """The first line that asks for an extension, a version or a limit that asbru lacks, or ""."""
    section = test.section("require")
    for text in section.text.split("\n") if section else []:
        line = " ".join(text.partition("#")[0].split())
        if _is_unmet(line):
            return line
    return ""


def _is_unmet(line: str) -> bool:
    if extension := _EXTENSION.fullmatch(line):
        return _has_extension(extension[2]) == bool(extension[1])
    if bound := _BOUND.fullmatch(line):
        name, relation, wanted = bound.groups()
        # GL_MAX_DRAW_BUFFERS is GLSL's gl_MaxDrawBuffers.
        limit = LIMITS.get(name.removeprefix("GL_").title().replace("_", ""))
        ours = limit[0] if limit else _NEWEST.get(name)
        return ours is not None and not _RELATIONS[relation](ours, float(wanted))
    return False


def _has_extension(name: str) -> bool:
    languages = ((460, False), (320, True), (100, True))
    in_glsl = any(name in supported_extensions(*language) for language in languages)
    return in_glsl or name in _API_EXTENSIONS.split()
