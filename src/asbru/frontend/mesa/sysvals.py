"""Gives names back to the system values that Panfrost has turned into uniform loads.

The driver keeps them in a block of its own, 16 bytes each, and leaves the intrinsic, now unused,
just before the load that replaces it:

    32x3 %7 = @load_num_workgroups
    32x3 %9 = @load_ubo (%8 (0x1), %6 (0x10))     ->     row 1 of block 1 is NUM_WORK_GROUPS

The load becomes asbru's own intrinsic again, and the row goes in the shader's properties, so that
the back end reads each value where the driver will put it.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Final

from asbru.frontend.mesa.header import Header
from asbru.frontend.mesa.syntax import Intrinsic, constant_of, table_index
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr, Tex
from asbru.source import limits, sysvals
from asbru.source.diagnostics import SourceError

_NAMES: Final = {
    "load_viewport_scale": "VIEWPORT_SCALE",
    "load_viewport_offset": "VIEWPORT_OFFSET",
    "load_ssbo_address": "SSBO",
    "get_ssbo_size": "SSBO",
    "load_num_workgroups": "NUM_WORK_GROUPS",
    "load_workgroup_size": "LOCAL_GROUP_SIZE",
    "load_work_dim": "WORK_DIM",
    "image_size": "IMAGE_SIZE",
    "load_sample_positions_pan": "SAMPLE_POSITIONS",
    "load_multisampled_pan": "MULTISAMPLED",
    "load_rt_conversion_pan": "RT_CONVERSION",
    "load_raw_vertex_offset_pan": "VERTEX_INSTANCE_OFFSETS",
    "load_base_vertex": "VERTEX_INSTANCE_OFFSETS",
    "load_base_instance": "VERTEX_INSTANCE_OFFSETS",
    "load_draw_id": "DRAWID",
    "load_xfb_address": "XFB",
    "load_num_vertices": "NUM_VERTICES",
}
# asbru has no intrinsic for these, so they stay as loads.
LEFT_AS_LOADS: Final = ("load_sample_positions_pan", "load_xfb_address", "load_num_vertices")
_CONSTANT_LOAD: Final = re.compile(r"@load_ubo \(%\d+ \(0x([0-9a-f]+)\), %\d+ \(0x([0-9a-f]+)\)")
_STORES_POSITION: Final = re.compile(r"@store_output .*location=VARYING_SLOT_POS ")


class SystemValues:
    def __init__(self, b: Builder, header: Header, code: str) -> None:
        self._b = b
        self._code = code
        self._mentions: Counter[str] | None = None
        self._block = header.number("num_ubos", limits.UNIFORM_BLOCKS + 1) - 1
        self._pending = 0
        self._pending_value: Instr | None = None
        self._viewport_row = -1
        self.has_viewport = "@load_viewport_scale" in code
        stores_position = _STORES_POSITION.search(code) is not None
        # Mesa's linker lowers I/O for a while, before the driver has applied the viewport.
        if stores_position and not (self.has_viewport or header.flag("io_lowered")):
            self.has_viewport, self._viewport_row = True, self._unnamed_viewport()
            if self._viewport_row < 0 or header.number("gpu_id"):
                raise SourceError("the position has no viewport transform", header.position)
        if self.has_viewport and not stores_position:
            raise SourceError("the viewport is used, but not for a position", header.position)

    def _unnamed_viewport(self) -> int:
        """The row of the viewport's scale, in a dump whose unused intrinsics have been removed.

        Rows go in order of use, and the viewport is the last thing that a vertex shader uses.
        """
        loads = _CONSTANT_LOAD.findall(self._code)
        rows = [int(offset, 16) // 16 for block, offset in loads if int(block, 16) == self._block]
        return max(rows, default=0) - 1

    def note_intrinsic(self, name: str, intrinsic: Intrinsic, value: Instr | None) -> None:
        """`value` is the translation of the instruction that defines `%name`, if it has one."""
        kind = _NAMES.get(intrinsic.name)
        if kind is None:
            return
        index = table_index(constant_of(intrinsic.srcs[0])) if intrinsic.srcs else 0
        if kind == "IMAGE_SIZE":
            is_array = intrinsic.word("image_array") == "true"
            index = sysvals.size_id(index, intrinsic.components - is_array, is_array)
        elif kind == "RT_CONVERSION":
            bits = 16 if intrinsic.word("src_type").endswith("16") else 32
            index = intrinsic.number("base") + (bits << 4)
        elif kind == "XFB":
            index = intrinsic.number("base")
        self._expect(name, sysvals.encode(kind, index), value)

    def note_texture_size(self, name: str, query: Tex) -> None:
        is_array = query.sampler.arrayed
        index = sysvals.size_id(query.texture_index, query.components - is_array, is_array)
        self._expect(name, sysvals.encode("TEXTURE_SIZE", index), query)

    def _expect(self, name: str, code: int, value: Instr | None) -> None:
        if self._mentions is None:
            self._mentions = Counter(re.findall(r"%([0-9]+)", self._code))
        self._pending = code if self._mentions[name] == 1 else 0
        self._pending_value = value

    def named_value(self, load: Intrinsic) -> Instr | None:
        """What a `load_ubo` stands for, unless it is to stay a load."""
        code, self._pending = self._pending, 0
        offset = constant_of(load.source(1))
        if constant_of(load.source(0)) != self._block or offset < 0:
            return None
        if 0 <= self._viewport_row <= offset // 16:
            return identity_viewport(self._b, offset // 16 == self._viewport_row, load.components)
        if not code:
            return None
        sysvals.fix_row(self._b.shader.properties, self._block, offset // 16, code)
        return self._pending_value


def identity_viewport(b: Builder, is_scale: bool, components: int) -> Instr:
    """See `viewport`."""
    return b.vec([b.imm_float(float(is_scale))] * components)
