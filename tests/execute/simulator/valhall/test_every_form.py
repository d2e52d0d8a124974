"""Every encoding either runs or is refused with a reason, whatever its modifiers and operands."""

import random

import numpy as np
import pytest
from simulator_support import Pixels

from asbru.execute.engine import (
    Attribute,
    ComputeBatch,
    FragmentBatch,
    Resources,
    StorageBuffer,
    VertexBatch,
)
from asbru.execute.errors import ExecutionError
from asbru.execute.resources.textures import Image, Texture
from asbru.execute.simulator.machine import machine_for
from asbru.execute.simulator.valhall import machine
from asbru.isa.errors import IsaError
from asbru.isa.metadata import Shader, Varying, VertexInfo
from asbru.isa.valhall.encoding import decode, encode_program
from asbru.isa.valhall.flow import END
from asbru.isa.valhall.instruction import ZERO, build
from asbru.isa.valhall.staging import staging_counts
from asbru.isa.valhall.table import forms

ADDRESS = 0x1000
# Pairs of uniforms: an address, the handles of a texture, and those of other resources.
PUSHED = [ADDRESS, 0, 0x20001800, 0, 0x3000000, 0x4000000, 0x1000000, 0, 0x5000000, 0, 0x6000000, 0]
SOURCE_BYTES = [0, 60, 0xC0, 0xC0, 0xC1, *range(0x80, 0x80 + len(PUSHED), 2)]


def random_instruction(form, chance):
    while True:
        bits = chance.getrandbits(64) & chance.choice([-1, chance.getrandbits(64)])
        for source in form.sources:
            bits = bits & ~(0xFF << source.start) | chance.choice(SOURCE_BYTES) << source.start
        try:
            instruction = decode(form.exact | bits & form.free_bits & (1 << 57) - 1)
        except IsaError:
            continue
        instruction.destination = instruction.staging = 0
        if form.is_message:
            counts = staging_counts(form, instruction.modifiers)
            instruction.staging_count, instruction.result_count = counts
        return instruction


def batches():
    texels = np.zeros((1, 2, 2, 4), np.uint32)
    bound = Resources(fau=np.array(PUSHED, np.uint32), ubos={0: np.zeros(16, np.uint8)})
    bound.ssbos[0] = StorageBuffer(bound.memory.map(np.zeros(1 << 15, np.uint8), ADDRESS), 18)
    bound.attributes[0] = Attribute(texels[0, 0])
    bound.textures[0] = Texture("2d", "r8g8b8a8_unorm", [texels])
    bound.images[0] = Image.mapped(bound.memory, "2d", "r32_uint", texels.copy())
    ids = np.arange(8, dtype=np.uint32)
    yield "compute", ComputeBatch(count=8, resources=bound, grid=(1, 1, 1), local_size=(8, 1, 1))
    yield "fragment", FragmentBatch(count=4, resources=bound, inputs=Pixels([1, 1, 0, 1]))
    yield "vertex", VertexBatch(count=8, resources=bound, vertex_id=ids, instance_id=ids)


@pytest.mark.parametrize("unit", ["FMA", "CVT", "SFU", "LS", "V", "T", "VT", "NONE"])
def test_every_form_runs_or_is_refused(unit, monkeypatch):
    monkeypatch.setattr(machine, "check_program", lambda *_: [])
    chance = random.Random(unit)
    setup = [build("MOV.i32", number, [ZERO]) for number in range(8)]
    for form in (form for form in forms().values() if form.unit == unit):
        reasons = []
        for _ in range(25 if form.is_message else 4):
            code = encode_program(
                [*setup, random_instruction(form, chance), build("NOP", flow=END)]
            )
            for stage, batch in batches():
                shader = Shader(0, stage, 9, 0x9091, code.hex(), preload=(1 << 64) - 1)
                shader.vs = VertexInfo(idvs=True) if stage == "vertex" else None
                shader.varyings_out = [Varying(offset=0)]
                try:
                    with np.errstate(all="ignore"):
                        getattr(machine_for(shader, 100), f"run_{stage}")(batch)
                    reasons.append("")
                except ExecutionError as error:
                    reasons.append(str(error))
        refused_by_name = [reason.endswith(f"described {form.name}") for reason in reasons]
        assert all(refused_by_name) if not form.documented else not any(refused_by_name), form
