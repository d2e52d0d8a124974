"""What a program may assume when it starts, which the legality checkers need beside its bits."""

from __future__ import annotations

from asbru.isa import abi
from asbru.isa.gpus import Gpu
from asbru.isa.metadata import Part, Shader


class Environment:
    """The defaults, which are for bare code, rule nothing out."""

    def __init__(self) -> None:
        self.stage = ""
        self.work_registers = abi.REGISTERS
        self.preloaded = abi.ALL_REGISTERS
        self.preloads_messages = False
        self.entry_waits = 1 << abi.DEPTH_SLOT | 1 << abi.COLOUR_SLOT
        self.push_words = abi.PUSH_WORDS
        self.keeps_helpers = True
        self.merges_workgroups = False

    def absent_registers(self) -> int:
        return abi.ABSENT_IN_32_MODE if self.work_registers <= abi.HALF_REGISTERS else 0


def environment_of(shader: Shader, part: Part, gpu: Gpu) -> Environment:
    environment = Environment()
    environment.stage = shader.stage
    environment.work_registers = part.work_registers
    environment.preloaded = part.preload
    environment.preloads_messages = bool(shader.message_preloads)
    for preload in shader.message_preloads:
        environment.preloaded |= abi.register_range(preload.register & 63, 4)
    environment.keeps_helpers = shader.contains_barrier
    environment.merges_workgroups = shader.cs is not None and shader.cs.allow_merging_workgroups
    environment.entry_waits = 0
    if shader.fs is not None and gpu.has_first_clause_waits:
        environment.entry_waits |= int(shader.fs.wait_6) << abi.DEPTH_SLOT
        environment.entry_waits |= int(shader.fs.wait_7) << abi.COLOUR_SLOT
    if shader.pilot is None:
        environment.push_words = min(len(shader.push), abi.PUSH_WORDS)
    return environment
