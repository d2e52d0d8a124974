"""Links a program's stages: matches their interfaces, and lowers all but temporary variables.

    load_deref &uv                ->     load_interpolated_input (base=2)
    load_deref &gain              ->     load_ubo 0, 16
    store_deref &colour, value    ->     store_output value (base=0)

Inputs are loaded at the start of the shader, and outputs stored at its end.
"""

from __future__ import annotations

from asbru.frontend.link import inputs, outputs, system_values, varyings
from asbru.frontend.link.accesses import Accesses
from asbru.frontend.link.fixed_function import FixedFunction
from asbru.frontend.link.inference import infer_interface
from asbru.frontend.link.inputs import FragmentInputs
from asbru.frontend.link.matching import Problems, check_stages
from asbru.frontend.link.ports import BUILT_IN_VARYINGS, Port, StagePorts, Vector
from asbru.frontend.link.resources import Resources
from asbru.nir import walk
from asbru.nir.builder import Builder
from asbru.nir.ir import Block, Function, Instr, Shader
from asbru.source.features import FEATURES
from asbru.source.interface import ProgramInterface, Varying
from asbru.source.state import State


def link(shaders: list[Shader], wanted: State | None = None) -> ProgramInterface:
    """Replace every variable but temporaries by slots, table indices and offsets, in place.

    Each shader must already be a single function. A lone vertex or fragment stage keeps all its
    varyings, at the slots that their locations give. Shaders that are linked already stay as they
    are. `wanted` is the OpenGL state to compile for, where it is not the default.
    """
    check_stages(shaders)
    # Many a module would do for either API, so one stage that is OpenGL's decides for all.
    is_vulkan = all("vulkan" in shader.properties for shader in shaders)
    for shader in [] if is_vulkan else shaders:
        shader.properties.pop("vulkan", None)
    is_linked = all(each.mode == "temp" for shader in shaders for each in shader.variables)
    interface = infer_interface(shaders) if is_linked else _link(shaders, wanted or {})
    interface.api = "vulkan" if is_vulkan else "opengl"
    used = {key for shader in shaders for key in shader.properties}
    interface.features = [name for name in FEATURES if name in used]
    return interface


def _link(shaders: list[Shader], wanted: State) -> ProgramInterface:
    stages = {shader.stage: StagePorts(shader) for shader in shaders}
    fixed = FixedFunction(wanted)
    fixed.lower(stages.get("vertex"), stages.get("fragment"))
    for shader in dict.fromkeys(fixed.changed):
        stages[shader.stage] = StagePorts(shader)
    vertex, fragment = stages.get("vertex"), stages.get("fragment")
    problems = Problems()
    resources = Resources([stage.usage for stage in stages.values()], problems)
    if vertex is not None:
        properties = vertex.shader.properties
        may_alias = not properties.get("es") or properties.get("version") == 100
        resources.interface.attributes = inputs.place_attributes(vertex.inputs, may_alias, problems)
    resources.interface.varyings = _place_varyings(vertex, fragment, problems)
    if fragment is not None:
        outputs.place_fragment_outputs(fragment.outputs, fixed, problems)
    problems.raise_any()
    for stage in stages.values():
        _lower(stage, resources, fixed)
    resources.interface.state = fixed.assumed
    return resources.interface


def _place_varyings(
    vertex: StagePorts | None, fragment: StagePorts | None, problems: Problems
) -> list[Varying]:
    """Assigns slots. For a lone stage it returns the varyings, which go in the interface."""
    written: list[Port] = []
    for port in vertex.outputs if vertex is not None else []:
        if port.name in outputs.VERTEX_SLOTS:
            port.place(outputs.VERTEX_SLOTS[port.name])
        elif not port.built_in or port.name in BUILT_IN_VARYINGS.values():
            written.append(port)
        elif port.used and port.name != "gl_ClipVertex":
            problems.add(f"{port.name} is not supported", port.position)
    if fragment is None:
        return varyings.place_alone(written, problems)
    if vertex is None:
        return varyings.place_alone(fragment.inputs, problems)
    varyings.connect(written, fragment.inputs, fragment.shader, problems)
    return []


def _lower(stage: StagePorts, resources: Resources, fixed: FixedFunction) -> None:
    shader = stage.shader
    for variable in stage.usage.variables("in", "system", "out"):
        variable.mode, variable.qualifiers = "temp", {}
    interpolated = FragmentInputs(stage.inputs) if shader.stage == "fragment" else None
    prologue = Function("prologue")
    _load_inputs(Builder(shader, prologue), stage, interpolated, fixed)
    loads, entry = prologue.body[0], shader.main.body[0]
    assert isinstance(loads, Block) and isinstance(entry, Block)
    entry.instrs = loads.instrs + entry.instrs
    outputs.store_outputs(Builder(shader), stage.outputs)
    walk.rewrite(shader, Accesses(resources, interpolated).visit)
    shader.variables = [variable for variable in shader.variables if variable.mode == "temp"]


def _load_inputs(
    b: Builder, stage: StagePorts, interpolated: FragmentInputs | None, fixed: FixedFunction
) -> None:
    for port in stage.inputs:
        for vector in port.vectors:
            if _begin(b, vector):
                value = (
                    interpolated.load(b, vector) if interpolated else inputs.load_flat(b, vector)
                )
                _fill(b, vector, value)
    for port in stage.system:
        for vector in port.vectors:
            if _begin(b, vector):
                place = vector.deref(b)
                b.store_deref(place, system_values.load_system_value(b, port, vector, fixed))
    for port in stage.outputs:
        for vector in port.vectors:
            if port.qualifiers.get("inout") and _begin(b, vector):
                _fill(b, vector, system_values.load_framebuffer(b, vector, vector.slot))


def _begin(b: Builder, vector: Vector) -> bool:
    """Whether the vector is used. If so, the builder takes its first use's source position."""
    if vector.first_use is None:
        return False
    b.position, b.mediump = vector.first_use, vector.mediump
    return True


def _fill(b: Builder, vector: Vector, words: Instr) -> None:
    b.store_deref(vector.deref(b), inputs.narrowed(b, words, vector))
