"""Built-in variables and constants, made when a shader first names them."""

from __future__ import annotations

from functools import cache
from typing import Final

from asbru.frontend.builtins.yuv import STANDARDS
from asbru.frontend.glsl.check.feedback import FEEDBACK_BUFFERS, FEEDBACK_COMPONENTS
from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.keywords import TYPE_NAMES
from asbru.frontend.glsl.language.versions import Language
from asbru.frontend.glsl.parse.unit import Unit
from asbru.frontend.glsl.tree import HIGH, MEDIUM, NO_PRECISION, Symbol
from asbru.source import types
from asbru.source.state import CLIP_DISTANCES
from asbru.source.types import Field, Type

_ALWAYS: Final = "every version"
_FIXED: Final = "fixed function"
_OLD_OUTPUTS: Final = "old outputs"
_MATRICES: Final = " ".join(
    [
        f"{matrix}Matrix{form}"
        for matrix in ("ModelView", "Projection", "ModelViewProjection")
        for form in ("", "Inverse", "Transpose", "InverseTranspose")
    ]
)
_TEXTURE_MATRICES: Final = "TextureMatrix TextureMatrixInverse TextureMatrixTranspose"

# Stage (empty for all), mode, type, the feature that brings them, and names without their gl_.
_VARIABLES: Final = (
    ("vertex", "out", "vec4", _ALWAYS, "Position"),
    ("vertex", "out", "float", _ALWAYS, "PointSize"),
    ("vertex", "out", "float[]", "clip distances", "ClipDistance"),
    ("vertex", "out", "float[]", "cull distances", "CullDistance"),
    ("vertex", "system", "int", "vertex numbers", "VertexID"),
    ("vertex", "system", "int", "instance numbers", "InstanceID"),
    ("vertex", "system", "int", "ARB instance numbers", "InstanceIDARB"),
    ("vertex", "system", "int", "EXT instance numbers", "InstanceIDEXT"),
    ("vertex", "system", "int", "draw parameters", "BaseVertex BaseInstance DrawID"),
    ("vertex", "system", "int", "ARB draw parameters", "BaseVertexARB BaseInstanceARB DrawIDARB"),
    ("vertex", "in", "vec4", _FIXED, "Vertex Color SecondaryColor"),
    ("vertex", "in", "vec4", _FIXED, " ".join([f"MultiTexCoord{unit}" for unit in range(8)])),
    ("vertex", "in", "vec3", _FIXED, "Normal"),
    ("vertex", "in", "float", _FIXED, "FogCoord"),
    ("vertex", "out", "vec4", _FIXED, "FrontColor BackColor ClipVertex"),
    ("vertex", "out", "vec4", _FIXED, "FrontSecondaryColor BackSecondaryColor"),
    ("vertex", "out", "vec4[]", _FIXED, "TexCoord"),
    ("vertex", "out", "float", _FIXED, "FogFragCoord"),
    ("fragment", "system", "vec4", _ALWAYS, "FragCoord"),
    ("fragment", "system", "bool", _ALWAYS, "FrontFacing"),
    ("fragment", "system", "vec2", _ALWAYS, "PointCoord"),
    ("fragment", "system", "int", "primitive numbers", "PrimitiveID"),
    ("fragment", "system", "int", "sample variables", "SampleID"),
    ("fragment", "system", "vec2", "sample variables", "SamplePosition"),
    ("fragment", "system", "int[1]", "the input sample mask", "SampleMaskIn"),
    ("fragment", "system", "bool", "helper invocations", "HelperInvocation"),
    ("fragment", "system", "vec4[8]", "framebuffer fetch", "LastFragData"),
    ("fragment", "system", "vec4", "Arm framebuffer fetch", "LastFragColorARM"),
    ("fragment", "system", "float", "depth and stencil fetch", "LastFragDepthARM"),
    ("fragment", "system", "int", "depth and stencil fetch", "LastFragStencilARM"),
    ("fragment", "in", "float[]", "clip distances", "ClipDistance"),
    ("fragment", "in", "float[]", "cull distances", "CullDistance"),
    ("fragment", "in", "vec4", _FIXED, "Color SecondaryColor"),
    ("fragment", "in", "vec4[]", _FIXED, "TexCoord"),
    ("fragment", "in", "float", _FIXED, "FogFragCoord"),
    ("fragment", "out", "vec4", _OLD_OUTPUTS, "FragColor"),
    ("fragment", "out", "vec4[8]", _OLD_OUTPUTS, "FragData"),
    ("fragment", "out", "vec4", "second colour sources", "SecondaryFragColorEXT"),
    ("fragment", "out", "vec4[1]", "second colour sources", "SecondaryFragDataEXT"),
    ("fragment", "out", "float", "depth output", "FragDepth"),
    ("fragment", "out", "float", "depth output in ES 1.00", "FragDepthEXT"),
    ("fragment", "out", "int", "ARB stencil output", "FragStencilRefARB"),
    ("fragment", "out", "int", "AMD stencil output", "FragStencilRefAMD"),
    ("fragment", "out", "int[1]", "sample variables", "SampleMask"),
    ("fragment", "uniform", "int", "sample variables", "NumSamples"),
    ("fragment", "uniform", "uint", "multiview", "ViewID_OVR"),
    ("vertex", "uniform", "uint", "multiview", "ViewID_OVR"),
    ("compute", "system", "uvec3", _ALWAYS, "NumWorkGroups WorkGroupID"),
    ("compute", "system", "uvec3", _ALWAYS, "LocalInvocationID GlobalInvocationID"),
    ("compute", "system", "uint", _ALWAYS, "LocalInvocationIndex"),
    ("compute", "system", "uint", "subgroups", "NumSubgroups SubgroupID"),
    ("", "system", "uint", "subgroups", "SubgroupSize SubgroupInvocationID"),
    ("", "system", "uvec4", "subgroup masks", "SubgroupEqMask SubgroupGeMask SubgroupGtMask"),
    ("", "system", "uvec4", "subgroup masks", "SubgroupLeMask SubgroupLtMask"),
    ("", "uniform", "DepthRangeParameters", _ALWAYS, "DepthRange"),
    ("", "uniform", "mat4", _FIXED, _MATRICES),
    ("", "uniform", "mat4[8]", _FIXED, _TEXTURE_MATRICES + " TextureMatrixInverseTranspose"),
    ("", "uniform", "mat3", _FIXED, "NormalMatrix"),
    ("", "uniform", "float", _FIXED, "NormalScale"),
    ("", "uniform", "vec4[8]", _FIXED, "ClipPlane TextureEnvColor"),
    ("", "uniform", "vec4[8]", _FIXED, "EyePlaneS EyePlaneT EyePlaneR EyePlaneQ"),
    ("", "uniform", "vec4[8]", _FIXED, "ObjectPlaneS ObjectPlaneT ObjectPlaneR ObjectPlaneQ"),
    ("", "uniform", "PointParameters", _FIXED, "Point"),
    ("", "uniform", "MaterialParameters", _FIXED, "FrontMaterial BackMaterial"),
    ("", "uniform", "LightSourceParameters[8]", _FIXED, "LightSource"),
    ("", "uniform", "LightModelParameters", _FIXED, "LightModel"),
    ("", "uniform", "LightModelProducts", _FIXED, "FrontLightModelProduct BackLightModelProduct"),
    ("", "uniform", "LightProducts[8]", _FIXED, "FrontLightProduct BackLightProduct"),
    ("", "uniform", "FogParameters", _FIXED, "Fog"),
)
_STRUCTS: Final = {
    "DepthRangeParameters": "float near far diff",
    "PointParameters": "float size sizeMin sizeMax fadeThresholdSize distanceConstantAttenuation"
    " distanceLinearAttenuation distanceQuadraticAttenuation",
    "MaterialParameters": "vec4 emission ambient diffuse specular; float shininess",
    "LightSourceParameters": "vec4 ambient diffuse specular position halfVector;"
    " vec3 spotDirection; float spotExponent spotCutoff spotCosCutoff constantAttenuation"
    " linearAttenuation quadraticAttenuation",
    "LightModelParameters": "vec4 ambient",
    "LightModelProducts": "vec4 sceneColor",
    "LightProducts": "vec4 ambient diffuse specular",
    "FogParameters": "vec4 color; float density start end scale",
}
_MEDIUMP: Final = (
    "gl_FragColor gl_FragData gl_PointCoord gl_LastFragData gl_LastFragColorARM gl_SamplePosition"
    " gl_SampleID gl_SecondaryFragColorEXT gl_SecondaryFragDataEXT"
)
_ALIASES: Final = {
    "gl_InstanceIDARB": "gl_InstanceID",
    "gl_InstanceIDEXT": "gl_InstanceID",
    "gl_BaseVertexARB": "gl_BaseVertex",
    "gl_BaseInstanceARB": "gl_BaseInstance",
    "gl_DrawIDARB": "gl_DrawID",
    "gl_FragDepthEXT": "gl_FragDepth",
    "gl_FragStencilRefAMD": "gl_FragStencilRefARB",
}

# The feature that brings them, the value, and names without their gl_.
_CONSTANTS: Final[tuple[tuple[str, list[int], str], ...]] = (
    (_ALWAYS, [16], "MaxVertexAttribs"),
    (_ALWAYS, [32], "MaxVertexTextureImageUnits MaxTextureImageUnits"),
    (_ALWAYS, [96], "MaxCombinedTextureImageUnits"),
    (_ALWAYS, [8], "MaxDrawBuffers"),
    (_FIXED, [8], "MaxLights MaxClipPlanes MaxTextureUnits MaxTextureCoords"),
    ("desktop GLSL", [16384], "MaxVertexUniformComponents MaxFragmentUniformComponents"),
    ("desktop GLSL", [64], "MaxVaryingFloats"),
    ("1.30 limits", [64], "MaxVaryingComponents"),
    ("1.50 limits", [64], "MaxVertexOutputComponents MaxFragmentInputComponents"),
    ("ES 1.00 limits", [4096], "MaxVertexUniformVectors MaxFragmentUniformVectors"),
    ("ES 1.00 limits", [16], "MaxVaryingVectors"),
    ("ES 3.00 limits", [16], "MaxVertexOutputVectors MaxFragmentInputVectors"),
    ("second colour sources", [1], "MaxDualSourceDrawBuffersEXT"),
    ("clip distances", [CLIP_DISTANCES], "MaxClipDistances MaxCullDistances"),
    ("clip distances", [CLIP_DISTANCES], "MaxCombinedClipAndCullDistances"),
    ("1.50 limits", [1], "MaxViewports"),
    ("pixel local storage", [16], "MaxShaderPixelLocalStorageFastSizeEXT"),
    ("pixel local storage", [16], "MaxShaderPixelLocalStorageSizeEXT"),
    ("texel offsets", [-8], "MinProgramTexelOffset"),
    ("texel offsets", [7], "MaxProgramTexelOffset"),
    ("sample variables", [16], "MaxSamples"),
    ("compute shaders", [65535, 65535, 65535], "MaxComputeWorkGroupCount"),
    ("compute shaders", [1024, 1024, 64], "MaxComputeWorkGroupSize"),
    ("compute shaders", [16384], "MaxComputeUniformComponents"),
    ("compute shaders", [32], "MaxComputeTextureImageUnits"),
    ("compute shaders", [8], "MaxComputeImageUniforms MaxComputeAtomicCounterBuffers"),
    ("compute shaders", [4096], "MaxComputeAtomicCounters"),
    ("compute shaders", [24], "MaxCombinedShaderOutputResources"),
    ("atomic counters", [4096], "MaxVertexAtomicCounters MaxFragmentAtomicCounters"),
    ("atomic counters", [4096], "MaxCombinedAtomicCounters"),
    ("atomic counters", [8], "MaxAtomicCounterBindings MaxCombinedAtomicCounterBuffers"),
    ("atomic counters", [8], "MaxVertexAtomicCounterBuffers MaxFragmentAtomicCounterBuffers"),
    ("atomic counters", [16384], "MaxAtomicCounterBufferSize"),
    ("images", [8], "MaxVertexImageUniforms MaxFragmentImageUniforms"),
    ("images", [32], "MaxImageUnits MaxCombinedImageUniforms"),
    ("images", [40], "MaxCombinedImageUnitsAndFragmentOutputs"),
    ("images", [0], "MaxImageSamples MaxGeometryImageUniforms"),
    ("images", [0], "MaxTessControlImageUniforms MaxTessEvaluationImageUniforms"),
    ("atomic counters", [0], "MaxTessControlAtomicCounters MaxTessEvaluationAtomicCounters"),
    ("atomic counters", [0], "MaxGeometryAtomicCounters"),
    ("enhanced layouts", [FEEDBACK_BUFFERS], "MaxTransformFeedbackBuffers"),
    ("enhanced layouts", [FEEDBACK_COMPONENTS], "MaxTransformFeedbackInterleavedComponents"),
)
LIMITS: Final = {name: values for _, values, names in _CONSTANTS for name in names.split()}
_CONSTANT_FEATURES: Final = {
    f"gl_{name}": feature for feature, _, names in _CONSTANTS for name in names.split()
}
_ROWS: Final = {
    (stage, f"gl_{name}"): (mode, type, feature)
    for stage, mode, type, feature, names in _VARIABLES
    for name in names.split()
}


@cache  # Structs compare by identity.
def _struct_type(name: str) -> Type:
    groups = [group.split() for group in _STRUCTS[name].split(";")]
    fields = [Field(member, _type(group[0])) for group in groups for member in group[1:]]
    return types.struct(f"gl_{name}", fields)


def _type(spelling: str) -> Type:
    name, bracket, length = spelling.partition("[")
    element = _struct_type(name) if name in _STRUCTS else TYPE_NAMES[name][0]
    return types.array(element, int(length[:-1] or "0")) if bracket else element


def builtin_struct(name: str, language: Language) -> Type | None:
    short = name.removeprefix("gl_")
    if name == short or short not in _STRUCTS:
        return None
    return _type(short) if language.compatibility or short == "DepthRangeParameters" else None


def _check_available(name: str, feature: str, language: Language, place: int) -> None:
    if feature == _OLD_OUTPUTS or name == "gl_LastFragData":
        if language.since(420, 300) and not language.compatibility:
            raise Rejected(f"{language} lacks '{name}'; declare an output instead", place)
    elif feature == _FIXED and not language.compatibility:
        raise Rejected(f"'{name}' exists only in desktop GLSL's compatibility profile", place)
    if feature not in (_OLD_OUTPUTS, _FIXED) and not language.has(feature):
        raise Rejected(f"{language} lacks '{name}'{language.remedy(feature)}", place)


def _constant(name: str, base: str, values: list[int], place: int) -> Symbol:
    symbol = Symbol(name, types.numeric(base, len(values)), "global", NO_PRECISION, place)
    symbol.value = tuple([value & 0xFFFFFFFF for value in values])
    symbol.read_only = True
    return symbol


def builtin_variable(unit: Unit, name: str, place: int) -> Symbol | None:
    """The built-in of this name, or None. Raises if only another version or stage has it."""
    language = unit.language
    symbol = unit.builtin_variables.get(name)
    if symbol is not None:
        return symbol
    if name in _CONSTANT_FEATURES:
        _check_available(name, _CONSTANT_FEATURES[name], language, place)
        return _constant(name, "int", LIMITS[name[3:]], place)
    if name == "gl_WorkGroupSize" and language.stage == "compute":
        if unit.local_size is None:
            raise Rejected("gl_WorkGroupSize is used before the local size is declared", place)
        return _constant(name, "uint", list(unit.local_size), place)
    if name in STANDARDS and language.has("YUV targets"):
        return _constant(name, "int", [list(STANDARDS).index(name)], place)
    if name in ("gl_Layer", "gl_ViewportIndex"):
        raise Rejected(f"'{name}' is not supported", place)
    row = _ROWS.get((language.stage, name)) or _ROWS.get(("", name))
    if row is None:
        if any(known == name for _, known in _ROWS):
            raise Rejected(f"a {language.stage} shader has no '{name}'", place)
        return None
    mode, spelling, feature = row
    _check_available(name, feature, language, place)
    is_varying = mode == ("out" if language.stage == "vertex" else "in")
    if is_varying and unit.builtin_block and name not in unit.builtin_block:
        raise Rejected(f"'{name}' was left out when its block was redeclared", place)
    precision = MEDIUM if language.es and name in _MEDIUMP.split() else HIGH
    if spelling == "bool":
        precision = NO_PRECISION
    symbol = Symbol(_ALIASES.get(name, name), _type(spelling), mode, precision, place)
    symbol.read_only = mode != "out"
    unit.builtin_variables[name] = symbol
    unit.globals.append(symbol)
    return symbol
