"""What only Bifrost's shaders and driver agree on. `isa.abi` has the rest."""

from __future__ import annotations

from typing import Final

# Preloaded in a vertex shader. Only the position program gets the address, in two registers.
POSITION_ADDRESS: Final = 58
VERTEX_ID: Final = 61
INSTANCE_ID: Final = 62

# A conversion descriptor tells ST_CVT, BLEND and their kin the types in registers and in memory.
REGISTER_FORMATS: Final = ("f16", "f32", "s32", "u32", "s16", "u16")
POSITION_FORMAT: Final = 0x5E  # four floats, with x and y snapped to 1/256 of a pixel
_V6_IDENTITY_SWIZZLE: Final = 0x688


def conversion_descriptor(register_format: str, memory_format: int, arch: int) -> int:
    swizzle = _V6_IDENTITY_SWIZZLE if arch == 6 else 0
    return REGISTER_FORMATS.index(register_format) << 24 | memory_format << 12 | swizzle


def register_format_of(descriptor: int) -> str:
    """Empty if the descriptor names a type that nobody has described."""
    number = descriptor >> 24 & 7
    return REGISTER_FORMATS[number] if number < len(REGISTER_FORMATS) else ""
