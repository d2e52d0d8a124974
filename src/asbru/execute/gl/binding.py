"""Turns GL state into the hardware state of a draw, for a program that we compiled."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Final

import numpy as np

from asbru.execute.arrays import Bytes, Kind
from asbru.execute.engine import Attribute, Resources, StorageBuffer, Triple
from asbru.execute.errors import Unsupported
from asbru.execute.executable import Executable
from asbru.execute.gl import stand_ins, sysvals
from asbru.execute.gl.context import Context, VertexArrays
from asbru.execute.gl.objects import TextureObject, missing_texture, vertex_rows
from asbru.execute.gl.uniforms import split_index
from asbru.execute.pipeline.gpu import Gpu
from asbru.execute.pipeline.state import Dispatch, Draw, Geometry, Link, Stage
from asbru.execute.resources.textures import Image
from asbru.execute.simulator.machine import Machine
from asbru.isa import metadata
from asbru.source import features, interface, slots, state
from asbru.source.diagnostics import SourceError

_DEFAULT_ATTRIBUTES: Final = {"gl_Color": [1, 1, 1, 1], "gl_Normal": [0, 0, 1, 1]}
# The arrays of `draw rect` go to these names or, failing that, to this location.
_ALIASES: Final = (("piglit_vertex", "gl_Vertex", 0), ("piglit_texcoord", "gl_MultiTexCoord0", 1))
_UNCONVERTED: Final = "r32g32b32a32_uint"
_SLOTS: Final = {slots.varying_name(slot): slot for slot in range(slots.FIRST_VARYING, 128)}


@dataclass(slots=True)
class Origins:
    """A stage's variant and the GL objects behind its tables, which a capture must name."""

    binary: metadata.Shader | None = None
    textures: dict[int, TextureObject] = field(default_factory=dict)
    images: dict[int, tuple[int, TextureObject]] = field(default_factory=dict)
    buffers: dict[int, tuple[str, int, Bytes]] = field(default_factory=dict)


Observer = Callable[[Context, str, Draw | Dispatch, dict[str, Origins]], None]


def why_undrawable(program: interface.ProgramInterface) -> str:
    """Empty if the simulated pipeline has all that the program needs."""
    lacking = (features.DEPTH_STENCIL_FETCH, features.PIXEL_LOCAL_STORAGE)
    missing = [name for name in program.features if name in lacking]
    return f"the simulator cannot draw with {features.in_words(missing)}" if missing else ""


class CompiledDevice:
    """`observer` sees each draw, with the origins of each stage, just before it runs."""

    def __init__(self, executable: Executable, gpu: Gpu, observer: Observer | None = None) -> None:
        self.interface = executable.interface
        self._shaders = executable.shaders
        self._gpu, self._observer = gpu, observer
        self._origins: dict[str, Origins] = {}
        self._compile_variant = executable.variant
        self._variants: dict[tuple[int, ...], CompiledDevice] = {}

    def draw(
        self, context: Context, command: str, geometry: Geometry, arrays: VertexArrays
    ) -> None:
        if "compute" in self._shaders:
            raise SourceError("a compute shader cannot draw")
        if reason := why_undrawable(self.interface):
            raise SourceError(reason)
        device = self._variant_for(context)
        if device is not self:
            context = replace(context, uniforms=context.uniforms.copied_to(device.interface))
        device._draw(context, command, geometry, arrays)

    def _variant_for(self, context: Context) -> CompiledDevice:
        """As a driver does, compile again if the code depends on state that has changed."""
        assumed = self.interface.state
        wanted = {name: context.compiled_state.get(name, assumed[name]) for name in assumed}
        if state.RENDER_TARGETS in wanted:
            bound = len(context.draw_framebuffer.attachments)
            wanted[state.RENDER_TARGETS] = max(bound, assumed[state.RENDER_TARGETS])
        if wanted == assumed:
            return self
        if self._compile_variant is None:
            flags = [f"--state {name}={n}" for name, n in wanted.items() if n != assumed[name]]
            raise SourceError(f"this draw needs the program compiled with {' '.join(flags)}")
        key = tuple(wanted.values())
        if key not in self._variants:
            executable = self._compile_variant(wanted)
            self._variants[key] = CompiledDevice(executable, self._gpu, self._observer)
        return self._variants[key]

    def _draw(
        self, context: Context, command: str, geometry: Geometry, arrays: VertexArrays
    ) -> None:
        fragment = self._stage(context, "fragment") if "fragment" in self._shaders else None
        if "vertex" in self._shaders:
            vertex = self._stage(context, "vertex", first_vertex=geometry.first_vertex)
            vertex.resources.attributes = self._attributes(arrays)
        elif context.compiled_state.get(state.CLIP_PLANES):
            raise Unsupported("clip planes with no vertex shader")
        else:
            program = stand_ins.FixedVertex(self.interface, context.projection, arrays)
            vertex = Stage(program, Resources())
        draw = Draw(
            geometry,
            vertex,
            fragment
            or Stage(stand_ins.FixedFragment(self.interface, context.compiled_state), Resources()),
            self._links(),
            context.draw_framebuffer.buffers,
            context.raster,
            program_point_size=context.program_point_size,
            blend=context.blend,
        )
        self._submit(context, command, draw)

    def dispatch(self, context: Context, command: str, grid: Triple) -> None:
        if "compute" not in self._shaders:
            raise SourceError("the program has no compute shader")
        stage = self._stage(context, "compute", grid)
        self._submit(context, command, Dispatch(stage, grid, self._shaders["compute"].local_size))

    def _submit(self, context: Context, command: str, work: Draw | Dispatch) -> None:
        if self._observer:
            self._observer(context, command, work, self._origins)
        self._gpu.submit(work)

    def _stage(
        self, context: Context, name: str, grid: Triple = (0, 0, 0), first_vertex: int = 0
    ) -> Stage:
        shader = self._shaders[name]
        # Binaries stored by the first release have this uniform if they use origin_upper_left.
        context.uniforms.set("gl_FramebufferHeight", context.draw_framebuffer.buffers.height)
        viewport = context.raster.viewport
        resources = Resources(ubos=context.uniforms.upload(), viewport_offset=viewport.offset)
        origins = self._origins[name] = Origins(shader.binary)
        first_image = 0
        if shader.machine and shader.machine.images_follow_attributes and name == "vertex":
            indices = [index for each in self.interface.attributes for index in each.indices]
            first_image = max(indices, default=-1) + 1
        self._bind_buffers(context, resources, origins)
        self._bind_textures(context, resources, origins)
        self._bind_images(context, resources, origins, first_image)
        if shader.binary:
            framebuffer, counts = context.draw_framebuffer.buffers, self._gpu.pilot_counts
            driver = sysvals.DriverState(
                framebuffer, viewport, first_image, grid, counts, context.is_vulkan, first_vertex
            )
            sysvals.complete(resources, shader.binary, driver)
        return shader.stage(resources)

    def _bind_buffers(self, context: Context, resources: Resources, origins: Origins) -> None:
        sets: dict[int, int] = {}
        for block in self.interface.storage_blocks:
            target = "atomic_counter" if block.atomic_counters else "storage"
            binding = block.binding
            if context.is_vulkan:  # A script has no way to name an element of a descriptor array.
                binding += split_index(block.name)[1]
            data = context.buffers.get((target, binding))
            if data is not None:
                if sets.setdefault(binding, block.set) != block.set:
                    raise Unsupported(f"storage buffers at binding {binding} of two sets")
                resources.ssbos[block.index] = StorageBuffer(resources.memory.map(data), len(data))
                origins.buffers[block.index] = (target, binding, data)

    def _bind_textures(self, context: Context, resources: Resources, origins: Origins) -> None:
        """Binds textures.

        A separate sampler takes its unit's state, or else the first texture's.
        """
        for opaque in self.interface.samplers:
            dimension = _dimension(opaque)
            for index, unit in enumerate(context.uniforms.units[opaque.name], opaque.index):
                texture = context.textures.get((unit, dimension))
                if opaque.kind == "sampler_state":
                    texture = texture or next(iter(context.textures.values()), None)
                texture = texture or missing_texture(dimension, _kind(opaque.base))
                if opaque.kind != "sampler_state":
                    resources.textures[index] = texture.view()
                    origins.textures[index] = texture
                if opaque.kind != "texture":
                    resources.samplers[index] = replace(
                        texture.sampler, seamless_cube_map=context.seamless_cube_maps
                    )

    def _bind_images(
        self, context: Context, resources: Resources, origins: Origins, first: int
    ) -> None:
        for opaque in self.interface.images:
            for index, unit in enumerate(context.uniforms.units[opaque.name], first + opaque.index):
                texture = context.images.get(unit)
                texture = texture or missing_texture(_dimension(opaque), _kind(opaque.base))
                resources.images[index] = Image.mapped(
                    resources.memory, texture.dimension, texture.format, texture.levels[0]
                )
                origins.images[index] = (unit, texture)

    def _attributes(self, arrays: VertexArrays) -> dict[int, Attribute]:
        declared = self.interface.attributes
        names = {attribute.name for attribute in declared}
        arrays = dict(arrays)
        for name, built_in, location in _ALIASES:
            if (name, 0) in arrays and name not in names:
                others = (each.name for each in declared if each.location == location)
                alias = built_in if built_in in names else next(others, name)
                arrays.setdefault((alias, 0), arrays[name, 0])
        attributes = {}
        for attribute in declared:
            kind = _kind(attribute.base)
            default = [_DEFAULT_ATTRIBUTES.get(attribute.name, [0, 0, 0, 1])]
            for column, index in enumerate(attribute.indices):
                values = arrays.get((attribute.name, column))
                if index >= 0 and (values is not None or index not in attributes):
                    rows = vertex_rows(np.asarray(default if values is None else values), kind)
                    attributes[index] = Attribute(rows, kind)
        return attributes

    def _links(self) -> list[Link] | None:
        """Stand-ins and the interpreter number varyings by slot; machine code has its own order."""
        vertex, fragment = (self._machine(name) for name in ("vertex", "fragment"))
        if vertex is None and fragment is None:
            return None
        outputs: Mapping[str, int | None] = _SLOTS
        if vertex is not None:
            outputs = {each.slot: vertex.varying_index(each) for each in vertex.shader.varyings_out}
        inputs: list[tuple[str, int | None, str]]
        if fragment is None:
            inputs = [(slot, index, _UNCONVERTED) for slot, index in _SLOTS.items()]
        else:
            converts = fragment.record_bytes is None
            inputs = [
                (each.slot, fragment.varying_index(each), each.format if converts else _UNCONVERTED)
                for each in fragment.shader.varyings_in
                if each.format != "none"
            ]
        return [
            Link(output, index, format)
            for slot, index, format in inputs
            if index is not None and (output := outputs.get(slot)) is not None
        ]

    def _machine(self, stage: str) -> Machine | None:
        return self._shaders[stage].machine if stage in self._shaders else None


def _kind(base: str) -> Kind:
    return "u32" if base.startswith("uint") else "s32" if base.startswith("int") else "f32"


def _dimension(opaque: interface.Opaque) -> str:
    plain = "2d" if opaque.dimension in ("", "external", "subpass", "ms") else opaque.dimension
    return plain + "_array" * opaque.arrayed
