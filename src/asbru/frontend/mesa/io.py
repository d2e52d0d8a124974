"""Translates the loads of attributes and varyings, and the stores of outputs.

Mesa may store an output anywhere, and a component at a time; asbru's back end wants one store for
each slot, at the end. So each component goes through a variable, which a later pass promotes.
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.mesa import locations
from asbru.frontend.mesa.header import Header
from asbru.frontend.mesa.syntax import (
    Intrinsic,
    constant_of,
    table_index,
    to_declared_width,
    to_words,
    word_type,
)
from asbru.frontend.mesa.viewport import clip_position, unclamped_point_size
from asbru.nir import ops
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr, Variable
from asbru.source import limits, slots, types
from asbru.source.diagnostics import Position, SourceError

# The bits of `component` by which store_combined_output_pan says what it writes.
_WRITES_COLOUR: Final = 1
_WRITES_DEPTH: Final = 2
_WRITES_STENCIL: Final = 4
_WRITES_SECOND_SOURCE: Final = 8


class _Output:
    def __init__(self, type_name: str, position: Position) -> None:
        self.type_name = type_name
        self.position = position
        self.components: dict[int, Variable] = {}
        self.mediump = True
        self.exact = False


class InputsAndOutputs:
    def __init__(self, b: Builder, header: Header, has_viewport: bool) -> None:
        self._b = b
        self._has_viewport = has_viewport
        self._header = header
        fixed = header.number("fixed_varying_mask")
        self._locations = locations.varying_locations(fixed)
        # A slot beyond this has no place in Valhall's record of a vertex.
        self._end = locations.record_end(fixed) if header.is_for_valhall() else len(self._locations)
        self._outputs: dict[int, _Output] = {}

    def _varying_slot(self, access: Intrinsic, offset: int) -> int:
        location = locations.VARYING_LOCATIONS.get(access.word("location"), -1)
        if location < 0 or location + offset not in self._locations:
            raise _bad_location(access)
        return self._locations.index(location + offset)

    def load(self, access: Intrinsic) -> Instr:
        """`load_input` or `load_interpolated_input`. A dynamic offset becomes selects."""
        b = self._b
        offset = access.source(int(access.name == "load_interpolated_input"))
        if constant_of(offset) >= 0:
            words = self._load_slot(access, constant_of(offset))
        else:
            words = self._load_slot(access, 0)
            for each in range(1, min(access.number("slots"), limits.INTERFACE_ENTRIES)):
                loaded = self._load_slot(access, each)
                words = b.bcsel(b.ieq(offset, each), loaded, words)
        return to_declared_width(b, words, access.word("dest_type"))

    def _load_slot(self, access: Intrinsic, offset: int) -> Instr:
        b = self._b
        if b.shader.stage == "vertex":
            slot = table_index(access.number("base")) + offset
        else:
            slot = self._varying_slot(access, offset)
            if slot >= self._end:  # The vertex shader does not write it.
                return b.constant([0] * access.components, 32)
        srcs = [b.imm_int(0)]
        b.mediump = "mediump" in access.io_flags
        if access.name == "load_interpolated_input":
            weights = access.source(0)
            if not weights.op.name.startswith("load_barycentric_"):
                raise SourceError("the first source must be a barycentric", access.position)
            # Such a varying travels multiplied by w, which 16 bits may not hold.
            b.mediump &= weights.word("interp_mode") != "noperspective"
            srcs.insert(0, weights)
        return b.intrinsic(
            access.name,
            srcs,
            access.components,
            32,
            base=slot,
            component=access.number("component"),
            dest_type=word_type(access.word("dest_type")),
        )

    def load_framebuffer(self, access: Intrinsic) -> Instr:
        """This keeps its 16 bits, since the driver's conversion descriptor is for one width."""
        return self._b.intrinsic(
            ops.load_output,
            [self._b.imm_int(0)],
            access.components,
            access.bits,
            base=_fragment_slot(access),
            component=access.number("component"),
            dest_type=access.word("dest_type"),
        )

    def store(self, access: Intrinsic) -> None:
        b, value = self._b, access.source(0)
        offset = constant_of(access.source(1))
        if offset < 0:
            raise SourceError("an output's offset must be a constant", access.position)
        if b.shader.stage == "fragment":
            slot = _fragment_slot(access) + offset
        else:
            slot = self._varying_slot(access, offset)
            if "no_varying" in access.io_flags and slot >= slots.FIRST_VARYING:
                return
            is_layer = access.word("location") == "VARYING_SLOT_LAYER"
            if slot >= self._end or (is_layer and self._header.is_for_valhall()):
                raise _bad_location(access)
        self._write(access, slot, value, access.word("src_type"), access.number("component"))

    def store_combined(self, access: Intrinsic) -> None:
        """Mesa's back end gathers a colour, depth, stencil and second colour in one store."""
        parts = access.number("component")
        if parts & _WRITES_COLOUR:
            slot = _fragment_slot(access)
            self._write(access, slot, access.source(0), access.word("src_type"), 0)
        for bit, slot, place, type_name in (
            (_WRITES_DEPTH, slots.DEPTH, 2, "float32"),
            (_WRITES_STENCIL, slots.STENCIL, 3, "uint32"),
            (_WRITES_SECOND_SOURCE, slots.SECOND_SOURCE, 4, access.word("dest_type")),
        ):
            if parts & bit:
                self._write(access, slot, access.source(place), type_name, 0)

    def _write(
        self, access: Intrinsic, slot: int, value: Instr, type_name: str, first: int
    ) -> None:
        b = self._b
        if not 0 <= first <= 4 - value.components or value.bits not in (16, 32):
            raise SourceError("an output holds four components of 16 or 32 bits", access.position)
        output = self._outputs.setdefault(slot, _Output(word_type(type_name), access.position))
        channels = b.channels(value)
        if b.shader.stage == "vertex" and slot == slots.POINT_SIZE:
            channels[0] = unclamped_point_size(channels[0])
        elif b.shader.stage == "vertex" and slot == slots.POSITION:
            if self._has_viewport:
                if len(access.written(value)) < 4:
                    raise SourceError("the position must be stored whole", access.position)
                channels = clip_position(b, channels)
            output.exact |= "invariant" in access.io_flags or any(each.exact for each in channels)
        b.mediump = value.bits == 16 or "mediump" in access.io_flags
        output.mediump &= b.mediump
        for index in access.written(value):
            if first + index not in output.components:
                output.components[first + index] = b.local(f"out{slot}_{first + index}", types.UINT)
            b.store_var(output.components[first + index], to_words(b, channels[index], type_name))

    def store_outputs(self) -> None:
        b = self._b
        for slot in sorted(self._outputs):
            output = self._outputs[slot]
            if not output.components:
                continue
            b.position, b.mediump, b.exact = output.position, output.mediump, output.exact
            channels = [
                b.load_var(output.components[n]) if n in output.components else b.undef()
                for n in range(max(output.components) + 1)
            ]
            b.intrinsic(
                ops.store_output,
                [b.vec(channels), b.imm_int(0)],
                base=slot,
                component=0,
                write_mask=sum([1 << n for n in output.components]),
                src_type=output.type_name,
            )


def _fragment_slot(access: Intrinsic) -> int:
    if access.word("location") not in locations.FRAGMENT_SLOTS:
        raise _bad_location(access)
    if "dualsrc" in access.io_flags:
        return slots.SECOND_SOURCE
    return locations.FRAGMENT_SLOTS[access.word("location")]


def _bad_location(access: Intrinsic) -> SourceError:
    return SourceError(
        f"the location '{access.word('location')}' is not supported", access.position
    )
