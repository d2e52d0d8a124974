"""Generates inputs for `asbru precision`, for a program that has no scene."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from asbru.execute.arrays import DTYPES, Floats
from asbru.execute.errors import ExecutionError
from asbru.execute.executable import Executable
from asbru.execute.gl.context import Context, Device, VertexArrays
from asbru.execute.gl.objects import RGBA8, TextureObject
from asbru.execute.interpreter.trial.harness import Output, run_trial
from asbru.execute.interpreter.trial.inputs import INTEGER_STYLES, InputMaker
from asbru.execute.interpreter.trial.textures import random_sampler, random_texture
from asbru.execute.pipeline.state import Geometry
from asbru.execute.results import Playable
from asbru.execute.run import render
from asbru.execute.scenes.quad import Quad
from asbru.nir.ir import Shader
from asbru.source.interface import ProgramInterface

_POSITION_NAME: Final = re.compile("pos|vertex$", re.IGNORECASE)
_BUFFER_TYPES: Final = {"float16": "f2", "int": "i4", "uint": "u4"}
_CORNERS: Final = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32)

Subject = Callable[[Executable], Floats]
"""Runs a program. A picture is (height, width, 4); other results are (count, 1)."""


@dataclass(frozen=True, slots=True)
class GeneratedQuad:
    """A quad over the window, with identity matrices and random uniforms and textures."""

    size: tuple[int, int]
    seed: int

    def start(self, device: Device, format: str = RGBA8) -> Context:
        context = Quad(self.size).start(device, format)
        interface, random = device.interface or ProgramInterface(), np.random.default_rng(self.seed)
        for member in (member for block in interface.uniform_blocks for member in block.members):
            if member.initial or member.name.startswith("gl_"):
                continue
            values = random.uniform(0.25, 1, member.count * member.rows)
            if member.columns > 1:
                values = np.tile(np.eye(member.columns, member.rows).ravel(), member.count)
            context.uniforms.set(member.name, values if member.base == "float" else np.ceil(values))
        for opaque in interface.samplers:
            for unit in context.uniforms.units[opaque.name]:
                texture, sampler = random_texture(opaque, random), random_sampler(opaque, random)
                context.textures[unit, texture.dimension] = TextureObject(
                    texture.dimension, texture.format, texture.levels, sampler
                )
        return context

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        """Draws. The corners go to the attribute named as a position, or else the first."""
        names = [each.name for each in device.interface.attributes] if device.interface else []
        position = next(filter(_POSITION_NAME.search, names), names[0] if names else "")
        arrays: VertexArrays = {(name, 0): _CORNERS for name in (*names, "piglit_texcoord")}
        arrays[position, 0] = arrays["piglit_vertex", 0] = _CORNERS * 2 - 1
        device.draw(context, "draw", Geometry("triangle_strip", 4), arrays)
        return None


def drawn(playable: Playable) -> Subject:
    return lambda executable: render(executable, playable)


def on_random_inputs(shaders: Sequence[Shader], executable: Executable, seed: int) -> Subject:
    """For a program that draws nothing: the numbers that it writes, to outputs or to memory."""
    maker = InputMaker(shaders, executable.interface)
    failure = ExecutionError("it writes nothing, on any of the random inputs")
    for style in range(1, len(INTEGER_STYLES)):
        inputs = maker.make(seed, style)
        try:
            outputs = run_trial(executable, inputs, as_written=True)
        except ExecutionError as error:
            failure = error
            continue
        written = {
            name: np.broadcast_to(output.defined & output.fresh, output.words.shape)
            for name, output in outputs.items()
        }
        if any(mask.any() for mask in written.values()):
            break
    else:
        raise failure

    def results(executable: Executable) -> Floats:
        found = run_trial(executable, inputs, as_written=True)
        numbers = [
            found[name].words[mask].view(_number_type(name, found[name], executable.interface))
            for name, mask in written.items()
        ]
        return np.concatenate(numbers, dtype=np.float32)[:, None]

    return results


def _number_type(name: str, output: Output, interface: ProgramInterface) -> np.dtype[Any]:
    """A storage buffer is read as 32-bit floats, unless all its members have one other type."""
    if output.kind:
        return np.dtype(DTYPES[output.kind])
    blocks = [block for block in interface.storage_blocks if name == f"ssbo {block.index}"]
    bases = {member.base for block in blocks for member in block.members}
    return np.dtype(_BUFFER_TYPES.get(bases.pop(), "f4") if len(bases) == 1 else "f4")
