import contextlib
import random
import re
from pathlib import Path

import pytest

import asbru
from asbru.isa.assemble import assemble_and_check
from asbru.isa.bifrost.encoding.quadwords import pack_clause, unpack_clause
from asbru.isa.gpus import G52
from asbru.isa.listing import list_binary

ROOT = Path(__file__).parents[2]
SUM = (ROOT / "examples/sum.asm").read_text()


def code_of(text):
    return asbru.assemble(text).shaders[0].machine_code()


def slots_of(text):
    """The instructions that hand-written text becomes, without NOPs and comments."""
    lines = re.sub(r" /\*.*?\*/", "", asbru.disassemble(code_of(text))).split("\n")
    return [line.strip() for line in lines if line.startswith("    ") and "NOP" not in line]


def test_the_example_is_legal_and_needs_no_annotations():
    assembly = assemble_and_check(SUM)
    assert assembly.warnings == []
    assert " [" not in asbru.disassemble(assembly.program.shaders[0].machine_code())
    assert asbru.assemble(asbru.disassemble(assembly.program)) == assembly.program


def test_the_manuals_examples_are_legal():
    examples = re.findall(r"```asm\n(.*?)```", (ROOT / "docs/assembly.md").read_text(), re.DOTALL)
    assert examples
    for example in examples:
        assert [str(warning) for warning in assemble_and_check(example).warnings] == []


def test_metadata_follows_from_the_code():
    (shader,) = asbru.assemble(SUM).shaders
    assert (shader.preload, shader.push) == (1 << 60, [(0, 0), (0, 4)])
    assert (shader.cs.local_size, shader.writes_global) == ((8, 1, 1), True)


def test_fresh_results_are_read_from_passthroughs():
    assert slots_of("FMA.f32 r0, r1, 2.0, r2\nFADD.f32 r3, r0, r1\nFMA.f32 r4, r0, r3, 0") == [
        "*FMA.f32 r0:t0, r1, 0x40000000, r2",
        "+FADD.f32 r3:t1, t, r1",
        "*FMA.f32 r4:t0, t0, t1, #0",
    ]


def test_an_instruction_that_cannot_read_t_waits_for_the_next_tuple():
    assert slots_of("FMA.f32 r0, r1, r1, r1\nFRCP.f32 r2, r0")[1] == "+FRCP.f32 r2:t1, t0"


def test_a_pair_stays_in_one_tuple():
    assert slots_of("CUBEFACE1 r3, r0, r1, r2\nCUBEFACE2 r4, r3")[1] == "+CUBEFACE2 r4:t1, t"


@pytest.mark.parametrize(
    ("written", "bits"),
    [
        ("-1", 0xFFFFFFFF),
        ("0x10", 16),
        ("010", 10),
        ("-2.5", 0xC0200000),
        ("1e1", 0x41200000),
        ("1.0h", 0x3C003C00),
    ],
)
def test_constants(written, bits):
    assert slots_of(f"+MOV.i32 r0, {written}") == [f"+MOV.i32 r0:t1, {bits:#010x}"]


def test_text_as_people_save_it():
    assert asbru.assemble("\ufeff; größe\r\n" + SUM.replace("\n", "\r\n")) == asbru.assemble(SUM)


def test_an_annotated_branch_follows_its_label_after_an_edit():
    clause = "nbb r_uncond {\n+JUMP t1, out\n} [constants 0x4000003000000120 0]\n"
    listing = asbru.disassemble(code_of(clause + "MOV.i32 r0, 1\nout: MOV.i32 r0, 2"))
    assert "+JUMP t1, clause_4" in listing
    assert "[constants 0x4000004000000120" in listing


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("FADD r0, r1, r2", "1:1: rule 1: unknown instruction 'FADD'; there are *FADD.f32"),
        ("\n  MOV.i32 r64, 0", "2:3: expected a register from r0 to r63"),
        ('.interface {"constants": [[0, 1]]}', "outside the default block"),
        ("MOV.i32 r0", "takes a destination and 1 operand"),
        ("MOV.i32 r0, r1.neg", "'.neg' does not fit operand 0"),
        ("MOV.i32 r0, 1e40", "too large for a 32-bit float"),
        ("MOV.i32 r0, t0", "passthroughs are found for you"),
        ("ICMP.s32 r0, r1, r2", "needs one of: gt, ge, lt, le"),
        ("LOAD.i32 r0, r1", "needs a staging register"),
        ("JUMP nowhere", "there is no label 'nowhere'"),
        ("a:\na:", "2:1: the name 'a' is taken"),
        ("eos {\n+NOP t1", "expected '}'"),
        ("eos {\n+MOV.i32 t1, r0 [word 0x3d96c]\n}", "contradict its text"),
        ("eos {\n+MOV.i32 t1, 5 [fau 0x44]\n} [constants 0 0]", "contradict its text"),
        (".version 2", "reads version 1"),
        (".core g715", "nearest supported core is Mali-G710"),
        (".set tls_size true", "Expected `int`"),
    ],
)
def test_errors_say_where_and_why(text, message):
    with pytest.raises(asbru.SourceError, match=re.escape(message)):
        asbru.assemble(text)


@pytest.mark.parametrize("rounds", [300, pytest.param(3000, marks=pytest.mark.slow)])
def test_any_bytes_survive_disassembly_and_assembly(rounds):
    rng = random.Random(rounds)
    valid = code_of(SUM + "FMA.f32 r0, r1, 1.5, 2.5\nFADD.f32 r2, r0, 3.5\n" * 4)
    for _ in range(rounds):
        code = bytearray(valid[: rng.choice([len(valid), rng.randrange(len(valid))])])
        for _ in range(rng.choice([1, 2, 5, 400]) if code else 0):
            code[rng.randrange(len(code))] ^= 1 << rng.randrange(8)
        listing = list_binary(bytes(code), "", G52, check=True)
        assert code_of("\n".join(listing.lines)) == code


@pytest.mark.parametrize("mode", [1, 2, 4, 5, 6, 7])
def test_every_constant_mode_is_shown_and_kept(mode):
    bits = unpack_clause(code_of("IADD.s32 r0, 0x10, 0x20"), 0)
    bits.constants[0] |= mode << 60
    text = asbru.disassemble(pack_clause(bits))
    assert "pc(" in text
    assert code_of(text) == pack_clause(bits)


def test_damaged_text_is_accepted_or_refused_but_never_crashes():
    rng = random.Random(3)
    texts = [SUM, asbru.disassemble(asbru.assemble(SUM))]
    pieces = [re.findall(r"\w+|\s+|.", text) for text in texts]
    spare = [
        *pieces[0],
        *pieces[1],
        "[",
        "]",
        "{",
        "}",
        "-1",
        "9" * 30,
        "é",
        "\n.varying\n",
        "\n.pilot\n",
    ]
    for _ in range(700):
        tokens = list(rng.choice(pieces))
        for _ in range(rng.randint(1, 3)):
            tokens[rng.randrange(len(tokens))] = rng.choice(["", rng.choice(spare)])
        with contextlib.suppress(asbru.SourceError):
            assert assemble_and_check("".join(tokens)).program.shaders
