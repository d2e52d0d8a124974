"""The data of a shader: instructions in SSA form, inside structured control flow.

An instruction is its own value. There are no use lists: to replace a value, set its `forward`;
`walk.rewrite` and `walk.resolve` then mend every reader in one sweep.
"""

from __future__ import annotations

from typing import Final

from asbru.nir.op import JUMP, PHI_OP, Op
from asbru.source.diagnostics import NOWHERE, Position
from asbru.source.stages import Stage
from asbru.source.types import Type

NO_INDICES: Final[dict[str, int | str]] = {}


class Instr:
    """An operation and its result: `components` values (0 for none) of `bits` bits each.

    `values` holds the unsigned bit patterns of a constant, the swizzle of a `mov`, the field
    number of a `deref_struct` or the number of a `parameter`. `indices` holds an intrinsic's named
    constants; it may be shared, so replace it rather than change it. `exact` allows only rewrites
    that keep every bit. `index` is scratch space for the pass that is running. `uses` is the
    number of readers when dead code was last removed: a hint for costs, never for correctness.
    """

    __slots__ = (
        "bits",
        "components",
        "exact",
        "forward",
        "index",
        "indices",
        "mediump",
        "op",
        "position",
        "srcs",
        "uses",
        "values",
    )

    def __init__(self, op: Op, srcs: list[Instr], components: int, bits: int) -> None:
        self.op = op
        self.srcs = srcs
        self.components = components
        self.bits = bits
        self.values: tuple[int, ...] = ()
        self.indices = NO_INDICES
        self.position: Position = NOWHERE
        self.mediump = False
        self.exact = False
        self.forward: Instr | None = None
        self.index = 0
        self.uses = 0

    def number(self, index_name: str) -> int:
        """A numeric index of an intrinsic; 0 if it is not set."""
        value = self.indices.get(index_name, 0)
        assert isinstance(value, int)
        return value

    def word(self, index_name: str) -> str:
        """A named index of an intrinsic; empty if it is not set."""
        return str(self.indices.get(index_name, ""))


class Phi(Instr):
    """`srcs[i]` arrives from `preds[i]`. Phis come first in their block."""

    __slots__ = ("preds",)

    def __init__(self, components: int, bits: int) -> None:
        super().__init__(PHI_OP, [], components, bits)
        self.preds: list[Block] = []


class Deref(Instr):
    """A place of type `type`: a whole `variable`, or a part of the place `srcs[0]`.

    `deref_array` takes its index from `srcs[1]`, and also picks a matrix's column or a vector's
    component. A `parameter` that is passed by reference is a `Deref` too. `variable` is set on
    `deref_var` alone.
    """

    __slots__ = ("type", "variable")

    def __init__(
        self, op: Op, srcs: list[Instr], type: Type, variable: Variable | None = None
    ) -> None:
        super().__init__(op, srcs, 1, 32)
        self.type = type
        self.variable = variable


class Tex(Instr):
    """A texture operation on a `sampler` (an opaque type). `roles[i]` names `srcs[i]`.

    Roles: coord (an array's layer last), bias, lod, ddx, ddy, comparator, offset, ms_index,
    and min_lod beside a bias;
    before linking texture_deref and sampler_deref; after it, for an index that is not constant,
    texture_offset and sampler_offset, which add to `texture_index` and `sampler_index`.
    `component` is the channel that `tg4` gathers. A shadow sample has one component, or, for
    old GLSL's shadow2D, the four that the texture's swizzle (its depth mode) makes of it.
    """

    __slots__ = ("component", "roles", "sampler", "sampler_index", "texture_index")

    def __init__(
        self, op: Op, srcs: list[Instr], roles: list[str], sampler: Type, components: int
    ) -> None:
        super().__init__(op, srcs, components, 32)
        self.roles = roles
        self.sampler = sampler
        self.texture_index = 0
        self.sampler_index = 0
        self.component = 0

    def source(self, role: str) -> Instr | None:
        return self.srcs[self.roles.index(role)] if role in self.roles else None


class Call(Instr):
    """`srcs` are the arguments: values, or derefs. Results come back through deref arguments."""

    __slots__ = ("callee",)

    def __init__(self, op: Op, srcs: list[Instr], callee: Function) -> None:
        super().__init__(op, srcs, 0, 0)
        self.callee = callee


class Node:
    """A list of nodes starts and ends with a `Block`, and has one between any two others."""

    __slots__ = ()


class Block(Node):
    """Only the last instruction can be a jump, and only in the last block of a list."""

    __slots__ = ("index", "instrs")

    def __init__(self) -> None:
        self.instrs: list[Instr] = []
        self.index = 0

    def jump(self) -> Op | None:
        if self.instrs and self.instrs[-1].op.kind == JUMP:
            return self.instrs[-1].op
        return None


class If(Node):
    __slots__ = ("condition", "else_body", "position", "then_body")

    def __init__(self, condition: Instr, position: Position = NOWHERE) -> None:
        self.condition = condition
        self.then_body: list[Node] = [Block()]
        self.else_body: list[Node] = [Block()]
        self.position = position


class Loop(Node):
    """Repeats its body until a `break`."""

    __slots__ = ("body", "position")

    def __init__(self, position: Position = NOWHERE) -> None:
        self.body: list[Node] = [Block()]
        self.position = position


class Variable:
    """Storage that derefs point into.

    `mode` is temp (of a function, or a private global), shared, in, out, system, uniform, ubo,
    ssbo or push_const. A block is one variable of a struct type (or an array of it) named as the
    block; the variable's own name is the instance name, or empty. Built-ins keep their GLSL names.

    `qualifiers` may have location, component, index, binding, set, offset (numbers); packing
    (std140, std430, or explicit when the type already holds offsets and strides), interpolation
    (smooth, flat, noperspective), sampling (centroid, sample), format (words); and, as 1,
    row_major, invariant, precise, readonly, writeonly, coherent, volatile, restrict, inout.

    `initial` is a constant initialiser: the bit patterns of all scalars, in declaration order.
    """

    __slots__ = ("initial", "mediump", "mode", "name", "position", "qualifiers", "type")

    def __init__(
        self,
        name: str,
        type: Type,
        mode: str = "temp",
        mediump: bool = False,
        position: Position = NOWHERE,
    ) -> None:
        self.name = name
        self.type = type
        self.mode = mode
        self.mediump = mediump
        self.position = position
        self.qualifiers: dict[str, int | str] = {}
        self.initial: list[int] | None = None


class Function:
    """Its `parameter` instructions stand in the first block."""

    __slots__ = ("body", "name", "variables")

    def __init__(self, name: str) -> None:
        self.name = name
        self.variables: list[Variable] = []
        self.body: list[Node] = [Block()]


class Shader:
    """One stage. `functions[0]` is the entry point.

    `properties` may have, as numbers: shared_size and scratch_size (bytes), early_fragment_tests,
    sample_shading, origin_upper_left, pixel_center_integer, non_uniform_indexing, es,
    version, compatibility, spirv, vulkan, and those of `source.features`. One from Mesa also has
    what its driver has fixed: attributes and images (counts), default_block_size, untyped_colours,
    and those of `source.sysvals`.
    """

    __slots__ = ("functions", "local_size", "properties", "stage", "variables")

    def __init__(self, stage: Stage) -> None:
        self.stage: Stage = stage
        self.functions: list[Function] = [Function("main")]
        self.variables: list[Variable] = []
        self.local_size: tuple[int, int, int] = (1, 1, 1)
        self.properties: dict[str, int] = {}

    @property
    def main(self) -> Function:
        return self.functions[0]
