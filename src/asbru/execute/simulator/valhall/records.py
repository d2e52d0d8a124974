"""Vertex outputs, which Valhall stores with plain STOREs into memory that the hardware allocates.

A position program finds each vertex's position and point size there. A varying program finds a
*record* of 16-byte slots, which the fragment shader's loads interpolate as f32 or f16. Here slot n
is the pipeline's varying n, with its bits as they were stored.

Code may store undefined padding, which is a fault only if a fragment depends on it. So varying
`~n` says which halves of slot n are undefined, and is interpolated along with it.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from asbru.execute.arrays import ZERO as ZERO_BITS
from asbru.execute.engine import VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.alu.integers import undefined_bits
from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.group import Access
from asbru.execute.simulator.messages.memory import address_words
from asbru.execute.simulator.messages.site import Effect, tainted
from asbru.execute.simulator.scoreboard import start_access
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.undefined import Reason
from asbru.execute.simulator.valhall.site import ProgramEffects, ProgramSite, immediate_handle
from asbru.execute.simulator.values import Array, Mask, Word, causes_of
from asbru.isa.valhall import abi

EFFECTS: Final = ProgramEffects()

_OUTPUTS: Final = 0xF8 << 40
_POSITION_BYTES: Final = 16
_POINT_SIZE: Final = abi.POINT_SIZE_INDEX * _POSITION_BYTES
_BOTH_UNDEFINED: Final = 0x3C00_3C00  # 1.0 in each half, and an ordinary number as a whole


def _layout(threads: Threads, part: str) -> tuple[int, int]:
    """How many indices a vertex has, and the bytes to an index."""
    if part == "position":
        return 2 * abi.POINT_SIZE_INDEX, _POSITION_BYTES
    return 1, abi.record_bytes(each.offset for each in threads.shader.varyings_out)


def output_indices(threads: Threads, part: str) -> Array:
    """What each thread finds in r59."""
    return threads.lanes * np.uint32(_layout(threads, part)[0])


def is_output(threads: Threads, high: Word) -> bool:
    if not isinstance(threads.batch, VertexBatch):
        return False
    first = int(np.argmax(threads.group.mask))
    return int(high.bits().take(first, mode="clip")) >> 8 == _OUTPUTS >> 40


@EFFECTS.define("LEA_BUF_IMM")
def _output_address(site: ProgramSite) -> Effect:
    named = immediate_handle(site).bits().item()

    def effect(threads: Threads, index: Word) -> None:
        if named != abi.handle(abi.VERTEX_OUTPUT_TABLE, 0) or site.part == "main":
            raise ExecutionError("the only structured buffer is that of a split vertex shader")
        addresses = index.bits() * np.uint64(_layout(threads, site.part)[1]) + _OUTPUTS
        threads.deliver(site.staging, tainted(address_words(addresses), index.causes()))

    return effect


def store_output(
    threads: Threads, site: ProgramSite, addresses: Array, words: list[Word], size: int
) -> None:
    indices, stride = _layout(threads, site.part)
    offsets = (addresses - threads.lanes * np.uint64(indices * stride)).view(np.int64) - _OUTPUTS
    start_access(threads, Access("output", offsets, size, True))
    for offset, lanes in threads.distinct(offsets, threads.group.mask):
        if site.part == "position":
            _store_position(threads, offset, words, size, lanes)
        elif 0 <= offset <= stride - size:
            _store_varyings(threads, offset, words, size, lanes)
        else:
            message = f"the store at byte {offset} is outside the vertex's record of {stride} bytes"
            raise ExecutionError(message, int(np.argmax(lanes)))


def _store_position(
    threads: Threads, offset: int, words: list[Word], size: int, lanes: Mask
) -> None:
    batch = threads.stage(VertexBatch)
    if 0 <= offset <= _POSITION_BYTES - size and (offset | size) % 4 == 0:
        threads.require(causes_of(*words), "the position", lanes)
        batch.store_position([word.bits() for word in words], lanes, offset // 4)
    elif offset == _POINT_SIZE and 2 <= size <= 4:
        threads.require(words[0].half_causes(0), "the point size", lanes)
        batch.store_point_size(words[0].halves()[0].value().view(np.uint32), lanes)
    elif (offset, size) != (_POINT_SIZE + abi.LAYER_OFFSET, 1):  # Only layer 0 is drawn to.
        message = f"{size} bytes at {offset} are not the vertex's position, point size or layer"
        raise ExecutionError(message, int(np.argmax(lanes)))


def _store_varyings(
    threads: Threads, offset: int, words: list[Word], size: int, lanes: Mask
) -> None:
    if (offset | size) % 2:
        raise UnknownBehaviourError("a varying of one byte")
    batch, step = threads.stage(VertexBatch), 2 if (offset | size) % 4 else 4
    for at in range(0, size, step):
        word, slot = words[at // 4], (offset + at) // abi.VARYING_SLOT_BYTES
        pieces = {slot: word.bits()}
        if (causes := word.causes() if step == 4 else word.half_causes(at // 2 % 2)) is not None:
            threads.require(causes * (causes >> 28 > Reason.UNSET), "the varying", lanes)
        if causes is not None or ~slot in batch.varyings:
            pieces[~slot] = undefined_bits(word).bits() & _BOTH_UNDEFINED
        component = (offset + at) // 4 % 4
        for index, bits in pieces.items():
            if step == 2:
                old = batch.varyings[index][component] if index in batch.varyings else ZERO_BITS
                shift = 8 * ((offset + at) % 4)
                bits = old & 0xFFFF_0000 >> shift | (bits >> 8 * (at % 4) & 0xFFFF) << shift
            _store_word(batch, index, component, bits, lanes)


def _store_word(batch: VertexBatch, index: int, component: int, bits: Array, lanes: Mask) -> None:
    """The other lanes keep what they had, or zero."""
    slot = list(batch.varyings.get(index) or [ZERO_BITS] * 4)
    slot[component] = bits if lanes.size == 1 else np.where(lanes, bits, slot[component])
    batch.varyings[index] = slot
