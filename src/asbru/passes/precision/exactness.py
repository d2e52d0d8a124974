"""Marks as exact everything that an exact instruction depends on.

Front ends mark only what is stored to a `precise` or `invariant` variable:

    a = fadd x, y                a = fadd! x, y
    b = fmul a, 0.5        ->    b = fmul! a, 0.5
    store_output! b              store_output! b

Later passes change an exact instruction only in ways that keep every bit, so its value does not
depend on what else the shader computes. This pass must run before any of them.

An exact comparison is `isnan` or `isinf`, which needs only that no NaN or infinity is lost.
"""

from __future__ import annotations

from asbru.nir import walk
from asbru.nir.ir import Shader
from asbru.passes.analyses.dependence import backward_slice
from asbru.passes.analyses.intervals import is_float_test


def propagate_exactness(shader: Shader) -> bool:
    roots = [instr for instr in walk.instructions(shader) if instr.exact]
    if not roots:
        return False
    tests = [root for root in roots if is_float_test(root.op)]
    values = [root for root in roots if not is_float_test(root.op)]
    changed = False
    for instr in backward_slice(shader, values) + backward_slice(shader, tests, nan_only=True):
        changed |= not instr.exact
        instr.exact = True
    return changed
