"""The data of the machine IR: instructions on 32-bit virtual registers, in a control-flow graph.

A program is in SSA form until `allocate.copies`, apart from the physical registers that the ABI
names. Constants and uniforms are values too, since instructions read them without a load.
"""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ops import Op
from asbru.source.diagnostics import NOWHERE, Position

# Kinds of value, and what `Value.number` is for each.
REGISTER: Final = 0  # unique in its program
CONSTANT: Final = 1  # the bits
UNIFORM: Final = 2  # a byte offset in the buffer `Value.buffer`
HALF_PAIR: Final = 3  # nothing: it is two uniforms or constants, `Value.parts`, as 16-bit floats
SPECIAL: Final = 4  # twice its place in `pool.SPECIALS`, plus 1 for the high word
LATE: Final = 5  # a constant that emission completes, or -1 for a label
IGNORED: Final = 6  # nothing: it stands where the instruction does not look
HALF: Final = 7  # the byte offset of a 16-bit float uniform, which reads as a 32-bit float
PUSHED_CONSTANT: Final = 8  # the bits, which the driver pushes like a uniform

NO_MODIFIERS: Final[dict[str, str]] = {}
NO_IMMEDIATES: Final[dict[str, int]] = {}
LANES: Final = {"h0": 1, "h1": 2, "h10": 3, "b0": 4, "b1": 5, "b2": 6, "b3": 7}
_NO_BLOCKS: Final[list[Block]] = []


class Value:
    """A virtual register, or a word from the `OperandPool`.

    A pass makes a set of values by giving them its own `mark`, which is far quicker than hashing.
    """

    def __init__(self, kind: int, number: int, identity: int) -> None:
        self.kind = kind
        self.number = number
        self.identity = identity  # Registers count up from 0, pooled words down from -1.
        self.buffer = 0
        self.parts: tuple[Value, Value] | None = None
        self.is_patched = False  # It may be in the push list only once.
        self.definition: Instr | None = None
        self.uses = 0
        self.group: Group | None = None
        self.offset = 0
        self.register = -1
        self.mark: object = None

    @property
    def is_physical(self) -> bool:
        return self.group is not None and self.group.physical


class Group:
    """Virtual registers that must lie at fixed distances. Physical offsets are register numbers.

    If `parity` is not -1, the offsets of that parity are even registers.
    """

    def __init__(self, physical: bool = False) -> None:
        self.members: dict[int, Value] = {}
        self.physical = physical
        self.parity = 0 if physical else -1

    def place(self, value: Value, offset: int) -> None:
        self.members[offset] = value
        value.group = self
        value.offset = offset


class Source:
    """A value as one operand reads it. Never changed once made.

    `lane` is a half (h0, h1), a byte (b0-b3) or a swizzle (h10); a 32-bit float operand widens its
    half. On a boolean, during selection, `neg` means "not".
    """

    def __init__(self, value: Value, lane: str = "", neg: bool = False, abs: bool = False) -> None:
        self.value = value
        self.lane = lane
        self.neg = neg
        self.abs = abs

    @property
    def is_plain(self) -> bool:
        return not (self.neg or self.abs or self.lane)

    def negated(self) -> Source:
        return Source(self.value, self.lane, not self.neg, self.abs)

    def with_lane(self, lane: str) -> Source:
        return Source(self.value, lane, self.neg, self.abs)

    def with_value(self, value: Value) -> Source:
        return Source(value, self.lane, self.neg, self.abs)

    def constant(self) -> int:
        """The 32 bits after the float modifiers, or -1 if they are not known."""
        if self.value.kind != CONSTANT or self.lane:
            return -1
        bits = self.value.number & 0x7FFFFFFF if self.abs else self.value.number
        return bits ^ 0x80000000 if self.neg else bits

    def shape(self) -> int:
        """The modifiers, in six bits."""
        return (LANES[self.lane] << 2 if self.lane else 0) | int(self.neg) << 1 | int(self.abs)

    def key(self) -> int:
        """Equal for two sources that read the same value in the same way."""
        return self.value.identity * 64 + self.shape()


class Instr:
    """One operation with its results (`defs`) and sources.

    `components` is a message's vector size, and `bits` the size of a LOAD or STORE. `reads` and
    `writes` are the memory spaces that order it against other instructions. `modifiers` and
    `immediates` may be shared: replace them rather than change them.
    """

    def __init__(
        self,
        op: Op,
        defs: list[Value],
        srcs: list[Source],
        modifiers: dict[str, str] = NO_MODIFIERS,
        position: Position = NOWHERE,
    ) -> None:
        self.op = op
        self.defs = defs
        self.srcs = srcs
        self.modifiers = modifiers
        self.immediates = NO_IMMEDIATES
        self.position = position
        self.components = 0
        self.bits = 0
        self.second_vector = 0  # Where in `defs` a message's second vector of results starts.
        self.reads = 0
        self.writes = 0
        self.effect = op.effect
        self.needs_helpers = False
        self.mediump = False
        self.exact = False
        self.preds = _NO_BLOCKS  # Where each source of a PHI comes from.
        self.order = 0
        self.mark: object = None
        self.block: Block | None = None
        for value in defs:
            if not value.is_physical:
                value.definition = self

    @property
    def is_pure(self) -> bool:
        return not (self.effect or self.reads or self.writes)

    @property
    def staged(self) -> int:
        """How many of the last sources travel in staging registers."""
        return len(self.srcs) - len(self.op.operands) if self.op.stages else 0

    def staging_inputs(self) -> list[Value]:
        return [src.value for src in self.srcs[len(self.srcs) - self.staged :]]

    def staging_outputs(self) -> list[Value]:
        """What a message writes when it completes. BLEND's results are only clobbered."""
        return self.defs if self.op.is_message and self.op is not ops.BLEND else []

    def operand(self, name: str) -> Source:
        return self.srcs[self.op.operands.index(name)]

    def is_uniform_load(self) -> bool:
        """Whether it loads whole words from a known place in a uniform buffer."""
        if self.op is not ops.LOAD or self.modifiers.get("seg") != "ubo" or self.bits < 32:
            return False
        return self.srcs[0].constant() >= 0 and self.srcs[1].constant() >= 0

    def redefine(self, defs: list[Value]) -> None:
        self.defs = defs
        for value in defs:
            value.definition = self

    def copy(self) -> Instr:
        made = Instr(self.op, list(self.defs), list(self.srcs), self.modifiers, self.position)
        made.immediates, made.second_vector = self.immediates, self.second_vector
        made.components, made.bits = self.components, self.bits
        made.reads, made.writes, made.effect = self.reads, self.writes, self.effect
        made.needs_helpers = self.needs_helpers
        return made


class Block:
    """Control goes to `target` if the last instruction, a branch, is taken; else to `follow`."""

    def __init__(self) -> None:
        self.index = 0
        self.phis: list[Instr] = []
        self.instrs: list[Instr] = []
        self.target: Block | None = None
        self.follow: Block | None = None
        self.preds: list[Block] = []
        self.dominator: Block | None = None
        self.loop: Block | None = None  # The header of the innermost loop around it.
        self.loop_depth = 0
        self.live_in: list[Value] = []
        self.live_out: list[Value] = []

    @property
    def weight(self) -> int:
        """A guess at how often it runs: four times for each loop around it."""
        return 1 << 2 * min(self.loop_depth, 6)

    def successors(self) -> list[Block]:
        return [block for block in (self.target, self.follow) if block is not None]

    def append(self, instr: Instr) -> None:
        """Add at the end, but ahead of the branch."""
        if self.target is None:
            self.instrs.append(instr)
        else:
            self.instrs.insert(len(self.instrs) - 1, instr)


class Program:
    """One entry point. `blocks` is in layout order, which puts dominators first.

    `preloads` are messages that the hardware runs before the first block, into physical registers.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.blocks: list[Block] = []
        self.is_ssa = True
        self.values: list[Value] = []  # By number.
        self.registers = Group(physical=True)
        self.preloads: list[Instr] = []
        self.loops = 0
        self.spills = 0
        self.fills = 0
        self.scratch_size = 0

    def new_value(self) -> Value:
        value = Value(REGISTER, len(self.values), len(self.values))
        self.values.append(value)
        return value

    def physical(self, register: int) -> Value:
        if register not in self.registers.members:
            self.registers.place(self.new_value(), register)
        return self.registers.members[register]

    def instructions(self) -> list[Instr]:
        found: list[Instr] = []
        for block in self.blocks:
            found += block.phis
            found += block.instrs
        return found

    def release(self) -> None:
        """Breaks its cycles. Freeing it at once takes far less time than a garbage collection."""
        for value in self.values:
            value.definition = value.group = value.mark = None
        for block in self.blocks:
            block.phis, block.instrs, block.preds = [], [], []
            block.target = block.follow = block.loop = None


def group_values(values: list[Value], is_aligned: bool) -> None:
    """Asks for consecutive registers, from an even one if `is_aligned`."""
    if len(values) > 1:
        group = Group()
        group.parity = 0 if is_aligned else -1
        for offset, value in enumerate(values):
            group.place(value, offset)


def move(destination: Value, source: Source, position: Position) -> Instr:
    return Instr(ops.MOV, [destination], [source], NO_MODIFIERS, position)


def load_words(defs: list[Value], address: list[Source], segment: str, at: Position) -> Instr:
    load = Instr(ops.LOAD, defs, address, {"seg": segment}, at)
    load.bits = 32 * len(defs)
    return load
