"""Keeps the numerically sensitive steps of a built-in function in 32 bits."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from asbru.nir.builder import Builder


@contextmanager
def full_precision(b: Builder) -> Iterator[None]:
    """For steps that would overflow or cancel in 16 bits although their result fits."""
    mediump, b.mediump = b.mediump, False
    try:
        yield
    finally:
        b.mediump = mediump
