"""Evaluating constant expressions with the NIR builder, so that they match run time."""

from __future__ import annotations

from asbru.frontend.glsl.emit.storage import Globals
from asbru.frontend.glsl.emit.values import ValueEmitter
from asbru.frontend.glsl.preprocess.lexer import SourceMap
from asbru.frontend.glsl.tree import Expression
from asbru.nir.builder import Builder
from asbru.nir.ir import Shader
from asbru.nir.op import LOAD_CONST


class Folder:
    def __init__(self, source_map: SourceMap) -> None:
        scratch = Shader("vertex")
        self._emitter = ValueEmitter(Builder(scratch), Globals(scratch, source_map))

    def patterns(self, expression: Expression) -> tuple[int, ...]:
        """The bits of every scalar, in order."""
        patterns: list[int] = []
        for vector in self._emitter.value(expression, False):
            assert vector.op is LOAD_CONST, f"a constant expression left {vector.op.name} unfolded"
            patterns += vector.values
        self._emitter.b.block.instrs.clear()
        return tuple(patterns)
