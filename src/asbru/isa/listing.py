"""A whole program as text: its code, and its metadata as directives."""

from __future__ import annotations

import json
from typing import Final

import msgspec

from asbru.isa.bifrost.rules.legality import Setting, check_code, check_shader
from asbru.isa.bifrost.text.disassemble import Disassembly, disassemble_code
from asbru.isa.bifrost.text.syntax import TEXT_VERSION
from asbru.isa.binary import Program, is_container, load_program
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import Shader
from asbru.source import limits
from asbru.source.diagnostics import SourceError, whole_file

# Other lines of the listing imply these; the assembler would guess the second group if absent.
_IMPLIED: Final = ("stage", "code", "arch", "gpu_id", "debug")
_ALWAYS_SHOWN: Final = ("preload", "push", "work_reg_count", "contains_barrier", "writes_global")
# Statistics that the assembler cannot count from the code.
_NOT_COUNTED: Final = ("loops", "spills", "fills", "registers_used")


def format_program(program: Program) -> str:
    return "\n".join(list_program(program).lines)


def list_binary(data: bytes, name: str, gpu: Gpu, check: bool) -> Disassembly:
    """List a container, or bare code for `gpu`. With `check`, broken rules are problems too."""
    if is_container(data):
        program = load_program(data, name)
        result = list_program(program)
        for shader in program.shaders if check else []:
            errors = check_shader(shader, program.gpu)
            result.problems += [f"{shader.stage} shader, {error}" for error in errors]
        return result
    if len(data) > limits.CODE_BYTES:
        raise SourceError(f"more than {limits.CODE_BYTES >> 20} MiB of code", whole_file(name))
    result = Disassembly()
    disassemble_code(data, result)
    for start, end in result.programs if check else []:
        errors = check_code(data[start:end], gpu, Setting())
        result.problems += [f"program at byte {start}, {error}" for error in errors]
    return result


def list_program(program: Program) -> Disassembly:
    result = Disassembly()
    result.lines += [f".version {TEXT_VERSION}", f".core {program.gpu.name}"]
    if interface := msgspec.to_builtins(program.interface):
        result.lines.append(f".interface {json.dumps(interface)}")
    result.lines.append("")
    for shader in program.shaders:
        result.lines += [f".shader {shader.stage}", *_settings(shader), ""]
        code = shader.machine_code()
        for index, part in enumerate(shader.parts()):
            if index:
                result.lines += [".varying", ""]
            disassemble_code(code, result, part.offset, part.end)
        if shader.pilot is not None:
            result.lines += [".pilot", ""]
            disassemble_code(bytes.fromhex(shader.pilot.code), result)
    return result


def _settings(shader: Shader) -> list[str]:
    defaults = msgspec.to_builtins(Shader())
    fields = msgspec.to_builtins(shader)
    known = [{key: part[key] for key in _NOT_COUNTED} for part in fields["stats"]]
    fields["stats"] = known if any(any(part.values()) for part in known) else []
    if shader.pilot is not None:
        del fields["pilot"]["code"]
    preloaded = "".join(f" r{register}" for register in range(64) if shader.preload >> register & 1)
    return [
        f".set {name} {json.dumps(value)}"
        + (f"  //{preloaded}" if name == "preload" and value else "")
        for name, value in fields.items()
        if name in _ALWAYS_SHOWN or (name not in _IMPLIED and value != defaults[name])
    ]
