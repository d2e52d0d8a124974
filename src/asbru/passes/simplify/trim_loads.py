"""Shortens each vector load to the last component that is used.

    v = load.xyzw; use(v.x, v.y)    ->    v = load.xy; use(v.x, v.y)

Needs scalar code with no dead uses. Volatile loads keep their size.
"""

from __future__ import annotations

from typing import Final

from asbru.nir import ops, walk
from asbru.nir.access import is_volatile
from asbru.nir.ir import Instr, Shader
from asbru.nir.op import Op

_TRIMMABLE: Final[set[Op]] = {
    *[ops.load_input, ops.load_interpolated_input, ops.load_ubo, ops.load_ssbo],
    *[ops.load_shared, ops.load_scratch, ops.load_global, ops.load_global_constant],
}


def trim_loads(shader: Shader) -> bool:
    instrs = walk.instructions(shader)
    needed: dict[Instr, int] = {}
    for instr in instrs:
        for source in instr.srcs:
            if source.components > 1 and source.op in _TRIMMABLE and not is_volatile(source):
                count = max(instr.values) + 1 if instr.op is ops.mov else source.components
                needed[source] = max(count, needed.get(source, 0))
    changed = False
    for load, count in needed.items():
        changed |= count < load.components
        load.components = count
    if changed:
        for instr in instrs:
            if instr.op is ops.mov and instr.components == 1 and needed.get(instr.srcs[0]) == 1:
                instr.forward = instr.srcs[0]
        for function in shader.functions:
            walk.resolve(function)
    return changed
