"""Expands paths into programs: groups files, and recognises their stages and formats."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Final

from msgspec import Struct, field
from msgspec.structs import replace

from asbru.driver.combined import count_programs
from asbru.driver.shadertoy import is_shadertoy
from asbru.frontend.mesa.dumps import find_dumps
from asbru.source.diagnostics import Position, SourceError, whole_file
from asbru.source.files import decode_text, protect, read_bytes, read_stream, read_text
from asbru.source.stages import Stage

STANDARD_INPUT: Final = "-"

_STAGE_WORDS: Final[dict[Stage, tuple[str, ...]]] = {
    "vertex": ("vert", "vertex", "vs", "vsh", "vp", "glslv", "vshader"),
    "fragment": ("frag", "fragment", "fs", "fsh", "fp", "glslf", "fshader"),
    "compute": ("comp", "compute", "cs", "csh"),
}
_HLSL_SUFFIXES: Final = (".hlsl", ".slang", ".fx", ".usf")
_SELF_DESCRIBING: Final = (".shader_test", ".spv", ".nir", *_HLSL_SUFFIXES)
_GLSL_SUFFIXES: Final = (".glsl", ".essl", ".shader")
_SPIRV_MAGIC: Final = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
_DEFINITION: Final = re.compile(r"([A-Za-z_]\w*(?:\([\w, ]*\))?)(?:=(.*))?", re.ASCII)


class InputFile(Struct, frozen=True):
    """A file to read when it is needed, unless `data` already holds its bytes."""

    path: str
    data: bytes | None = None

    def read(self) -> bytes:
        return read_bytes(Path(self.path)) if self.data is None else self.data


class Input(Struct, frozen=True):
    """One program. `name` is what output calls it: the path, unless one path gives several.

    `defines` adds a variant's macros; `index` picks a program of a file that holds several.
    """

    name: str
    files: tuple[InputFile, ...]
    defines: dict[str, str] = field(default_factory=dict)
    index: int = 0

    @property
    def path(self) -> Path:
        return Path(self.files[0].path)


def input_file(path: Path) -> InputFile:
    """`-` and pipes are read now, since that can be done only once and only by this process."""
    if str(path) == STANDARD_INPUT:
        return InputFile("<stdin>", read_stream(sys.stdin.buffer, "<stdin>"))
    with contextlib.suppress(OSError):
        if path.is_fifo():
            return InputFile(str(path), read_bytes(path))
    return InputFile(str(path))


def file_input(*paths: Path | str) -> Input:
    """The one program that these files make together."""
    return Input(" + ".join(map(str, paths)), tuple(InputFile(str(path)) for path in paths))


def text_input(name: str, text: str | bytes) -> Input:
    """A program held in memory. `name` acts as its file name, so it may give the stage."""
    return Input(name, (InputFile(name, text.encode() if isinstance(text, str) else text),))


def find_inputs(
    paths: Sequence[Path | InputFile], link: bool = False, variants: Path | None = None
) -> list[Input]:
    """The programs in files, folders and `-`. A file that cannot be read fails later, alone."""
    files = [file for path in paths for file in _files_at(path)]
    for file in files:
        protect(Path(file.path))
    if link:
        inputs = [Input(" + ".join(file.path for file in files), tuple(files))]
    else:
        inputs = [program for file in files for program in _programs_in(file)]
    if variants is None:
        return inputs
    define_sets = read_variants(variants)
    return [_variant(program, defines) for program in inputs for defines in define_sets]


def is_spirv(name: str, data: bytes) -> bool:
    return data.startswith(_SPIRV_MAGIC) or name.lower().endswith(".spv")


def is_nir(name: str, data: bytes) -> bool:
    """Mesa's text is known by its content, since it comes in logs and bug reports."""
    if name.lower().endswith(".nir"):
        return True
    return not (stage_of(name) or is_shader_test(name)) and bool(find_dumps(decode_text(data)))


def is_hlsl(name: str) -> bool:
    """Slang counts."""
    return name.lower().endswith(_HLSL_SUFFIXES)


def is_shader_test(name: str) -> bool:
    return name.lower().endswith(".shader_test")


def stage_of(path: Path | str) -> Stage | None:
    """The stage in a name such as a.frag, a.FSH, a.frag.glsl or a_vs.glsl."""
    name = Path(path).name.lower()
    is_neutral = name.endswith(_GLSL_SUFFIXES + _HLSL_SUFFIXES)
    words = re.split(r"[._-]", name) if is_neutral else name.split(".")[1:]
    for word in reversed(words[-2:]):
        for stage, known in _STAGE_WORDS.items():
            if word in known:
                return stage
    return None


def parse_defines(definitions: Iterable[str]) -> dict[str, str]:
    """`NAME=VALUE` or `NAME`, which means 1. Raises ValueError."""
    defines = {}
    for definition in definitions:
        found = _DEFINITION.fullmatch(definition)
        if found is None:
            raise ValueError(f"'{definition}' is not NAME or NAME=VALUE")
        defines[found[1]] = "1" if found[2] is None else found[2]
    return defines


def read_variants(path: Path) -> list[dict[str, str]]:
    """One set of macros a line. A lone `-` is the empty set, and `#` starts a comment."""
    file = read_text(path)
    variants = []
    for number, line in enumerate(file.text.split("\n"), 1):
        try:
            words = shlex.split(line, comments=True)
            if words:
                definitions = [word.removeprefix("-D") for word in words if word not in ("-", "-D")]
                variants.append(parse_defines(definitions))
        except ValueError as error:
            raise SourceError(str(error), Position(file, number, 1)) from None
    if not variants:
        raise SourceError("no variants are listed", whole_file(file.name))
    return variants


def _variant(program: Input, defines: dict[str, str]) -> Input:
    label = " ".join(f"{name}={value}" for name, value in defines.items())
    return replace(program, name=f"{program.name} [{label}]", defines=defines)


def _files_at(path: Path | InputFile) -> list[InputFile]:
    if isinstance(path, InputFile):
        return [path]
    if str(path) == STANDARD_INPUT or not os.path.isdir(path):  # noqa: PTH112 (it never raises)
        return [input_file(path)]
    found = [InputFile(str(child)) for child in sorted(path.rglob("*")) if _is_shader(child)]
    if not found:
        message = "no shaders in this folder; asbru reads GLSL, SPIR-V, .nir and .shader_test"
        raise SourceError(message, whole_file(str(path)))
    return found


def has_shader_suffix(path: Path) -> bool:
    suffix = path.suffix.lower()
    is_known = suffix in _GLSL_SUFFIXES + _SELF_DESCRIBING or stage_of(f"a{suffix}") is not None
    return is_known and not path.name.startswith(".") and suffix != ".cs"  # That is usually C#.


def _is_shader(path: Path) -> bool:
    if not (has_shader_suffix(path) and path.is_file()):
        return False
    if is_hlsl(path.name):  # Many are only included.
        return stage_of(path) is not None or _has_entry_point(InputFile(str(path)))
    if path.suffix.lower() in _GLSL_SUFFIXES:
        return stage_of(path) is not None or _count_combined(InputFile(str(path))) > 0
    return True


def _has_entry_point(file: InputFile) -> bool:
    try:
        return re.search(rb"\[shader\(|\bmain\s*\(", file.read()) is not None
    except SourceError:
        return False


def _count_combined(file: InputFile) -> int:
    if stage_of(file.path) or file.path.lower().endswith((".shader_test", ".spv", *_HLSL_SUFFIXES)):
        return 0
    try:
        data = file.read()
        text = decode_text(data)
        return len(find_dumps(text)) or count_programs(data) or int(is_shadertoy(text))
    except SourceError:
        return 0


def _programs_in(file: InputFile) -> Iterator[Input]:
    count = _count_combined(file)
    if count < 2:
        yield Input(file.path, (file,))
    else:
        yield from (Input(f"{file.path} #{n + 1}", (file,), index=n) for n in range(count))
