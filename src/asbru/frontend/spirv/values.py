"""The kinds of value that a SPIR-V id can name during translation."""

from __future__ import annotations

from asbru.nir.ir import Block, Deref, Instr, Node, Variable
from asbru.source.types import Type


class Region:
    """A list of NIR nodes. While it is open, all that was built in it dominates the cursor."""

    __slots__ = ("open",)

    def __init__(self) -> None:
        self.open = True


class Site:
    """One definition of an id. There are several if its block was translated more than once."""

    __slots__ = ("block", "body", "region", "vectors")

    def __init__(
        self, vectors: list[Instr], region: Region, body: list[Node], block: Block
    ) -> None:
        self.vectors = vectors
        self.region = region
        self.body = body
        self.block = block


class Data:
    """A value, as its scalars, vectors and columns in declaration order.

    A constant has only `constants`, which belong to no function. Another value has `sites`. Where
    it is used outside their regions, it is spilled to the local variables `homes`.
    """

    __slots__ = ("constants", "homes", "mediump", "sites", "type")

    def __init__(self, type: Type, mediump: bool) -> None:
        self.type = type
        self.mediump = mediump
        self.constants: list[Instr] | None = None
        self.sites: list[Site] = []
        self.homes: list[Variable] | None = None


class Pointer:
    """A variable or parameter, and the ids of the indices that lead from it to a `type`.

    Derefs are built anew at each use, so a pointer is good anywhere in its function.
    `access` holds the memory qualifiers that a parameter adds to its argument's.
    """

    __slots__ = ("access", "indices", "root", "type")

    def __init__(
        self, root: Variable | Deref, indices: list[int], type: Type, access: int = 0
    ) -> None:
        self.access = access
        self.root = root
        self.indices = indices
        self.type = type


class Strided:
    """A path from the buffer address with id `root` to a matrix or a column.

    It cannot be a plain address, because only the struct around a matrix knows its layout.
    """

    __slots__ = ("indices", "root")

    def __init__(self, root: int, indices: list[int]) -> None:
        self.root = root
        self.indices = indices


class Handle:
    """A loaded image or sampler; with `sampler`, an image and a separate sampler."""

    __slots__ = ("image", "sampler")

    def __init__(self, image: Pointer, sampler: Pointer | None = None) -> None:
        self.image = image
        self.sampler = sampler


class Texel:
    """What `OpImageTexelPointer` gives. `coordinate` and `sample` are ids."""

    __slots__ = ("coordinate", "image", "sample")

    def __init__(self, image: Pointer, coordinate: int, sample: int) -> None:
        self.image = image
        self.coordinate = coordinate
        self.sample = sample
