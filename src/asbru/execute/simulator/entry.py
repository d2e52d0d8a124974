"""What threads find when they start, as far as both architectures agree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

import numpy as np

from asbru.execute.engine import ComputeBatch, FragmentBatch
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.undefined import Reason, cause
from asbru.execute.simulator.values import ZERO, Array, Word, constant, undefined
from asbru.isa import abi

Preloads = dict[int, Callable[[], Array]]
"""For each register that the hardware offers, how to compute it."""

UNFILLED: Final = undefined(cause(Reason.FAU))
_SAMPLE_POSITIONS: Final = 0xFFFC_0000_0000
_PIXEL_CENTRE: Final = (128, 128)  # in 8.8 fixed point


def common_preloads(threads: Threads) -> Preloads:
    batch = threads.batch
    if isinstance(batch, ComputeBatch):
        x, y, z = batch.local_id()
        ids = enumerate([y << 16 | x, z, *batch.workgroup_id(), *batch.global_id()], abi.LOCAL_XY)
        return {register: threads.spread(values).view for register, values in ids}
    if not isinstance(batch, FragmentBatch):
        return {}
    inputs = batch.inputs
    return {
        abi.PRIMITIVE_ID: lambda: inputs.primitive_id,
        abi.PRIMITIVE_FLAGS: lambda: (~inputs.front_facing).astype(np.uint32),
        abi.PIXEL: lambda: inputs.y << 16 | inputs.x,
        abi.COVERAGE: lambda: inputs.covered.astype(np.uint32),
        abi.SAMPLE: lambda: inputs.covered.astype(np.uint32),
    }


def preload(threads: Threads, offered: Preloads, wanted: int) -> None:
    for register, make in offered.items():
        if wanted >> register & 1:
            threads.group.registers[register] = Word(make())


def uniform_word(threads: Threads, index: int) -> Word:
    pushed = threads.resources.fau
    return Word(pushed[index : index + 1]) if index < len(pushed) else UNFILLED


def word_of(pair: int, high: int) -> Word:
    return constant(pair >> 32 * high & 0xFFFF_FFFF)


def special_word(threads: Threads, name: str, high: int) -> Word:
    """One word of a 64-bit special value, by its name in assembly text."""
    if name.startswith("blend_descriptor_"):
        return word_of(threads.resources.blend_descriptors.get(int(name[-1]), abi.BLEND_OFF), high)
    if name == "sample":
        centre = np.array(_PIXEL_CENTRE, np.uint16).view(np.uint8)
        return word_of(threads.resources.memory.map(centre, _SAMPLE_POSITIONS), high)
    if name == "lane_id" and not high:
        return Word(threads.lanes % threads.warp_size)
    if name == "warp_id" and not high:
        return Word(threads.lanes // threads.warp_size)
    return ZERO if name == "core_id" and not high else UNFILLED
