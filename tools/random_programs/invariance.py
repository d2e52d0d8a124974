"""Checks that an invariant position keeps every bit when the shader's other outputs go."""

from __future__ import annotations

import numpy as np

from asbru.analysis.verify.reference import Reference
from asbru.analysis.verify.verifier import fork
from asbru.driver.compile import finish_compiling, link_input
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.execute.executable import load_binary
from asbru.execute.interpreter.trial.harness import run_trial
from asbru.nir import ops, walk
from asbru.source import slots


def position_moves(program: Input, options: Options, seed: int) -> bool:
    """For a lone vertex shader. This is the pair of shaders that a depth pre-pass has."""
    whole = link_input(program, options)
    reference = Reference(whole.shaders, whole.interface, options.gpu.warp_size, seed, trials=1)
    alone = fork(whole, options)
    last = walk.last_block(alone.shaders[0].main.body)
    last.instrs = [
        instr
        for instr in last.instrs
        if instr.op is not ops.store_output or instr.number("base") == slots.POSITION
    ]
    programs = [finish_compiling(state) for state in (whole, alone)]
    binaries = [load_binary(each.shaders, each.interface) for each in programs]
    for inputs in reference.inputs():
        first, second = (run_trial(each, inputs)[f"output {slots.POSITION}"] for each in binaries)
        if not np.array_equal(first.words, second.words):
            return True
    return False
