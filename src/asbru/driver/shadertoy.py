"""Makes a fragment shader of a Shadertoy file, which has only a function `mainImage`."""

from __future__ import annotations

import re
from typing import Final

from asbru.source.diagnostics import SourceFile
from asbru.source.stages import ShaderSource

_MAIN_IMAGE: Final = re.compile(r"^[^/*\n]*\bmainImage\s*\(", re.MULTILINE)
_WHOLE_SHADER: Final = re.compile(
    r"^[^/*\n]*\bvoid\s+main\s*\(|^[ \t]*#[ \t]*version\b", re.MULTILINE
)
# All on line 0, so that the file's own lines keep their numbers. The site ignores alpha.
_PRELUDE: Final = " ".join(
    [
        "precision highp float; precision highp int; precision highp sampler2D;",
        "uniform vec3 iResolution, iChannelResolution[4]; uniform vec4 iMouse, iDate;",
        "uniform float iTime, iTimeDelta, iFrameRate, iSampleRate, iChannelTime[4];",
        "uniform int iFrame; uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;",
        "out vec4 shadertoyColor; void mainImage(out vec4, in vec2);",
        "void main() { vec4 c = vec4(0); mainImage(c, gl_FragCoord.xy);",
        "shadertoyColor = vec4(c.rgb, 1); }",
    ]
)


def is_shadertoy(text: str) -> bool:
    return "mainImage" in text and bool(_MAIN_IMAGE.search(text)) and not _WHOLE_SHADER.search(text)


def shadertoy_source(file: SourceFile) -> ShaderSource:
    return ShaderSource("fragment", file, f"{_PRELUDE}\n{file.text}", 0, version=300, es=True)
