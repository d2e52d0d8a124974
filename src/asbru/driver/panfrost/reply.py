"""Writes a compiled shader as the lines from which the driver fills in `pan_shader_info`.

    work_reg_count 32            a field of that structure, by its own name
    push 0 16                    the next pushed word: uniform block, byte offset
    input 32 f16 2               the next varying: Mesa's location, type, components; or `output`
    blend 0 f16 0                render target, register type, return offset
    second_source f32            the type of the second colour of dual-source blending
    message 0 1 0 2 0 0 0 0      a preloaded message: see `_message`
    statistics MESA_SHADER_...   a line for shader-db
    code 0123...                 in hex

A reply of `refused REASON` leaves the shader to Mesa. The driver works out the other fields from
the NIR, so this also checks that the code needs nothing beyond what the NIR promised.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from asbru.backend.contract import breaches
from asbru.driver.errors import InternalError
from asbru.frontend.mesa.header import Header
from asbru.frontend.mesa.locations import POINT_SIZE, varying_locations
from asbru.isa.architecture import architecture_of
from asbru.isa.binary import Program
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import MessagePreload, Shader, Varying, VertexInfo
from asbru.isa.shader_db import statistics_lines
from asbru.source import slots
from asbru.source.diagnostics import SourceError

_VERTEX_FIELDS: Final = (
    "idvs",
    "no_psiz_offset",
    "secondary_enable",
    "secondary_offset",
    "secondary_preload",
    "secondary_work_reg_count",
)
_MESSAGE_REGISTERS: Final = 4


def reply_lines(program: Program, header: Header) -> Iterator[str]:
    (shader,) = program.shaders
    _check(program, shader, header)
    for name in ("work_reg_count", "preload", "tls_size"):
        yield f"{name} {getattr(shader, name)}"
    yield f"ubo_mask {shader.ubo_mask & (1 << header.number('num_ubos')) - 1}"
    yield from [f"push {block} {offset}" for block, offset in shader.push]
    locations = varying_locations(header.number("fixed_varying_mask"))
    by_name = {slots.varying_name(slot): location for slot, location in enumerate(locations)}
    yield from [f"input {_varying(each, by_name)}" for each in shader.varyings_in]
    yield from [f"output {_varying(each, by_name)}" for each in shader.varyings_out]
    if shader.vs is not None:
        yield from [f"vs.{name} {int(getattr(shader.vs, name))}" for name in _VERTEX_FIELDS]
    if shader.cs is not None:
        yield f"cs.allow_merging_workgroups {int(shader.cs.allow_merging_workgroups)}"
    if shader.fs is not None:
        for name in ("wait_6", "wait_7", "uses_flat_shading"):
            yield f"bifrost.{name} {int(getattr(shader.fs, name))}"
        yield from [f"blend {to.target} {to.type} {to.return_offset}" for to in shader.fs.blend]
        if shader.fs.blend_src1_type != "none":
            yield f"second_source {shader.fs.blend_src1_type}"
    yield from [f"message {_message(each)}" for each in shader.message_preloads]
    yield from [f"statistics {line}" for line in statistics_lines(program)]
    yield f"code {shader.code}"


def _check(program: Program, shader: Shader, header: Header) -> None:
    pushable = header.number("pushable_ubos")
    if any(not pushable >> block & 1 for block, _ in shader.push):
        raise SourceError("the code pushes words that this driver does not")
    if shader.sysvals and shader.ubo_count > header.number("num_ubos"):
        raise SourceError("the code needs system values, which Mesa has not provided")
    if shader.vs is not None:
        _check_split(shader.vs, header, program.gpu)
    for problem in [*breaches(program), *architecture_of(program.gpu).check_shader(shader)]:
        raise InternalError(str(problem))


def _check_split(vs: VertexInfo, header: Header, gpu: Gpu) -> None:
    is_wanted = not header.number("no_idvs")
    if vs.idvs and not is_wanted:
        raise SourceError("the driver wants this vertex shader in one piece")
    if is_wanted and gpu.always_splits_vertices and not vs.idvs:
        raise SourceError("the driver wants this vertex shader split, but it has no outputs")
    if vs.idvs and not vs.writes_point_size and POINT_SIZE in header.bit_set("outputs_written"):
        raise SourceError("the driver expects a point size, which the shader never stores")


def _varying(varying: Varying, locations: dict[str, int]) -> str:
    """Its format is spelled as Gallium's, such as `r16g16_float`."""
    channels, _, kind = varying.format.partition("_")
    return f"{locations[varying.slot]} {kind[0]}{channels[1:3]} {len(channels) // 3}"


def _message(preload: MessagePreload) -> str:
    fields = (
        preload.register // _MESSAGE_REGISTERS,
        preload.varying_index,
        preload.fp16,
        preload.num_components,
        preload.texture,
        preload.texture_index,
        preload.skip,
        preload.zero_lod,
    )
    return " ".join(str(int(field)) for field in fields)
