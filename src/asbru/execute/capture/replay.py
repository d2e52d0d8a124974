"""Replays a capture's draws.

Code, uniforms, vertices, samplers and fixed-function state come from the capture. What the GPU
writes is not in one, so render targets, images and buffers are the script's own objects, matched by
their bindings. The script clears, fills and probes them as it does for our code.
"""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from asbru.execute.arrays import Bytes, Words
from asbru.execute.capture import schema
from asbru.execute.engine import Attribute, Resources, StorageBuffer, Triple
from asbru.execute.errors import ExecutionError, Unsupported
from asbru.execute.executable import LoadedShader, load_shader
from asbru.execute.gl.context import Context, VertexArrays
from asbru.execute.gl.objects import TextureObject
from asbru.execute.pipeline.gpu import Gpu
from asbru.execute.pipeline.state import (
    Dispatch,
    Draw,
    Geometry,
    Link,
    RasterState,
    Stage,
    Viewport,
)
from asbru.execute.resources.textures import Image, Sampler, Texture
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.documents import read_document


class ReplayDevice:
    interface = None

    def __init__(self, path: Path, gpu: Gpu) -> None:
        self._path, self._gpu = path, gpu
        self._capture = read_document(path, schema.Capture, schema.VERSION)
        self._draws = iter(self._capture.draws)
        self._shaders: dict[int, LoadedShader] = {}
        self._blobs: dict[int, Bytes] = {}
        self._written: dict[int, TextureObject] = {}
        self._unnamed: dict[tuple[int, int], Bytes] = {}

    def draw(
        self, context: Context, command: str, geometry: Geometry, arrays: VertexArrays
    ) -> None:
        draw = next(self._draws, None)
        if not isinstance(draw, schema.Draw):
            raise self._error(f"no draw for '{command}'")
        if draw.fragment is None:
            raise Unsupported("a draw with no fragment shader")
        targets = {n: target for n, target in enumerate(draw.framebuffer.targets) if target}
        self._check(draw, context)
        context.is_vulkan = draw.framebuffer.top_down
        for number, attachment in enumerate(context.draw_framebuffer.attachments):
            if number in targets:
                self._written[targets[number].resource] = attachment.texture
        vertex = self._stage(context, draw.vertex, "vertex")
        fragment = self._stage(context, draw.fragment, "fragment")
        fragment.resources.blend_descriptors = {
            number: int.from_bytes(bytes.fromhex(target.blend_descriptor), "little")
            for number, target in targets.items()
        }
        indices = None if draw.indices is None else tuple(draw.indices)
        state = {name: getattr(draw, name) for name in schema.RASTER_FIELDS}
        work = Draw(
            Geometry(draw.mode, draw.vertex_count, draw.first_vertex, draw.instance_count, indices),
            vertex,
            fragment,
            [Link(each.output, each.input, each.format) for each in draw.varyings],
            context.draw_framebuffer.buffers,
            RasterState(viewport=Viewport(draw.viewport.scale, draw.viewport.offset), **state),
            {number: target.color_mask for number, target in targets.items()},
        )
        self._gpu.submit(work)

    def dispatch(self, context: Context, command: str, grid: Triple) -> None:
        dispatch = next(self._draws, None)
        if not isinstance(dispatch, schema.Dispatch):
            raise self._error(f"no dispatch for '{command}'")
        stage = self._stage(context, dispatch.compute, "compute")
        self._gpu.submit(Dispatch(stage, dispatch.grid, dispatch.local_size))

    def _check(self, draw: schema.Draw, context: Context) -> None:
        captured, ours = draw.framebuffer, context.draw_framebuffer.buffers
        if captured.samples > 1 or draw.stencil_test:
            raise Unsupported("multisampling" if captured.samples > 1 else "the stencil test")
        if any(target and target.blend for target in captured.targets):
            raise Unsupported("blending")
        if (captured.width, captured.height) != (ours.width, ours.height):
            raise self._error(f"its framebuffer is not {ours.width}x{ours.height}")
        shaded = range(draw.first_vertex, draw.first_vertex + draw.vertex_count)
        if any(index is not None and index not in shaded for index in draw.indices or ()):
            raise self._error("an index names a vertex that is not shaded")

    def _stage(self, context: Context, stage: schema.Stage, name: str) -> Stage:
        resources = Resources(code_address=stage.code_address)
        resources.fau = self._words(self._bytes(stage.fau), ())
        resources.ubos = {n: self._blob(b) for n, b in enumerate(stage.ubos) if b is not None}
        for index, attribute in enumerate(stage.attributes):
            if attribute and len(data := self._blob(attribute.values)):
                values = self._words(data, (len(data) // 16, 4))
                resources.attributes[index] = Attribute(
                    values, attribute.kind, attribute.per_instance
                )
        resources.textures = {n: self._texture(t) for n, t in enumerate(stage.textures) if t}
        resources.samplers = {n: _sampler(s) for n, s in enumerate(stage.samplers) if s}
        for buffer in stage.ssbos:
            data = self._buffer(context, buffer)
            resources.memory.map(data, buffer.address)
            resources.ssbos[buffer.index] = StorageBuffer(buffer.address, len(data))
        if table := stage.sample_positions:
            resources.memory.map(self._blob(table.data).copy(), table.address)
        for image in stage.images:
            resources.images[image.index] = Image.mapped(
                resources.memory, image.dimension, image.format, self._image(context, image)
            )
        return self._shader(stage.shader, name).stage(resources)

    def _shader(self, number: int, stage: str) -> LoadedShader:
        shaders = self._capture.shaders
        shader = next((s for s in shaders if (s.id, s.stage) == (number, stage)), None)
        if shader is None:
            raise self._error(f"no {stage} shader has the id {number}")
        if number not in self._shaders:
            self._bytes(shader.code)
            self._shaders[number] = load_shader(shader)
        return self._shaders[number]

    def _texture(self, texture: schema.Texture) -> Texture:
        if texture.samples > 1:
            raise Unsupported("multisampled textures")
        levels = []
        if texture.resource in self._written:
            levels = self._written[texture.resource].levels[texture.first_level :]
        levels = levels or [self._texels(level.texels, level.size) for level in texture.levels]
        levels = levels[: len(texture.levels)]
        return Texture(texture.dimension, texture.format, levels, texture.swizzle)

    def _buffer(self, context: Context, buffer: schema.StorageBuffer) -> Bytes:
        data = context.buffers.get((buffer.gl_target or "", buffer.gl_binding or 0))
        if data is not None:
            return data[buffer.offset :]
        key = (buffer.resource, buffer.offset)
        return self._unnamed.setdefault(key, self._blob(buffer.data).copy())

    def _image(self, context: Context, image: schema.Image) -> Words:
        texture = None if image.gl_binding is None else context.images.get(image.gl_binding)
        if texture is None:
            return self._texels(image.texels, image.size).copy()
        if image.level >= len(texture.levels):
            raise ExecutionError(f"image {image.index} has no level {image.level}")
        self._written[image.resource] = texture
        return texture.levels[image.level][image.first_layer :]

    def _texels(self, blob: int, size: Triple) -> Words:
        return self._words(self._blob(blob), (*reversed(size), 4))

    def _words(self, data: Bytes, shape: tuple[int, ...]) -> Words:
        if len(data) % 4 or (shape and len(data) != 4 * math.prod(shape)):
            raise self._error(f"a blob of {len(data)} bytes has the wrong size")
        return data.view(np.uint32).reshape(shape or -1)

    def _blob(self, number: int) -> Bytes:
        if number >= len(self._capture.blobs):
            raise self._error(f"there is no blob {number}")
        if number not in self._blobs:
            self._blobs[number] = self._bytes(self._capture.blobs[number])
        return self._blobs[number]

    def _bytes(self, text: str) -> Bytes:
        try:
            return np.frombuffer(bytes.fromhex(text), np.uint8)
        except ValueError as error:
            raise self._error(str(error)) from None

    def _error(self, message: str) -> SourceError:
        return SourceError(message, whole_file(str(self._path)))


def _sampler(sampler: schema.Sampler) -> Sampler:
    border = np.frombuffer(bytes.fromhex(sampler.border), np.uint32)
    state = {name: getattr(sampler, name) for name in schema.SAMPLER_FIELDS}
    return Sampler(**state, border=tuple(border.tolist()))
