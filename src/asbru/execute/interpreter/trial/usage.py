"""What a program reads, and as which type, found from its instructions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from asbru.execute.arrays import Kind
from asbru.nir import op
from asbru.nir.alu import AluOp
from asbru.nir.ir import Deref, Instr, Shader, Tex, Variable
from asbru.nir.walk import instructions
from asbru.source.interface import Opaque

_UNKNOWN_INDICES: Final = range(4)
_LARGEST_LANDMARK: Final = 1 << 12
_UNTYPED: Final = ("mov", "vec", "bcsel", "pack_", "unpack_")
_BOUNDING: Final = ("iand", "umod", "umin", "ubitfield_extract", "u2u32", "i2i32", "ushr")
_DEFAULT_BLOCK_LOADS: Final = ("load_uniform", "load_push_constant", "load_kernel_input")


def kind_of(type_name: str) -> Kind:
    return "u32" if type_name.startswith(("u", "b")) else "s32" if type_name[:1] == "i" else "f32"


class Usage:
    """`inputs` are those of the first stage, by slot; `targets` are the render targets.

    `integer_words` has the byte offsets of each uniform buffer that are read as integers, with
    None for an offset that is not constant. `steering_buffers` are the storage buffers whose
    contents become addresses or are compared as integers. `landmarks` are the small constants
    that integers are tested against.
    """

    def __init__(self, shaders: Sequence[Shader]) -> None:
        self.inputs: dict[int, Kind] = {}
        self.flat_inputs: set[int] = set()
        self.targets: dict[int, Kind] = {}
        self.integer_words: dict[int, set[int | None]] = {}
        self.storage_buffers: set[int] = set()
        self.steering_buffers: set[int] = set()
        self.textures: dict[int, Opaque] = {}
        self.samplers: dict[int, Opaque] = {}
        self.images: dict[int, Opaque] = {}
        self.variables = [v for shader in shaders for v in shader.variables if v.mode != "temp"]
        self.landmarks: set[int] = set()
        self.size = 0
        for shader in shaders:
            instrs = instructions(shader)
            self.size += len(instrs)
            integers = _origins(instrs, _integer_operands(instrs), ())
            steering = _origins(instrs, _steering_operands(instrs), _BOUNDING)
            for instr in instrs:
                if isinstance(instr, Tex):
                    self._note_texture(instr)
                elif instr.op.name in ("ieq", "ine"):
                    constants = (s.values[0] for s in instr.srcs if s.op is op.LOAD_CONST)
                    self.landmarks.update(n for n in constants if n < _LARGEST_LANDMARK)
                elif instr.op.kind == op.INTRINSIC:
                    self._note_memory(instr, instr in integers, instr in steering)
                    self._note_stage(instr, instr in integers, shader is shaders[0])

    def _note_stage(self, instr: Instr, is_integer: bool, is_first: bool) -> None:
        name, slot = instr.op.name, instr.number("base")
        if name in ("load_input", "load_interpolated_input") and is_first:
            slot += _possible(instr.srcs[-1])[0]
            kind = kind_of(instr.word("dest_type") or ("int" if is_integer else "float"))
            if self.inputs.get(slot, "f32") == "f32":
                self.inputs[slot] = kind
            if name == "load_input":
                self.flat_inputs.add(slot)
        elif name in ("load_output", "store_output"):
            self.targets[slot] = kind_of(instr.word("dest_type") or instr.word("src_type"))

    def _note_memory(self, instr: Instr, is_integer: bool, steers: bool) -> None:
        name = instr.op.name
        if "ubo" in name or name in _DEFAULT_BLOCK_LOADS:
            for index in _possible(instr.srcs[0]) if "ubo" in name else [0]:
                words = self.integer_words.setdefault(index, set())
                if is_integer and name.startswith("load"):
                    words.update(_word_offsets(instr))
        elif "ssbo" in name:
            indices = _possible(instr.srcs[name == "store_ssbo"])
            self.storage_buffers.update(indices)
            self.steering_buffers.update(indices if steers else ())
        elif name.startswith("image_") and "deref" not in name:
            base = instr.word("dest_type") or instr.word("src_type")
            base = base or ("uint" if "atomic" in name else "float")
            dimension, arrayed = instr.word("image_dim") or "2d", bool(instr.number("image_array"))
            image = Opaque("", "image", 0, dimension, base, 1, arrayed, format=instr.word("format"))
            for index in _possible(instr.srcs[0]):
                self.images.setdefault(index, image)

    def _note_texture(self, instr: Tex) -> None:
        type = instr.sampler
        shadow = "comparator" in instr.roles
        opaque = Opaque("", "sampler", 0, type.dimension, type.inner.base, 1, type.arrayed, shadow)
        for table, first, role in (
            (self.textures, instr.texture_index, "texture_offset"),
            (self.samplers, instr.sampler_index, "sampler_offset"),
        ):
            for offset in _UNKNOWN_INDICES if role in instr.roles else [0]:
                if shadow or first + offset not in table:
                    table[first + offset] = opaque


def _possible(index: Instr) -> Sequence[int]:
    return index.values[:1] if index.op is op.LOAD_CONST else _UNKNOWN_INDICES


def _word_offsets(load: Instr) -> Iterable[int | None]:
    if load.srcs[-1].op is not op.LOAD_CONST:
        return [None]
    start = load.srcs[-1].values[0] * (16 if "vec4" in load.op.name else 1) + load.number("base")
    return range(start, start + 4 * load.components, 4)


def _is_integer_op(instr: Instr) -> bool:
    typed = isinstance(instr.op, AluOp) and not instr.op.name.startswith(_UNTYPED)
    return typed and isinstance(instr.op, AluOp) and instr.op.inputs[-1].base != "float"


def _integer_operands(instrs: list[Instr]) -> list[Instr]:
    operands = [instr.srcs[-1] for instr in instrs if _is_integer_op(instr)]
    operands += [i.srcs[0] for i in instrs if _is_integer_op(i) and i.op.name != "ldexp"]
    return operands + _steering_operands(instrs)


def _steering_operands(instrs: list[Instr]) -> list[Instr]:
    operands = []
    for instr in instrs:
        name = instr.op.name
        if name in ("ilt", "ige", "ult", "uge", "ieq", "ine", "txf", "load_ubo", "load_ssbo"):
            operands += instr.srcs
        elif name in ("deref_array", "store_ssbo", "store_shared", "store_scratch"):
            operands += instr.srcs[1:]
        elif name in ("load_shared", "load_scratch", "image_load", "image_store"):
            operands += instr.srcs[:2]
    return operands


def _cell(deref: Instr) -> tuple[Variable | None, str]:
    """The key under which data flow is tracked: all scalars of one type in a variable share one."""
    assert isinstance(deref, Deref)
    base = deref.type.base
    while deref.srcs:
        deref = deref.srcs[0]
    return deref.variable if isinstance(deref, Deref) else None, base


def _origins(instrs: list[Instr], roots: list[Instr], barriers: tuple[str, ...]) -> set[Instr]:
    """All that flows into `roots` through copies and integer arithmetic other than `barriers`."""
    stored = defaultdict(list)
    for instr in instrs:
        if instr.op.name == "store_deref":
            stored[_cell(instr.srcs[0])].append(instr.srcs[1])
    found: set[Instr] = set()
    while roots:
        value = roots.pop()
        name = value.op.name
        if value not in found and name not in barriers:
            found.add(value)
            if name == "load_deref":
                roots += stored.pop(_cell(value.srcs[0]), [])
            elif name.startswith(("mov", "vec", "bcsel", "phi")) or _is_integer_op(value):
                roots += value.srcs
    return found
