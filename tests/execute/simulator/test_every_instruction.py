"""Every encoding either runs or is refused by name, whatever its modifiers and operands."""

import random
import re

import numpy as np
import pytest
from simulator_support import Pixels

from asbru.execute.engine import ComputeBatch, FragmentBatch, Resources, VertexBatch
from asbru.execute.errors import ExecutionError
from asbru.execute.simulator.alu.variant import UnknownBehaviourError
from asbru.execute.simulator.bifrost.alu import SEGMENT_BASES
from asbru.execute.simulator.bifrost.translate import translate
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import Word, constant, undefined
from asbru.isa.bifrost.encoding.fields import decode
from asbru.isa.bifrost.encoding.table import FMA, all_specs, lookup
from asbru.isa.bifrost.program import REGISTER, Clause, Instruction, Operand, Tuple
from asbru.isa.errors import IsaError
from asbru.isa.metadata import Shader

UNDESCRIBED = re.compile(
    r"FPCLASS|FMUL_C?SLICE|VN_ASST|FSINCOS_OFFSET|FPOW_SC|FATAN|FRCBRT|ICMP[IMF]|IMULD|IMOV_FMA"
    r"|.*_DOUBLE|BRANCH[C_]|JUMP_EX|KABOOM|DOORBELL|EUREKA|LEA_TEX|ATOM_(POST|PRE)\.i64"
)
PARTNERS = {
    "+CUBEFACE2": ("CUBEFACE1", {}),
    "+SHADDXH.i32": ("SHADDXL.i64", {}),
    "+SEG_ADD": ("SEG_ADD", {"seg": "wls"}),
    "+SEG_SUB": ("SEG_SUB", {"seg": "tl"}),
    "+ATOM_CX": ("ATOM_C1_RETURN.i32", {"atom_opc": "ainc"}),
    "+LEA_ATTR_TEX": ("DTSEL_IMM", {"table": "attribute_1"}),
}
THREADS = 8


def instruction(spec, modifiers, immediates):
    operands = [Operand(REGISTER, number) for number in range(len(spec.operand_masks))]
    return Instruction(spec, operands, modifiers, dict.fromkeys(spec.immediates, 0) | immediates)


def variants(spec, chance):
    bits = 23 if spec.unit == FMA else 20
    found = 0
    for _ in range(3000):
        form = chance.choice(spec.forms)
        try:
            decoded = decode(spec.unit, chance.getrandbits(bits) & ~form.mask | form.exact)
        except IsaError:
            continue
        if decoded.spec is spec:
            yield instruction(spec, decoded.modifiers, decoded.immediates)
            found += 1
            if found == 12:
                return


def random_word(chance):
    bits = np.array([chance.getrandbits(chance.choice([2, 32])) for _ in range(THREADS)], np.uint32)
    partly = Word(bits).where(bits % 2 == 0, undefined(1 << 28))
    return chance.choice([constant(0), constant(int(bits[0])), Word(bits), partly])


def random_batch(chance):
    ids = np.arange(THREADS, dtype=np.uint32)
    common = {"count": THREADS, "resources": Resources()}
    return chance.choice(
        [
            ComputeBatch(**common, grid=(1, 1, 1), local_size=(THREADS, 1, 1)),
            FragmentBatch(**common, inputs=Pixels([0, 1] * 4)),
            VertexBatch(**common, vertex_id=ids, instance_id=ids[:1]),
        ]
    )


def is_understood(spec, variant, chance):
    pair = Tuple(variant, None) if spec.unit == FMA else Tuple(None, variant)
    if spec.key in PARTNERS:
        name, modifiers = PARTNERS[spec.key]
        pair.fma = instruction(lookup(FMA, name), modifiers, {})
    block = translate(Clause([pair]), [])
    threads = Threads(random_batch(chance), Shader(tls_size=16, wls_size=128), 8, str, str)
    threads.segments = SEGMENT_BASES
    threads.values = [random_word(chance) for _ in range(4)] + [constant(0)] * 60 + block.places
    try:
        for action in block.steps[0].actions:
            action(threads.values, threads)
    except UnknownBehaviourError as error:
        return "descriptor" in str(error) or "another pixel" in str(error)
    except ExecutionError:
        return True
    for word in threads.values[:4] + threads.values[64:]:
        assert (word.bits().dtype, word.bits().size) in [(np.uint32, 1), (np.uint32, THREADS)]
    return True


@pytest.mark.parametrize("spec", all_specs(), ids=str)
def test_runs_unless_nobody_has_described_it(spec):
    chance = random.Random(spec.key)
    with np.errstate(all="ignore"):
        understood = [is_understood(spec, variant, chance) for variant in variants(spec, chance)]
    assert understood
    assert any(understood) != bool(UNDESCRIBED.match(spec.name))
