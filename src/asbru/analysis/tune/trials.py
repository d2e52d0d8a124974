"""The inputs on which old and new source are drawn: the user's scene, varied, or generated ones.

Values are chosen by name from the original program's interface, so that a changed program, whose
layout may differ, gets the same ones.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Final, Literal

import msgspec
import numpy as np

from asbru.execute.arrays import Doubles
from asbru.execute.gl.context import Context, Device, VertexArrays
from asbru.execute.gl.objects import RGBA8, TextureObject, stored_texels
from asbru.execute.interpreter.trial.textures import random_sampler, random_texture
from asbru.execute.pipeline.state import Geometry
from asbru.execute.resources.textures import Sampler
from asbru.execute.results import Playable
from asbru.execute.scenes.quad import Quad, WithValues
from asbru.execute.scenes.scene import Scene, bind_texture
from asbru.source.interface import Opaque, ProgramInterface, Uniform

Stress = Literal["", "large times", "large coordinates", "large textures"]

SIDE: Final = 32  # pixels: a draw of this size takes hardly longer than one of a single quad
_TIME: Final = 3600.0  # an hour, in seconds
_DISTANCE: Final = 300.0  # from the origin, where 16-bit floats are a quarter apart
_TEXTURE_SIDE: Final = 1024
_CELLS: Final = 3  # along each side of the generated mesh
_STRESSES: Final[tuple[Stress, ...]] = ("", "large textures", "large times", "large coordinates")

_IS_TIME: Final = re.compile("time|clock|tick|second|frame(?!buffer)", re.IGNORECASE)
_IS_POINT: Final = re.compile("pos|eye|cam(era)?$|origin", re.IGNORECASE)
_IS_WORLD_POINT: Final = re.compile("world|pos|eye", re.IGNORECASE)
_IS_CORNER: Final = re.compile("pos|vertex$", re.IGNORECASE)
_IS_COORDINATE: Final = re.compile("uv|coord|^v?_?(st|tc)$", re.IGNORECASE)
_IS_SIZE: Final = re.compile("resolution|viewport|screen", re.IGNORECASE)
_IS_MODEL: Final = re.compile("model|world", re.IGNORECASE)
_IS_VIEW: Final = re.compile("view", re.IGNORECASE)


@dataclass(frozen=True)
class Mesh:
    """A grid of triangles over the window, with a value for each attribute or varying."""

    arrays: VertexArrays
    size: tuple[int, int]

    def start(self, device: Device, format: str = RGBA8) -> Context:
        return Quad(self.size).start(device, format)

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        device.draw(context, "draw", Geometry("triangles", 6 * _CELLS**2), self.arrays)
        return None


@dataclass(frozen=True, eq=False)
class Trial:
    """`base`, with some uniforms and textures replaced. `kind` is how the user is told of it."""

    kind: str
    base: Playable
    uniforms: dict[str, Doubles] = field(default_factory=dict)
    textures: dict[str, TextureObject] = field(default_factory=dict)
    stress: Stress = ""

    def start(self, device: Device, format: str = RGBA8) -> Context:
        context = self.base.start(device, format)
        for name, values in self.uniforms.items():
            context.uniforms.set(name, values)
        for name, texture in self.textures.items():
            bind_texture(context, name, texture)
        return context

    def play(self, device: Device, context: Context, probing: bool = True) -> str | None:
        return self.base.play(device, context, probing)


class TrialMaker:
    """`given` is the user's scene, script or values. `phases` names uniforms that may be times."""

    def __init__(
        self,
        interface: ProgramInterface,
        given: WithValues | None,
        phases: Collection[str],
        seed: int,
    ) -> None:
        self._interface = interface
        self._phases = phases
        self._random = np.random.default_rng(seed)
        self._given = given
        self._scene = given.inner if given and isinstance(given.inner, Scene) else None
        self._members = [
            member
            for block in interface.uniform_blocks
            for member in block.members
            if not (member.initial or member.name.startswith("gl_"))
        ]

    @property
    def has_scene(self) -> bool:
        return self._given is not None and not isinstance(self._given.inner, Quad)

    def as_given(self) -> list[Trial]:
        if self._given is None:
            return []
        if self.has_scene:
            return [Trial("the scene", self._given)]
        trial = self._generated("", is_aligned=False)
        values = replace(self._given, inner=trial)
        return [Trial("the given values", values)]

    def varied(self, count: int) -> list[Trial]:
        """Each call gives new ones. One in four has no stress."""
        stresses = (_STRESSES[number % len(_STRESSES)] for number in range(count))
        if self._scene is not None:
            return [self._variation(self._scene, stress) for stress in stresses]
        return [self._generated(stress, is_aligned=False) for stress in stresses]

    def aligned(self, steps: dict[str, tuple[float, float]]) -> Trial:
        """Pixels fall on the centres of texels, and the uniforms in `steps` have those values."""
        trial = self._generated("", is_aligned=True)
        for member in self._members:
            if member.name in steps:
                trial.uniforms[member.name] = np.resize(steps[member.name], member.rows)
        return replace(trial, kind="generated inputs with pixels on texel centres")

    def _variation(self, scene: Scene, stress: Stress) -> Trial:
        assert self._given is not None
        uniforms = {}
        for member in self._members:
            given = self._given.uniforms.get(member.name)
            given = (
                given or scene.uniforms.get(member.name) or scene.uniforms.get(member.name + "[0]")
            )
            values = np.zeros(member.count * member.rows * member.columns)
            values[: len(given or ())] = (given or [])[: len(values)]
            uniforms[member.name] = self._nudged(member, values)
        textures = {
            name: self._texture(opaque, stress, scene.textures[name].filter)
            for name, opaque in self._samplers()
            if name in scene.textures and _is_picture(opaque)
            if stress == "large textures" or self._random.random() < 0.5
        }
        small = msgspec.structs.replace(scene, size=(SIDE, SIDE), expected=None, check=None)
        base = replace(self._given, inner=small)
        return self._stressed(Trial("variations of the scene", base, uniforms, textures, stress))

    def _nudged(self, member: Uniform, values: Doubles) -> Doubles:
        """Matrices stay, or the mesh would leave the window. Switches and zeros sometimes flip."""
        random = self._random
        flips = random.random() < 0.25
        if member.base == "bool":
            return 1 - values if flips else values
        if member.base != "float" or member.columns > 1:
            return values
        if flips and not values.any():
            return random.uniform(0, 1, len(values))
        return values * random.uniform(0.7, 1.4, len(values)) if random.random() < 0.5 else values

    def _generated(self, stress: Stress, is_aligned: bool) -> Trial:
        uniforms = {member.name: self._uniform(member) for member in self._members}
        textures = {
            name: _noise(SIDE, "linear")
            if is_aligned and _is_picture(opaque)
            else self._texture(opaque, stress, "linear")
            for name, opaque in self._samplers()
        }
        mesh = Mesh(self._arrays(stress, is_aligned), (SIDE, SIDE))
        return self._stressed(Trial("generated inputs", mesh, uniforms, textures, stress))

    def _uniform(self, member: Uniform) -> Doubles:
        random, size = self._random, member.count * member.rows * member.columns
        if member.base != "float":
            return random.integers(0, 2 if member.base == "bool" else 5, size).astype(float)
        if member.columns > 1:
            identity = np.tile(np.eye(member.columns, member.rows).ravel(), member.count)
            return identity + random.uniform(-0.05, 0.05, size)
        return random.uniform(0.1, 1, size) * (SIDE if _IS_SIZE.search(member.name) else 1)

    def _arrays(self, stress: Stress, is_aligned: bool) -> VertexArrays:
        steps = np.arange(_CELLS + 1) / _CELLS
        points = np.array([(x, y) for y in steps for x in steps])
        cell = np.array([0, 1, _CELLS + 1, 1, _CELLS + 2, _CELLS + 1])
        cells = [y * (_CELLS + 1) + x for y in range(_CELLS) for x in range(_CELLS)]
        order = np.concatenate([cell + first for first in cells])
        attributes = [each.name for each in self._interface.attributes]
        arrays = {"piglit_vertex": points * 2 - 1, "piglit_texcoord": points}
        for name in attributes or [each.name for each in self._interface.varyings]:
            values = self._random.uniform(0, 1, (len(points), 4))
            if is_aligned or _IS_COORDINATE.search(name):
                values[:, :2], values[:, 3] = points, 1
            elif stress == "large coordinates" and _IS_WORLD_POINT.search(name) and not attributes:
                values[:, :3] += _DISTANCE
            arrays[name] = values
        if attributes:
            arrays[next(filter(_IS_CORNER.search, attributes), attributes[0])] = points * 2 - 1
        return {(name, 0): values[order].astype(np.float32) for name, values in arrays.items()}

    def _samplers(self) -> Iterator[tuple[str, Opaque]]:
        for opaque in self._interface.samplers:
            yield opaque.name, opaque
            yield from ((f"{opaque.name}[{n}]", opaque) for n in range(1, opaque.count))

    def _texture(self, opaque: Opaque, stress: Stress, filter: str) -> TextureObject:
        if stress == "large textures" and _is_picture(opaque):
            return _noise(_TEXTURE_SIDE, filter)
        texture = random_texture(opaque, self._random)
        sampler = random_sampler(opaque, self._random, mipmaps=False)
        return TextureObject(texture.dimension, texture.format, texture.levels[:1], sampler)

    def _stressed(self, trial: Trial) -> Trial:
        """Large coordinates move the whole world away from the origin, the camera with it."""
        shift = np.identity(4)
        shift[3, :3] = _DISTANCE  # Matrices are held column by column, and so transposed.
        for member in (each for each in self._members if each.base == "float"):
            name, values = member.name.rpartition(".")[2], trial.uniforms[member.name]
            if trial.stress == "large times":
                if member.columns == 1 and (_IS_TIME.search(name) or name in self._phases):
                    values = values + _TIME
            elif trial.stress == "large coordinates":
                is_model, is_view = _IS_MODEL.search(name), _IS_VIEW.search(name)
                if member.rows == member.columns == 4 and bool(is_model) != bool(is_view):
                    matrices = values.reshape(-1, 4, 4)
                    values = matrices @ shift if is_model else np.linalg.inv(shift) @ matrices
                elif member.columns == 1 and member.rows > 2 and _IS_POINT.search(name):
                    values = values.reshape(-1, member.rows) + shift[3, : member.rows].round(-2)
                elif member.columns == 1 and _IS_SIZE.search(name):
                    values = values * (2048 / SIDE)
            trial.uniforms[member.name] = np.ravel(values)
        return trial


def kinds_of(trials: list[Trial]) -> Counter[str]:
    return Counter(f"{x.kind} with {x.stress}" if x.stress else x.kind for x in trials)


def shared_trial(interfaces: list[ProgramInterface], size: tuple[int, int]) -> Trial:
    """Generated inputs that give each name one value, in whichever of the programs has it."""
    uniforms: dict[str, Doubles] = {}
    textures: dict[str, TextureObject] = {}
    arrays: VertexArrays = {}
    for interface in interfaces:
        (trial,) = TrialMaker(interface, None, (), 0).varied(1)
        assert isinstance(trial.base, Mesh)
        uniforms, textures = uniforms | trial.uniforms, textures | trial.textures
        arrays |= trial.base.arrays
    for name in filter(_IS_SIZE.search, uniforms):
        uniforms[name] = np.resize(size, len(uniforms[name])).astype(float)
    return Trial("generated inputs", Mesh(arrays, size), uniforms, textures)


def _is_picture(opaque: Opaque) -> bool:
    is_flat = opaque.dimension in ("2d", "external") and not opaque.arrayed
    return is_flat and opaque.base == "float" and not opaque.shadow


@cache
def _noise(side: int, filter: str) -> TextureObject:
    """Neighbouring texels differ, so a coordinate that is off by a fraction of one shows."""
    size = (min(side, 128),) * 2
    tile = stored_texels(RGBA8, np.random.default_rng(0).random((*size, 4)), size)
    texels = np.tile(tile, (1, side // size[0], side // size[0], 1))
    return TextureObject("2d", RGBA8, [texels], Sampler(filter, filter, wrap=("repeat",) * 3))
