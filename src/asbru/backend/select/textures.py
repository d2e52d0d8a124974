"""Selects texture operations: sizes, and the operands that every target's samples need."""

from __future__ import annotations

from typing import Final

from asbru.backend.mir import ops
from asbru.backend.mir.ir import Source
from asbru.backend.select.emitter import Emitter, mask_if, results_of
from asbru.backend.select.functions import UNIT_RANGE, reciprocal
from asbru.backend.select.images import size_dimensions
from asbru.backend.select.memory import system_words
from asbru.isa.metadata import Sysval
from asbru.nir import ir
from asbru.nir.floats import from_bits

_GATHER_ORDER: Final = (2, 3, 1, 0)  # GLSL's four texels, among the hardware's.
_LOD_LIMIT: Final = 16.0  # No texture has more levels.
_FACE_SHIFT: Final = 29


def select_texture(e: Emitter, tex: ir.Tex) -> list[Source]:
    name = tex.op.name
    if name == "txs":
        return _size(e, tex)
    if name in ("query_levels", "texture_samples"):
        raise e.unsupported("asking for a texture's number of levels or samples")
    if tex.bits != 32:
        raise e.unsupported(f"a {tex.bits}-bit texture result")
    sample = Sample(e, tex)
    if name == "lod":
        return [_queried_lod(sample, clamped) for clamped in (True, False)][: tex.components]
    message = e.target.select_sample(sample)
    message.mediump = tex.mediump and tex.sampler.inner.base == "float"
    channels = results_of(message)
    return [channels[i] for i in _GATHER_ORDER] if name == "tg4" else channels[: tex.components]


def _queried_lod(sample: Sample, clamped: bool) -> Source:
    e = sample.e
    message = e.target.select_lod_query(sample, clamped)
    message.needs_helpers = True
    return e.multiply(e.op(ops.S16_TO_F32, [Source(message.defs[0], "h0")]), e.pool.real(1 / 256))


def texture_size(e: Emitter, tex: ir.Tex, count: int) -> list[Source]:
    """The first `count` sizes of the base level."""
    dimensions = size_dimensions(tex.sampler.dimension)
    first = Sysval("TEXTURE_SIZE", tex.texture_index, dimensions, tex.sampler.arrayed)
    offset = tex.source("texture_offset")
    ends = [each.index + each.count for each in e.interface.samplers]
    total = min([end for end in ends if end > tex.texture_index], default=0) - tex.texture_index
    return system_words(e, first, e.word(offset) if offset else e.pool.zero, max(total, 1), count)


def _size(e: Emitter, tex: ir.Tex) -> list[Source]:
    pool, dimensions = e.pool, size_dimensions(tex.sampler.dimension)
    sizes, lod = texture_size(e, tex, tex.components), tex.source("lod")
    if lod is not None and e.word(lod).constant() != 0:
        one = pool.integer(1)
        for axis in range(min(dimensions, tex.components)):
            size = e.op(ops.RSHIFT_OR, [sizes[axis], pool.zero, e.word(lod)])
            sizes[axis] = e.op(ops.CSEL_U32, [size, one, size, one], {"cmpf": "gt"})
    return sizes


class Sample:
    """One texture operation. `axes` is the number of coordinates that the hardware takes."""

    def __init__(self, e: Emitter, tex: ir.Tex) -> None:
        self.e = e
        self.tex = tex
        e.mediump = False  # Coordinates keep all their bits.
        self.axes = size_dimensions(tex.sampler.dimension)
        self.is_cube = tex.sampler.dimension == "cube"
        self.is_fetch = tex.op.name in ("txf", "txf_ms")
        # Only a fragment shader has the neighbours from which a level of detail is computed.
        self.has_implicit_lod = tex.op.name in ("tex", "txb") and e.shader.stage == "fragment"
        self.coordinates = self.operands("coord")
        has_layer = tex.sampler.arrayed and tex.op.name != "lod"
        self.layer = self.coordinates.pop() if has_layer else None

    def operands(self, role: str) -> list[Source]:
        value = self.tex.source(role)
        return [] if value is None else self.e.words_of(value)

    def lod_or_bias(self) -> Source:
        return (self.operands("lod") or self.operands("bias") or [self.e.pool.zero])[0]

    def index(self, role: str) -> Source:
        """That of the `texture` or of the `sampler`."""
        base = self.tex.texture_index if role == "texture" else self.tex.sampler_index
        offset = self.operands(role + "_offset") or [self.e.pool.zero]
        return self.e.add(offset[0], self.e.pool.integer(base))

    def fixed_point(self, lod: Source) -> Source:
        """Signed 8.8 in the low half, and zero in the high."""
        e, pool = self.e, self.e.pool
        if lod.constant() >= 0:
            number = max(-_LOD_LIMIT, min(_LOD_LIMIT, from_bits(lod.constant(), 32)))
            return pool.integer(round(number * 256) & 0xFFFF)
        unit = e.op(ops.FMA, [lod, pool.real(1 / _LOD_LIMIT), pool.negative_zero], UNIT_RANGE)
        # Adding 1.5 * 2^23 leaves the rounded integer in the low bits.
        integer = e.op(ops.FMA, [unit, pool.real(_LOD_LIMIT * 256), pool.real(3.0 * (1 << 22))])
        return e.op(ops.U16_TO_U32, [integer.with_lane("h0")])

    def has_plain_lod(self) -> bool:
        return self.lod_or_bias().constant() == 0 and "min_lod" not in self.tex.roles

    def lod_word(self) -> Source:
        """The level or the bias. The high half of a bias is the least level to use."""
        e, word = self.e, self.fixed_point(self.lod_or_bias())
        for least in self.operands("min_lod"):
            word = e.pack_halves(word.with_lane("h0"), self.fixed_point(least).with_lane("h0"))
        return word

    def offsets(self) -> list[Source]:
        zero = self.e.pool.zero
        return [*self.operands("offset"), zero, zero, zero][:3]

    def byte_word(self, parts: list[Source]) -> list[Source]:
        """One word of four bytes, or nothing if all are zero."""
        if any(part.constant() < 0 for part in parts):
            return [self.e.pack_bytes(parts)]
        word = sum([(part.constant() & 255) << 8 * byte for byte, part in enumerate(parts)])
        return [self.e.pool.integer(word)] if word else []

    def place(self) -> list[Source]:
        """The coordinates. A cube's are s, with the face in its top bits, and t."""
        e = self.e
        if not self.is_cube:
            return self.coordinates[: self.axes]
        s, t, face = self.cube_face()
        return [e.op(ops.MUX, [s, face, e.pool.integer((1 << _FACE_SHIFT) - 1)], {"mux": "bit"}), t]

    def cube_face(self) -> list[Source]:
        """s, t and the face."""
        e = self.e
        inverse, face = self._cube_major()
        rest = [e.pool.real(1.0), e.pool.integer(-1)]  # From -1..1 to 0..1.
        on_face = [
            e.op(ops.FMA_RSCALE, [axis, inverse, *rest], {"clamp": "clamp_0_1"})
            for axis in self._cube_axes(self.coordinates, face)
        ]
        return [*on_face, face]

    def gradients(self) -> tuple[list[Source], list[Source]]:
        """The derivatives of `place` along x and along y."""
        across, down = self.operands("ddx"), self.operands("ddy")
        return (self._on_face(across), self._on_face(down)) if self.is_cube else (across, down)

    def _cube_axes(self, vector: list[Source], face: Source) -> list[Source]:
        x, y, z = vector[0], vector[1], vector[2]
        return [self.e.op(ops.CUBE_SSEL, [z, x, face]), self.e.op(ops.CUBE_TSEL, [y, z, face])]

    def _cube_major(self) -> tuple[Source, Source]:
        """The reciprocal of the largest coordinate, and the face."""
        e = self.e
        largest, face = e.target.select_cube_face(e, self.coordinates[:3])
        return reciprocal(e, largest), face

    def _on_face(self, gradient: list[Source]) -> list[Source]:
        """A direction's derivative as that of s and t, by the quotient rule."""
        e = self.e
        inverse, face = self._cube_major()
        scale = e.multiply(inverse, e.pool.real(0.5))
        along, major = gradient[0], self.coordinates[0]
        for axis in (1, 2):
            first_face = e.pool.integer(2 * axis << _FACE_SHIFT)
            reached = e.op(ops.ICMP_U32, [face, first_face], mask_if("ge"))
            along = e.choose(reached, gradient[axis], along)
            major = e.choose(reached, self.coordinates[axis], major)
        growth = e.multiply(along, reciprocal(e, major)).negated()
        axes, moves = self._cube_axes(self.coordinates, face), self._cube_axes(gradient, face)
        return [e.multiply(e.op(ops.FMA, [axes[i], growth, moves[i]]), scale) for i in (0, 1)]
