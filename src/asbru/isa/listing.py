"""A whole program as text: its code, and its metadata as directives."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Final

import msgspec

from asbru.isa.abi import ALL_REGISTERS, registers_in
from asbru.isa.architecture import Architecture, architecture_of
from asbru.isa.binary import Program, is_container, load_program
from asbru.isa.environment import Environment
from asbru.isa.gpus import DEFAULT_GPU, Gpu
from asbru.isa.metadata import Shader
from asbru.isa.syntax import TEXT_VERSION
from asbru.source import limits
from asbru.source.diagnostics import SourceError, whole_file

# Other lines of the listing imply these; the assembler would guess the second group if absent.
_IMPLIED: Final = ("stage", "code", "arch", "gpu_id", "debug")
_ALWAYS_SHOWN: Final = ("preload", "push", "work_reg_count", "contains_barrier", "writes_global")
# Statistics that the assembler cannot count from the code.
NOT_COUNTED: Final = ("loops", "spills", "fills", "registers_used")


@dataclass
class Disassembly:
    """`problems` says, with byte offsets, what could be shown only as raw bytes."""

    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    programs: list[tuple[int, int]] = field(default_factory=list)  # where each starts and ends

    def add_code(self, architecture: Architecture, code: bytes, offset: int = 0) -> None:
        """List the programs from `offset` on, each with its padding."""
        after_program = False
        while offset < len(code):
            lines, end, padding, problem = architecture.disassemble(code, offset)
            if not lines:
                word = code[offset : offset + architecture.word_bytes]
                self.problems += [f"byte {offset}: {problem}"] * bool(problem)
                self.lines.append(f".bytes {word.hex()}" + f"  // {problem}" * bool(problem))
                offset, after_program = offset + len(word), False
                continue
            self.lines += [".part", ""] * after_program + lines
            after_program = code.startswith(bytes(padding), end)
            self.lines += [".unpadded"] * (not after_program)
            self.programs.append((offset, end + padding * after_program))
            offset = self.programs[-1][1]


def format_program(program: Program) -> str:
    return "\n".join(list_program(program).lines)


def list_binary(data: bytes, name: str, gpu: Gpu, check: bool) -> Disassembly:
    """List a container, or bare code for `gpu`. With `check`, broken rules are problems too."""
    if is_container(data):
        program = load_program(data, name)
        result = list_program(program)
        for shader in program.shaders if check else []:
            errors = architecture_of(program.gpu).check_shader(shader)
            result.problems += [f"{shader.stage} shader, {error}" for error in errors]
        return result
    if len(data) > limits.CODE_BYTES:
        raise SourceError(f"more than {limits.CODE_BYTES >> 20} MiB of code", whole_file(name))
    result, architecture = Disassembly(), architecture_of(gpu)
    result.lines += [f".core {gpu.name}", ""] * (gpu is not DEFAULT_GPU)
    result.add_code(architecture, data)
    for start, end in result.programs if check else []:
        broken = architecture.check(data[start:end], Environment())
        result.problems += [f"program at byte {start}, {error}" for error in broken]
    return result


def list_program(program: Program) -> Disassembly:
    result, architecture = Disassembly(), architecture_of(program.gpu)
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
            result.add_code(architecture, code[: part.end], part.offset)
        if shader.pilot is not None:
            result.lines += [".pilot", ""]
            result.add_code(architecture, bytes.fromhex(shader.pilot.code))
    return result


def _settings(shader: Shader) -> list[str]:
    defaults = msgspec.to_builtins(Shader())
    fields = msgspec.to_builtins(shader)
    known = [{key: part[key] for key in NOT_COUNTED} for part in fields["stats"]]
    fields["stats"] = known if any(any(part.values()) for part in known) else []
    if shader.pilot is not None:
        del fields["pilot"]["code"]
    preloaded = "".join(
        f" r{register}" for register in registers_in(shader.preload & ALL_REGISTERS)
    )
    return [
        f".set {name} {json.dumps(value)}"
        + (f"  //{preloaded}" if name == "preload" and value else "")
        for name, value in fields.items()
        if name in _ALWAYS_SHOWN or (name not in _IMPLIED and value != defaults[name])
    ]
