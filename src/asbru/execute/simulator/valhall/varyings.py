"""A fragment's inputs, read by their byte offset in the record that `records` describes."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

import numpy as np

from asbru.execute.arrays import ZERO as ZERO_BITS
from asbru.execute.engine import FragmentBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.group import Barycentrics
from asbru.execute.simulator.messages.catalogue import COMMON_EFFECTS
from asbru.execute.simulator.messages.site import Effect, tainted, to_registers
from asbru.execute.simulator.messages.varyings import interpolation_point
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.undefined import Reason, cause
from asbru.execute.simulator.valhall.site import ProgramEffects, ProgramSite, changed
from asbru.execute.simulator.values import Array, Mask, Word, constant, either, make_taint
from asbru.isa.valhall import abi

EFFECTS: Final = ProgramEffects()

_SPECIALS: Final = {
    abi.POINT_COORD: "point",
    abi.FRAG_COORD_W: "frag_w",
    abi.FRAG_COORD_Z: "frag_z",
}
_UNDEFINED: Final = np.uint32(cause(Reason.VARYING))


def read_component(threads: Threads, offset: int, size: int, point: Barycentrics | None) -> Word:
    """A component of `size` bytes: as an f32 at `point`, or if that is None, its flat bits."""
    if offset % size:
        raise ExecutionError(f"a varying of {size} bytes cannot lie at byte {offset}")
    inputs, slot = threads.stage(FragmentBatch).inputs, offset // abi.VARYING_SLOT_BYTES
    component, half = offset // 4 % 4, offset // 2 % 2 if size == 2 else None

    def read(index: int) -> Array:
        if point is not None:
            return inputs.varying(index, component, point.offset, half=half)
        bits = inputs.flat_varying(index, component)
        return bits if half is None else bits >> 16 * half & 0xFFFF

    word = Word(read(slot).view(np.uint32))
    if inputs.flat_varying(~slot, component) is ZERO_BITS:
        return word
    unknown = read(~slot) != 0
    return word.tainted(unknown * _UNDEFINED if unknown.any() else None)


def _pack(site: ProgramSite, components: list[Word], held: str) -> list[Word]:
    if held.endswith("32"):
        return components
    words = to_registers(site, [each.bits() for each in components], held)
    for at, component in enumerate(components):
        if component.taint is not None:
            causes = list(words[at // 2].taint or (None, None))
            causes[at % 2] = either(causes[at % 2], component.causes())
            words[at // 2].taint = make_taint(*causes)
    return words


@EFFECTS.define("LD_VAR_BUF", "LD_VAR_BUF_IMM")
def _load_varying(site: ProgramSite) -> Effect:
    stored, held = site.variant["source_format"], site.variant.type
    size, is_flat = int(stored[-2:]) // 8, "flat" in stored
    if is_flat and 8 * size != site.variant.bits:
        raise UnknownBehaviourError(f"{site.variant.name} from {stored}")
    held = held.replace("f", "u") if is_flat else held
    immediate = constant(site.instruction.immediates.get("index", 0))

    def effect(threads: Threads, where: Word, offsets: Word = immediate) -> None:
        point, causes = (None, None) if is_flat else interpolation_point(threads, site, where)
        if is_flat and site.variant["update"] != "retrieve":
            threads.group.barycentrics = None

        def load(offset: int, _: Mask) -> list[Word]:
            places = range(offset, offset + size * site.components, size)
            return _pack(site, [read_component(threads, at, size, point) for at in places], held)

        count = site.instruction.result_count
        words = threads.for_each(threads.descriptor_index(offsets), threads.group.mask, count, load)
        threads.deliver(site.staging, tainted(words, causes))

    return effect


@EFFECTS.define("LD_VAR_SPECIAL")
def _load_special(site: ProgramSite) -> Effect:
    index = site.instruction.immediates["index"]
    if index not in _SPECIALS or site.components != (2 if index == abi.POINT_COORD else 1):
        raise UnknownBehaviourError(f"{site.components} component(s) of special varying {index}")
    site.variant.refuse("update", "store", "retrieve")
    if index == abi.FRAG_COORD_Z:
        site.variant.refuse("sample", "explicit")
    variant = changed(site.variant, varying_name=_SPECIALS[index])
    return COMMON_EFFECTS["LD_VAR_SPECIAL"](replace(site, variant=variant))


@EFFECTS.define(
    "LD_VAR", "LD_VAR_IMM", "LD_VAR_FLAT", "LD_VAR_FLAT_IMM", "LEA_ATTR", "LEA_ATTR_IMM"
)
def _through_descriptor(site: ProgramSite) -> Effect:
    def effect(threads: Threads, *_: Word) -> None:
        raise ExecutionError(f"the driver binds no varying descriptors for {site.variant.name}")

    return effect
