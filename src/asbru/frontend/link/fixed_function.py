"""Lowers clipping, culling and colour selection, which Mali's fixed function lacks, to shader code.

The vertex shader hands each distance on as a varying, and the fragment shader tests it:

    gl_ClipDistance[0] = d;     ->    vertex:    gl_ClipTest[0] = d;
                                      fragment:  if (gl_ClipTest[0] < 0.0) demote;

It runs on variables, before they are given slots. Each shader must be a single function.
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins.fragments import width
from asbru.frontend.builtins.geometry import dot
from asbru.frontend.link.ports import Port, StagePorts, Vector
from asbru.nir import walk
from asbru.nir.builder import Builder
from asbru.nir.clone import copy_variable
from asbru.nir.ir import Instr, Shader
from asbru.source import state, types
from asbru.source.diagnostics import Position, SourceError
from asbru.source.interface import CLIP_TEST, CULL_TEST
from asbru.source.state import State

BACK_COLOURS: Final = {"gl_Color": "gl_BackColor", "gl_SecondaryColor": "gl_BackSecondaryColor"}


class FixedFunction:
    """`assumed` collects the state that the code depends on, and `changed` the edited shaders."""

    def __init__(self, wanted: State) -> None:
        self._wanted = wanted
        self.assumed: State = {}
        self.changed: list[Shader] = []

    def consult(self, name: str, default: int) -> int:
        value = self.assumed[name] = self._wanted.get(name, default)
        return value

    def lower(self, vertex: StagePorts | None, fragment: StagePorts | None) -> None:
        if fragment is not None:
            self._select_colours(vertex, fragment)
        if vertex is None:
            return
        _check_count(vertex)
        b = Builder(vertex.shader)
        distances = self._clip_distances(b, vertex)
        culls = [_load(b, vector) for vector in _written(vertex, "gl_CullDistance").values()]
        # Interpolating these gives 0 all over a primitive only if every vertex is outside.
        insides = [b.b2f32(b.fge(distance, 0.0)) for distance in culls]
        for name, values in ((CLIP_TEST, distances), (CULL_TEST, insides)):
            if values:
                _store_array(b, name, values)
                self.changed.append(vertex.shader)
                if fragment is not None:
                    _test_fragments(fragment.shader, name, len(values), b.position)
                    self.changed.append(fragment.shader)

    def _clip_distances(self, b: Builder, vertex: StagePorts) -> list[Instr]:
        """The distance to each plane that is enabled. Vulkan enables all that are written."""
        written, properties = _written(vertex, "gl_ClipDistance"), vertex.shader.properties
        if written:
            enabled = sum([1 << plane for plane in written])
            if "vulkan" not in properties:
                enabled = self.consult(state.CLIP_PLANES, enabled)
            return [_load(b, vector) for plane, vector in written.items() if enabled >> plane & 1]
        if "compatibility" not in properties:
            return []
        enabled = self.consult(state.CLIP_PLANES, 0)
        return _user_plane_distances(b, vertex, enabled) if enabled else []

    def _select_colours(self, vertex: StagePorts | None, fragment: StagePorts) -> None:
        for port in fragment.inputs:
            if port.name not in BACK_COLOURS or not port.used:
                continue
            if "interpolation" not in port.qualifiers and self.consult(state.FLAT_SHADING, 0):
                port.vectors[0].variable.qualifiers["interpolation"] = "flat"
            has_back = vertex is None or bool(_written(vertex, BACK_COLOURS[port.name]))
            if has_back and self.consult(state.TWO_SIDED, 0):
                _select_side(fragment.shader, port)
                self.changed.append(fragment.shader)


def _check_count(vertex: StagePorts) -> None:
    arrays = [
        p for p in vertex.outputs if p.name in ("gl_ClipDistance", "gl_CullDistance") and p.used
    ]
    if sum([len(port.vectors) for port in arrays]) > state.CLIP_DISTANCES:
        message = f"there can be only {state.CLIP_DISTANCES} clip and cull distances in all"
        raise SourceError(message, arrays[-1].position)


def _written(vertex: StagePorts, name: str) -> dict[int, Vector]:
    """The elements of a built-in output that the shader touches, by index."""
    return {
        index: vector
        for port in vertex.outputs
        if port.name == name
        for index, vector in enumerate(port.vectors)
        if vector.first_use is not None
    }


def _load(b: Builder, vector: Vector) -> Instr:
    b.position = vector.first_use or b.position
    return b.load_deref(vector.deref(b))


def _store_array(b: Builder, name: str, values: list[Instr]) -> None:
    output = b.deref_var(b.variable(name, types.array(types.FLOAT, len(values)), "out"))
    for index, value in enumerate(values):
        b.store_deref(b.deref_array(output, index), value)


def _user_plane_distances(b: Builder, vertex: StagePorts, enabled: int) -> list[Instr]:
    """From `glClipPlane`'s planes to gl_ClipVertex or, as GLSL 1.30 says, else to gl_Position."""
    given = _written(vertex, "gl_ClipVertex") or _written(vertex, "gl_Position")
    if not given:
        return []
    point = _load(b, given[0])
    planes = next((each for each in b.shader.variables if each.name == "gl_ClipPlane"), None)
    if planes is None:
        type = types.array(types.numeric("float", 4), state.CLIP_DISTANCES)
        planes = b.variable("gl_ClipPlane", type, "uniform")
    return [
        dot(b, point, b.load_deref(b.deref_array(b.deref_var(planes), plane)))
        for plane in range(state.CLIP_DISTANCES)
        if enabled >> plane & 1
    ]


def _at_start(shader: Shader, position: Position) -> Builder:
    b = Builder(shader)
    b.place(shader.main.body, walk.first_block(shader.main.body), 0)
    b.position = position
    return b


def _test_fragments(shader: Shader, name: str, count: int, position: Position) -> None:
    """A fragment that fails is demoted, since its quad still needs it for derivatives."""
    if shader.properties.get("early_fragment_tests"):
        # The depth would be stored before the shader could drop the fragment.
        message = "clip and cull distances are not supported together with early_fragment_tests"
        raise SourceError(message, position)
    b = _at_start(shader, position)
    tests = b.deref_var(b.variable(name, types.array(types.FLOAT, count), "in"))
    fails = b.imm_bool(False)
    for index in range(count):
        value = b.load_deref(b.deref_array(tests, index))
        if name == CLIP_TEST:
            fails = b.ior(fails, b.flt(value, 0.0))
        else:
            # It is also 0 along the far edge of a primitive that stays, but there it has a slope.
            is_level = b.fgeu(0.0, width("")(b, value))
            fails = b.ior(fails, b.iand(b.fge(0.0, value), is_level))
    b.intrinsic("demote_if", [fails])
    for variable in shader.variables:
        if variable.name == "gl_HelperInvocation":
            b.store_var(variable, b.ior(b.load_var(variable), fails))


def _select_side(shader: Shader, port: Port) -> None:
    """Makes gl_Color a temporary that holds the front or the back colour."""
    colour = port.vectors[0].variable
    front, back = copy_variable(colour), copy_variable(colour)
    back.name = BACK_COLOURS[port.name]
    colour.mode, colour.qualifiers = "temp", {}
    shader.variables += [front, back]
    b = _at_start(shader, port.vectors[0].first_use or port.position)
    facing = b.intrinsic("load_front_face", [], 1, 1)
    b.store_var(colour, b.bcsel(facing, b.load_var(front), b.load_var(back)))
