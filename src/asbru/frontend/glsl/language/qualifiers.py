"""GLSL's qualifiers and layout identifiers: each is honoured, irrelevant, or refused by name.

The parser takes no other word as one. Where each may stand is checked in `check/`.
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.support import Keyword, Support

_HONOURED: Final = Support.HONOURED
_IRRELEVANT: Final = Support.IRRELEVANT
_REFUSED: Final = Support.REFUSED
_ALWAYS: Final = "every version"


class Qualifier(Keyword):
    """A declaration takes one qualifier of each `kind`. `feature` is a key of `versions.py`."""

    __slots__ = ("feature", "kind")

    def __init__(self, name: str, kind: str, feature: str, support: Support, reason: str) -> None:
        super().__init__(name, support, reason)
        self.kind = kind
        self.feature = feature


def _table(rows: list[tuple[str, str, str, Support, str]]) -> dict[str, Qualifier]:
    """A row with no kind or no feature has one for each word, of the word's own name."""
    return {
        name: Qualifier(name, kind or name, feature or name, support, reason)
        for names, kind, feature, support, reason in rows
        for name in names.split()
    }


_CHECKED: Final = "it only forbids some uses, which the checker reports"
_PIXEL_LOCAL: Final = "__pixel_localEXT __pixel_local_inEXT __pixel_local_outEXT"

QUALIFIERS: Final = _table(
    [
        ("precise invariant", "", "", _HONOURED, ""),
        ("flat smooth noperspective", "interpolation", "", _HONOURED, ""),
        ("centroid sample", "sampling", "", _HONOURED, ""),
        ("const", "const", _ALWAYS, _HONOURED, ""),
        ("in out inout attribute varying uniform", "storage", _ALWAYS, _HONOURED, ""),
        ("buffer", "storage", "storage blocks", _HONOURED, ""),
        ("shared", "storage", "compute shaders", _HONOURED, ""),
        (_PIXEL_LOCAL, "storage", "pixel local storage", _HONOURED, ""),
        ("lowp mediump highp", "precision", "precision qualifiers", _HONOURED, ""),
        ("coherent volatile restrict readonly", "", "memory qualifiers", _HONOURED, ""),
        ("writeonly", "", "memory qualifiers", _IRRELEVANT, _CHECKED),
        ("patch", "", "", _REFUSED, "is for tessellation, which is not supported"),
        ("subroutine", "", "", _REFUSED, "is not supported"),
    ]
)

_SIZES: Final = {"": "8 16 16f 32f 8_snorm 16_snorm", "i": "8 16 32", "ui": "8 16 32"}
# The base type of each format's texels.
IMAGE_FORMATS: Final = {
    f"{channels}{size}{suffix}": base
    for suffix, base in (("", "float"), ("i", "int"), ("ui", "uint"))
    for channels in ("r", "rg", "rgba")
    for size in _SIZES[suffix].split()
} | {"r11f_g11f_b10f": "float", "rgb10_a2": "float", "rgb10_a2ui": "uint"}

_ENHANCED: Final = "enhanced layouts"
_FEEDBACK: Final = "it acts only in transform feedback, for which a driver makes a separate program"
_PROMISE: Final = "a promise by the shader, which a compiler need not use"
_OTHER_STAGES: Final = """points lines lines_adjacency triangles triangles_adjacency line_strip
    triangle_strip max_vertices invocations vertices quads isolines stream equal_spacing
    fractional_even_spacing fractional_odd_spacing cw ccw point_mode"""
_VULKAN: Final = """set push_constant constant_id input_attachment_index local_size_x_id
    local_size_y_id local_size_z_id"""
_EXTENSIONS: Final = """post_depth_coverage local_size_variable bindless_sampler bindless_image
    bound_sampler bound_image pixel_interlock_ordered pixel_interlock_unordered
    sample_interlock_ordered sample_interlock_unordered"""
_EQUATIONS: Final = """multiply screen overlay darken lighten colordodge colorburn hardlight
    softlight difference exclusion hsl_hue hsl_saturation hsl_color hsl_luminosity all_equations"""
BLEND_SUPPORT: Final = tuple([f"blend_support_{name}" for name in _EQUATIONS.split()])

# A `number` is followed by `= N`, and a `flag` by nothing.
LAYOUTS: Final = _table(
    [
        ("location index binding offset", "number", _ALWAYS, _HONOURED, ""),
        ("local_size_x local_size_y local_size_z", "number", _ALWAYS, _HONOURED, ""),
        ("component align", "number", _ENHANCED, _HONOURED, ""),
        ("shared packed std140 std430", "packing", _ALWAYS, _HONOURED, ""),
        ("row_major column_major", "row_major", _ALWAYS, _HONOURED, ""),
        (" ".join(IMAGE_FORMATS), "format", _ALWAYS, _HONOURED, ""),
        ("early_fragment_tests", "flag", _ALWAYS, _HONOURED, ""),
        ("num_views", "number", "multiview", _HONOURED, ""),
        ("yuv", "flag", "YUV targets", _HONOURED, ""),
        (" ".join(BLEND_SUPPORT), "flag", "advanced blending", _HONOURED, ""),
        ("origin_upper_left pixel_center_integer", "flag", _ALWAYS, _HONOURED, ""),
        ("depth_any depth_greater depth_less", "flag", _ALWAYS, _IRRELEVANT, _PROMISE),
        ("depth_unchanged noncoherent", "flag", _ALWAYS, _IRRELEVANT, _PROMISE),
        ("xfb_buffer xfb_offset xfb_stride", "number", _ENHANCED, _IRRELEVANT, _FEEDBACK),
        (
            _OTHER_STAGES,
            "",
            "",
            _REFUSED,
            "is for geometry or tessellation, which is not supported",
        ),
        (_VULKAN, "", "", _REFUSED, "is Vulkan GLSL, which needs --vulkan"),
        (_EXTENSIONS, "", "", _REFUSED, "needs an extension that is not supported"),
    ]
)
