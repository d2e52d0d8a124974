"""What an instruction can read from the FAU (fast-access uniform) memory, besides uniforms.

A source may name one of 32 built-in constants. With a swizzle, or `neg`, they yield many more:
every byte from 0 to 31 is there, and so are the halves 0.25, 0.5, 1, 2, 4 and 8.
"""

from __future__ import annotations

from typing import Final

# fmt: off
CONSTANTS: Final[tuple[int, ...]] = (
    0x00000000, 0xFFFFFFFF, 0x7FFFFFFF, 0xFAFCFDFE, 0x01000000, 0x80002000, 0x70605030, 0xC0B0A090,
    0x03020100, 0x07060504, 0x0B0A0908, 0x0F0E0D0C, 0x13121110, 0x17161514, 0x1B1A1918, 0x1F1E1D1C,
    # As f32: 1, 0.1, 1/pi, ln 2, pi, 0, 65535. Then 255 and 256 as f16.
    0x3F800000, 0x3DCCCCCD, 0x3EA2F983, 0x3F317218, 0x40490FDB, 0x00000000, 0x477FFF00, 0x5C005BF8,
    # As f16, in the high half: 0.1, 0.25, 0.5, 1, 2, 4, 8, pi.
    0x2E660000, 0x34000000, 0x38000000, 0x3C000000, 0x40000000, 0x44000000, 0x48000000, 0x42480000,
)
# fmt: on
# Zero is there twice. Later GPUs give the second entry another value, so this has the first.
CONSTANT_INDEX: Final = {value: CONSTANTS.index(value) for value in CONSTANTS}

# An instruction names one page, which all its uniforms and special values share.
PAGE_WORDS: Final = 64
UNIFORM_WORDS: Final = 256

# The first word of each 64-bit special value, numbered like uniforms: 64 to a page.
SPECIALS: Final = {
    "warp_id": 4,
    "framebuffer_size": 8,
    "atest_datum": 10,
    "sample": 12,
    **{f"blend_descriptor_{target}": 16 + 2 * target for target in range(8)},
    "thread_local_pointer": PAGE_WORDS + 2,
    "workgroup_local_pointer": PAGE_WORDS + 6,
    "resource_table_pointer": PAGE_WORDS + 14,
    "lane_id": 3 * PAGE_WORDS + 2,
    "core_id": 3 * PAGE_WORDS + 6,
    "program_counter": 3 * PAGE_WORDS + 30,  # the address of the next instruction
}
SPECIAL_NAMES: Final = {word: name for name, word in SPECIALS.items()}
