"""Reads inputs that are machine code already, so that any compiler's code can be costed."""

from __future__ import annotations

import functools
import operator
from typing import Final

from msgspec import Struct

from asbru.driver import formats
from asbru.driver.inputs import Input, InputFile
from asbru.isa.abi import ABSENT_IN_32_MODE, HALF_REGISTERS
from asbru.isa.architecture import architecture_of
from asbru.isa.binary import Program, load_program, save_program
from asbru.isa.errors import IsaError
from asbru.isa.gpus import DEFAULT_GPU, Gpu, gpu_with_id
from asbru.isa.metadata import Shader
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.documents import decode_document
from asbru.source.files import decode_text

NEEDS_SOURCE: Final = "this is machine code, and --lines, --advice and html need a shader's source"


class _Stage(Struct):
    shader: int


class _Draw(Struct):
    vertex: _Stage | None = None
    fragment: _Stage | None = None
    compute: _Stage | None = None


class _Capture(Struct):
    """What a cost needs of a capture."""

    shaders: list[Shader]
    draws: list[_Draw] = []


def is_machine_code(file: InputFile) -> bool:
    return _format_of(file) is not None


def _format_of(file: InputFile) -> formats.Format | None:
    format = formats.identify(file.path, file.read())
    kinds = (formats.BINARY, formats.CAPTURE, formats.ASSEMBLY, formats.RAW)
    return format if format in kinds else None


def stored_program(source: Input, gpu: Gpu) -> Program | None:
    """None if the input is source. `gpu` is for code that does not name its own."""
    file = source.files[0]
    format = _format_of(file) if len(source.files) == 1 else None
    if format is None:
        return None
    program, where = _read(file, format, gpu), whole_file(file.path)
    if gpu is not DEFAULT_GPU and gpu is not program.gpu:
        raise SourceError(f"this code is for {program.gpu.name}, not {gpu.name}", where)
    for shader in program.shaders:
        try:
            _recount(shader, program.gpu, states_registers=format is not formats.RAW)
        except IsaError as error:
            message = f"the {shader.stage} shader's code is invalid: {error}"
            raise SourceError(message, where) from None
    return program


def _recount(shader: Shader, gpu: Gpu, states_registers: bool) -> None:
    """Counts from the bits, as for asbru's own code. Mesa reports only 32 or 64 registers."""
    if shader.stats and all(stats.registers_used for stats in shader.stats):
        return
    architecture, stated = architecture_of(gpu), shader.stats
    graphs = architecture.part_steps(shader)
    architecture.infer_metadata(shader, set(Shader.__struct_fields__))
    for stats, old in zip(shader.stats, stated, strict=False):
        stats.loops, stats.spills, stats.fills = old.loops, old.spills, old.fills
    counts = []
    for stats, part, graph in zip(shader.stats, shader.parts(), graphs, strict=True):
        touched = functools.reduce(operator.or_, graph.flow.uses + graph.flow.definitions, 0)
        stats.registers_used = touched.bit_count()
        is_whole_file = bool(touched & ABSENT_IN_32_MODE) or (
            states_registers and part.work_registers > HALF_REGISTERS
        )
        counts.append(max(stats.registers_used, HALF_REGISTERS + 1 if is_whole_file else 1))
    shader.work_reg_count = counts[0]
    if shader.vs is not None:
        shader.vs.secondary_work_reg_count = counts[-1]


def _read(file: InputFile, format: formats.Format, gpu: Gpu) -> Program:
    from asbru.isa.assemble import assemble
    from asbru.isa.listing import list_binary

    data = file.read()
    if format is formats.CAPTURE:
        data = save_program(_captured(data, file.path))
    if format in (formats.BINARY, formats.CAPTURE):
        return load_program(data, file.path)
    if format is formats.ASSEMBLY:
        return assemble(decode_text(data), file.path, gpu)
    listing = list_binary(data, file.path, gpu, check=False)
    for problem in listing.problems:
        raise SourceError(f"this is not code for {gpu.name}: {problem}", whole_file(file.path))
    return assemble("\n".join(listing.lines), file.path, gpu)


def _captured(data: bytes, name: str) -> Program:
    """The driver also compiles variants that it never draws with. They are left out."""
    from asbru.execute.capture.schema import VERSION

    capture = decode_document(data, name, _Capture, VERSION)
    stages = [stage for d in capture.draws for stage in (d.vertex, d.fragment, d.compute) if stage]
    drawn = {stage.shader for stage in stages}
    shaders = [shader for shader in capture.shaders if shader.id in drawn or not drawn]
    if not shaders:
        raise SourceError("this capture has no shaders", whole_file(name))
    return Program(gpu_with_id(shaders[0].gpu_id).short_name, shaders)
