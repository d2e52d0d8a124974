"""How many staging registers a message reads and writes, which follows from its modifiers."""

from __future__ import annotations

from typing import Final

from asbru.isa.valhall.table import TEXTURE, VARYING_TEXTURE, Form

_COMPONENTS: Final = {"none": 1, "v2": 2, "v3": 3, "v4": 4}
COORDINATES: Final = {"1d": 1, "2d": 2, "3d": 3, "cube": 2}
_LOD_WORDS: Final = {"explicit": 1, "computed_bias": 1, "computed_bias_force_delta": 1, "grdesc": 2}


def component_count(modifiers: dict[str, str]) -> int:
    return _COMPONENTS[modifiers.get("vecsize", "none")]


def register_format(form: Form, modifiers: dict[str, str]) -> str:
    """The type of a converting message's data in registers."""
    return modifiers.get("register_format", form.type)


def staging_counts(form: Form, modifiers: dict[str, str]) -> tuple[int, int]:
    """Read, then written. ATOM1_RETURN and VAR_TEX_* may also write fewer."""
    if form.unit == TEXTURE:
        return _texture_inputs(modifiers), _texels(len(modifiers["write_mask"]), modifiers)
    if form.unit == VARYING_TEXTURE:
        return 0, _texels(4, modifiers)
    count = _data_words(form, modifiers)
    read = 0 if form.staging_read is None else count
    if modifiers.get("compare") == "compare":
        read *= 2
    return read, 0 if form.staging_written is None else count


def _data_words(form: Form, modifiers: dict[str, str]) -> int:
    if form.name.startswith("LEA_"):  # an address; an attribute's or a texel's also has its format
        return 2 if form.name.startswith("LEA_BUF") else 3
    if "vecsize" in modifiers:
        count = component_count(modifiers)
        return (count + 1) // 2 if register_format(form, modifiers).endswith("16") else count
    return 2 if modifiers.get("lane") == "d0" else (form.size + 31) // 32


def _texels(channels: int, modifiers: dict[str, str]) -> int:
    return (channels + 1) // 2 if modifiers["register_width"] == "16" else channels


def _texture_inputs(modifiers: dict[str, str]) -> int:
    count = COORDINATES[modifiers["dimension"]]
    if modifiers.get("derivative_enable") == "derivative_enable":
        return 2 * count
    for flag in ("array_enable", "shadow", "texel_offset"):
        count += int(modifiers.get(flag) == flag)
    return count + _LOD_WORDS.get(modifiers.get("lod_mode", ""), 0)
