"""Versions of GLSL, and which features each has, alone or with an extension."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.extensions import supported_extensions

_DESKTOP_VERSIONS: Final = "110 120 130 140 150 330 400 410 420 430 440 450 460"
_ES_VERSIONS: Final = "300 310 320"
_SHADER4: Final = "EXT_gpu_shader4"
_SHADER5: Final = "ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5"
_420PACK: Final = "ARB_shading_language_420pack"
_SEPARATE: Final = "ARB_separate_shader_objects EXT_separate_shader_objects"
_STORAGE: Final = "ARB_shader_storage_buffer_object"
_IMAGES: Final = "ARB_shader_image_load_store"
_FETCH: Final = "EXT_shader_framebuffer_fetch EXT_shader_framebuffer_fetch_non_coherent"

# The first desktop version, the first ES version (0 for none), and extensions that also give it.
_FEATURES: Final[dict[str, tuple[int, int, str]]] = {
    "every version": (110, 100, ""),
    "desktop GLSL": (110, 0, ""),
    "arrays as values": (120, 300, ""),
    "non-square matrices": (120, 300, ""),
    "matrices made from matrices": (120, 100, ""),
    "implicit conversions": (120, 0, "EXT_shader_implicit_conversions"),
    "conversions from int to uint": (
        400,
        0,
        "ARB_gpu_shader5 MESA_shader_integer_functions EXT_shader_implicit_conversions",
    ),
    "uniform initialisers": (120, 0, ""),
    "global initialisers that are not constant": (
        110,
        0,
        "EXT_shader_non_constant_global_initializers",
    ),
    "float suffixes": (120, 300, ""),
    "invariant": (120, 100, ""),
    "centroid": (120, 300, _SHADER4),
    "precision qualifiers": (130, 100, ""),
    "unsigned integers": (130, 300, _SHADER4),
    "integer operators": (130, 300, _SHADER4),
    "switch statements": (130, 300, ""),
    "in and out variables": (
        130,
        300,
        f"ARB_explicit_attrib_location ARB_fragment_coord_conventions {_SEPARATE} {_SHADER4}",
    ),
    "integer inputs and outputs": (130, 300, _SHADER4),
    "flat": (130, 300, _SHADER4),
    "smooth": (130, 300, ""),
    "noperspective": (130, 0, _SHADER4 + " NV_shader_noperspective_interpolation"),
    "sample": (400, 320, "ARB_gpu_shader5 OES_shader_multisample_interpolation"),
    "precise": (400, 320, _SHADER5),
    "dynamic indexing of samplers and blocks": (400, 320, _SHADER5),
    "uniform blocks": (140, 300, "ARB_uniform_buffer_object"),
    "block instance names": (150, 300, ""),
    "in and out blocks": (150, 320, "EXT_shader_io_blocks OES_shader_io_blocks"),
    "storage blocks": (430, 310, _STORAGE),
    "compute shaders": (430, 310, "ARB_compute_shader"),
    "images": (420, 310, _IMAGES),
    "memory qualifiers": (420, 310, f"{_IMAGES} {_STORAGE}"),
    "atomic counters": (420, 310, "ARB_shader_atomic_counters"),
    "arrays of arrays": (430, 310, "ARB_arrays_of_arrays"),
    "vertex input arrays": (150, 0, ""),
    "struct varyings": (150, 300, ""),
    "attribute locations": (330, 300, "ARB_explicit_attrib_location EXT_separate_shader_objects"),
    "varying locations": (410, 310, _SEPARATE),
    "uniform locations": (430, 310, "ARB_explicit_uniform_location"),
    "output indices": (330, 0, "ARB_explicit_attrib_location EXT_blend_func_extended"),
    "bindings": (420, 310, f"{_420PACK} ARB_shader_atomic_counters {_STORAGE}"),
    "enhanced layouts": (440, 0, "ARB_enhanced_layouts"),
    "qualifiers in any order": (420, 310, f"{_420PACK} {_SHADER4}"),
    "repeated layout qualifiers": (420, 300, f"{_420PACK} ARB_enhanced_layouts"),
    "initialiser lists": (420, 0, _420PACK),
    "scalar swizzles": (420, 0, _420PACK),
    "the length of vectors": (420, 310, _420PACK),
    "run-time constants": (420, 0, _420PACK),
    "converted return values": (420, 0, _420PACK + " EXT_shader_implicit_conversions"),
    "coordinate conventions": (150, 0, "ARB_fragment_coord_conventions"),
    "conservative depth": (
        420,
        0,
        "ARB_conservative_depth AMD_conservative_depth EXT_conservative_depth",
    ),
    "attributes on statements": (0, 0, "EXT_control_flow_attributes"),
    "3D textures": (110, 300, "OES_texture_3D"),
    "shadow samplers": (110, 300, "EXT_shadow_samplers"),
    "array textures": (130, 300, "EXT_texture_array " + _SHADER4),
    "integer and cube shadow samplers": (130, 300, _SHADER4),
    "rectangle textures": (110, 0, ""),
    "integer rectangle textures": (140, 0, _SHADER4),
    "buffer textures": (140, 320, "EXT_texture_buffer OES_texture_buffer " + _SHADER4),
    "multisample textures": (150, 310, "ARB_texture_multisample"),
    "multisample array textures": (
        150,
        320,
        "ARB_texture_multisample OES_texture_storage_multisample_2d_array",
    ),
    "cube array textures": (
        400,
        320,
        "ARB_texture_cube_map_array EXT_texture_cube_map_array OES_texture_cube_map_array",
    ),
    "external textures": (0, 0, "OES_EGL_image_external OES_EGL_image_external_essl3"),
    "YUV targets": (0, 0, "EXT_YUV_target"),
    "multiview": (0, 0, "OVR_multiview OVR_multiview2"),
    "pixel local storage": (0, 0, "EXT_shader_pixel_local_storage"),
    "advanced blending": (0, 320, "KHR_blend_equation_advanced"),
    "depth and stencil fetch": (0, 0, "ARM_shader_framebuffer_fetch_depth_stencil"),
    "buffer images": (110, 320, "EXT_texture_buffer OES_texture_buffer"),
    "cube array images": (110, 320, "EXT_texture_cube_map_array OES_texture_cube_map_array"),
    "all image formats": (110, 0, "NV_image_formats"),
    "framebuffer fetch": (0, 0, _FETCH),
    "Arm framebuffer fetch": (0, 0, "ARM_shader_framebuffer_fetch"),
    "second colour sources": (0, 0, "EXT_blend_func_extended"),
    "depth output": (110, 300, ""),
    "depth output in ES 1.00": (0, 0, "EXT_frag_depth"),
    "ARB stencil output": (0, 0, "ARB_shader_stencil_export"),
    "AMD stencil output": (0, 0, "AMD_shader_stencil_export"),
    "clip distances": (130, 0, "EXT_clip_cull_distance"),
    "cull distances": (450, 0, "ARB_cull_distance EXT_clip_cull_distance"),
    "vertex numbers": (130, 300, _SHADER4),
    "instance numbers": (140, 300, "ARB_draw_instanced " + _SHADER4),
    "ARB instance numbers": (0, 0, "ARB_draw_instanced"),
    "EXT instance numbers": (0, 0, "EXT_draw_instanced"),
    "draw parameters": (460, 0, ""),
    "ARB draw parameters": (0, 0, "ARB_shader_draw_parameters"),
    "primitive numbers": (150, 320, _SHADER4),
    "sample variables": (400, 320, "ARB_sample_shading OES_sample_variables"),
    "the input sample mask": (400, 320, "ARB_gpu_shader5 OES_sample_variables"),
    "helper invocations": (450, 310, "ARB_ES3_1_compatibility"),
    "subgroups": (0, 0, "KHR_shader_subgroup_basic"),
    "subgroup masks": (0, 0, "KHR_shader_subgroup_ballot"),
    "ES 1.00 limits": (410, 100, ""),
    "ES 3.00 limits": (0, 300, ""),
    "1.30 limits": (130, 0, ""),
    "1.50 limits": (150, 0, ""),
    "texel offsets": (130, 300, _SHADER4),
}


def _spelling(version: int, es: bool) -> str:
    return f"GLSL {'ES ' if es else ''}{version // 100}.{version % 100:02}"


class Language:
    """`compatibility` asks for the fixed-function built-ins, which desktop GLSL lost in 1.40."""

    def __init__(self, version: int, es: bool, stage: str, compatibility: bool) -> None:
        self.version = version
        self.es = es
        self.stage = stage
        self.compatibility = not es and (compatibility or version < 140)
        self.extensions: set[str] = set()
        self._supported = supported_extensions(version, es)
        self._known: dict[str, bool] = {}

    def __str__(self) -> str:
        return _spelling(self.version, self.es)

    def since(self, desktop: int, es: int) -> bool:
        return 0 < (es if self.es else desktop) <= self.version

    def has(self, feature: str) -> bool:
        known = self._known.get(feature)
        if known is None:
            desktop, es, extensions = _FEATURES[feature]
            enabled = [name for name in extensions.split() if "GL_" + name in self.extensions]
            known = self._known[feature] = self.since(desktop, es) or bool(enabled)
        return known

    def require(self, feature: str, place: int) -> None:
        if not self.has(feature):
            raise Rejected(f"{self} lacks {feature}{self.remedy(feature)}", place)

    def remedy(self, feature: str) -> str:
        desktop, es, extensions = _FEATURES[feature]
        version = es if self.es else desktop
        ways = [_spelling(version, self.es)] if version else []
        ways += [f"GL_{name}" for name in extensions.split() if f"GL_{name}" in self._supported]
        return f"; use {' or '.join(ways)}" if ways else ""

    def set_extension(self, name: str, behaviour: str, place: int) -> None:
        if behaviour not in ("require", "enable", "warn", "disable"):
            raise Rejected(f"'{behaviour}' is not require, enable, warn or disable", place)
        if name == "all" and behaviour in ("require", "enable"):
            raise Rejected(f"cannot {behaviour} all extensions", place)
        names = [known for known in self._supported if name in (known, "all")]
        if not names and behaviour == "require":
            raise Rejected(f"extension '{name}' is not supported in {self}", place)
        if behaviour == "disable":
            self.extensions.difference_update(names)
        else:
            self.extensions.update(names)
            if names and name.startswith("GL_KHR_shader_subgroup_"):
                self.extensions.add("GL_KHR_shader_subgroup_basic")
        self._known.clear()

    def macros(self) -> dict[str, str]:
        names = list(self._supported)
        if self.es:
            names.append("GL_ES")
        elif self.version >= 150:
            names.append("GL_compatibility_profile" if self.compatibility else "GL_core_profile")
        if self.has("precision qualifiers"):
            names.append("GL_FRAGMENT_PRECISION_HIGH")
        return dict.fromkeys(names, "1") | {"__VERSION__": str(self.version)}


def declared_language(words: list[str], stage: str, place: int) -> Language:
    """The language that the words after `#version` name."""
    number, profile = words[0] if words else "", " ".join(words[1:])
    if number in _ES_VERSIONS.split():
        if profile != "es":
            raise Rejected(f"write '#version {number} es'", place)
        return Language(int(number), True, stage, False)
    if number != "100" and number not in _DESKTOP_VERSIONS.split():
        raise Rejected(f"'{number}' is not a version of GLSL", place)
    if profile and (int(number) < 150 or profile not in ("core", "compatibility")):
        raise Rejected(f"version {number} has no profile '{profile}'", place)
    return Language(int(number), number == "100", stage, profile == "compatibility")
