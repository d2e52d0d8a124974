"""One run of a program, in either engine, on an `Inputs`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from asbru.execute.arrays import DTYPES, EVERY, ZERO, Bytes, Kind, Mask, Words
from asbru.execute.engine import (
    Attribute,
    Batch,
    ComputeBatch,
    FragmentBatch,
    Resources,
    StorageBuffer,
    VertexBatch,
)
from asbru.execute.executable import Executable, LoadedShader
from asbru.execute.gl import sysvals
from asbru.execute.gl.uniforms import Uniforms, fill_half_copies
from asbru.execute.interpreter.program import DEFAULT_SUBGROUP_SIZE, InterpretedProgram
from asbru.execute.interpreter.trial.inputs import Inputs
from asbru.execute.interpreter.trial.quads import GivenFragments
from asbru.execute.interpreter.trial.usage import kind_of
from asbru.execute.interpreter.values import FLOATING, UNSIGNED, Vector, patterns, to_words
from asbru.execute.interpreter.variables import scalar_types
from asbru.execute.pipeline.state import Framebuffer, Surface, Viewport
from asbru.execute.resources import formats
from asbru.execute.resources.textures import Image
from asbru.nir.ir import Shader, Variable
from asbru.source import slots
from asbru.source.interface import ProgramInterface

_VIEWPORT: Final = Viewport((2.0, -3.0, 0.5), (0.0625, 0.03125, 0.125))
_SMALLEST_W: Final = 2.0**-14
_TARGET_FORMATS: Final = {"f32": "float", "s32": "sint", "u32": "uint"}
_SLOT_NUMBERS: Final = {slots.varying_name(slot): slot for slot in range(128)}


@dataclass(slots=True)
class Output:
    """One output of a run. `words` has a row for each thread, texel or word of a buffer.

    `kind` is None if it is untyped. Only `defined` rows are compared. Rows that are not `fresh`,
    such as unchanged memory, must match but do not count as results.
    """

    words: Words
    kind: Kind | None
    defined: Mask
    fresh: Mask


Outputs = dict[str, Output]


def interpreted(
    shaders: Sequence[Shader],
    interface: ProgramInterface | None = None,
    subgroup_size: int = DEFAULT_SUBGROUP_SIZE,
) -> Executable:
    loaded = {
        str(shader.stage): LoadedShader(
            InterpretedProgram(shader, subgroup_size), local_size=shader.local_size
        )
        for shader in shaders
    }
    return Executable(interface or ProgramInterface(), loaded)


def interpreters(executable: Executable) -> list[InterpretedProgram]:
    programs = (shader.program for shader in executable.shaders.values())
    return [program for program in programs if isinstance(program, InterpretedProgram)]


def run_trial(executable: Executable, inputs: Inputs, as_written: bool = False) -> Outputs:
    """Runs once.

    With `as_written` there are no helper lanes, and a position stays in clip space.
    """
    with np.errstate(all="ignore"):
        return _Trial(executable, inputs, as_written).run()


def _bytes(array: np.ndarray) -> Bytes:
    return array.flatten().view(np.uint8)


class _Trial:
    def __init__(self, executable: Executable, inputs: Inputs, as_written: bool) -> None:
        self._shaders, self._interface = executable.shaders, executable.interface
        self._inputs, self._as_written = inputs, as_written
        self._count = inputs.threads
        self._buffers = {index: _bytes(data) for index, data in inputs.ssbos.items()}
        self._texels = {index: image.levels[0].copy() for index, image in inputs.images.items()}
        self._outputs: Outputs = {}

    def run(self) -> Outputs:
        if "compute" in self._shaders:
            self._compute(self._shaders["compute"])
        varyings = self._vertices(self._shaders["vertex"]) if "vertex" in self._shaders else None
        if "fragment" in self._shaders:
            self._fragments(self._shaders["fragment"], varyings)
        elif varyings:
            for slot, words in varyings.items():
                self._note(f"output {slot}", words, self._inputs.targets.get(slot))
        for index, data in self._buffers.items():
            now, before = (_whole_words(each) for each in (data, _bytes(self._inputs.ssbos[index])))
            self._outputs[f"ssbo {index}"] = Output(now, None, EVERY, now != before)
        for index, image in self._inputs.images.items():
            now, before = self._texels[index].reshape(-1, 4), image.levels[0].reshape(-1, 4)
            self._outputs[f"image {index}"] = Output(now, image.kind, EVERY, now != before)
        return self._outputs

    def _note(
        self, name: str, words: list[Words], kind: Kind | None, threads: Mask = EVERY
    ) -> None:
        rows = np.stack([np.broadcast_to(word, self._count) for word in words], 1)
        defined = threads[:, None] & np.array([word is not ZERO for word in words])
        self._outputs[name] = Output(rows, kind, defined, EVERY)

    def _resources(self, shader: LoadedShader, first_image: int = 0) -> Resources:
        inputs = self._inputs
        resources = Resources(ubos=self._uniform_buffers(), viewport_offset=_VIEWPORT.offset)
        resources.textures, resources.samplers = inputs.textures, inputs.samplers
        for index, data in self._buffers.items():
            resources.ssbos[index] = StorageBuffer(resources.memory.map(data), len(data))
        for index, image in inputs.images.items():
            resources.images[first_image + index] = Image.mapped(
                resources.memory, image.dimension, image.format, self._texels[index]
            )
        if shader.binary:
            targets = {
                target: Surface(f"r32g32b32a32_{_TARGET_FORMATS[kind]}", np.zeros((1, 1, 4), "u4"))
                for target, kind in inputs.targets.items()
                if target < slots.RENDER_TARGETS
            }
            state = sysvals.DriverState(
                Framebuffer(1, 1, targets),
                _VIEWPORT,
                first_image,
                inputs.grid,
                is_vulkan=self._interface.api == "vulkan",
            )
            sysvals.complete(resources, shader.binary, state)
        return resources

    def _uniform_buffers(self) -> dict[int, Bytes]:
        """The compiler may have added constants and 16-bit copies behind the given bytes."""
        buffers = Uniforms(self._interface).upload()
        for index, given in self._inputs.ubos.items():
            data = _bytes(given)
            buffers[index] = np.concatenate([data, buffers.get(index, data)[len(data) :]])
        fill_half_copies(buffers, self._interface)
        return buffers

    def _given_slots(self) -> dict[int, Words]:
        """Four words a row, from any 32-bit numbers."""
        tables = {slot: np.asarray(rows) for slot, rows in self._inputs.slots.items()}
        return {
            slot: np.pad(rows.view(np.uint32), ((0, 0), (0, 4 - rows.shape[1])))
            for slot, rows in tables.items()
        }

    def _execute(self, shader: LoadedShader, batch: Batch) -> None:
        program = shader.program
        if isinstance(program, InterpretedProgram):
            variables = program.run(batch, self._given_variable)
            for variable in program.shader.variables:
                if variable.mode == "out":
                    self._note_variable(variable, variables.scalars(variable))
        elif isinstance(batch, VertexBatch):
            program.run_vertex(batch)
        elif isinstance(batch, FragmentBatch):
            program.run_fragment(batch)
        elif isinstance(batch, ComputeBatch):
            program.run_compute(batch)

    def _given_variable(self, variable: Variable) -> Vector | None:
        rows = self._inputs.variables.get(variable.name)
        if rows is None or variable.mode in ("temp", "out"):
            return None
        return [
            patterns(column.astype(FLOATING[type.bits]))
            if kind_of(type.base) == "f32"
            else column.astype(np.int64).astype(UNSIGNED[type.bits])
            for column, type in zip(rows.T, scalar_types(variable.type), strict=True)
        ]

    def _note_variable(self, variable: Variable, scalars: Vector) -> None:
        bases = [type.base for type in scalar_types(variable.type)]
        words = [to_words([x], base)[0] for x, base in zip(scalars, bases, strict=True)]
        self._note(variable.name, words, kind_of(bases[0]) if len(set(bases)) == 1 else None)

    def _compute(self, shader: LoadedShader) -> None:
        grid, size = self._inputs.grid, shader.local_size
        self._count = math.prod(grid) * math.prod(size)
        resources = self._resources(shader)
        batch = ComputeBatch(count=self._count, resources=resources, grid=grid, local_size=size)
        self._execute(shader, batch)

    def _vertices(self, shader: LoadedShader) -> dict[int, list[Words]]:
        """Runs the vertex stage. Returns the varyings by slot."""
        used = [index for each in self._interface.attributes for index in each.indices]
        shares_table = shader.machine and shader.machine.images_follow_attributes
        resources = self._resources(shader, max(used, default=-1) + 1 if shares_table else 0)
        for index, rows in self._given_slots().items():
            given = self._inputs.slots[index].dtype
            kind = next(kind for kind, dtype in DTYPES.items() if given == dtype)
            resources.attributes[index] = Attribute(rows, kind)
        numbers = np.arange(self._count, dtype=np.uint32)
        batch = VertexBatch(
            count=self._count, resources=resources, vertex_id=numbers, instance_id=numbers % 3
        )
        batch.draws_points = True  # So that the point size is written.
        self._execute(shader, batch)
        varyings = batch.varyings
        if machine := shader.machine:
            places = {out.slot: machine.varying_index(out) for out in machine.shader.varyings_out}
            varyings = {
                _SLOT_NUMBERS[slot]: varyings[index]
                for slot, index in places.items()
                if index is not None and index in varyings
            }
        self._note_position(batch.clip_position, varyings.pop(slots.POSITION, batch.position))
        size = varyings.pop(slots.POINT_SIZE, [batch.point_size])[0]
        if size is not None:
            stored = size if self._as_written else np.fmax(size.view(np.float32), 1).view("u4")
            if isinstance(shader.program, InterpretedProgram) and not self._as_written:
                stored = shader.program.model.narrowed([stored])[0]  # Mali keeps it in 16 bits.
            self._note(f"output {slots.POINT_SIZE}", [stored], "f32")
        return varyings

    def _note_position(self, clip: list[Words] | None, window: list[Words] | None) -> None:
        name = f"output {slots.POSITION}"
        if clip and not self._as_written and clip[3] is not ZERO:
            *axes, w = (word.view(np.float32) for word in clip)
            pairs = zip(axes, _VIEWPORT.scale, _VIEWPORT.offset, strict=True)
            window = [patterns(axis / w * scale + offset) for axis, scale, offset in pairs]
            window = [ZERO if old is ZERO else new for old, new in zip(clip, window, strict=False)]
            in_range = np.isfinite(w) & (abs(w) > _SMALLEST_W)
            self._note(name, [*window, patterns(1 / w)], "f32", in_range)
        elif words := clip or window:
            self._note(name, words, "f32", EVERY if self._as_written or window else ~EVERY)

    def _fragments(self, shader: LoadedShader, by_slot: dict[int, list[Words]] | None) -> None:
        inputs, varyings = self._inputs, by_slot
        if varyings is None:
            varyings = {slot: list(rows.T) for slot, rows in self._given_slots().items()}
        elif isinstance(program := shader.program, InterpretedProgram):
            # A varying is rounded at the vertices, so an error can outlast a cancellation.
            for slot, lane in sorted(program.mediump_inputs):
                if slot in varyings and varyings[slot][lane] is not ZERO:
                    varyings[slot][lane] = program.model.narrowed([varyings[slot][lane]])[0]
        if machine := shader.machine:
            # Only a descriptor converts a varying. A record keeps its bits.
            convert = formats.convert if machine.record_bytes is None else lambda _, words: words
            varyings = {
                index: convert(each.format, varyings[_SLOT_NUMBERS[each.slot]])
                for each in machine.shader.varyings_in
                if _SLOT_NUMBERS.get(each.slot) in varyings and each.format != "none"
                if (index := machine.varying_index(each)) is not None
            }
        fragments = GivenFragments(
            self._count,
            inputs.seed,
            varyings,
            by_slot is not None,
            inputs.targets,
            with_helpers=not self._as_written,
        )
        resources = self._resources(shader)
        batch = FragmentBatch(count=self._count, resources=resources, inputs=fragments)
        self._execute(shader, batch)
        alive = fragments.covered & ~(~EVERY if batch.discarded is None else batch.discarded)
        dropped = (fragments.covered & ~alive)[:, None].astype(np.uint32)
        self._outputs["discarded"] = Output(dropped, "u32", EVERY, ~EVERY)
        for target, words in batch.colors.items():
            written = alive & batch.color_masks[target]
            self._note(f"color {target}", words, batch.color_kinds[target], written)
        if batch.depth is not None:
            self._note("depth", [batch.depth], "f32", alive)


def _whole_words(data: Bytes) -> Words:
    padded = np.pad(data, (0, -len(data) % 4)) if len(data) % 4 else data
    return padded.view(np.uint32)[:, None]
