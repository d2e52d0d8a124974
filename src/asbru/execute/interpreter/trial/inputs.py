"""The inputs of one run, and seeded random ones that suit a program."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

import numpy as np

from asbru.execute.arrays import DTYPES, Kind, Words
from asbru.execute.engine import Triple
from asbru.execute.gl.uniforms import Uniforms
from asbru.execute.interpreter.trial import textures
from asbru.execute.interpreter.trial.quads import spread_over_quads
from asbru.execute.interpreter.trial.usage import Usage, kind_of
from asbru.execute.interpreter.variables import scalar_types
from asbru.execute.resources.textures import Sampler, Texture
from asbru.nir.ir import Shader, Variable
from asbru.source.interface import Opaque, ProgramInterface, Uniform

DEFAULT_THREADS: Final = 128
# Each style is a pool of integers; None stands for any word. Sizes, strides and indices only make
# sense together in some of them, so a caller tries several.
INTEGER_STYLES: Final[tuple[tuple[int | None, ...], ...]] = (
    (0, 1, 2, 3, 4, 5, 7, 8, 31, 32, 255, -1, -2, -128, *[None] * 10),
    (0, 1, 1, 2, 3),
    (1, 2, 3, 4, 5, 6, 7, 8),
    (4, 8, 16, 32),
    (0, 1),
    (1, 1, 1, 2, 2, 4, 64),
    (32, 64),
    (4,),
    (1,),
    (1, 1, 1, 256),
    (256,),
    (0,),
)

# The first few suit colours and coordinates; the last, sizes and distances.
_FLOAT_RANGES: Final = np.array(
    [(0, 1), (-1, 1), (0.25, 1), (-2, 4), (0, 0.125), (0.75, 1.25), (1, 4), (2, 32), (-16, 16)]
)
_USUAL_RANGES: Final = 3
_MODEST_RANGES: Final = 7
_STYLES_WITH_LANDMARKS: Final = (0, 4, 8)
_DATA_TEXTURE_SHARE: Final = 0.4
_UNIFORM_BYTES: Final = 1 << 12
_STORAGE_BYTES: Final = 1 << 18
_GRIDS: Final = ((2, 2, 2), (2, 2, 1), (2, 1, 1), (1, 1, 1))
_PAIRS: Final = ((2, 1, 1), (1, 2, 1), (1, 1, 2))


@dataclass(slots=True)
class Inputs:
    """What a shader can read. A dictionary's key is the slot or index that the shader names.

    `slots` and `variables` (of a shader that is not linked) have a row of numbers for each thread,
    or one row for all. Buffers are read as their bytes. `seed` fixes all else, such as pixel
    positions. A compute shader runs `grid` workgroups; other stages run `threads` threads.
    """

    threads: int = DEFAULT_THREADS
    grid: Triple = (1, 1, 1)
    seed: int = 0
    slots: dict[int, np.ndarray] = field(default_factory=dict)
    variables: dict[str, np.ndarray] = field(default_factory=dict)
    ubos: dict[int, np.ndarray] = field(default_factory=dict)
    ssbos: dict[int, np.ndarray] = field(default_factory=dict)
    textures: dict[int, Texture] = field(default_factory=dict)
    samplers: dict[int, Sampler] = field(default_factory=dict)
    images: dict[int, Texture] = field(default_factory=dict)
    targets: dict[int, Kind] = field(default_factory=dict)


class InputMaker:
    """Makes any number of input sets for one program."""

    def __init__(
        self, shaders: Sequence[Shader], interface: ProgramInterface | None = None
    ) -> None:
        self.usage = Usage(shaders)
        self._first = shaders[0]
        self._interface = interface or ProgramInterface()

    def make(self, seed: int, style: int = 0, threads: int = DEFAULT_THREADS) -> Inputs:
        """`style` picks one of `INTEGER_STYLES`. In the first two, no float is larger than 4."""
        numbers, usage = _Numbers(seed, style, sorted(self.usage.landmarks)), self.usage
        serial = seed * len(INTEGER_STYLES) + style
        inputs = Inputs(threads, self._grid(threads, style), serial, targets=usage.targets)
        if self._first.stage == "compute":
            inputs.threads = math.prod(inputs.grid) * math.prod(self._first.local_size)
        for slot, kind in sorted(usage.inputs.items()):
            inputs.slots[slot] = self._slot(numbers, kind, slot in usage.flat_inputs, inputs)
        for variable in usage.variables:
            if variable.mode != "out":
                inputs.variables[variable.name] = numbers.variable(variable, inputs.threads)
        inputs.ubos = self._uniform_buffers(numbers)
        sizes = dict.fromkeys(usage.storage_buffers, 0)
        sizes |= {block.index: block.size for block in self._interface.storage_blocks}
        for index, size in sorted(sizes.items()):
            count = (size + _STORAGE_BYTES) // 16 * 4
            steers = index in usage.steering_buffers and style > 0
            inputs.ssbos[index] = numbers.integers(count) if steers else numbers.versatile(count)
        self._add_textures(inputs, numbers.random, is_varied=style > 1)
        return inputs

    def _grid(self, threads: int, style: int) -> Triple:
        """Where few workgroups fit, later styles give each axis in turn a second one."""
        size = math.prod(self._first.local_size)
        grid = next((grid for grid in _GRIDS if math.prod(grid) * size <= threads), (1, 1, 1))
        return grid if style < 2 or grid == _GRIDS[0] else _PAIRS[style % 3]

    def _slot(self, numbers: _Numbers, kind: Kind, flat: bool, inputs: Inputs) -> np.ndarray:
        count = inputs.threads
        if kind == "f32":  # The vertices of a quad share a range.
            words = numbers.floats(count * 4, run=16, stray_share=0.4).view(np.uint32)
        else:
            words = numbers.integers(count * 4)
        columns = list(words.reshape(count, 4).T.copy())
        if self._first.stage == "fragment":
            columns = [spread_over_quads(column, inputs.seed, flat) for column in columns]
        return np.stack(columns, 1).view(DTYPES[kind])

    def _uniform_buffers(self, numbers: _Numbers) -> dict[int, np.ndarray]:
        declared = Uniforms(self._interface)
        for block in self._interface.uniform_blocks:
            for member in block.members:
                for element in range(
                    len(self._interface.uniform_blocks) if "[" in block.name else 1
                ):
                    declared.set(member.name, numbers.uniform(member), element)
        sizes = {block.index: block.size for block in self._interface.uniform_blocks}
        buffers: dict[int, np.ndarray] = {
            index: data[: sizes[index]] for index, data in declared.upload().items()
        }
        described = {block.index for block in self._interface.uniform_blocks if block.members}
        for index, offsets in sorted(self.usage.integer_words.items()):
            if index not in described:
                words = numbers.of("s32" if None in offsets else "f32", _UNIFORM_BYTES // 4)
                places = sorted(o // 4 for o in offsets if o is not None and o < _UNIFORM_BYTES)
                words[places] = numbers.integers(len(places))
                buffers[index] = words
        return buffers

    def _add_textures(self, inputs: Inputs, random: np.random.Generator, is_varied: bool) -> None:
        declared = self._interface.samplers
        # Small mipmaps hide a wrong coordinate, and a small texture is often fetched out of range.
        mipmaps = not is_varied or random.random() < 0.4
        is_large = is_varied and random.random() < 0.3
        of_textures = _by_index([each for each in declared if each.kind != "sampler_state"])
        of_samplers = _by_index([each for each in declared if each.kind != "texture"])
        for index, opaque in sorted((self.usage.textures | of_textures).items()):
            span = textures.COLOURS
            if is_varied and not opaque.shadow and random.random() < _DATA_TEXTURE_SHARE:
                span = tuple(random.choice(_FLOAT_RANGES).tolist())
            inputs.textures[index] = textures.random_texture(opaque, random, span, is_large)
        for index, opaque in sorted((of_samplers | self.usage.samplers).items()):
            inputs.samplers[index] = textures.random_sampler(opaque, random, mipmaps)
        images = self.usage.images | _by_index(self._interface.images)
        for index, opaque in sorted(images.items()):
            inputs.images[index] = textures.random_texture(opaque, random)


def _by_index(opaques: list[Opaque]) -> dict[int, Opaque]:
    return {each.index + n: each for each in opaques for n in range(each.count)}


class _Numbers:
    """Random numbers for one input set.

    Most floats share one range; the seed decides how many do not.
    """

    def __init__(self, seed: int, style: int, landmarks: Sequence[int]) -> None:
        self.random = np.random.default_rng([seed, style])
        self._pool = INTEGER_STYLES[style]
        if style in _STYLES_WITH_LANDMARKS:
            self._pool += tuple(landmarks)
        self._usual = (seed + style) % _USUAL_RANGES
        self._stray_share = (0.0, 0.2, 0.5, 0.1)[(seed + style) % 4]
        self._is_scenic = (seed + style) % 5 == 3
        self._ranges = _MODEST_RANGES if style < 2 else len(_FLOAT_RANGES)

    def of(self, kind: Kind, count: int) -> Words:
        return self.floats(count).view(np.uint32) if kind == "f32" else self.integers(count)

    def floats(self, count: int, run: int = 1, stray_share: float | None = None) -> np.ndarray:
        """Random floats, with one range for each `run` of them."""
        share = self._stray_share if stray_share is None else stray_share
        strays = self.random.integers(self._ranges, size=count // run + 1)
        ranges = np.where(self.random.random(len(strays)) < share, strays, self._usual)
        low, high = _FLOAT_RANGES[ranges.repeat(run)[:count]].T
        return np.asarray(self.random.uniform(low, high), np.float32)

    def integers(self, count: int) -> Words:
        picks = self.random.integers(len(self._pool), size=count)
        words = np.array([number or 0 for number in self._pool]).astype(np.uint32)[picks]
        wild = np.array([number is None for number in self._pool])[picks]
        words[wild] = self.random.integers(1 << 32, size=wild.sum())
        return words

    def versatile(self, count: int) -> Words:
        """Words that are of moderate size both as one 32-bit float and as two 16-bit ones."""
        bits = self.random.integers(1 << 32, size=count, dtype=np.uint32)
        return np.asarray((bits & np.uint32(0x81FF_8FFF)) + np.uint32(0x3E40_3000))

    def typed(self, base: str, count: int) -> np.ndarray:
        if base == "bool":
            return self.random.integers(2, size=count)
        if kind_of(base) != "f32":
            return self.integers(count).view(np.int32).astype(np.int64)
        return self.floats(count, run=4)

    def uniform(self, member: Uniform) -> np.ndarray:
        """A uniform's value.

        Some matrices are near the identity, vec4s boxes, and floats 0 or 1.
        """
        values = self.typed(member.base, member.count * member.rows * member.columns)
        if member.columns > 1 and self.random.random() < (0.9 if self._is_scenic else 0.4):
            identity = np.tile(np.eye(member.columns, member.rows).ravel(), member.count)
            return np.asarray(identity + values / 8)
        if self._is_scenic and (member.base, member.rows, member.columns) == ("float", 4, 1):
            # The first is a box around most pixels; the rest of an array keep to its scale.
            values = self.random.uniform(1, 6, len(values))
            values[:4] = self.random.uniform((-3, -3, 10, 6), (1, 1, 20, 12))
            return values
        # A product of whole matrices has no rounding errors to show how regrouping could move it.
        is_whole = self.random.random() < self._stray_share / 3 and member.columns == 1
        return values.round() if is_whole else values

    def variable(self, variable: Variable, threads: int) -> np.ndarray:
        rows = threads if variable.mode in ("in", "system") else 1
        types = scalar_types(variable.type)
        columns = [self.typed(type.base, rows).astype(np.float64) for type in types]
        return np.stack(columns, 1) if columns else np.zeros((rows, 0))
