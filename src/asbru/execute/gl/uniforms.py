"""The values of a program's uniforms, set by name."""

from __future__ import annotations

import re
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from asbru.execute.arrays import Bytes, Doubles
from asbru.source.diagnostics import SourceError
from asbru.source.interface import ProgramInterface, Uniform

_LAST_INDEX: Final = re.compile(r"(.*)\[(\d{1,9})\]")
_DTYPES: Final = {"float": "float32", "int": "int32", "uint": "uint32", "bool": "uint32"}
_BLACK: Final = (0, 0, 0, 1)
_WHITE: Final = (1, 1, 1, 1)
_MATERIAL: Final = {
    "emission": _BLACK,
    "ambient": (0.2, 0.2, 0.2, 1),
    "diffuse": (0.8, 0.8, 0.8, 1),
    "specular": _BLACK,
}
_LIGHT: Final[dict[str, ArrayLike]] = {
    "ambient": _BLACK,
    "diffuse": _BLACK,
    "specular": _BLACK,
    "position": (0, 0, 1, 0),
    "halfVector": (0, 0, 1, 1),
    "spotDirection": (0, 0, -1),
    "spotCutoff": 180,
    "spotCosCutoff": -1,
    "constantAttenuation": 1,
}
# The built-in uniforms that do not start at zero, other than matrices.
_INITIAL_STATE: Final[dict[str, ArrayLike]] = {
    "gl_DepthRange.far": 1,
    "gl_DepthRange.diff": 1,
    "gl_NormalScale": 1,
    "gl_NumSamples": 1,
    "gl_Fog.density": 1,
    "gl_Fog.end": 1,
    "gl_Fog.scale": 1,
    "gl_Point.size": 1,
    "gl_Point.fadeThresholdSize": 1,
    "gl_Point.distanceConstantAttenuation": 1,
    "gl_LightModel.ambient": (0.2, 0.2, 0.2, 1),
    **{f"gl_{side}Material.{k}": v for side in ("Front", "Back") for k, v in _MATERIAL.items()},
    **{f"gl_LightSource[{n}].{k}": v for n in range(8) for k, v in _LIGHT.items()},
    "gl_LightSource[0].diffuse": _WHITE,
    "gl_LightSource[0].specular": _WHITE,
}


def split_index(name: str) -> tuple[str, int]:
    """`bones[3]` is element 3 of `bones`."""
    indexed = _LAST_INDEX.fullmatch(name)
    return (indexed[1], int(indexed[2])) if indexed else (name, 0)


class Uniforms:
    """Each uniform block has a buffer of its own. Samplers and images hold a unit each."""

    def __init__(self, interface: ProgramInterface) -> None:
        self._interface = interface
        self._buffers: dict[int, Bytes] = {}
        self._members: dict[str, list[tuple[Bytes, Uniform]]] = {}
        self._unset: dict[str, None] = {}
        self._assignments: dict[tuple[str, int], np.ndarray] = {}  # the latest last
        self.units = {
            opaque.name: [opaque.binding + n * opaque.explicit for n in range(opaque.count)]
            for opaque in (*interface.samplers, *interface.images)
        }
        for block in interface.uniform_blocks:
            data = self._buffers[block.index] = np.zeros(block.size + -block.size % 16, np.uint8)
            for member in block.members:
                self._members.setdefault(member.name, []).append((data, member))
                if member.initial:
                    _write(data, member, 0, np.array(member.initial, np.uint32))
                elif member.name in _INITIAL_STATE:
                    self.set(member.name, _INITIAL_STATE[member.name])
                elif not member.name.startswith("gl_"):
                    self._unset[member.name] = None
        for offset, word in interface.constants:
            self._buffers[0].view(np.uint32)[offset // 4] = word
        self.set_projection(np.identity(4))

    def set(self, name: str, values: ArrayLike, block_element: int = 0) -> bool:
        """Store numbers, column by column, from the named element on. False if there is none."""
        numbers = np.ravel(values)
        self._assignments.pop((name, block_element), None)
        self._assignments[name, block_element] = numbers
        known = name in self._members or name in self.units
        name, first = (name, 0) if known else split_index(name)
        if name in self.units:
            if not np.isfinite(numbers).all():
                raise SourceError(f"'{name}' needs the number of a texture unit")
            units = self.units[name]
            for place, unit in zip(range(first, len(units)), numbers, strict=False):
                units[place] = int(unit)
        elif name in self._members:
            copies = self._members[name]
            data, member = copies[min(block_element, len(copies) - 1)]
            if member.base == "bool":
                numbers = numbers != 0
            with np.errstate(all="ignore"):  # A float that is too large becomes infinity.
                numbers = numbers.astype(_DTYPES.get(member.base, member.base))
            _write(data, member, first, numbers)
            self._unset.pop(name, None)
        return name in self.units or name in self._members

    def unset(self) -> list[str]:
        """The uniforms that have no initialiser and were never set."""
        return list(self._unset)

    def copied_to(self, interface: ProgramInterface) -> Uniforms:
        """The same values for a variant of the program, which may lay them out differently."""
        copy = Uniforms(interface)
        for (name, block_element), numbers in self._assignments.items():
            copy.set(name, numbers, block_element)
        return copy

    def is_unused(self, name: str) -> bool:
        """Whether the name belongs to a uniform that is declared but never read."""
        return re.split(r"[.\[]", name)[0] in self._interface.unused

    def find(self, name: str) -> tuple[Uniform, int] | None:
        """The uniform that a name refers to, and which element. A sampler counts as an `int`."""
        for key, element in ((name, 0), split_index(name)):
            if key in self._members:
                return self._members[key][0][1], element
            if key in self.units:
                return Uniform(key, "int", 1, 1, 0, len(self.units[key])), element
        return None

    def components(self, name: str) -> int | None:
        """How many numbers one element of a uniform takes."""
        found = self.find(name)
        return found[0].rows * found[0].columns if found else None

    def set_projection(self, projection: Doubles) -> None:
        """Fill the built-in matrices. No command changes the others from the identity."""
        for name, copies in self._members.items():
            if name.startswith("gl_") and "Matrix" in name:
                member = copies[0][1]
                matrix = projection if "Projection" in name else np.identity(member.rows)
                if "Inverse" in name:
                    matrix = np.linalg.pinv(matrix).astype(np.float64)
                columns = matrix if "Transpose" in name else matrix.T
                self.set(name, np.tile(columns.ravel(), member.count))

    def upload(self) -> dict[int, Bytes]:
        """The uniform buffers as a draw sees them, by hardware index."""
        buffers = {index: data.copy() for index, data in self._buffers.items()}
        fill_half_copies(buffers, self._interface)
        return buffers


def fill_half_copies(buffers: dict[int, Bytes], interface: ProgramInterface) -> None:
    """Writes the 16-bit copies of uniforms into the default block, as a driver would."""
    if interface.half_copies:
        sources, copies = np.array(interface.half_copies).T
        with np.errstate(all="ignore"):  # A float that is too large becomes infinity.
            buffers[0].view(np.float16)[copies // 2] = buffers[0].view(np.float32)[sources // 4]


def _write(data: Bytes, member: Uniform, first: int, numbers: np.ndarray) -> None:
    size, height = numbers.itemsize, member.rows
    each = height * member.columns
    column_step, row_step = member.matrix_stride or size * height, size
    if member.row_major and member.columns > 1:
        column_step, row_step = row_step, column_step
    places = [
        member.offset
        + (first + n // each) * member.array_stride
        + n % each // height * column_step
        + n % height * row_step
        for n in range(min(len(numbers), (member.count - first) * each))
    ]
    data.view(numbers.dtype)[[place // size for place in places]] = numbers[: len(places)]
