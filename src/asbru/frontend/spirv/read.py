"""From a SPIR-V module to NIR."""

from __future__ import annotations

from typing import Final

from asbru.frontend.spirv.binary.decode import Instruction, error_at
from asbru.frontend.spirv.binary.enumerations import EXECUTION_MODES
from asbru.frontend.spirv.binary.module import Module, Routine
from asbru.frontend.spirv.client_api import is_for_opengl
from asbru.frontend.spirv.context import Context
from asbru.frontend.spirv.declarations import Declarations
from asbru.frontend.spirv.flow import FunctionTranslator
from asbru.frontend.spirv.instructions import memory
from asbru.frontend.spirv.tables import find_tables
from asbru.frontend.spirv.values import Region
from asbru.nir.builder import Builder
from asbru.nir.ir import Function, Shader
from asbru.source import features, limits, types
from asbru.source.diagnostics import SourceError, SourceFile
from asbru.source.stages import Stage

_STAGES: Final[dict[int, Stage]] = {0: "vertex", 4: "fragment", 5: "compute"}
_OTHER_STAGES: Final = {1: "tessellation", 2: "tessellation", 3: "geometry", 6: "OpenCL"}
_ADDRESSING: Final = (0, 5348)  # Logical and PhysicalStorageBuffer64
_PROPERTIES: Final = {
    "PixelCenterInteger": "pixel_center_integer",
    "OriginUpperLeft": "origin_upper_left",
    "EarlyFragmentTests": "early_fragment_tests",
}


def read_module(
    data: bytes,
    name: str,
    entry: str | None = None,
    specializations: dict[int, str] | None = None,
    sources: dict[str, SourceFile] | None = None,
    api: str = "",
) -> Shader:
    """Translate one entry point: that called `entry`, or else the only one, or else `main`.

    `specializations` gives values, as text, by SpecId; ids that the module lacks are ignored.
    `sources` gives the text of files that `OpLine` names. `api` is vulkan or opengl, if the caller
    knows which the module is for.
    """
    module = Module(data, name, sources or {})
    if module.memory_model is not None and module.memory_model.word(0) not in _ADDRESSING:
        raise module.memory_model.error("only Vulkan's addressing models are supported")
    entry_point = _choose_entry_point(module, entry)
    c = Context(module, Shader(_stage_of(entry_point)))
    declarations = Declarations(c, specializations or {})
    modes = _execution_modes(module, entry_point)
    _apply_modes(c, entry_point, modes, declarations.workgroup_size)
    c.shader.properties["spirv"] = 1
    if module.has_non_uniform:
        c.shader.properties["non_uniform_indexing"] = 1
    declared = list(declarations.variables.values())
    if api == "vulkan" or (not api and not is_for_opengl(module, list(modes), declared)):
        c.shader.properties["vulkan"] = 1
    routines = _reachable_routines(c, entry_point)
    c.functions = {id: Function(module.name(id) or f"function{id}") for id in routines}
    c.shader.functions = list(c.functions.values())
    c.shader.main.name = "main"
    interface = set(entry_point.words[entry_point.text(2)[1] :])
    for id, routine in routines.items():
        c.b, c.region, c.locals = Builder(c.shader, c.functions[id]), Region(), {}
        if id == entry_point.word(1):
            _initialise_outputs(c, declarations, interface)
        c.tables = find_tables(c, routine)
        c.shader.variables += c.tables.values()
        FunctionTranslator(c, routine).translate()
    for id, variable in declarations.variables.items():
        if variable in c.used_variables or (id in interface and variable.mode in ("in", "out")):
            c.shader.variables.append(variable)
    _note_features(c)
    return c.shader


def _note_features(c: Context) -> None:
    for variable in c.shader.variables:
        if variable.name == "gl_ViewIndex":
            c.shader.properties[features.MULTIVIEW] = 1
        if "unsized" in variable.qualifiers:
            c.shader.properties[features.DESCRIPTOR_ARRAYS] = 1


def _choose_entry_point(module: Module, wanted: str | None) -> Instruction:
    if not module.entry_points:
        raise error_at(module.word_count, "the module has no entry point", module.file)
    names = [entry_point.text(2)[0] for entry_point in module.entry_points]
    stages = [_STAGES.get(entry_point.word(0), "other") for entry_point in module.entry_points]
    name = wanted or (names[0] if len(names) == 1 else "main")
    # One name may serve several stages; `name:stage` then tells them apart.
    full_names = [f"{each}:{stage}" for each, stage in zip(names, stages, strict=True)]
    found = [n for n in range(len(names)) if name in (names[n], full_names[n])]
    if len(found) == 1:
        return module.entry_points[found[0]]
    choices = ", ".join(full_names if len(set(names)) < len(names) else names)
    problem = "there are several entry points"
    if wanted and not found:
        problem = f"no entry point is called '{wanted}'"
    raise SourceError(f"{problem}; use --entry with one of: {choices}", module.file)


def _stage_of(entry_point: Instruction) -> Stage:
    model = entry_point.word(0)
    if model not in _STAGES:
        kind = _OTHER_STAGES.get(model, f"execution model {model}")
        raise entry_point.error(f"{kind} shaders are not supported")
    return _STAGES[model]


def _execution_modes(module: Module, entry_point: Instruction) -> dict[str, Instruction]:
    own = [i for i in module.modes if i.word(0) == entry_point.word(1)]
    return {EXECUTION_MODES.accept(i, i.word(1)): i for i in own}


def _apply_modes(
    c: Context, entry_point: Instruction, modes: dict[str, Instruction], workgroup_size: list[int]
) -> None:
    size = [1, 1, 1]
    for mode, i in modes.items():
        if mode in _PROPERTIES:
            c.shader.properties[_PROPERTIES[mode]] = 1
        elif mode == "LocalSize":
            size = [i.word(index) for index in (2, 3, 4)]
        elif mode == "LocalSizeId":
            size = [c.integer(i, i.word(index)) for index in (2, 3, 4)]
    c.all_exact = "SignedZeroInfNanPreserve" in modes
    if c.shader.stage == "compute":
        x, y, z = workgroup_size or size
        if not x * y * z:
            raise entry_point.error("the workgroup is empty")
        c.shader.local_size = (x, y, z)


def _reachable_routines(c: Context, entry_point: Instruction) -> dict[int, Routine]:
    """The functions that the entry point reaches, itself first."""
    found: dict[int, Routine] = {}
    _visit(c.module, entry_point, entry_point.word(1), [], found)
    main = found[entry_point.word(1)]
    if main.parameters or c.result_type(main.declaration) is not types.VOID:
        raise main.declaration.error("an entry point has no parameters and no result")
    return found


def _visit(
    module: Module, call: Instruction, id: int, callers: list[int], found: dict[int, Routine]
) -> None:
    if id not in module.routines:
        raise call.error(f"%{id} is not a function")
    if id in callers:
        raise call.error("recursion is not allowed")
    if len(callers) > limits.CALL_DEPTH:
        raise call.error(f"calls nest more than {limits.CALL_DEPTH} deep")
    if id in found:
        return
    found[id] = module.routines[id]
    for block in found[id].blocks.values():
        for i in block.body:
            if i.name == "FunctionCall":
                _visit(module, i, i.word(2), [*callers, id], found)


def _initialise_outputs(c: Context, declarations: Declarations, interface: set[int]) -> None:
    for i in declarations.initialised_outputs:
        if i.word(1) in interface:
            c.begin(i, i.word(1))
            place = c.deref(i, c.pointer(i, 1))
            memory.store(c, i, place, c.vectors(i, 3, place.type))
