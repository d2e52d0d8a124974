"""Writes our own code and each draw's hardware state as a capture."""

from __future__ import annotations

import gzip
from collections.abc import Callable
from typing import Final, TypeVar

import msgspec
import numpy as np

from asbru.execute.arrays import Bytes, Kind, Words
from asbru.execute.capture import schema
from asbru.execute.engine import Attribute, Resources
from asbru.execute.errors import Unsupported
from asbru.execute.executable import Executable
from asbru.execute.gl.binding import Origins
from asbru.execute.gl.context import Context
from asbru.execute.gl.objects import TextureObject
from asbru.execute.gl.sysvals import CENTRE_SAMPLE
from asbru.execute.pipeline.state import Dispatch, Draw, Geometry
from asbru.execute.resources import formats
from asbru.execute.resources.textures import Sampler, Texture
from asbru.isa.architecture import architecture_of
from asbru.isa.gpus import gpu_with_id
from asbru.source.diagnostics import SourceError

_Entry = TypeVar("_Entry")
_Stored = TypeVar("_Stored")
_ATTRIBUTE_FORMATS: Final[dict[Kind, str]] = {
    "f32": "r32g32b32a32_float",
    "s32": "r32g32b32a32_sint",
    "u32": "r32g32b32a32_uint",
}


class Recorder:
    """Unlike a driver's capture, ours holds every resource's true bytes at each draw.

    So each draw lists all its buffers and images in `cpu_writes`, and no texture is `gpu_written`.
    """

    def __init__(self, executable: Executable) -> None:
        binaries = [shader.binary for shader in executable.shaders.values() if shader.binary]
        if {binary.stage for binary in binaries} not in ({"compute"}, {"vertex", "fragment"}):
            raise SourceError("only machine code of a whole program can be recorded")
        self._shaders = binaries
        gpu = gpu_with_id(binaries[0].gpu_id)
        self.gpu, self._statistic_names = gpu.short_name, architecture_of(gpu).statistic_names
        self._draws: list[schema.Draw | schema.Dispatch] = []
        self._blobs: dict[bytes, int] = {}
        self._resources: list[object] = []

    def observe(
        self, context: Context, command: str, work: Draw | Dispatch, origins: dict[str, Origins]
    ) -> None:
        if isinstance(work, Dispatch):
            stage = self._stage("compute", work.compute.resources, origins)
            writes = self._writes(stage)
            self._draws.append(schema.Dispatch(command, writes, work.grid, work.local_size, stage))
            return
        geometry = work.geometry
        first, second = origins["vertex"].binary, origins["fragment"].binary
        assert first is not None and second is not None
        outputs = {each.slot: each.index for each in first.varyings_out}
        varyings = [
            schema.Varying(outputs[each.slot], each.index, each.format, _unless_none(each.offset))
            for each in second.varyings_in
            if each.slot in outputs and each.format != "none"
        ]
        sized = geometry.mode == "points" and first.vs is not None and first.vs.writes_point_size
        if sized and not work.program_point_size:
            raise Unsupported("recording gl_PointSize with GL_PROGRAM_POINT_SIZE off")
        vertex = self._stage("vertex", work.vertex.resources, origins)
        vertex.attributes = _table(
            work.vertex.resources.attributes, lambda _, each: self._attribute(each, geometry)
        )
        fragment = self._stage("fragment", work.fragment.resources, origins)
        self._draws.append(
            schema.Draw(
                command=command,
                cpu_writes=self._writes(vertex) + self._writes(fragment),
                mode=geometry.mode,
                first_vertex=geometry.first_vertex,
                vertex_count=geometry.vertex_count,
                instance_count=geometry.instance_count,
                indices=None,
                vertex=vertex,
                fragment=fragment,
                varyings=varyings,
                varying_stride=_unless_none(_varying_stride(work)),
                framebuffer=self._framebuffer(context, work),
                viewport=schema.Viewport(work.raster.viewport.scale, work.raster.viewport.offset),
                **{name: getattr(work.raster, name) for name in schema.RASTER_FIELDS},
            )
        )

    def encode(self) -> bytes:
        blobs = [blob.hex() for blob in self._blobs]
        shaders = [
            msgspec.structs.replace(binary, id=number, debug=None)
            for number, binary in enumerate(self._shaders, 1)
        ]
        capture = schema.Capture(shaders, self._draws, blobs, self.gpu)
        document = msgspec.to_builtins(capture)
        for shader in document["shaders"]:
            for key in ("vs", "fs", "cs", "pilot", "debug"):
                if shader[key] is None:  # The format leaves these out, rather than null.
                    del shader[key]
            for stats in shader["stats"]:
                stats.update({new: stats.pop(old) for old, new in self._statistic_names.items()})
        return gzip.compress(msgspec.json.encode(document), 6, mtime=0)

    def _stage(self, name: str, resources: Resources, every: dict[str, Origins]) -> schema.Stage:
        origins = every[name]
        shader = origins.binary
        assert shader is not None
        if shader not in self._shaders:
            self._shaders.append(shader)
        stage = schema.Stage(
            self._shaders.index(shader) + 1,
            resources.code_address,
            resources.fau.tobytes().hex(),
            _table(resources.ubos, lambda _, data: self._blob(data)),
            textures=_table(resources.textures, lambda n, t: self._texture(t, origins.textures[n])),
            samplers=_table(resources.samplers, lambda _, sampler: _sampler(sampler)),
        )
        for index, (target, binding, data) in origins.buffers.items():
            address, resource = resources.ssbos[index].address, self._resource(data)
            stage.ssbos.append(
                schema.StorageBuffer(index, resource, 0, address, self._blob(data), target, binding)
            )
        for index, (unit, texture) in origins.images.items():
            image, level = resources.images[index], self._level(texture.levels[0])
            described = (self._resource(texture), image.dimension, image.format, image.kind)
            stage.images.append(schema.Image(index, *described, level.size, level.texels, unit))
        for row, sysval in enumerate(shader.sysvals):
            if sysval.name == "SAMPLE_POSITIONS" and shader.sysval_ubo is not None:
                address = int(resources.ubos[shader.sysval_ubo].view(np.uint64)[2 * row])
                stage.sample_positions = schema.Table(address, self._blob(CENTRE_SAMPLE))
        return stage

    def _writes(self, stage: schema.Stage) -> list[schema.CpuWrite]:
        sizes = list(map(len, self._blobs)) if stage.ssbos else []
        buffers = [schema.CpuWrite(each.resource, 0, sizes[each.data]) for each in stage.ssbos]
        textures = [each for each in (*stage.images, *stage.textures) if each]
        return buffers + [schema.CpuWrite(each.resource, 0, -1) for each in textures]

    def _attribute(self, attribute: Attribute, geometry: Geometry) -> schema.Attribute:
        rows = np.broadcast_to(attribute.values, (geometry.vertex_count, 4))
        kind = attribute.kind
        return schema.Attribute(_ATTRIBUTE_FORMATS[kind], kind, self._blob(rows))

    def _texture(self, texture: Texture, origin: TextureObject) -> schema.Texture:
        return schema.Texture(
            self._resource(origin),
            texture.dimension,
            texture.format,
            texture.kind,
            texture.swizzle,
            [self._level(level) for level in texture.levels],
            first_level=min(origin.base_level, len(origin.levels) - 1),
        )

    def _level(self, texels: Words) -> schema.Level:
        depth, height, width, _ = texels.shape
        return schema.Level((width, height, depth), self._blob(texels))

    def _framebuffer(self, context: Context, draw: Draw) -> schema.Framebuffer:
        descriptors = draw.fragment.resources.blend_descriptors
        targets: list[schema.Target | None] = [
            schema.Target(
                self._resource(attachment.texture),
                attachment.level,
                attachment.layer,
                attachment.texture.format,
                formats.kind(attachment.texture.format),
                descriptors[number].to_bytes(8, "little").hex(),
                blend=draw.blend != "none",
            )
            for number, attachment in enumerate(context.draw_framebuffer.attachments)
        ]
        buffers = draw.framebuffer
        depth_format = "none" if buffers.depth is None else "z24_unorm_s8_uint"
        return schema.Framebuffer(
            buffers.width, buffers.height, targets, 1, depth_format, context.is_vulkan
        )

    def _blob(self, data: Bytes | Words) -> int:
        return self._blobs.setdefault(data.tobytes(), len(self._blobs))

    def _resource(self, owner: object) -> int:
        for number, known in enumerate(self._resources, 1):
            if known is owner:
                return number
        self._resources.append(owner)
        return len(self._resources)


def _unless_none(number: int | None) -> int | msgspec.UnsetType:
    return msgspec.UNSET if number is None else number


def _varying_stride(draw: Draw) -> int | None:
    """Without a varying program there is no record, whatever the fragment shader reads."""
    written = draw.vertex.record_bytes
    return written and max(written, draw.fragment.record_bytes or 0)


def _table(
    entries: dict[int, _Entry], describe: Callable[[int, _Entry], _Stored]
) -> list[_Stored | None]:
    size = max(entries, default=-1) + 1
    return [describe(n, entries[n]) if n in entries else None for n in range(size)]


def _sampler(sampler: Sampler) -> schema.Sampler:
    state = {name: getattr(sampler, name) for name in schema.SAMPLER_FIELDS}
    return schema.Sampler(**state, border=np.array(sampler.border, np.uint32).tobytes().hex())
