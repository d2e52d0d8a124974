"""Numbers the varyings that a fragment shader reads, and notes how wide each must be.

Selection names a varying by its slot. The hardware wants an index into the shader's own list.
"""

from __future__ import annotations

from asbru.backend.job import Job, VaryingUse
from asbru.backend.mir import ops
from asbru.backend.mir.ir import Instr, Program


def number_varyings(program: Program, job: Job, first: list[Instr]) -> None:
    """The loads in `first` get the lowest indices."""
    loads = [i for i in program.instructions() if i.op is ops.LD_VAR or i.op is ops.LD_VAR_FLAT]
    uses: dict[int, VaryingUse] = {}
    for load in first + loads:
        slot = load.immediates["index"]
        use = uses.setdefault(slot, VaryingUse(slot))
        use.components = max(use.components, load.components)
        use.is_flat = load.op is ops.LD_VAR_FLAT
        use.is_half &= load.modifiers["register_format"] == "f16"
    indices = {slot: index for index, slot in enumerate(uses)}
    for load in loads:
        load.immediates = {"index": indices[load.immediates["index"]]}
    job.varyings = list(uses.values())
