"""The geometry of cube maps. Faces are numbered +x, -x, +y, -y, +z, -z."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from asbru.execute.arrays import Floats, Indices, Integers

# For each face, the directions in which s, t and the major axis grow.
_BASES: Final = np.array(
    [
        [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
    ],
    np.float32,
)


def project_cube(direction: Sequence[Floats]) -> tuple[list[Floats], Integers]:
    """The (s, t) and face that a direction points at."""
    face = _face(direction)
    return _projected(direction, face), face


def cube_gradient(direction: Sequence[Floats], change: Sequence[Floats]) -> list[Floats]:
    """The derivative of (s, t), given that of the direction."""
    face = _face(direction)
    s, t, major = _in_face(direction, face)
    ds, dt, dmajor = _in_face(change, face)
    return [(ds - s * dmajor / major) / major * 0.5, (dt - t * dmajor / major) / major * 0.5]


def on_face(s: Floats, t: Floats, face: Integers, other: Integers) -> list[Floats]:
    """The same points in the plane of the `other` face, continued past its edges."""
    return _projected(_direction(s, t, face), other)


def across_edges(i: Indices, j: Indices, face: Integers, size: Indices) -> list[Indices]:
    """Move texels that lie just off their face to the neighbouring one: (i, j, face)."""
    s, t = (((axis + 0.5) / size).astype(np.float32) for axis in (i, j))
    axes, new_face = project_cube(_direction(s, t, face))
    texels = [(axis * size).astype(np.intp).clip(0, size - 1) for axis in axes]
    return [*texels, new_face.astype(np.intp)]


def _face(direction: Sequence[Floats]) -> Integers:
    x, y, z = direction[:3]
    along_z = (abs(z) >= abs(x)) & (abs(z) >= abs(y))
    face = np.where(along_z, 4 + (z < 0), np.where(abs(y) >= abs(x), 2 + (y < 0), x < 0))
    return face.astype(np.int32)


def _projected(direction: Sequence[Floats], face: Integers) -> list[Floats]:
    *axes, major = _in_face(direction, face)
    return [np.asarray((axis / major + 1) / 2, np.float32) for axis in axes]


def _in_face(vector: Sequence[Floats], face: Integers) -> list[Floats]:
    x, y, z = vector[:3]
    return [
        np.choose(face, [-z, z, x, x, x, -x]),
        np.choose(face, [-y, -y, z, -z, -y, -y]),
        np.choose(face, [x, -x, y, -y, z, -z]),
    ]


def _direction(s: Floats, t: Floats, face: Integers) -> list[Floats]:
    basis = _BASES[face]
    across, down = s * 2 - 1, t * 2 - 1
    return [basis[:, 0, n] * across + basis[:, 1, n] * down + basis[:, 2, n] for n in range(3)]
