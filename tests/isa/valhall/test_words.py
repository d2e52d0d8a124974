"""Single instructions: the table, building, encoding and text."""

import random
from xml.etree import ElementTree

import pytest

import asbru
from asbru.isa.errors import IsaError
from asbru.isa.gpus import VALHALL_GPUS, find_gpu, gpu_with_id
from asbru.isa.valhall.encoding import decode, encode
from asbru.isa.valhall.fau import CONSTANTS
from asbru.isa.valhall.flow import END, slots_waited, wait_for
from asbru.isa.valhall.instruction import ZERO, build, register, special, uniform
from asbru.isa.valhall.table import forms
from asbru.isa.valhall.text.parse import parse_instruction
from asbru.isa.valhall.text.syntax import format_instruction


def code_of(text):
    return asbru.assemble(text, core="g57").shaders[0].machine_code()


def test_mesas_vectors_go_both_ways(shared):
    lines = (shared / "reference/valhall_encodings.txt").read_text().splitlines()
    cases = [line.strip().split("    ") for line in lines if line and line[0] != "#"]
    assert len(cases) > 250
    for expected, text in cases:
        if expected == "reject":
            with pytest.raises(asbru.SourceError):
                code_of(text)
        else:
            word = bytes.fromhex(expected)
            assert code_of(text)[:8] == word, text
            assert format_instruction(decode(int.from_bytes(word, "little"))) == text


def test_the_table_has_the_instructions_of_the_specification(shared):
    root = ElementTree.parse(shared / "valhall/ISA.xml").getroot()
    assert tuple(int(each.text, 16) for each in root.iter("constant")) == CONSTANTS
    specified = {}
    for group in root:
        for each in group.iter("ins"):
            attributes = group.attrib | each.attrib
            sources = [s for s in group.findall("src") if "pseudo" not in s.attrib]
            negated = ["absneg" in source.attrib for source in sources]
            specified[each.get("name")] = int(attributes["opcode"], 16), attributes["unit"], negated
    assert specified == {
        name: (form.exact >> 48, form.unit, [source.absneg for source in form.sources])
        for name, form in forms().items()
    }


def test_no_word_is_of_two_forms():
    every = list(forms().values())
    for number, first in enumerate(every):
        assert first.exact & first.free_bits == 0, first
        for second in every[:number]:
            fixed = ~(first.free_bits | second.free_bits)
            assert (first.exact ^ second.exact) & fixed, (first, second)


def test_every_form_survives_text_and_encoding():
    chance = random.Random(0)
    for form in forms().values():
        found = 0
        for _ in range(20000):
            word = form.exact | chance.getrandbits(64) & form.free_bits
            word &= ~(chance.getrandbits(1) * 3 << 57)  # Most words read nothing from a page.
            try:
                instruction = decode(word)
            except IsaError:
                continue
            if (instruction.staged() | instruction.written()) >> 64:
                continue
            assert encode(parse_instruction(format_instruction(instruction))) == word
            if (found := found + 1) == 8:
                break
        assert found == 8, form


def test_any_bytes_survive_a_listing():
    chance, every = random.Random(1), list(forms().values())
    for _ in range(60):
        code = b""
        for form in chance.choices(every, k=30):
            likely = form.exact | chance.getrandbits(64) & chance.getrandbits(64) & form.free_bits
            code += chance.choice([likely, likely, 0, chance.getrandbits(64)]).to_bytes(8, "little")
        code += chance.randbytes(chance.choice([0, 3]))
        text = asbru.disassemble(code, core="g610")
        assert asbru.assemble(text).shaders[0].machine_code() == code


@pytest.mark.parametrize(
    ("instruction", "text"),
    [
        (
            build("FMA.f32", 2, [register(0).negated().last(), uniform(70), ZERO.negated()]),
            "FMA.f32 r2, ^r0.neg, u70, 0x0.neg",
        ),
        (
            build("LOAD.i96", 4, [special("thread_local_pointer")], [], {"offset": -16}, slot=2),
            "LOAD.i96.slot2 @r4:r5:r6, thread_local_pointer.w0, offset:-16",
        ),
        (
            build("LSHIFT_OR.i32", 1, [register(0), ZERO, register(2).modified(invert=True)]),
            "LSHIFT_OR.i32 r1, r0, 0x0.b00, r2.not",
        ),
        (
            build(
                "TEX_SINGLE",
                0,
                [uniform(0)],
                ["f", "16", "rgb", "2d", "explicit"],
                staging=4,
                flow=END,
            ),
            "TEX_SINGLE.slot0.f.16.rgb.2d.explicit.end @r0:r1, @r4:r5:r6, u0",
        ),
    ],
)
def test_a_built_instruction_means_what_it_says(instruction, text):
    assert format_instruction(decode(encode(instruction))) == text


def test_a_wait_covers_the_slots_asked_for():
    for slots in (0, 1, 5, 7, 1 << 6, 1 << 7 | 2):
        assert slots_waited(wait_for(slots)) & slots == slots
    assert wait_for(0b101) == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("FAD.f32 r0, r1, r2", "did you mean FADD.f32"),
        ("FADD.f32.rtz r0, r1, r2", "no modifier '.rtz'"),
        ("FROUND.f32.rtz.rtn r0, r1", "sets the same field"),
        ("FCMP_OR.f32.m1 r0, r1, r2, 0x0", "needs one of .eq"),
        ("NOP.wait0.end", "one flow field"),
        ("FADD.f32 r0, r1", "takes a destination, a source, a source"),
        ("FADD.f32 r0, r1, 0x1234", "not a built-in constant"),
        ("FADD.f32 r0, r1, ^u0", "only a register"),
        ("MOV.i32 r0, r1.neg", "neither .neg nor .abs"),
        ("MOV.i32 r0, u256", "no uniform u256"),
        ("MOV.i32 r0, lane_id", "lane_id.w0"),
        ("FADD.v2f16 r0, r1, r2.h0", "only .h00"),
        ("LOAD.i32.slot0 @r0, r2, offset:32768", "from -32768 to 32767"),
        ("LOAD.i64.slot0 @r0:r2, r2, offset:0", "consecutive"),
        ("BRANCHZ r0, offset:nowhere", "no label 'nowhere'"),
        ("LOAD.i32.slot0 @r0, r3, offset:0", "pair-aligned"),
        ("IADD.u64 r1, r2, r4", "pair-aligned"),
        ("LOAD.i64.slot0 @r1:r2, r2, offset:0", "even register"),
        ("LOAD.i64.slot0 @r0, r2, offset:0", "writes 2 staging"),
        ("FADD.f32 r0, u0, u64", "one-page"),
        ("FADD.f32 r0, u1, u2", "one-fau-slot"),
        ("FMA.f32 r0, u0, u1, 0x0.neg", "two-fau-words"),
        ("LD_TILE.v4.f16.slot0 @r0:r1, u0, u2, u4", "message-fau"),
        ("LEA_BUFFER.slot0 @r0:r1, lane_id.w0, r0", "message-special"),
    ],
)
def test_the_assembler_says_what_is_wrong_and_where(text, message):
    with pytest.raises(asbru.SourceError, match=message) as caught:
        code_of(f"NOP\n  {text}")
    assert ":2:3" in str(caught.value)


def test_labels_become_offsets():
    text = asbru.disassemble(code_of("top: NOP\nBRANCHZ r60, offset:top\nNOP.end"), core="g57")
    assert "L0:\n    NOP\n    BRANCHZ r60, offset:-2  // to L0" in text


def test_cores_are_found_and_later_ones_refused_by_name():
    assert [gpu_with_id(gpu.product_id) for gpu in VALHALL_GPUS] == list(VALHALL_GPUS)
    assert gpu_with_id(0x9091) is find_gpu("Mali-G57")
    for name, nearest in [("g615", "G610"), ("Immortalis-G715", "G710"), ("Mali-G720", "G710")]:
        with pytest.raises(asbru.SourceError, match=f"nearest supported core is Mali-{nearest}"):
            find_gpu(name)
