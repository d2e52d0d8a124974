"""Matrix products and functions. A matrix is the list of its columns."""

from __future__ import annotations

from typing import Final

from asbru.frontend.builtins.declaration import ALWAYS, Since, builtin, declare
from asbru.frontend.builtins.geometry import dot
from asbru.frontend.builtins.precision import full_precision
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr

_RECTANGULAR: Final = Since(300, 120)


def matrix_times_vector(b: Builder, matrix: list[Instr], vector: Instr) -> Instr:
    # The last column first: where w is one it is then the addend of a multiply-add, not an
    # addition of its own.
    last = len(matrix) - 1
    total = b.fmul(matrix[last], b.channel(vector, last))
    for index in range(last - 1, -1, -1):
        total = b.fadd(b.fmul(matrix[index], b.channel(vector, index)), total)
    return total


def vector_times_matrix(b: Builder, vector: Instr, matrix: list[Instr]) -> Instr:
    return b.vec([dot(b, vector, column) for column in matrix])


def matrix_times_matrix(b: Builder, left: list[Instr], right: list[Instr]) -> list[Instr]:
    return [matrix_times_vector(b, left, column) for column in right]


def transpose(b: Builder, matrix: list[Instr]) -> list[Instr]:
    rows = range(matrix[0].components)
    return [b.vec([b.channel(column, row) for column in matrix]) for row in rows]


def outer_product(b: Builder, column: Instr, row: Instr) -> list[Instr]:
    return [b.fmul(column, b.channel(row, index)) for index in range(row.components)]


def _component_product(b: Builder, left: list[Instr], right: list[Instr]) -> list[Instr]:
    return [b.fmul(x, y) for x, y in zip(left, right, strict=True)]


class _Minors:
    """The minors of a matrix, each built once. Rows and columns are chosen by bit masks."""

    def __init__(self, b: Builder, matrix: list[Instr]) -> None:
        self.b = b
        self.size = len(matrix)
        self.all = (1 << self.size) - 1
        self.known: dict[tuple[int, int], Instr] = {
            (1 << column, 1 << row): b.channel(matrix[column], row)
            for column in range(self.size)
            for row in range(self.size)
        }

    def minor(self, columns: int, rows: int) -> Instr:
        found = self.known.get((columns, rows))
        if found is None:
            found = self.known[columns, rows] = self._expand(columns, rows)
        return found

    def _expand(self, columns: int, rows: int) -> Instr:
        b = self.b
        # Leaving the first or the last two columns lets a 4x4 inverse share twelve 2x2 minors.
        pivot = 1 << (columns.bit_length() - 1) if columns & 3 == 3 else columns & -columns
        negative = (columns & (pivot - 1)).bit_count() % 2 == 1
        total: Instr | None = None
        for row in [1 << index for index in range(self.size) if rows >> index & 1]:
            term = b.fmul(self.known[pivot, row], self.minor(columns ^ pivot, rows ^ row))
            term = b.fneg(term) if negative else term
            total = term if total is None else b.fadd(total, term)
            negative = not negative
        assert total is not None
        return total

    def cofactor(self, column: int, row: int) -> Instr:
        minor = self.minor(self.all ^ (1 << column), self.all ^ (1 << row))
        return self.b.fneg(minor) if (column + row) % 2 else minor


@builtin(
    "float determinant(mat2); float determinant(mat3); float determinant(mat4)", Since(300, 150)
)
def determinant(b: Builder, matrix: list[Instr]) -> Instr:
    with full_precision(b):
        minors = _Minors(b, matrix)
        return minors.minor(minors.all, minors.all)


@builtin("mat2 inverse(mat2); mat3 inverse(mat3); mat4 inverse(mat4)", Since(300, 140))
def inverse(b: Builder, matrix: list[Instr]) -> list[Instr]:
    with full_precision(b):
        minors = _Minors(b, matrix)
        scale = b.frcp(minors.minor(minors.all, minors.all))
        span = range(len(matrix))
        return [b.fmul(b.vec([minors.cofactor(j, i) for j in span]), scale) for i in span]


def _declare_shape(columns: int, rows: int) -> None:
    shape = f"mat{columns}x{rows}"
    since = ALWAYS if columns == rows else _RECTANGULAR
    declare(f"{shape} matrixCompMult({shape}, {shape})", _component_product, since)
    declare(f"{shape} outerProduct(vec{rows}, vec{columns})", outer_product, _RECTANGULAR)
    declare(f"mat{rows}x{columns} transpose({shape})", transpose, _RECTANGULAR)


for _columns in (2, 3, 4):
    for _rows in (2, 3, 4):
        _declare_shape(_columns, _rows)
