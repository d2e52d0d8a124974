"""Finding the local arrays that only ever hold one constant.

Compilers copy a constant array into a variable in order to index it. Seen as an initialised
global, it needs no stores.
"""

from __future__ import annotations

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.module import Routine
from asbru.frontend.spirv.context import Context
from asbru.frontend.spirv.declarations import scalar_patterns
from asbru.frontend.spirv.instructions import memory
from asbru.frontend.spirv.type_table import same_shape
from asbru.frontend.spirv.values import Data
from asbru.nir.ir import Variable


def _written_ids(i: Instruction) -> tuple[int, ...]:
    """Every operand that might be a pointer which `i` writes through or hands on."""
    if i.name in ("Store", "CopyMemory", "AtomicStore"):
        return i.words[:1]
    if i.name in ("FunctionCall", "ExtInst", "CopyObject", "CopyLogical") or "Atomic" in i.name:
        return i.words[2:]
    return ()


def find_tables(c: Context, routine: Routine) -> dict[int, Variable]:
    declarations: dict[int, Instruction] = {}
    roots: dict[int, int] = {}
    writes: dict[int, list[Instruction]] = {}
    for block in routine.blocks.values():
        for i in block.body:
            if i.name == "Variable" and c.types.pointer(i, 0).target.base == "array":
                roots[i.word(1)], declarations[i.word(1)] = i.word(1), i
                writes[i.word(1)] = [i] * (len(i.words) > 3)
            elif i.name.endswith("AccessChain") and i.word(2) in roots:
                roots[i.word(1)] = roots[i.word(2)]
            for id in _written_ids(i):
                if id in roots:
                    writes[roots[id]].append(i)
    tables: dict[int, Variable] = {}
    for id, found in writes.items():
        if len(found) != 1:
            continue
        i = found[0]
        if i.name != "Variable" and (i.name != "Store" or i.word(0) != id):
            continue
        value = c.globals.get(i.word(3 if i.name == "Variable" else 1))
        table = memory.new_variable(c, declarations[id], "temp")
        if isinstance(value, Data) and same_shape(value.type, table.type):
            table.initial = scalar_patterns(value)
            c.spend(i, len(table.initial))
            tables[id] = table
    return tables
