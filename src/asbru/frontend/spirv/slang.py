"""HLSL and Slang, which Slang's own compiler turns into SPIR-V for us.

It is the library inside the `slangpy` package, and needs no GPU. Unlike glslang, it keeps `half`
at 16 bits.
"""

from __future__ import annotations

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Final

from asbru.nir.ir import Shader
from asbru.source import limits
from asbru.source.diagnostics import Diagnostic, Position, SourceError, SourceFile, whole_file
from asbru.source.stages import Stage

_MISSING: Final = (
    "HLSL and Slang need Slang's compiler: pip install 'asbru[slang]', or pass a .spv file"
)
_STAGE_NUMBERS: Final = {"vertex": 1, "fragment": 5, "compute": 6}  # SlangStage
_STAGE_NAMES: Final[dict[str, Stage]] = {
    "vertex": "vertex",
    "fragment": "fragment",
    "pixel": "fragment",
    "compute": "compute",
}
# Slang lacks HLSL's minimum-precision types. Integers gain nothing from 16 bits on Mali.
_SHAPES: Final = ["", *"234", *[f"{rows}x{columns}" for rows in "234" for columns in "234"]]
_MINIMUM_PRECISION: Final = {
    f"{name}{shape}": f"{real}{shape}"
    for name, real in (("min16float", "half"), ("min16int", "int"), ("min16uint", "uint"))
    for shape in _SHAPES
}
_COMMENT: Final = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_MARKED: Final = re.compile(r'\[shader\("(\w+)"\)\](?:\s*\[[^\]]*\])*[^;{(]{0,200}?\b(\w+)\s*\(')
_ERROR: Final = re.compile(
    r"^(?:fatal )?error(?:\[\w+\])?: (.*)"
    r"(?:\n *--> (.+):(\d+):(\d+)(?:\n.*\n.*\n[ |]*\^+ ?(.*))?)?",
    re.MULTILINE,
)
_BLOCK_NAME: Final = re.compile(r"(SLANG_ParameterGroup_)?(.*?)(_std140|_std430|_natural)?")


def library() -> Path | None:
    """Finds it without importing `slangpy`, which is slow and loads graphics libraries."""
    package = importlib.util.find_spec("slangpy")
    folders = package.submodule_search_locations if package else None
    found = [path for folder in folders or [] for path in Path(folder).glob("*slang-compiler*")]
    return max(found, key=lambda path: path.stat().st_size, default=None)


def entry_points(file: SourceFile, name: str | None, stage: Stage | None) -> dict[Stage, str]:
    """What to compile: the function `name`, or else those marked `[shader]`, or else `main`."""
    text, where = _COMMENT.sub(" ", file.text), whole_file(file.name)
    chosen: dict[Stage, str] = {}
    for kind, function in _MARKED.findall(text):
        marked = _STAGE_NAMES.get(kind)
        if marked is None and function == name:
            raise SourceError(f"{kind} shaders are not supported", where)
        if marked is None or name not in (None, function) or stage not in (None, marked):
            continue
        if chosen.setdefault(marked, function) != function:
            both = f"{chosen[marked]} and {function}"
            raise SourceError(f"{both} are both {marked} shaders; choose with -e", where)
    if "compute" in chosen and len(chosen) > 1:
        raise SourceError(f"choose an entry point with -e: {', '.join(chosen.values())}", where)
    if chosen:
        return chosen
    name = name or "main"
    stage = stage or _stage_by_semantics(text, name)
    if stage is None:
        message = f"found no entry point '{name}' whose stage is clear; use -e and --stage"
        raise SourceError(message, where)
    return {stage: name}


def _stage_by_semantics(text: str, name: str) -> Stage | None:
    """From `[numthreads]`, or from the system values that the function returns."""
    for header in re.finditer(rf"\b{re.escape(name)}\s*\(([^;{{]{{0,4000}})\)([^;{{)]*)\{{", text):
        before = re.split(r"[;}]", text[max(header.start() - 400, 0) : header.start()])[-1]
        if "numthreads" in before:
            return "compute"
        results = [header[2], *re.findall(r"\bout\b[^,]*", header[1])]
        for type in re.findall(r"\w+", " ".join([*before.split()[-1:], *results])):
            results += re.findall(rf"\bstruct\s+{type}\s*\{{([^}}]*)", text)
        semantics = " ".join(results).lower()
        if "sv_target" in semantics or "sv_depth" in semantics:
            return "fragment"
        if "sv_position" in semantics:
            return "vertex"
    return None


def compile_slang(
    file: SourceFile,
    entry: str,
    stage: Stage,
    defines: dict[str, str],
    include_dirs: list[Path],
    known: dict[str, SourceFile],
) -> bytes:
    """`known` has the files that it may read, by absolute path."""
    where, path = whole_file(file.name), library()
    if path is None:
        raise SourceError(_MISSING, where)
    language = "slang" if file.name.lower().endswith(".slang") else "hlsl"
    command = [sys.executable, "-I", str(Path(__file__).with_name("slang_process.py")), str(path)]
    command += [language, os.path.abspath(file.name), entry, str(_STAGE_NUMBERS[stage])]  # noqa: PTH100
    command += ["-target", "spirv", "-g1"]
    command += [f"-D{name}={value}" for name, value in (_MINIMUM_PRECISION | defines).items()]
    command += [f"-I{folder.absolute()}" for folder in include_dirs]
    try:
        done = subprocess.run(
            command, input=file.text.encode(), capture_output=True, timeout=limits.TOOL_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SourceError(f"cannot run Slang: {error}", where) from None
    if done.returncode == 0:
        return done.stdout
    log = done.stderr.decode(errors="replace").replace("\r\n", "\n")
    found = [_diagnostic(error, where, known) for error in _ERROR.finditer(log)]
    found = found or [
        Diagnostic(f"Slang failed with status {done.returncode}: {log[-400:]}", where)
    ]
    raise SourceError(found[0].message, found[0].position, found[1 : limits.REPORTED_ERRORS])


def _diagnostic(error: re.Match[str], where: Position, known: dict[str, SourceFile]) -> Diagnostic:
    if error[2] is None:
        return Diagnostic(error[1], where)
    file = known.get(os.path.realpath(error[2])) or SourceFile(error[2])
    return Diagnostic(error[5] or error[1], Position(file, int(error[3]), int(error[4])))


def restore_names(shader: Shader) -> None:
    """Slang decorates the names of blocks. A member of a `cbuffer` goes by its own name again."""
    for variable in shader.variables:
        parts = _BLOCK_NAME.fullmatch(variable.type.name)
        if variable.mode in ("ubo", "push_const") and variable.type.base == "struct" and parts:
            if parts[1] or parts[2] == "GlobalParams":
                variable.type.name, variable.name = parts[2], ""
            else:
                variable.type.name = variable.name or parts[2]
