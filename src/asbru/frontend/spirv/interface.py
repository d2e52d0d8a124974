"""Maps decorations and built-ins to NIR's qualifiers and names, which are GLSL's."""

from __future__ import annotations

from typing import Final

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.enumerations import BUILT_INS
from asbru.frontend.spirv.binary.module import Decorations
from asbru.frontend.support import Support
from asbru.source.types import Type

# For each honoured built-in, GLSL's name without `gl_` and the type. Integers may be unsigned.
GLSL_BUILT_INS: Final = {
    "Position": ("Position", "vec4"),
    "PointSize": ("PointSize", "float"),
    "ClipDistance": ("ClipDistance", "float[]"),
    "CullDistance": ("CullDistance", "float[]"),
    "VertexId": ("VertexID", "int"),
    "InstanceId": ("InstanceID", "int"),
    "PrimitiveId": ("PrimitiveID", "int"),
    "FragCoord": ("FragCoord", "vec4"),
    "PointCoord": ("PointCoord", "vec2"),
    "FrontFacing": ("FrontFacing", "bool"),
    "SampleId": ("SampleID", "int"),
    "SamplePosition": ("SamplePosition", "vec2"),
    "SampleMask": ("SampleMask", "int[]"),
    "FragDepth": ("FragDepth", "float"),
    "HelperInvocation": ("HelperInvocation", "bool"),
    "NumWorkgroups": ("NumWorkGroups", "ivec3"),
    "WorkgroupSize": ("WorkGroupSize", "ivec3"),
    "WorkgroupId": ("WorkGroupID", "ivec3"),
    "LocalInvocationId": ("LocalInvocationID", "ivec3"),
    "GlobalInvocationId": ("GlobalInvocationID", "ivec3"),
    "LocalInvocationIndex": ("LocalInvocationIndex", "int"),
    "SubgroupSize": ("SubgroupSize", "int"),
    "NumSubgroups": ("NumSubgroups", "int"),
    "SubgroupId": ("SubgroupID", "int"),
    "SubgroupLocalInvocationId": ("SubgroupInvocationID", "int"),
    "VertexIndex": ("VertexIndex", "int"),
    "InstanceIndex": ("InstanceIndex", "int"),
    "SubgroupEqMask": ("SubgroupEqMask", "ivec4"),
    "SubgroupGeMask": ("SubgroupGeMask", "ivec4"),
    "SubgroupGtMask": ("SubgroupGtMask", "ivec4"),
    "SubgroupLeMask": ("SubgroupLeMask", "ivec4"),
    "SubgroupLtMask": ("SubgroupLtMask", "ivec4"),
    "BaseVertex": ("BaseVertex", "int"),
    "BaseInstance": ("BaseInstance", "int"),
    "DrawIndex": ("DrawID", "int"),
    "ViewIndex": ("ViewIndex", "int"),
    "FragStencilRefEXT": ("FragStencilRefARB", "int"),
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
    """A variable's name, changed if it could be mistaken for a built-in's."""
    return f"_{name}" if name.startswith("gl_") else name


def built_in_name(i: Instruction, number: int, type: Type, output: bool) -> str:
    """A built-in's GLSL name. An unsupported one gets a name that the linker refuses on use."""
    keyword = BUILT_INS.keywords.get(number)
    if keyword is None or keyword.support is Support.REFUSED:
        return f"gl_{keyword.name}" if keyword else f"gl_BuiltIn{number}"
    name, wanted = GLSL_BUILT_INS[keyword.name]
    element = type.inner if type.base == "array" else type
    found = element.name.replace("uint", "int").replace("uvec", "ivec") + "[]" * (
        element is not type
    )
    if found != wanted:
        raise i.error(f"gl_{name} cannot be a {type}")
    return "gl_SampleMaskIn" if name == "SampleMask" and not output else f"gl_{name}"
