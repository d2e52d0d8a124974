"""Pointers, loads, stores, atomics and barriers."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins import images as image_functions
from asbru.frontend.link.usage import is_vector
from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.enumerations import MEMORY_OPERANDS
from asbru.frontend.spirv.context import INTEGER, Context, Handler, Result
from asbru.frontend.spirv.instructions import addresses
from asbru.frontend.spirv.instructions.images import image_coordinate
from asbru.frontend.spirv.type_table import same_shape
from asbru.frontend.spirv.values import Handle, Pointer, Texel
from asbru.nir.access import COHERENT, VOLATILE, access_bits, add_access
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr, Variable
from asbru.source import types

_ATOMICS: Final = {
    "AtomicExchange": "exchange",
    "AtomicIAdd": "add",
    "AtomicSMin": "imin",
    "AtomicUMin": "umin",
    "AtomicSMax": "imax",
    "AtomicUMax": "umax",
    "AtomicAnd": "and",
    "AtomicOr": "or",
    "AtomicXor": "xor",
}
_SUBGROUP_SCOPE: Final = 3
_WORKGROUP_MEMORY: Final = 0x100
_ANY_MEMORY: Final = 0xF40
# The memory semantics that order earlier accesses, and later ones. Some do both.
_RELEASES: Final = 0x1C
_ACQUIRES: Final = 0x1A
_OPERANDS_WITH_A_WORD: Final = 0x1A  # Aligned, MakePointerAvailable and MakePointerVisible


def _leaves(b: Builder, place: Deref) -> list[Deref]:
    type = place.type
    if is_vector(type):
        return [place]
    step = b.deref_struct if type.base == "struct" else b.deref_array
    return [leaf for number in range(type.length) for leaf in _leaves(b, step(place, number))]


def load(c: Context, i: Instruction, place: Deref, access: int = 0) -> list[Instr]:
    c.spend(i, len(c.types.leaves(i, place.type)) * (1 + c.types.facts(place.type).depth))
    return [add_access(c.b.load_deref(leaf), access) for leaf in _leaves(c.b, place)]


def store(c: Context, i: Instruction, place: Deref, vectors: list[Instr], access: int = 0) -> None:
    c.spend(i, len(vectors) * c.types.facts(place.type).depth)
    for leaf, vector in zip(_leaves(c.b, place), vectors, strict=True):
        add_access(c.b.store_deref(leaf, vector), access)


def _memory_operands(i: Instruction, index: int) -> list[int]:
    """The access bits of each set of memory operands from `index` on; `[0]` if there is none."""
    found: list[int] = []
    while index < len(i.words):
        names = MEMORY_OPERANDS.accept_mask(i, i.words[index])
        bits = [VOLATILE if name == "Volatile" else COHERENT for name in names if name]
        found.append(sum(set(bits)))
        index += 1 + bin(i.words[index] & _OPERANDS_WITH_A_WORD).count("1")
    return found or [0]


def _access_chain(c: Context, i: Instruction) -> Result:
    if addresses.is_address(c, i, 2):
        return addresses.access_chain(c, i)
    base = c.pointer(i, 2)
    type = base.type
    if isinstance(base.root, Variable) and "unsized" in base.root.qualifiers and len(i.words) > 3:
        known = c.data(i, i.word(3)).constants
        if known and c.integer(i, i.word(3)) >= type.length:
            raise i.error(f"an unsized array of descriptors has only {type.length} elements")
    for id in i.words[3:]:
        if type.base == "struct" and c.integer(i, id) < type.length:
            type = type.fields[c.integer(i, id)].type
        elif type.base == "array" or (type.is_numeric and type.length):
            type = type.inner
        else:
            raise i.error(f"%{id} is no index into a {type}")
    return Pointer(base.root, base.indices + list(i.words[3:]), type, base.access)


def _load(c: Context, i: Instruction) -> Result:
    if addresses.is_address(c, i, 2):
        return addresses.load(c, i, addresses.place_at(c, i, 2), _memory_operands(i, 3)[0])
    pointer = c.pointer(i, 2)
    if pointer.type is types.ATOMIC_UINT:
        return c.b.intrinsic("atomic_counter_read_deref", [c.deref(i, pointer)], 1)
    access = pointer.access | _memory_operands(i, 3)[0]
    if _sees_demotion(c, pointer, access):
        return c.b.intrinsic("is_helper_invocation", [], 1, 1)
    return Handle(pointer) if pointer.type.is_opaque else load(c, i, c.deref(i, pointer), access)


def _sees_demotion(c: Context, pointer: Pointer, access: int) -> bool:
    """Whether it is a volatile load of HelperInvocation, which must reflect a demotion."""
    root = pointer.root
    if not isinstance(root, Variable) or root.name != "gl_HelperInvocation":
        return False
    return c.shader.stage == "fragment" and bool((access | access_bits(root.qualifiers)) & VOLATILE)


def _store(c: Context, i: Instruction) -> Result:
    if addresses.is_address(c, i, 0):
        place = addresses.place_at(c, i, 0)
        addresses.store(c, i, place, c.vectors(i, 1, place.type), _memory_operands(i, 2)[0])
        return None
    pointer = c.pointer(i, 0)
    if pointer.type.is_opaque:
        raise i.error("an image or sampler cannot be stored; try spirv-opt --legalize-hlsl")
    access = pointer.access | _memory_operands(i, 2)[0]
    if i.word(0) not in c.tables:
        c.b.mediump = c.data(i, i.word(1)).mediump and _is_mediump(c, i, pointer)
        store(c, i, c.deref(i, pointer), c.vectors(i, 1, pointer.type), access)
    return None


def _is_mediump(c: Context, i: Instruction, pointer: Pointer) -> bool:
    mediump, type = pointer.root.mediump, pointer.root.type
    for id in pointer.indices:
        if type.base == "struct":
            field = type.fields[c.integer(i, id)]
            mediump, type = field.mediump, field.type
        else:
            type = type.inner
    return mediump


def _copy_memory(c: Context, i: Instruction) -> Result:
    target, source = c.pointer(i, 0), c.pointer(i, 1)
    if not same_shape(target.type, source.type):
        raise i.error(f"a {source.type} cannot be copied to a {target.type}")
    # One set of operands serves both sides; of two, the first is the target's.
    operands = _memory_operands(i, 2)
    place = c.deref(i, target)
    value = load(c, i, c.deref(i, source), source.access | operands[-1])
    store(c, i, place, value, target.access | operands[0])
    return None


def _array_length(c: Context, i: Instruction) -> Result:
    block, member = c.pointer(i, 2), i.word(3)
    if member >= len(block.type.fields) or block.type.fields[member].type.base != "array":
        raise i.error(f"member {member} of {block.type} is not an array")
    array = c.b.deref_struct(c.deref(i, block), member)
    return c.b.intrinsic("deref_buffer_array_length", [array], 1)


def _texel_pointer(c: Context, i: Instruction) -> Result:
    image = c.pointer(i, 2)
    if image.type.base != "image":
        raise i.error(f"a {image.type} is not a storage image")
    return Texel(image, i.word(3), i.word(4))


def _atomic_operation(c: Context, i: Instruction) -> tuple[str, list[Instr]]:
    b, name = c.b, i.name
    if name == "AtomicLoad":
        return "or", [b.imm_int(0)]
    if name in ("AtomicIIncrement", "AtomicIDecrement"):
        return "add", [b.imm_int(1 if name == "AtomicIIncrement" else -1)]
    if name == "AtomicCompareExchange":
        return "comp_swap", [c.vector(i, 7, INTEGER, 1), c.vector(i, 6, INTEGER, 1)]
    if name == "AtomicStore":
        return "exchange", [c.vector(i, 3, rows=1)]
    value = c.vector(i, 5, rows=1)
    return ("add", [b.ineg(value)]) if name == "AtomicISub" else (_ATOMICS[name], [value])


def _atomic(c: Context, i: Instruction) -> Result:
    b, index = c.b, 0 if i.name == "AtomicStore" else 2
    b.mediump = False
    operation, operands = _atomic_operation(c, i)
    target, semantics = c.meaning(i, i.word(index)), c.integer(i, i.word(index + 2))
    if semantics & _RELEASES:
        _order_memory(b, semantics)
    if any(operand.bits != 32 for operand in operands):
        raise i.error("only 32-bit atomics are supported")
    if isinstance(target, Texel):
        image = c.deref(i, target.image)
        coordinate = image_coordinate(c, i, target.coordinate, image.type)
        sample = c.words_by_id(i, target.sample, INTEGER, 1)
        result = image_functions.access(
            b, f"atomic_{operation}", image, coordinate, sample, operands
        )
    elif addresses.is_address(c, i, index):
        address = addresses.place_at(c, i, index).address(c)
        result = b.intrinsic(f"global_atomic_{operation}", [address, *operands], 1)
    else:
        place = c.deref(i, c.pointer(i, index))
        if place.type is types.ATOMIC_UINT:
            unsigned = operation[1:] if operation.endswith(("min", "max")) else operation
            name = f"atomic_counter_{unsigned}_deref"
        elif place.type.name in ("int", "uint", "float"):
            name = f"deref_atomic_{operation}"
        else:
            raise i.error(f"a {place.type} cannot be atomic")
        result = b.intrinsic(name, [place, *operands], 1)
    if semantics & _ACQUIRES:
        _order_memory(b, semantics)
    return result if index else None


def _order_memory(b: Builder, semantics: int) -> None:
    memory = semantics & _ANY_MEMORY
    if memory:
        b.intrinsic("memory_barrier_shared" if memory == _WORKGROUP_MEMORY else "memory_barrier")


def _barrier(c: Context, i: Instruction) -> Result:
    controls = i.name == "ControlBarrier"
    _order_memory(c.b, c.integer(i, i.word(2 if controls else 1)))
    # A subgroup runs in lock step already.
    if controls and c.integer(i, i.word(0)) < _SUBGROUP_SCOPE:
        if c.shader.stage != "compute":
            raise i.error("only a compute shader can wait for its workgroup")
        c.b.intrinsic("control_barrier")
    return None


def _local_variable(c: Context, i: Instruction) -> Result:
    table = c.tables.get(i.word(1))
    if table is not None:
        return Pointer(table, [], table.type)
    variable = new_variable(c, i, "temp")
    c.b.function.variables.append(variable)
    if len(i.words) > 3:
        store(c, i, c.b.deref_var(variable), c.vectors(i, 3, variable.type))
    return Pointer(variable, [], variable.type)


def new_variable(c: Context, i: Instruction, mode: str) -> Variable:
    """Translates an `OpVariable`."""
    id, type = i.word(1), c.types.pointer(i, 0).target
    if mode in ("temp", "in", "out"):
        if type.is_opaque:
            raise i.error("an image or sampler must be a uniform; try spirv-opt --legalize-hlsl")
        c.types.leaves(i, type)
    mediump = "RelaxedPrecision" in c.module.decorations(id)
    return Variable(c.module.name(id), type, mode, mediump, i.position)


def _demote(c: Context, i: Instruction) -> Result:
    if c.shader.stage != "fragment":
        raise i.error("this is not a fragment shader")
    if i.name == "IsHelperInvocationEXT":
        return c.b.intrinsic("is_helper_invocation", [], 1, 1)
    c.b.intrinsic("demote")
    return None


def handlers() -> dict[str, Handler]:
    return {
        "Variable": _local_variable,
        "AccessChain InBoundsAccessChain": _access_chain,
        "Load": _load,
        "Store": _store,
        "CopyMemory": _copy_memory,
        "ArrayLength": _array_length,
        "ImageTexelPointer": _texel_pointer,
        " ".join(_ATOMICS): _atomic,
        "AtomicLoad AtomicStore AtomicCompareExchange": _atomic,
        "AtomicIIncrement AtomicIDecrement AtomicISub": _atomic,
        "ControlBarrier MemoryBarrier": _barrier,
        "DemoteToHelperInvocation IsHelperInvocationEXT": _demote,
    }
