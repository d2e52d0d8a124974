"""What an application needs to feed a linked program: names, types, offsets and slots.

Names are those of `glGetActiveUniform` without a final `[0]`: `light.colour`, `bones`,
`lights[2].colour`, `Block.member` for a block with an instance name.
"""

from __future__ import annotations

from typing import Final, Literal

from msgspec import Struct

from asbru.source import limits
from asbru.source.state import check_state
from asbru.source.types import scalar_bytes

DRIVERS: Final = ("panfrost", "arm")

# Varyings that the linker adds: a fragment is dropped if a clip test is negative there, and a
# primitive if a cull test is 0 at all its vertices.
CLIP_TEST: Final = "gl_ClipTest"
CULL_TEST: Final = "gl_CullTest"


class Attribute(Struct, omit_defaults=True):
    """Column k (of element e: e * columns + k) is hardware attribute `indices[k]`; -1 if unread."""

    name: str
    base: str
    rows: int
    columns: int
    location: int
    indices: list[int]
    component: int = 0


class Uniform(Struct, omit_defaults=True):
    """A scalar, vector or matrix in a block, or an array of `count` of them.

    Booleans are 32-bit words, 0 or not. `initial` holds the words of an initialiser, element by
    element and column by column.
    """

    name: str
    base: str
    rows: int
    columns: int
    offset: int
    count: int = 1
    array_stride: int = 0
    matrix_stride: int = 0
    row_major: bool = False
    location: int = -1
    initial: list[int] = []


class Block(Struct, omit_defaults=True):
    """A buffer at `index` of its hardware table. Each element of a block array is one: `B[1]`."""

    name: str
    index: int
    size: int
    binding: int = 0
    set: int = 0
    members: list[Uniform] = []
    atomic_counters: bool = False


class Opaque(Struct, omit_defaults=True):
    """`count` samplers or images from `index` of their table, on units from `binding` up.

    `kind` is the `base` of the type: sampler, image, texture or sampler_state. If the binding is
    not `explicit` in the source, every element starts on unit 0.
    """

    name: str
    kind: str
    index: int
    dimension: str
    base: str = "float"
    count: int = 1
    arrayed: bool = False
    shadow: bool = False
    binding: int = 0
    set: int = 0
    format: str = ""
    explicit: bool = True


class Varying(Struct, omit_defaults=True):
    """One vector of a variable between the stages: `rows` components of `slot` from `component`."""

    name: str
    base: str
    rows: int
    slot: int
    component: int = 0


class ProgramInterface(Struct, omit_defaults=True):
    """`uniform_blocks[0]` is the default block (Vulkan's push constants), even when empty.

    Each pair in `half_copies` holds two byte offsets in the default block: when uploading, the
    32-bit float at the first is stored at the second as a 16-bit float, in order. Each pair in
    `constants` is a byte offset in the default block, and a 32-bit word that belongs there.

    `api` says whose conventions the program follows. `state` is the OpenGL state that its code was
    compiled for, as far as the code depends on it: see `state.py`. `driver` names the
    `backend.contract` that the code needs, and `features` what else: see `features.py`.
    """

    attributes: list[Attribute] = []
    uniform_blocks: list[Block] = []
    storage_blocks: list[Block] = []
    samplers: list[Opaque] = []
    images: list[Opaque] = []
    half_copies: list[tuple[int, int]] = []
    constants: list[tuple[int, int]] = []
    varyings: list[Varying] = []
    unused: list[str] = []  # uniforms and blocks that are declared but have no place
    api: Literal["opengl", "vulkan"] = "opengl"
    state: dict[str, int] = {}
    driver: str = "arm"  # The contract that asks least, for binaries that do not say.
    features: list[str] = []

    def reserve(self, size: int, alignment: int) -> int:
        """Adds `size` bytes to the default block, and returns their offset."""
        if not self.uniform_blocks:
            self.uniform_blocks.append(Block("", 0, 0))
        block = self.uniform_blocks[0]
        offset = -(-block.size // alignment) * alignment
        block.size = offset + size
        return offset


def check_interface(interface: ProgramInterface) -> None:
    """Raise ValueError if a stored interface is past a limit, or overruns a block."""
    check_state(interface.state)
    if interface.driver not in DRIVERS:
        raise ValueError(f"there is no driver '{interface.driver}'")
    for opaque in interface.samplers + interface.images:
        if not 0 <= opaque.index < opaque.index + opaque.count <= limits.INTERFACE_ENTRIES:
            raise ValueError(f"'{opaque.name}' does not fit in its table")
    for block in interface.uniform_blocks + interface.storage_blocks:
        if not 0 <= block.size <= limits.BUFFER_BYTES:
            raise ValueError(f"the block '{block.name}' has {block.size} bytes")
    for block in interface.uniform_blocks:
        for member in block.members:
            if not _fits(member, block.size):
                raise ValueError(f"the uniform '{member.name}' does not fit in its block")
    default_size = next((b.size for b in interface.uniform_blocks if b.index == 0), 0)
    spans = [(offset, 4) for offset, _ in interface.constants + interface.half_copies]
    spans += [(offset, 2) for _, offset in interface.half_copies]
    if any(not 0 <= offset <= default_size - size for offset, size in spans):
        raise ValueError("a constant or a 16-bit copy lies outside the default block")
    words = [word for _, word in interface.constants]
    words += [word for b in interface.uniform_blocks for each in b.members for word in each.initial]
    if any(not 0 <= word < 1 << 32 for word in words):
        raise ValueError("a constant or an initial value is not a 32-bit word")


def _fits(member: Uniform, block_size: int) -> bool:
    size = scalar_bytes(member.base)
    vectors, length = member.columns, member.rows
    if member.row_major and vectors > 1:
        vectors, length = length, vectors
    last = member.offset + (member.count - 1) * member.array_stride
    end = last + (vectors - 1) * (member.matrix_stride or size * length) + size * length
    return (
        min(size, vectors, length, member.count) > 0
        and member.count <= block_size
        and max(vectors, length) <= 4
        and min(member.offset, member.array_stride, member.matrix_stride) >= 0
        and end <= block_size
    )
