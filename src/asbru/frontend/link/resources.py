"""Assigns offsets and table indices to uniforms, blocks, samplers, images and shared variables."""

from __future__ import annotations

import itertools
import math
from typing import Final

from asbru.frontend.link import matching
from asbru.frontend.link.layout import Members, lay_out, round_up
from asbru.frontend.link.matching import Problems, array_shape, public_name
from asbru.frontend.link.usage import Usage
from asbru.frontend.shapes import innermost
from asbru.nir import op
from asbru.nir.ir import Deref, Variable
from asbru.passes.analyses.derefs import path_to
from asbru.source import limits, types
from asbru.source.diagnostics import SourceError
from asbru.source.interface import Block, Opaque, ProgramInterface
from asbru.source.types import Type

_MODES: Final = ("uniform", "ubo", "ssbo", "push_const")
# A longer array of structs in a storage block is listed by its first element alone.
_LISTED_ELEMENTS: Final = 256


class Storage:
    """Where a variable's bytes are: in `space` (ubo, ssbo or shared), from `offset`.

    `type` is laid out. Its outer `block_dimensions` array levels choose among blocks, from
    table entry `index` on.
    """

    __slots__ = ("block_dimensions", "index", "offset", "space", "type")

    def __init__(
        self, space: str, index: int, offset: int, type: Type, block_dimensions: int = 0
    ) -> None:
        self.space = space
        self.index = index
        self.offset = offset
        self.type = type
        self.block_dimensions = block_dimensions


def field_numbers(path: list[Deref]) -> tuple[int, ...]:
    """The struct fields along a deref chain: they identify a sampler or image in a variable."""
    return tuple([step.values[0] for step in path if step.op is op.DEREF_STRUCT])


class Resource:
    """A uniform or block as the whole program sees it; each stage has its own variable for it.

    `first_indices` maps the `field_numbers` of each sampler or image that is used to the table
    index of its first array element.
    """

    __slots__ = ("first_indices", "storage", "used", "variable")

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.used = False
        self.storage: Storage | None = None
        self.first_indices: dict[tuple[int, ...], int] = {}

    def number(self, qualifier: str, default: int = 0) -> int:
        return int(self.variable.qualifiers.get(qualifier, default))


def _element_names(name: str, shape: list[int]) -> list[str]:
    indices = itertools.product(*[range(length) for length in shape])
    return [name + "".join([f"[{index}]" for index in element]) for element in indices]


def _global_names(variable: Variable) -> list[str]:
    """The members of a block with no instance name go by their own names."""
    members = [] if variable.name else [field.name for field in innermost(variable.type).fields]
    return [public_name(variable), *members]


def _check_count(count: int, variable: Variable) -> None:
    if count > limits.INTERFACE_ENTRIES:
        message = f"'{public_name(variable)}' needs more than {limits.INTERFACE_ENTRIES} bindings"
        raise SourceError(message, variable.position)


def _check_size(size: int, most: int, what: str, variable: Variable) -> None:
    if size > most:
        raise SourceError(f"{what} needs {size} bytes; the limit is {most}", variable.position)


def _key(variable: Variable) -> tuple[str, str]:
    return variable.mode, public_name(variable)


def _check_counters(variables: list[Variable], problems: Problems) -> None:
    counters = [
        (int(v.qualifiers.get("binding", 0)), int(v.qualifiers.get("offset", 0)), number)
        for number, v in enumerate(variables)
        if innermost(v.type) is types.ATOMIC_UINT
    ]
    for (binding, offset, number), following in itertools.pairwise(sorted(counters)):
        one, other = variables[number], variables[following[2]]
        if following[:2] < (binding, offset + 4 * math.prod(array_shape(one.type))):
            problems.add(f"counter '{other.name}' overlaps '{one.name}'", other.position)


class Resources:
    """Assigns indices to the resources that are used, and fills the tables of `interface`."""

    def __init__(self, usages: list[Usage], problems: Problems) -> None:
        self.of: dict[Variable, Resource] = {}
        self._problems = problems
        self._all: list[Resource] = []
        self._default = Members(limits.UNIFORM_BLOCK_BYTES)
        self._default_size = 0
        self.interface = ProgramInterface(uniform_blocks=[Block("", 0, 0)])
        # The fragment stage goes first: the cheapest texture instructions take low indices only.
        usages = sorted(usages, key=lambda usage: usage.shader.stage != "fragment")
        self._vulkan = all("vulkan" in usage.shader.properties for usage in usages)
        for usage in usages:
            earlier = {_key(resource.variable): resource for resource in self._all}
            for variable in usage.shader.variables:
                if variable.mode in _MODES:
                    self._merge(variable, earlier.get(_key(variable)), usage)
        _check_counters([resource.variable for resource in self._all], problems)
        used = [resource for resource in self._all if resource.used]
        # Push constants have fixed offsets, so loose uniforms go after them.
        for resource in sorted(used, key=lambda resource: resource.variable.mode != "push_const"):
            self._place(resource)
        self.interface.uniform_blocks[0] = Block(
            "", 0, round_up(self._default_size, 4), members=self._default.found
        )
        self._number_opaques(usages)
        unused = [each.variable for each in self._all if not each.used]
        self.interface.unused = [name for variable in unused for name in _global_names(variable)]
        for usage in usages:
            self._place_shared(usage)

    def _merge(self, variable: Variable, resource: Resource | None, usage: Usage) -> None:
        """`resource` is what an earlier stage declares under the same name."""
        shader, used = usage.shader, variable in usage.derefs
        if resource is not None and "spirv" in shader.properties:
            # Names mean nothing to SPIR-V, so things that merely share one are kept apart.
            first = resource.variable
            moved = self._vulkan and first.qualifiers != variable.qualifiers
            if moved or not matching.same_type(first.type, variable.type):
                resource = None
        elif resource is not None:
            first = resource.variable
            strict = bool(shader.properties.get("es")) and used and resource.used
            reason = matching.disagreement(first, variable, strict)
            if reason:
                message = f"'{public_name(variable)}' has {reason} in two stages"
                self._problems.add(message, variable.position)
                resource = None
            else:
                first.qualifiers = {**variable.qualifiers, **first.qualifiers}
                first.initial = first.initial or variable.initial
        if resource is None:
            resource = Resource(variable)
            self._all.append(resource)
        resource.used = resource.used or used
        self.of[variable] = resource

    def _place(self, resource: Resource) -> None:
        variable = resource.variable
        if variable.mode in ("ubo", "ssbo"):
            self._place_block(resource)
        elif innermost(variable.type) is types.ATOMIC_UINT:
            self._place_counter(resource)
        elif not innermost(variable.type).is_opaque:
            self._place_in_default_block(resource)

    def _place_in_default_block(self, resource: Resource) -> None:
        variable = resource.variable
        pushed = variable.mode == "push_const"
        layout = lay_out(variable.type, "explicit" if pushed else "tight")
        offset = 0 if pushed else round_up(self._default_size, layout.alignment)
        self._default_size = max(self._default_size, offset + layout.size)
        _check_size(
            self._default_size, limits.UNIFORM_BLOCK_BYTES, "the default uniform block", variable
        )
        resource.storage = Storage("ubo", 0, offset, layout.type)
        name = public_name(variable) if variable.name else ""
        location = resource.number("location", -1)
        self._default.add(name, layout.type, offset, variable.initial, location)

    def _place_block(self, resource: Resource) -> None:
        variable = resource.variable
        name, shape = public_name(variable), array_shape(variable.type)
        is_uniform = variable.mode == "ubo"
        table = self.interface.uniform_blocks if is_uniform else self.interface.storage_blocks
        _check_count(len(table) + math.prod(shape), variable)
        packing = str(variable.qualifiers.get("packing"))
        packing = packing if packing in ("std430", "explicit") else "std140"
        layout = lay_out(innermost(variable.type), packing, bool(resource.number("row_major")))
        if is_uniform:
            _check_size(layout.size, limits.UNIFORM_BLOCK_BYTES, f"block '{name}'", variable)
        else:
            _check_size(layout.size, limits.BUFFER_BYTES, f"block '{name}'", variable)
        members = Members(limits.UNIFORM_BLOCK_BYTES if is_uniform else _LISTED_ELEMENTS)
        members.add(name if variable.name else "", layout.type, 0, None)
        resource.storage = Storage(variable.mode, len(table), 0, layout.type, len(shape))
        binding, group = resource.number("binding"), resource.number("set")
        # OpenGL gives each element a binding of its own; Vulkan's descriptor arrays share one.
        step = int("binding" in variable.qualifiers and not self._vulkan)
        for number, element in enumerate(_element_names(name, shape)):
            bound = binding + step * number
            table.append(Block(element, len(table), layout.size, bound, group, members.found))

    def _place_counter(self, resource: Resource) -> None:
        variable, table = resource.variable, self.interface.storage_blocks
        binding, offset = resource.number("binding"), resource.number("offset")
        words = types.UINT
        for length in reversed(array_shape(variable.type)):
            words = types.array(words, length)
        layout = lay_out(words, "tight")
        _check_size(offset + layout.size, limits.UNIFORM_BLOCK_BYTES, "a counter buffer", variable)
        block = next((b for b in table if b.atomic_counters and b.binding == binding), None)
        if block is None:
            block = Block(f"atomic_counters[{binding}]", len(table), 0, binding, 0, [], True)
            table.append(block)
        members = Members(limits.UNIFORM_BLOCK_BYTES)
        members.add(variable.name, layout.type, offset, None)
        block.members.extend(members.found)
        block.size = max(block.size, offset + layout.size)
        resource.storage = Storage("ssbo", block.index, offset, layout.type)

    def _place_shared(self, usage: Usage) -> None:
        end = 0
        for variable in usage.variables("shared"):
            layout = lay_out(variable.type, "tight")
            offset = round_up(end, max(layout.alignment, 4))
            end = offset + layout.size
            _check_size(end, limits.SHARED_BYTES, "shared memory", variable)
            resource = self.of[variable] = Resource(variable)
            resource.storage = Storage("shared", 0, offset, layout.type)
        if end:
            usage.shader.properties["shared_size"] = round_up(end, 4)

    def _number_opaques(self, usages: list[Usage]) -> None:
        paths: dict[str, list[list[Deref]]] = {
            kind: [] for kind in ("sampler", "texture", "sampler_state", "image")
        }
        for usage in usages:
            for variable in usage.variables("uniform"):
                for deref in usage.derefs[variable]:
                    if isinstance(deref, Deref) and deref.type.base in paths:
                        paths[deref.type.base].append(path_to(deref))
        # A combined sampler takes the same index in the texture table and the sampler table.
        combined = self._number_kind(paths["sampler"], 0, self.interface.samplers)
        self._number_kind(paths["texture"], combined, self.interface.samplers)
        self._number_kind(paths["sampler_state"], combined, self.interface.samplers)
        self._number_kind(paths["image"], 0, self.interface.images)

    def _number_kind(self, paths: list[list[Deref]], index: int, table: list[Opaque]) -> int:
        for path in paths:
            variable = path[0].variable
            assert variable is not None
            resource, key = self.of[variable], field_numbers(path)
            if key not in resource.first_indices:
                resource.first_indices[key] = index
                index = _list_opaque(resource, path, index, table)
        return index


def _list_opaque(resource: Resource, path: list[Deref], first: int, table: list[Opaque]) -> int:
    """List every array element of what `path` names. Returns the next free index."""
    variable, type = resource.variable, path[-1].type
    names, count = [variable.name], 1
    for parent, step in itertools.pairwise(path):
        if step.op is op.DEREF_STRUCT:
            names = [f"{name}.{parent.type.fields[step.values[0]].name}" for name in names]
            continue
        _check_count(first + len(names) * parent.type.length, variable)
        if step is path[-1]:
            count = parent.type.length
        else:
            names = [each for name in names for each in _element_names(name, [parent.type.length])]
    step_size = count if "binding" in variable.qualifiers else 0
    for number, name in enumerate(names):
        table.append(
            Opaque(
                name,
                type.base,
                first + number * count,
                type.dimension,
                type.inner.base,
                count,
                type.arrayed,
                type.shadow,
                resource.number("binding") + number * step_size,
                resource.number("set"),
                str(variable.qualifiers.get("format", "")),
                explicit="binding" in variable.qualifiers,
            )
        )
    return first + len(names) * count
