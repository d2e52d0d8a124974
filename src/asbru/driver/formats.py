"""Recognises a file that was given to the wrong command, and says what to do with it.

A file is examined only after reading it has failed, so a wrong guess never refuses good input.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator
from pathlib import PurePath
from typing import Final, NamedTuple

from asbru.driver.inputs import InputFile, is_spirv, stage_of
from asbru.isa.binary import is_container
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.documents import document_text, is_document
from asbru.source.files import decode_text


class Format(NamedTuple):
    """`route` says how to use such a file. `pattern` matches the start of one of its lines."""

    name: str
    route: str
    suffixes: str = ""
    pattern: str = ""


_COMPILE: Final = "`asbru compile` compiles it, and `--emit asm` or `--emit nir` shows the result"
_TO_SPIRV: Final = "and give asbru the .spv file"

BINARY: Final = Format("a compiled binary", "`asbru disasm` shows it, and `asbru run` runs it")
SPIRV: Final = Format("SPIR-V", _COMPILE)
CAPTURE: Final = Format("a capture", "`asbru replay` runs it, and `asbru disasm` shows its code")
SCENE: Final = Format("a scene", "give it to `asbru run SHADER --scene`")
REPORT: Final = Format("a JSON report", "`asbru diff` compares it with shaders or another report")
JSON: Final = Format("JSON or gzip", "asbru's own JSON files are scenes, captures and reports")
SHADER_TEST: Final = Format(
    "a shader test",
    "`asbru run` and `asbru compile` take it if its name ends in .shader_test",
    ".shader_test",
    r"\[(require|(vertex|fragment|compute) shader)\]",
)
NIR: Final = Format(
    "NIR text",
    "`asbru opt` takes it, and so does `asbru compile` if its name ends in .nir",
    ".nir",
    r"nir \d+\n|shader: MESA_SHADER_",
)
MIR: Final = Format("machine IR text", "`asbru opt` takes it", ".mir", r"mir \d+\n")
ASSEMBLY: Final = Format(
    "assembly text",
    "`asbru asm` makes a binary of it, which `asbru run` runs",
    ".asm",
    r"\.(version \d|shader \w)|clause_\d+:",
)
HLSL: Final = Format(
    "HLSL or Slang",
    "`asbru compile` and `asbru report` take it if its name ends in .hlsl or .slang",
    ".hlsl .slang .hlsli .fx .cginc .usf",
    r"\[numthreads\(|cbuffer \w|float4 \w+ *(\([^)\n]*\))? *: *SV_",
)
RAW: Final = Format("bare machine code", "`asbru disasm` shows it", ".raw")
GLSL: Final = Format("GLSL", _COMPILE, ".glsl .essl", r"# *version\b|void main *\(")

# In the order of trying. An engine's language comes before the one that it embeds.
_TEXT_FORMATS: Final = (
    SHADER_TEST,
    NIR,
    MIR,
    ASSEMBLY,
    Format(
        "Godot's shading language",
        "give asbru the GLSL that Godot makes of it, which a RenderDoc capture holds",
        ".gdshader .gdshaderinc",
        r"shader_type \w+ *;",
    ),
    Format(
        "Unity's ShaderLab",
        'choose "Compile and show code" for GLES3 in Unity, and give asbru that file',
        ".shadergraph",
        r"(CG|HLSL)PROGRAM\b",
    ),
    Format(
        "WGSL",
        f"turn it into SPIR-V with `naga FILE.wgsl FILE.spv` or tint, {_TO_SPIRV}",
        ".wgsl",
        r"@(vertex|fragment|compute|group)\b",
    ),
    Format(
        "Metal",
        "give asbru the GLSL or SPIR-V of the same shader",
        ".metal .msl",
        r"# *include *<metal_stdlib>",
    ),
    HLSL,
    Format(
        "SPIR-V assembly", f"assemble it with `spirv-as`, {_TO_SPIRV}", ".spvasm", "OpCapability "
    ),
    Format("OpenCL C", "write the kernel as a GLSL compute shader", ".cl", r"(__)?kernel void\b"),
    Format("a picture", "give it to `asbru run SHADER --texture`", ".png .jpg .jpeg .tga"),
    RAW,
    GLSL,
)
_DOCUMENT_KEYS: Final = {'"asbru-report"': REPORT, '"blobs"': CAPTURE, '"vertices"': SCENE}
_VULKAN_ONLY: Final = re.compile(
    r"\b(push_constant|constant_id|input_attachment_index|local_size_[xyz]_id|[iu]?subpassInput"
    r"|gl_(Vertex|Instance|View)Index|buffer_reference|nonuniformEXT)\b|[(,] *set *="
    r"|\buniform +(\w+p +)?(texture\w+|sampler) |GL_EXT_(multiview|buffer_reference)"
    r"|GL_EXT_(shader_explicit_arithmetic|shader_(8|16)bit|nonuniform|scalar_block|samplerless)"
)


def identify(name: str, data: bytes) -> Format | None:
    """By its magic number, or else its suffix, or else a line that only one language has."""
    if is_container(data):
        return BINARY
    if is_spirv(name, data):
        return SPIRV
    if is_document(name, data):
        text = document_text(data, name)
        return next((format for key, format in _DOCUMENT_KEYS.items() if key in text), JSON)
    suffix, text = PurePath(name).suffix.lower(), decode_text(data)
    for format in _TEXT_FORMATS:
        if suffix in format.suffixes.split():
            return format
    if stage_of(name) and re.search(GLSL.pattern, text):
        return GLSL
    for format in _TEXT_FORMATS:
        if format.pattern and re.search(f"^[ \t]*(?:{format.pattern})", text, re.MULTILINE):
            return format
    return GLSL if stage_of(name) else None


def check_format(file: InputFile, accepted: Collection[Format]) -> None:
    """Raise SourceError if the file is recognisably of another format."""
    format = identify(file.path, file.read())
    if format is not None and format not in accepted:
        message = f"this is {format.name}, which is not read here: {format.route}"
        raise SourceError(message, whole_file(file.path))


@contextlib.contextmanager
def expecting(file: InputFile, *accepted: Format) -> Iterator[None]:
    """Replace an error in the block with a better one if the file is of another format."""
    try:
        yield
    except SourceError:
        check_format(file, accepted)
        raise


def has_vulkan_words(text: str) -> bool:
    return _VULKAN_ONLY.search(text) is not None


def points_at_vulkan(error: SourceError) -> bool:
    """Whether a line that the error is about is GLSL which only Vulkan has."""
    places = [each.position for each in error.diagnostics]
    return any(has_vulkan_words(place.file.line(place.line)) for place in places)


def with_version_hint(error: SourceError) -> SourceError:
    """The error, which names `--glsl-version` if a guessed version is to blame."""
    first, *rest = error.diagnostics
    text = first.position.file.text
    is_guessed = not re.search(r"^[ \t]*#[ \t]*version\b|^\[require\]", text, re.MULTILINE)
    if not (is_guessed and re.search(r"GLSL (ES 1\.00|1\.10) lacks", str(error))):
        return error
    message = f"{first.message} (if your engine adds the #version, give it with --glsl-version)"
    return SourceError(message, first.position, rest)
