"""Matching a vertex shader's outputs with a fragment shader's inputs, and giving them slots."""

from __future__ import annotations

from asbru.frontend.link.matching import Problems, same_type
from asbru.frontend.link.ports import BUILT_IN_VARYINGS, Port, Vector, assign_locations
from asbru.nir.ir import Shader
from asbru.source import limits, slots
from asbru.source.interface import Varying


def place_alone(ports: list[Port], problems: Problems) -> list[Varying]:
    """For a stage that is compiled alone, derives each slot from the declared location."""
    ports = [port for port in ports if port.used or not port.built_in]
    assign_locations(ports, limits.INTERFACE_ENTRIES, problems)
    for port in ports:
        port.place(slots.FIRST_VARYING + port.location)
    return [
        Varying(port.name, v.word_type.removesuffix("32"), v.type.rows, v.slot, v.component)
        for port in ports
        for v in port.vectors
    ]


def _by_location(outputs: list[Port]) -> dict[tuple[int, int], Vector]:
    return {
        (location, vector.component): vector
        for port in outputs
        if port.location >= 0
        for location, vector in enumerate(port.vectors, port.location)
    }


def _numbered_densely(ports: list[Port]) -> bool:
    locations = _by_location(ports)
    return all((location, 0) in locations for location in range(len(locations)))


def _looks_auto_mapped(outputs: list[Port], inputs: list[Port], named: dict[str, Port]) -> bool:
    """Whether a tool numbered each stage separately, so that only the names match."""
    return (
        _numbered_densely(outputs)
        and _numbered_densely(inputs)
        and all(
            port.name in named and same_type(port.type, named[port.name].type)
            for port in inputs
            if port.used and not port.built_in
        )
    )


def _feeds(output: Vector, input: Vector, exactly: bool) -> bool:
    if exactly:
        return output.type is input.type
    return output.word_type == input.word_type and output.type.rows >= input.type.rows


def _match_location(
    port: Port, located: dict[tuple[int, int], Vector], exactly: bool, problems: Problems
) -> list[Vector]:
    found: list[Vector] = []
    for location, vector in enumerate(port.vectors, port.location):
        output = located.get((location, vector.component))
        if output is None or not _feeds(output, vector, exactly):
            if port.used:
                written = "nothing" if output is None else f"a {output.type}"
                message = (
                    f"'{port.name}' reads a {vector.type} at location {location},"
                    f" where the vertex shader writes {written}"
                )
                problems.add(message, port.position)
            return []
        found.append(output)
    return found


def _match_name(port: Port, output: Port | None, fragment: Shader, problems: Problems) -> bool:
    if output is None:
        if not port.built_in and (port.used or "used" in port.qualifiers):
            problems.add(f"the vertex shader has no output '{port.name}'", port.position)
        return False
    if port.built_in:
        return True
    checked = "spirv" not in fragment.properties
    if not same_type(port.type, output.type):
        if checked:
            message = f"'{port.name}' is a {port.type} here but a {output.type}"
            problems.add(f"{message} in the vertex shader", port.position)
        return False
    mine = port.qualifiers.get("interpolation", "smooth")
    theirs = output.qualifiers.get("interpolation", "smooth")
    if checked and mine != theirs and fragment.properties.get("version", 0) < 440:
        message = f"'{port.name}' is {mine} here but {theirs} in the vertex shader"
        problems.add(message, port.position)
    return True


def connect(outputs: list[Port], inputs: list[Port], fragment: Shader, problems: Problems) -> None:
    """Give a slot to each vector that one stage writes and the other reads."""
    explicit = [port for port in outputs if port.location >= 0]
    assign_locations(explicit, limits.INTERFACE_ENTRIES, problems)
    named = {port.name: port for port in outputs}
    located = _by_location(outputs)
    from_spirv = "spirv" in fragment.properties
    for_opengl = from_spirv and "vulkan" not in fragment.properties
    trust_names = for_opengl and _looks_auto_mapped(outputs, inputs, named)
    slot = slots.FIRST_VARYING
    for port in inputs:
        namesake = named.get(BUILT_IN_VARYINGS.get(port.name, port.name))
        if port.location >= 0 and not trust_names and (namesake is None or namesake.location >= 0):
            feeding = _match_location(port, located, not from_spirv, problems)
        elif _match_name(port, namesake, fragment, problems) and namesake is not None:
            feeding = namesake.vectors
        else:
            continue
        for output, input in zip(feeding, port.vectors, strict=False):
            if input.first_use is not None and output.first_use is not None:
                output.slot = input.slot = slot
                output.component = input.component = 0
                output.qualifiers = {**output.qualifiers, "interpolation": input.interpolation}
                slot += 1
