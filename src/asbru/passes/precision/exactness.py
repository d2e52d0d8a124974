"""Marks as exact everything that an exact instruction depends on.

Front ends mark only what is stored to a `precise` or `invariant` variable:

    a = fadd x, y                a = fadd! x, y
    b = fmul a, 0.5        ->    b = fmul! a, 0.5
    store_output! b              store_output! b

Later passes change an exact instruction only in ways that keep every bit, so its value does not
depend on what else the shader computes. This pass must run before any of them.
"""

from __future__ import annotations

from asbru.nir import walk
from asbru.nir.ir import Shader
from asbru.passes.analyses.dependence import backward_slice


def propagate_exactness(shader: Shader) -> bool:
    roots = [instr for instr in walk.instructions(shader) if instr.exact]
    if not roots:
        return False
    needed = backward_slice(shader, roots)
    for instr in needed:
        instr.exact = True
    return len(needed) > len(roots)
