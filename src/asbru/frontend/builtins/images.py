"""Image loads, stores, atomics and queries."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins.declaration import NEVER, Family, Since, register
from asbru.frontend.builtins.memory import ATOMICS, atomic_operation
from asbru.frontend.builtins.overload import HIGHP, Overload, Value
from asbru.frontend.builtins.sampling import coordinate_count, size_count
from asbru.frontend.builtins.textures import ALL_BASES, opaque_types
from asbru.nir.builder import Builder
from asbru.nir.ir import Deref, Instr
from asbru.source.types import INT, VOID, Type, numeric

_MULTISAMPLED: Final = "2DMS 2DMSArray"
_SHAPES: Final = f"1D 2D 3D 2DRect Cube Buffer 1DArray 2DArray CubeArray {_MULTISAMPLED}"
_LOAD_STORE: Final = "ARB_shader_image_load_store"


def padded(b: Builder, vector: Instr) -> Instr:
    """The value padded to four components with undefined ones."""
    if vector.components == 4:
        return vector
    present = [b.channel(vector, index) for index in range(vector.components)]
    return b.vec(present + [b.undef(1, vector.bits)] * (4 - vector.components))


def access(
    b: Builder,
    action: str,
    image: Deref,
    coordinate: Instr,
    sample: Instr | None,
    operands: list[Instr],
) -> Instr:
    """`action` is load, store, or an atomic such as atomic_imin."""
    sources = [image, padded(b, coordinate), sample or b.undef(1, 32), *operands]
    name, texel = f"image_deref_{action}", f"{image.type.inner.base}32"
    if action == "load":
        return b.intrinsic(name, [*sources, b.imm_int(0)], 4, dest_type=texel)
    if action == "store":
        return b.intrinsic(name, [*sources, b.imm_int(0)], src_type=texel)
    return b.intrinsic(name, sources, 1)


def size(b: Builder, image: Deref) -> Instr:
    return b.intrinsic("image_deref_size", [image, b.imm_int(0)], size_count(image.type))


class _Accesses(Family):
    """`action` is load, store, size, samples, or an operation of `ATOMICS`."""

    def __init__(self, name: str, since: Since, action: str, bases: tuple[str, ...]) -> None:
        super().__init__(since)
        self.bases = bases
        self.name = name
        self.action = action

    def build(self) -> list[Overload]:
        shapes = _MULTISAMPLED if self.action == "samples" else _SHAPES
        return [self._overload(image) for image in opaque_types("image", shapes, self.bases)]

    def _overload(self, image: Type) -> Overload:
        action, texel = self.action, numeric(image.inner.base, 4)
        # A cube's face and layer share the third coordinate.
        place = [image, numeric("int", min(coordinate_count(image), 3))]
        place += [INT] * (image.dimension == "ms")
        if action in ("size", "samples"):
            result = numeric("int", size_count(image)) if action == "size" else INT
            parameters = [image]
        elif action == "load":
            result, parameters = texel, place
        elif action == "store":
            result, parameters = VOID, [*place, texel]
        else:
            result, parameters = image.inner, place + [image.inner] * (1 + (action == "comp_swap"))
        overload = Overload(self.name, result, parameters, self.expand)
        overload.precision_arguments = [0]
        if action != "load":
            overload.precision = HIGHP
        overload.reads = action not in ("size", "samples", "store")
        overload.writes = action not in ("size", "samples", "load")
        return overload

    def expand(self, b: Builder, overload: Overload, arguments: list[Value]) -> Value | None:
        image, *rest = [argument for argument in arguments if isinstance(argument, Instr)]
        assert isinstance(image, Deref)
        if self.action == "size":
            return size(b, image)
        if self.action == "samples":
            return b.intrinsic("image_deref_samples", [image], 1)
        sample = rest.pop(1) if image.type.dimension == "ms" else None
        action = self.action
        if action not in ("load", "store"):
            action = f"atomic_{atomic_operation(action, image.type.inner.base)}"
        result = access(b, action, image, rest[0], sample, rest[1:])
        return None if action == "store" else result


def _declare(name: str, since: Since, action: str, bases: tuple[str, ...] = ALL_BASES) -> None:
    register(name, _Accesses(name, since, action, bases))


_declare("imageLoad", Since(310, 420, _LOAD_STORE), "load")
_declare("imageStore", Since(310, 420, _LOAD_STORE), "store")
_declare("imageSize", Since(310, 430, "ARB_shader_image_size"), "size")
_declare("imageSamples", Since(NEVER, 450, "ARB_shader_texture_image_samples"), "samples")
for _name, _operation in ATOMICS.items():
    _since = Since(320, 420, f"OES_shader_image_atomic {_LOAD_STORE}")
    _declare(f"imageAtomic{_name}", _since, _operation, ("int", "uint"))
_since = Since(320, 450, "OES_shader_image_atomic ARB_ES3_1_compatibility")
_declare("imageAtomicExchange", _since, "exchange", ("float",))
