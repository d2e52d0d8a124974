"""Panfrost's table of system values, for a shader whose driver has already laid it out.

asbru's back end usually chooses the table, and the driver fills it. A shader that comes from Mesa
has the choice made, and carries it in its properties: `sysval_block` is the index of the uniform
block, and `sysval_N` is Panfrost's code for the 16 bytes of row N.
"""

from __future__ import annotations

from typing import Final

BLOCK: Final = "sysval_block"
ROWS: Final = 32

# A code is one of these types, with an id in its upper half.
_TYPES: Final = {
    "VIEWPORT_SCALE": 1,
    "VIEWPORT_OFFSET": 2,
    "TEXTURE_SIZE": 3,
    "SSBO": 4,
    "NUM_WORK_GROUPS": 5,
    "LOCAL_GROUP_SIZE": 8,
    "WORK_DIM": 9,
    "IMAGE_SIZE": 10,
    "SAMPLE_POSITIONS": 11,
    "MULTISAMPLED": 12,
    "RT_CONVERSION": 13,
    "VERTEX_INSTANCE_OFFSETS": 14,
    "DRAWID": 15,
    "XFB": 17,
    "NUM_VERTICES": 18,
}
_NAMES: Final = {number: name for name, number in _TYPES.items()}


def encode(name: str, id: int) -> int:
    return _TYPES[name] | (id & 0xFFFF) << 16


def size_id(index: int, dimensions: int, is_array: bool) -> int:
    """The id of a texture's or an image's size."""
    return index | dimensions << 7 | is_array << 9


def fix_row(properties: dict[str, int], block: int, row: int, code: int) -> None:
    properties[BLOCK] = block
    properties[f"sysval_{row}"] = code


def fixed_rows(properties: dict[str, int]) -> list[tuple[str, int, int, bool]]:
    """The name, index, dimensions and arrayness of each row that the driver has fixed."""
    rows: list[tuple[str, int, int, bool]] = []
    for row in range(ROWS):
        code = properties.get(f"sysval_{row}", 0)
        name, id = _NAMES.get(code & 0xFFFF, ""), code >> 16
        if not name:
            break
        if name in ("TEXTURE_SIZE", "IMAGE_SIZE"):
            rows.append((name, id & 127, id >> 7 & 3, bool(id >> 9)))
        else:
            rows.append((name, id, 0, False))
    return rows
