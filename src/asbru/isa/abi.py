"""The registers and limits that Bifrost, Valhall and the Panfrost driver have in common.

A set of registers is an integer with bit n set for register n.
"""

from __future__ import annotations

from typing import Final


def register_range(first: int, count: int) -> int:
    return (1 << count) - 1 << first


def lowest_register(registers: int) -> int:
    return (registers & -registers).bit_length() - 1


def registers_in(registers: int) -> list[int]:
    return [register for register in range(registers.bit_length()) if registers >> register & 1]


REGISTERS: Final = 64
ALL_REGISTERS: Final = register_range(0, REGISTERS)
# A program that keeps to r0-r15 and r48-r63 runs with twice as many threads.
HALF_REGISTERS: Final = 32
ABSENT_IN_32_MODE: Final = register_range(16, 32)

# The driver copies up to this many 32-bit uniforms to the FAU (fast-access uniform) memory, which
# any instruction can read as an operand.
PUSH_WORDS: Final = 128

# Preloaded in a compute shader. The last two are x, y and z in consecutive registers.
LOCAL_XY: Final = 55
LOCAL_Z: Final = 56
GROUP_ID: Final = 57
GLOBAL_ID: Final = 60
# Preloaded in a fragment shader. A vertex shader's are in each architecture's own `abi`.
PRIMITIVE_ID: Final = 57
PRIMITIVE_FLAGS: Final = 58
PIXEL: Final = 59
COVERAGE: Final = 60
SAMPLE: Final = 61
PRELOADABLE: Final = register_range(LOCAL_XY, 8)

# The driver may turn any BLEND into a call to a blend shader, with this calling convention.
BLEND_COLOUR: Final = 0
BLEND_RETURN: Final = 48
CLOBBERED_BY_BLEND: Final = register_range(0, 16) | 1 << BLEND_RETURN

# The low two bits of a blend descriptor. The other two values blend in fixed function.
BLEND_SHADER: Final = 0
BLEND_OFF: Final = 3

# Scoreboard slots that stand for older fragments at the same pixel: their depth, their colour.
DEPTH_SLOT: Final = 6
COLOUR_SLOT: Final = 7
BARRIER_SLOT: Final = 7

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
