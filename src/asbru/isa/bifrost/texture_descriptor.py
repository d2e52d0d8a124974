"""The 32-bit operand that tells TEXC, the general texture instruction, what to do.

It also decides which staging registers TEXC reads and writes, so the compiler, the checker and
the simulator all ask here. A *dual* descriptor takes two plain 2D samples at one coordinate.
"""

from __future__ import annotations

from typing import Final

# Operations. The first two sample nothing: they give a level of detail (LOD).
LOD_FROM_DERIVATIVES: Final = 4
LOD_FROM_COORDINATES: Final = 5
FETCH: Final = 6
SAMPLE: Final = 7

# Modes of SAMPLE.
GRADIENT: Final = 3
EXPLICIT_LOD: Final = 4
BIASED_LOD: Final = 5
ZERO_LOD: Final = 6
COMPUTED_LOD: Final = 7
# Modes of FETCH.
TEXEL: Final = 1
GATHER: Final = 4  # plus the channel

CUBE: Final = 0  # The other dimensions are their number of axes.
IN_STAGING: Final = -1  # in place of a texture's or sampler's index

_FORMATS: Final = ("f16",) * 4 + ("f32",) * 4 + ("",) * 4 + ("u16", "s16", "u32", "s32")
_MODES: Final = {
    LOD_FROM_DERIVATIVES: [0],
    LOD_FROM_COORDINATES: [0],
    FETCH: [TEXEL, GATHER, GATHER + 1, GATHER + 2, GATHER + 3],
    SAMPLE: [GRADIENT, EXPLICIT_LOD, BIASED_LOD, ZERO_LOD, COMPUTED_LOD],
}


class TexelResult:
    """`channels` is a mask. `clamp` is 0 for none, or 1 to 3 for [0, inf], [-1, 1] and [0, 1]."""

    def __init__(self, format: str = "f32", channels: int = 15, clamp: int = 0) -> None:
        self.format = format
        self.channels = channels
        self.clamp = clamp

    def format_code(self) -> int:
        return _FORMATS.index(self.format) + self.clamp

    def registers(self, first: int) -> int:
        """The set of registers written. A channel that is masked off leaves a gap."""
        if not self.format.endswith("16"):
            return self.channels << first
        return (int(self.channels & 3 != 0) | int(self.channels & 12 != 0) << 1) << first


class TextureDescriptor:
    def __init__(self, operation: int, mode: int, dimension: int, result: TexelResult) -> None:
        self.operation = operation
        self.mode = mode
        self.dimension = dimension
        self.result = result
        self.texture = IN_STAGING
        self.sampler = IN_STAGING
        self.has_layer = False
        self.has_offsets = False  # These two are for FETCH and SAMPLE,
        self.has_reference = False
        self.ignores_bias = False  # and these for the other operations.
        self.unclamped = False

    def gives_lod(self) -> bool:
        return self.operation < FETCH

    def needs_helpers(self) -> bool:
        if self.operation == SAMPLE:
            return self.mode in (BIASED_LOD, COMPUTED_LOD)
        return self.operation == LOD_FROM_COORDINATES

    def staging_inputs(self) -> list[str]:
        """What each staging register holds, in order. The first two axes are plain operands.

        For LOD_FROM_DERIVATIVES the axes are the derivatives along x, and `dyN` those along y.
        """
        names = ["z"] if self.dimension == 3 else []
        if self.operation == LOD_FROM_DERIVATIVES:
            names += [f"dy{axis}" for axis in range(self.dimension or 2)]
        elif self.operation == FETCH:
            names.append("lod")
        elif self.operation == SAMPLE and self.mode not in (ZERO_LOD, COMPUTED_LOD):
            names += ["lod", "opaque"] if self.mode == GRADIENT else ["lod"]
        names += ["reference"] * self.has_reference + ["layer"] * self.has_layer
        names += ["offsets"] * self.has_offsets
        names += ["sampler"] * (self.sampler == IN_STAGING)
        return names + ["texture"] * (self.texture == IN_STAGING)

    def encode(self) -> int:
        """Two immediate indices must satisfy `indices_fit`, or be equal."""
        bits = max(self.texture, self.sampler) << 4 & 0x7F0 | 12
        if indices_fit(self.texture, self.sampler):
            bits = 1 << 11 | self.texture << 4 | self.sampler
        elif self.texture == self.sampler == IN_STAGING:
            bits = 15
        else:
            bits |= int(self.sampler == IN_STAGING) << 1 | int(self.texture == IN_STAGING)
        bits |= self.operation << 12 | int(self.has_offsets or self.ignores_bias) << 15
        bits |= int(self.has_reference or self.unclamped) << 16 | int(self.has_layer) << 17
        bits |= self.dimension << 18 | self.mode << 20
        return bits | self.result.format_code() << 24 | self.result.channels << 28


def indices_fit(texture: int, sampler: int) -> bool:
    return 0 <= texture < 128 and 0 <= sampler < 16


def decode_descriptor(bits: int) -> TextureDescriptor | None:
    """None for a dual descriptor, and for bits whose meaning nobody has described."""
    operation, mode, immediate = bits >> 12 & 7, bits >> 20 & 15, bits >> 11 & 1
    result = _decode_result(bits >> 24 & 15, bits >> 28)
    if mode not in _MODES.get(operation, []) or not result.format:
        return None
    if not immediate and bits & 12 != 12:
        return None
    descriptor = TextureDescriptor(operation, mode, bits >> 18 & 3, result)
    index = bits >> 4 & 127
    descriptor.texture = index if immediate or not bits & 1 else IN_STAGING
    descriptor.sampler = bits & 15 if immediate else IN_STAGING if bits & 2 else index
    descriptor.has_layer = bool(bits >> 17 & 1)
    if descriptor.gives_lod():
        descriptor.ignores_bias, descriptor.unclamped = bool(bits >> 15 & 1), bool(bits >> 16 & 1)
    else:
        descriptor.has_offsets = bool(bits >> 15 & 1)
        descriptor.has_reference = bool(bits >> 16 & 1)
    return descriptor


def _decode_result(code: int, channels: int) -> TexelResult:
    return TexelResult(_FORMATS[code], channels, code % 4 if code < 8 else 0)


class PlainSample:
    """A sample with a float result from `register` on. In a dual one, indices are below 4."""

    def __init__(self, texture: int, sampler: int, result: TexelResult, register: int = 0) -> None:
        self.texture = texture
        self.sampler = sampler
        self.result = result
        self.register = register


def encode_dual(first: PlainSample, second: PlainSample) -> int:
    """The first result goes to the clause's staging register, so only the second's is encoded."""
    bits = 4 | first.sampler | first.texture << 4 | second.sampler << 6 | second.texture << 8
    bits |= second.register << 12 | second.result.format_code() << 18 | second.result.channels << 21
    return bits | first.result.format_code() << 25 | first.result.channels << 28


def decode_dual(bits: int, staging_register: int) -> list[PlainSample]:
    """Empty if the descriptor is not dual."""
    if bits & 0x80C != 4:
        return []
    first = _decode_result(bits >> 25 & 7, bits >> 28)
    second = _decode_result(bits >> 18 & 7, bits >> 21 & 15)
    return [
        PlainSample(bits >> 4 & 3, bits & 3, first, staging_register),
        PlainSample(bits >> 8 & 3, bits >> 6 & 3, second, bits >> 12 & 63),
    ]
