"""Fragment programs: varyings, helper lanes, discard and textures."""

import numpy as np
import pytest
from simulator_support import WRITE_COLOUR, channel, shade

from asbru.execute.resources.memory import Memory
from asbru.execute.resources.textures import Sampler, Texture

PLACE = "LD_VAR_IMM.v2.store.f32.center _, index:0, @r4\n"
DERIVATIVE_OF_SQUARE = """
    FMA.f32 r4, r4, r4, -0.0
    CLPER.i32.subgroup4.zero r1, r4, 1
    CLPER.i32.subgroup4.zero r2, r4, 0
    FADD.f32 r0, r1, r2.neg
"""


def numbered_texture(dimension="2d", depth=1):
    """A texel's red is 100 times its level, plus its number in the level."""
    levels = []
    for level, side in enumerate((16, 8, 4, 2, 1)):
        texels = np.zeros((depth, side, side, 4), np.float32)
        texels[..., 0] = 100 * level + np.arange(depth * side * side).reshape(depth, side, side)
        levels.append(texels.view(np.uint32))
    return {
        "textures": {0: Texture(dimension, "r32g32b32a32_float", levels)},
        "samplers": {0: Sampler(mip_filter="nearest")},
    }


def texc(operation, mode, dimension=2, flags=0):
    descriptor = 0xF400_0800 | mode << 20 | dimension << 18 | operation << 12 | flags
    return f"\nTEXC r4, r5, {descriptor:#x}, @r0\n"


def test_helper_lanes_feed_derivatives():
    batch = shade(PLACE + DERIVATIVE_OF_SQUARE + WRITE_COLOUR, covered=(1, 0, 0, 0))
    assert channel(batch)[0] == (1.5 / 8) ** 2 - (0.5 / 8) ** 2


def test_discarded_lanes_go_on_as_helpers():
    discard = "DISCARD.f32.lt 0.125, r4\n"
    batch = shade(PLACE + discard + DERIVATIVE_OF_SQUARE + WRITE_COLOUR)
    assert batch.discarded.tolist() == [False, True, False, True]
    assert channel(batch)[0] == (1.5 / 8) ** 2 - (0.5 / 8) ** 2


def test_a_warp_ends_when_all_its_lanes_are_discarded():
    text = PLACE + "DISCARD.f32.lt 0.5, r4\nMOV.i32 r0, 0" + WRITE_COLOUR
    assert shade(text, [1] * 16).counts.clauses == shade(text, [1] * 8).counts.clauses + 2


def test_helper_lanes_store_nothing():
    text = "MOV.i32 r0, lane_id.x\nLSHIFT_OR.i32 r1, r0, 0x100, 2\nSTORE.i32 r1, 0, @r60"
    memory, data = Memory(), np.full(4, 9, np.uint32)
    memory.map(data.view(np.uint8), 0x100)
    shade(text + WRITE_COLOUR, covered=(0, 1, 1, 0), memory=memory)
    assert data.tolist() == [9, 1, 1, 9]


def test_clearing_coverage_drops_the_fragment():
    batch = shade("LSHIFT_AND.i32 r60, r60, lane_id.x, 0\nMOV.i32 r0, 0" + WRITE_COLOUR)
    assert batch.discarded.tolist() == [True, False, True, False]


def test_an_explicit_position_is_kept_for_retrieval():
    text = """
        LD_VAR_IMM.store.f32.explicit 0x00000040, index:0, @r4
        LD_VAR_IMM.retrieve.f32 _, index:0, @r0
    """
    assert channel(shade(text + WRITE_COLOUR))[:2] == [0.25 / 8, 1.25 / 8]


def test_preloaded_messages():
    preloads = """.set message_preloads [{"register": 0, "texture": true, "zero_lod": true}]"""
    assert channel(shade(preloads + WRITE_COLOUR, **numbered_texture())) == [17, 19, 49, 51]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TEXS_2D.f32.computed_lod r4, r5, texture_index:0, sampler_index:0, @r0", 100),
        ("TEXS_2D.f32.zero_lod r4, r5, texture_index:0, sampler_index:0, @r0", 17),
        ("MOV.i32 r0, 0x300" + texc(7, 4), 300),
        ("MOV.i32 r0, 0x100" + texc(7, 5), 200),
        ("MOV.i32 r0, 0x01ff" + texc(7, 6, flags=1 << 15), 32),
        ("MOV.i32 r4, 3\nMOV.i32 r5, 1\nMOV.i32 r0, 0x100" + texc(6, 1), 111),
        (texc(5, 0) + texc(7, 4), 100),
        ("MOV.i32 r0, 0\nMOV.i32 r1, 0.25" + texc(4, 0) + "MOV.i32 r1, 0" + texc(7, 3), 200),
    ],
    ids=["computed", "zero", "explicit", "bias", "offset", "fetch", "query", "gradient"],
)
def test_level_and_texel(text, expected):
    assert channel(shade(PLACE + text + WRITE_COLOUR, **numbered_texture()))[0] == expected


def test_gather_has_the_hardwares_order():
    batch = shade(PLACE + "MOV.i32 r0, 0" + texc(6, 4) + WRITE_COLOUR, **numbered_texture())
    assert [channel(batch, component)[0] for component in range(4)] == [0, 1, 16, 17]


@pytest.mark.parametrize(
    ("dimension", "text", "expected"),
    [
        ("2d_array", "MOV.i32 r0, 77" + texc(7, 6, flags=1 << 17), 5 * 256 + 17),
        ("3d", "MOV.i32 r0, 0.4" + texc(7, 6, dimension=3), 2 * 256 + 17),
        ("cube", "MUX.i32.bit r4, r4, 0x60000000, 0x1fffffff" + texc(7, 6, 0), 3 * 256 + 17),
    ],
)
def test_third_coordinate(dimension, text, expected):
    batch = shade(PLACE + text + WRITE_COLOUR, **numbered_texture(dimension, depth=6))
    assert channel(batch)[0] == expected


def test_a_dual_sample_has_a_second_destination():
    descriptor = 15 << 28 | 4 << 25 | 15 << 21 | 4 << 18 | 8 << 12 | 4
    text = f"TEXC r4, r5, {descriptor:#x}, @r0\nFADD.f32 r0, r0, r8"
    assert channel(shade(PLACE + text + WRITE_COLOUR, **numbered_texture()))[0] == 200


def test_framebuffer_fetch_and_depth():
    text = """
        MOV.i32 r1, 0xff000000
        LD_TILE.v4 r1, r60, 0x01000000, @r0
        ATEST r60, r60, atest_datum.y, @r60
        ZS_EMIT.z r1, _, r60, @r60
        BLEND r48, r60, blend_descriptor_0.x, blend_descriptor_0.y, @r0
    """
    batch = shade(text)
    assert (channel(batch)[0], batch.depth.view(np.float32)[0]) == (0.5, 0.25)
