"""How decorations and built-ins are spelled in NIR, which follows GLSL."""

from __future__ import annotations

from typing import Final

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.module import Decorations
from asbru.source.types import Type

# Each built-in's name without `gl_`, and its type. Integers may be signed or not.
_BUILT_INS: Final = {
    0: ("Position", "vec4"),
    1: ("PointSize", "float"),
    3: ("ClipDistance", "float[]"),
    4: ("CullDistance", "float[]"),
    5: ("VertexID", "int"),
    6: ("InstanceID", "int"),
    7: ("PrimitiveID", "int"),
    9: ("Layer", "int"),
    10: ("ViewportIndex", "int"),
    15: ("FragCoord", "vec4"),
    16: ("PointCoord", "vec2"),
    17: ("FrontFacing", "bool"),
    18: ("SampleID", "int"),
    19: ("SamplePosition", "vec2"),
    20: ("SampleMask", "int[]"),
    22: ("FragDepth", "float"),
    23: ("HelperInvocation", "bool"),
    24: ("NumWorkGroups", "ivec3"),
    26: ("WorkGroupID", "ivec3"),
    27: ("LocalInvocationID", "ivec3"),
    28: ("GlobalInvocationID", "ivec3"),
    29: ("LocalInvocationIndex", "int"),
    36: ("SubgroupSize", "int"),
    38: ("NumSubgroups", "int"),
    40: ("SubgroupID", "int"),
    41: ("SubgroupInvocationID", "int"),
    42: ("VertexIndex", "int"),
    43: ("InstanceIndex", "int"),
    4416: ("SubgroupEqMask", "ivec4"),
    4417: ("SubgroupGeMask", "ivec4"),
    4418: ("SubgroupGtMask", "ivec4"),
    4419: ("SubgroupLeMask", "ivec4"),
    4420: ("SubgroupLtMask", "ivec4"),
    4424: ("BaseVertex", "int"),
    4425: ("BaseInstance", "int"),
    4426: ("DrawID", "int"),
    5014: ("FragStencilRefARB", "int"),
}
_NUMBERS: Final = {
    "Location": "location",
    "Component": "component",
    "Index": "index",
    "Binding": "binding",
    "DescriptorSet": "set",
}
_WORDS: Final[dict[str, tuple[str, int | str]]] = {
    "Flat": ("interpolation", "flat"),
    "NoPerspective": ("interpolation", "noperspective"),
    "Centroid": ("sampling", "centroid"),
    "Sample": ("sampling", "sample"),
    "Invariant": ("invariant", 1),
    "NonWritable": ("readonly", 1),
    "NonReadable": ("writeonly", 1),
    "Coherent": ("coherent", 1),
    "Volatile": ("volatile", 1),
    "Restrict": ("restrict", 1),
}


def qualifiers_of(decorations: Decorations) -> dict[str, int | str]:
    qualifiers: dict[str, int | str] = {}
    for name, operand in decorations.items():
        if name in _NUMBERS:
            qualifiers[_NUMBERS[name]] = operand
        elif name in _WORDS:
            key, word = _WORDS[name]
            qualifiers[key] = word
    return qualifiers


def user_name(name: str) -> str:
    """Only a decoration makes a built-in, so no other name may look like one."""
    return f"_{name}" if name.startswith("gl_") else name


def built_in_name(i: Instruction, number: int, type: Type, output: bool) -> str:
    if number not in _BUILT_INS:
        return f"gl_BuiltIn{number}"
    name, wanted = _BUILT_INS[number]
    element = type.inner if type.base == "array" else type
    found = element.name.replace("uint", "int").replace("uvec", "ivec") + "[]" * (
        element is not type
    )
    if found != wanted:
        raise i.error(f"gl_{name} cannot be a {type}")
    return "gl_SampleMaskIn" if name == "SampleMask" and not output else f"gl_{name}"
