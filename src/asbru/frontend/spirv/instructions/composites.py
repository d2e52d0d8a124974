"""Building vectors and aggregates, and taking them apart."""

from __future__ import annotations

from typing import Final

from asbru.frontend.link.inputs import pick_component
from asbru.frontend.link.usage import is_vector
from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.context import INTEGER, Context, Handler, Result
from asbru.frontend.spirv.values import Data
from asbru.nir import op
from asbru.nir.ir import Instr
from asbru.source.types import Type

_UNDEFINED_COMPONENT: Final = 0xFFFFFFFF


def _vector_of(c: Context, i: Instruction, scalars: list[Instr]) -> Instr:
    type = c.result_type(i)
    if len(scalars) != type.rows or any(scalar.bits != type.bits for scalar in scalars):
        raise i.error(f"the operands do not make a {type}")
    if all(scalar.op is op.LOAD_CONST or scalar.op is op.UNDEF for scalar in scalars):
        return c.b.constant([s.values[0] if s.values else 0 for s in scalars], type.bits)
    return c.b.vec(scalars)


def construct(c: Context, i: Instruction) -> Result:
    parts = [part for id in i.words[2:] for part in c.whole(i, c.data(i, id))]
    if not is_vector(c.result_type(i)):
        return parts
    return _vector_of(c, i, [scalar for part in parts for scalar in c.b.channels(part)])


def _locate(c: Context, i: Instruction, type: Type, first: int) -> tuple[int, int, int]:
    """The range of vectors that the literal indices name, and the component, or -1 for all."""
    start, component = 0, -1
    for index in i.words[first:]:
        if index >= type.length:
            raise i.error(f"a {type} has no part {index}")
        if type.base == "struct":
            c.spend(i, index // 8)
            start += sum([c.types.facts(field.type).vectors for field in type.fields[:index]])
            type = type.fields[index].type
        elif is_vector(type):
            component, type = index, type.inner
        else:
            type = type.inner
            start += index * c.types.facts(type).vectors
    return start, start + c.types.facts(type).vectors, component


def _extract(c: Context, i: Instruction) -> Result:
    data = c.data(i, i.word(2))
    start, stop, component = _locate(c, i, data.type, 3)
    parts = c.part(i, data, start, stop)
    return parts if component < 0 else c.b.channel(parts[0], component)


def _insert(c: Context, i: Instruction) -> Result:
    type = c.result_type(i)
    whole = list(c.vectors(i, 3, type))
    start, stop, component = _locate(c, i, type, 4)
    if component < 0:
        whole[start:stop] = c.whole(i, c.data(i, i.word(2)))
        return whole
    scalars = c.b.channels(whole[start])
    scalars[component] = c.vector(i, 2, rows=1)
    if scalars[component].bits != whole[start].bits:
        raise i.error("the operands differ in width")
    whole[start] = c.b.vec(scalars)
    return whole


def _shuffle(c: Context, i: Instruction) -> Result:
    b, first, second = c.b, c.vector(i, 2), c.vector(i, 3)
    picks = i.words[4:]
    if 1 < len(picks) <= 4 and max(picks) < first.components:
        return b.swizzle(first, picks)
    scalars = []
    for pick in picks:
        if pick == _UNDEFINED_COMPONENT:
            scalars.append(b.undef(1, first.bits))
        elif pick < first.components:
            scalars.append(b.channel(first, pick))
        elif pick - first.components < second.components:
            scalars.append(b.channel(second, pick - first.components))
        else:
            raise i.error(f"there is no component {pick}")
    return _vector_of(c, i, scalars)


def _extract_dynamic(c: Context, i: Instruction) -> Result:
    return pick_component(c.b, c.vector(i, 2), c.words(i, 3, INTEGER, 1))


def _insert_dynamic(c: Context, i: Instruction) -> Result:
    b, vector, scalar = c.b, c.vector(i, 2), c.vector(i, 3, rows=1)
    if vector.bits != scalar.bits:
        raise i.error("the operands differ in width")
    chosen = b.ieq(c.words(i, 4, INTEGER, 1), b.constant(list(range(vector.components)), 32))
    return b.bcsel(chosen, scalar, vector)


def _copy(c: Context, i: Instruction) -> Result:
    original = c.meaning(i, i.word(2))
    return c.whole(i, original) if isinstance(original, Data) else original


def undefined(c: Context, i: Instruction) -> Result:
    leaves = c.types.leaves(i, c.result_type(i))
    c.spend(i, len(leaves))
    return [c.b.undef(leaf.rows, leaf.bits) for leaf in leaves]


def handlers() -> dict[str, Handler]:
    return {
        "CompositeConstruct": construct,
        "CompositeExtract": _extract,
        "CompositeInsert": _insert,
        "VectorShuffle": _shuffle,
        "VectorExtractDynamic": _extract_dynamic,
        "VectorInsertDynamic": _insert_dynamic,
        "CopyObject CopyLogical": _copy,
        "Undef": undefined,
    }
