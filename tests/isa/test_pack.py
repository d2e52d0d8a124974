import random

import pytest

from asbru.isa.bifrost.encoding.constants import constants_fit
from asbru.isa.bifrost.encoding.header import FLOW_END, Header
from asbru.isa.bifrost.encoding.pack import pack_program
from asbru.isa.bifrost.encoding.quadwords import (
    INLINE_CONSTANTS,
    ClauseBits,
    pack_clause,
    unpack_clause,
)
from asbru.isa.bifrost.encoding.table import lookup
from asbru.isa.bifrost.encoding.unpack import decode_program
from asbru.isa.bifrost.program import CONSTANT, LABEL, REGISTER, Clause, Instruction, Operand, Tuple
from asbru.isa.errors import IsaError

STORED_PAIRS = {1: 1, 2: 1, 3: 1, 4: 2, 5: 2, 6: 3, 7: 3, 8: 2}


def reading(words):
    operands = [Operand(CONSTANT, word) for word in words]
    return Instruction(lookup("add", "IADD.s32"), (operands * 2)[:2]) if words else None


def branching(words, target):
    condition = Operand(CONSTANT, words[0]) if words else Operand(REGISTER, 0)
    return Instruction(
        lookup("add", "BRANCHZ.i32"), [condition, Operand(LABEL, target)], {"cmpf": "eq"}
    )


def operands_of(clause):
    return [
        [(o.kind, o.value) for i in t.instructions() for o in i.operands] for t in clause.tuples
    ]


@pytest.mark.parametrize("count", range(1, 9))
def test_every_clause_format_keeps_every_bit(count):
    rng = random.Random(count)
    for pairs in list(range(STORED_PAIRS[count] + 1)) * 20:
        tuples = [rng.getrandbits(78) for _ in range(count)]
        constants = [rng.getrandbits(60) << 4 for _ in range(INLINE_CONSTANTS[count] + 2 * pairs)]
        fields = (rng.getrandbits(45), tuples, constants, rng.getrandbits(8) * (count in (3, 6)))
        bits = unpack_clause(pack_clause(ClauseBits(*fields)), 0)
        assert (bits.header, bits.tuples, bits.constants, bits.inline_mode) == fields


def test_constants_fit_agrees_with_the_packer_and_values_survive():
    rng = random.Random(1)
    outcomes = set()
    for _ in range(1500):
        values = [0] + [rng.getrandbits(4) << 28 | rng.getrandbits(6) for _ in range(12)]
        branches = rng.random() < 0.5
        per_tuple = [
            tuple(set(rng.sample(values, rng.choice([0, 1, 1, 2, 2]))))
            for _ in range(rng.randint(1, 8))
        ]
        if branches:
            per_tuple[-1] = per_tuple[-1][:1]
        clause = Clause([Tuple(None, reading(words)) for words in per_tuple])
        if branches:
            clause.tuples[-1].add = branching(per_tuple[-1], rng.randrange(3))
        fits = constants_fit(per_tuple, branches)
        outcomes.add(fits)
        program = [Clause([Tuple()]), clause, Clause([Tuple()], Header(FLOW_END))]
        if fits:
            assert operands_of(decode_program(pack_program(program).code)[1]) == operands_of(clause)
        else:
            with pytest.raises(IsaError, match="clause 1: rule 22"):
                pack_program(program)
    assert outcomes == {True, False}


def test_words_that_differ_in_their_low_bits_share_a_constant():
    clause = Clause([Tuple(None, reading((0x100 + n, 0x3F800000))) for n in range(8)])
    assert len(decode_program(pack_program([clause]).code)[0].constants) == 1


def test_every_choice_of_read_ports():
    fma = lookup("fma", "FMA.f32")
    for registers in [(a, b, (a + b) % 64) for a in range(0, 64, 3) for b in range(1, 64, 5)]:
        operands = [Operand(REGISTER, register) for register in registers]
        clause = Clause([Tuple(Instruction(fma, operands, destination=registers[2]))])
        (lifted,) = decode_program(pack_program([clause]).code)
        assert operands_of(lifted) == operands_of(clause)
        assert lifted.tuples[0].fma.destination == registers[2]


def test_padding_reaches_128_bytes_from_the_last_clause():
    packed = pack_program([Clause([Tuple(), Tuple()]), Clause([Tuple()], Header(FLOW_END))])
    assert (packed.offsets, len(packed.code)) == ([0, 32], 32 + 128)
    assert pack_program([]).code == b""
