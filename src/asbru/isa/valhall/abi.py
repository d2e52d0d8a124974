"""What only Valhall's shaders and the Panfrost driver agree on. `isa.abi` has the rest."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from asbru.isa.abi import BLEND_RETURN
from asbru.isa.valhall.encoding import WORD_BYTES
from asbru.isa.valhall.instruction import ZERO, Instruction, build, special

# Preloaded in a vertex shader. The vertex id is gl_VertexID itself, with the first vertex in it.
OUTPUT_INDEX: Final = 59
VERTEX_ID: Final = 60
INSTANCE_ID: Final = 61
DRAW_ID: Final = 62  # v10 only; on v9 it is a sysval
# Preloaded in a fragment shader, in the low byte.
LAYER: Final = 62

# Resource tables. Uniform buffers, textures and storage buffers are numbered as on Bifrost.
UNIFORM_BUFFER_TABLE: Final = 0
ATTRIBUTE_TABLE: Final = 1  # the inputs that are read, densely, in location order
SAMPLER_TABLE: Final = 3
TEXTURE_TABLE: Final = 4
IMAGE_TABLE: Final = 5  # from 0, whatever the attributes
STORAGE_BUFFER_TABLE: Final = 6
VERTEX_OUTPUT_TABLE: Final = 61  # the hardware's own; its one entry is 0

TABLE_SHIFT: Final = 24
# The `table` immediate has four bits, of which 12-15 stand for the tables 60-63.
_HIGH_TABLES: Final = 48
NARROW_INDICES: Final = 1024

# A position program stores at LEA_BUF_IMM of OUTPUT_INDEX: the position; and at LEA_BUF_IMM of
# OUTPUT_INDEX + POINT_SIZE_INDEX: the point size as an f16, then the layer as a byte.
POINT_SIZE_INDEX: Final = 4
LAYER_OFFSET: Final = 2
# A varying program stores a record of slots at LEA_BUF_IMM of OUTPUT_INDEX.
VARYING_SLOT_BYTES: Final = 16

# The `index` of LD_VAR_SPECIAL.
POINT_COORD: Final = 0
FRAG_COORD_W: Final = 2
FRAG_COORD_Z: Final = 3

# Threads' private memory is interleaved in pieces of this size, which no access may straddle.
PRIVATE_PIECE_BYTES: Final = 16

BLEND_CALL_LENGTH: Final = 2


def handle(table: int, index: int) -> int:
    """How an instruction names a descriptor."""
    return table << TABLE_SHIFT | index


def narrow_texture_handle(texture: int, sampler: int) -> int:
    """Both indices in one word, for a texture instruction without `wide_indices`."""
    return (TEXTURE_TABLE << 11 | texture) << 16 | SAMPLER_TABLE << 11 | sampler


def table_immediate(table: int) -> int:
    return table - _HIGH_TABLES if table >= 60 else table


def table_named(immediate: int) -> int:
    return immediate + _HIGH_TABLES if immediate >= 12 else immediate


def record_bytes(offsets: Iterable[int | None]) -> int:
    """The size of a vertex's record of varyings, from the offsets that either stage uses."""
    slots = [offset // VARYING_SLOT_BYTES + 1 for offset in offsets if offset is not None]
    return VARYING_SLOT_BYTES * max(slots, default=0)


def blend_call(target: int, ends: bool) -> list[Instruction]:
    """What follows each BLEND, and runs only if the driver has chosen a blend shader.

    A BLEND that does not end the shader skips it with `target:2`.
    """
    base, distance = (ZERO, 0) if ends else (special("program_counter"), WORD_BYTES)
    address = special(f"blend_descriptor_{target}", 1)
    return [
        build("IADD_IMM.i32", BLEND_RETURN, [base], (), {"constant": distance}),
        build("BRANCHZI", 0, [ZERO, address], ["eq", "absolute"]),
    ]
