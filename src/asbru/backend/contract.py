"""What a driver does for the code, and a checker that holds a binary to it."""

from __future__ import annotations

from collections import Counter
from typing import Final

from asbru.isa import abi
from asbru.isa.binary import Program
from asbru.isa.metadata import Shader
from asbru.source.interface import ProgramInterface, Uniform

# The grid of an indirect dispatch is written by the GPU, at just one address for each word.
PATCHED_SYSVAL: Final = "NUM_WORK_GROUPS"
_UNLIMITED: Final = 1 << 30


class Contract:
    """Every driver pushes words of the default block and system values, any of them more than once.

    With `adds_words`, it also stores literal constants and 16-bit copies of any floats behind the
    default block. Without, a mediump uniform can only be replaced by its 16-bit form, in place.
    """

    def __init__(
        self, name: str, adds_words: bool, runs_pilots: bool, uniform_blocks: int, sysvals: int
    ) -> None:
        self.name = name
        self.adds_words = adds_words
        self.runs_pilots = runs_pilots
        self.uniform_blocks = uniform_blocks
        self.sysvals = sysvals


PANFROST: Final = Contract("panfrost", False, False, uniform_blocks=16, sysvals=32)
ARM: Final = Contract("arm", True, True, _UNLIMITED, _UNLIMITED)
CONTRACTS: Final = {contract.name: contract for contract in (PANFROST, ARM)}


def halves_in_place(uniform: Uniform) -> list[tuple[int, int]]:
    """Each float's offset, and that of its half. The halves of a vector are packed at its start."""
    starts = [
        uniform.offset + element * uniform.array_stride + column * column_stride
        for column_stride in [uniform.matrix_stride or 4 * uniform.rows]
        for element in range(uniform.count)
        for column in range(uniform.columns)
    ]
    return [(start + 4 * row, start + 2 * row) for start in starts for row in range(uniform.rows)]


def has_room(contract: Contract, shader: Shader) -> bool:
    """Whether the driver's tables can hold the shader's uniform blocks and system values."""
    blocks = shader.ubo_count if shader.sysval_ubo is None else shader.sysval_ubo
    return blocks <= contract.uniform_blocks and len(shader.sysvals) <= contract.sysvals


def breaches(program: Program) -> list[str]:
    """What the program needs that its own driver does not do."""
    interface = program.interface
    contract = CONTRACTS[interface.driver]
    found = [] if contract.adds_words else _added_words(interface)
    for shader in program.shaders:
        found += _shader_breaches(shader, contract)
    return [f"{need}, which the {contract.name} driver does not support" for need in found]


def _added_words(interface: ProgramInterface) -> list[str]:
    found = ["the code needs pushed constants"] if interface.constants else []
    copies = set(interface.half_copies)
    for uniform in interface.uniform_blocks[0].members if copies else []:
        in_place = set(halves_in_place(uniform))
        if uniform.base == "float" and in_place <= copies:
            copies -= in_place
    return found + (["the code needs 16-bit copies of uniforms"] if copies else [])


def _shader_breaches(shader: Shader, contract: Contract) -> list[str]:
    found: list[str] = []
    if shader.pilot is not None and not contract.runs_pilots:
        found.append("has a pilot")
    if not has_room(contract, shader):
        found.append("has too many uniform blocks or system values")
    if len(shader.push) > abi.PUSH_WORDS:
        found.append(f"pushes more than {abi.PUSH_WORDS} words")
    for (buffer, offset), count in Counter(shader.push).items():
        if buffer == shader.sysval_ubo and 0 <= offset < 16 * len(shader.sysvals):
            is_patched = shader.sysvals[offset // 16].name == PATCHED_SYSVAL
            if is_patched and count > 1 and not contract.adds_words:
                found.append("pushes a work-group count twice")
        elif offset % 4 or (buffer != 0 and shader.pilot is None):
            found.append(f"pushes byte {offset} of uniform buffer {buffer}")
    return [f"the {shader.stage} shader {need}" for need in found]
