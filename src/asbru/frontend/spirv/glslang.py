"""Vulkan GLSL, which glslang turns into SPIR-V for us."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Final

from asbru.source import limits
from asbru.source.diagnostics import Diagnostic, Position, SourceError, SourceFile, whole_file
from asbru.source.stages import ShaderSource

_VERSION_LINE: Final = re.compile(r"^[ \t]*#[ \t]*version\b.*\n", re.MULTILINE)
_LOCATED_ERROR: Final = re.compile(r"ERROR: (.+?):(\d+): (?:'(.*?)' : +)?(.*)")
_MISSING: Final = (
    "Vulkan GLSL needs glslang or glslangValidator on PATH: install Debian's glslang-tools"
    " or the Vulkan SDK, or pass a .spv file"
)


def line_name(file: SourceFile) -> str:
    """What the module's `OpLine`s call a source file."""
    return re.sub(r'["\\\n]', "_", file.name)


def compile_vulkan(
    sources: list[ShaderSource], defines: dict[str, str], include_dirs: list[Path]
) -> bytes:
    """Compile and link the sources of one stage, with line information."""
    where = whole_file(sources[0].file.name)
    program = shutil.which("glslang") or shutil.which("glslangValidator")
    if program is None:
        raise SourceError(_MISSING, where)
    folders = [Path(source.file.name).parent for source in sources] + include_dirs
    command = [program, "-V", "--target-env", "vulkan1.1", "-g", "-S", sources[0].stage[:4]]
    command += [f"-D{name}={value}" for name, value in defines.items()]
    # glslang searches the last folder first.
    command += [f"-I{folder}" for folder in reversed(folders)]
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "module.spv")
        for number, source in enumerate(sources):
            copy = Path(scratch, f"{number}.glsl")
            copy.write_text(_with_line_directive(source), encoding="utf-8")
            command.append(str(copy))
        try:
            done = subprocess.run(
                [*command, "-o", str(output)],
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=limits.TOOL_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise SourceError(f"cannot run glslang: {error}", where) from None
        if done.returncode == 0 and output.exists():
            return output.read_bytes()
        found = _diagnostics(done.stdout + done.stderr, sources, scratch)
    raise SourceError(found[0].message, found[0].position, found[1 : limits.REPORTED_ERRORS])


def _with_line_directive(source: ShaderSource) -> str:
    """The text, with `#include` enabled and its lines numbered as in the user's file."""
    version = _VERSION_LINE.search(source.text)
    given = f"{source.version}{' es' * source.es}" if source.version > 100 else "450"
    head = source.text[: version.end()] if version else f"#version {given}\n"
    rest = source.text[version.end() :] if version else source.text
    line = source.first_line + (head.count("\n") if version else 0)
    directives = "#extension GL_GOOGLE_include_directive : enable\n"
    return f'{head}{directives}#line {line} "{line_name(source.file)}"\n{rest}\n'


def _diagnostics(log: str, sources: list[ShaderSource], scratch: str) -> list[Diagnostic]:
    files = {line_name(source.file): source.file for source in sources}
    first = whole_file(sources[0].file.name)
    found = []
    for line in log.splitlines():
        if not line.startswith("ERROR: ") or "compilation terminated" in line:
            continue
        located = _LOCATED_ERROR.match(line)
        if located is None:
            if "No code generated" not in line:
                found.append(Diagnostic(line.removeprefix("ERROR: ").strip(), first))
            continue
        name, number, token = located[1], int(located[2]), located[3] or ""
        file = first.file if name.startswith(scratch) else files.get(name) or SourceFile(name)
        column = max(file.line(number).find(token), 0) + 1
        message = f"'{token}': {located[4].strip()}" if token else located[4].strip()
        found.append(Diagnostic(message, Position(file, number, column)))
    return found or [Diagnostic(f"glslang failed: {log.strip()}", first)]
