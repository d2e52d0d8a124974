from pathlib import Path

import pytest

import asbru
from asbru.isa.binary import load_program, save_program
from asbru.isa.gpus import find_gpu
from asbru.source.interface import Block, Opaque, ProgramInterface, Uniform

STORED = Path(__file__).with_name("stored")


def test_what_version_1_stored_still_opens():
    program = asbru.load(STORED / "sum-1.bin")
    assert program == asbru.assemble((STORED / "sum-1.asm").read_text())
    assert (program.gpu.name, program.shader("compute").cs.local_size) == ("Mali-G52", (8, 1, 1))


def test_a_pilot_and_both_vertex_programs_survive_both_formats():
    text = ".shader vertex\nMOV.i32 r0, r58\n.varying\nMOV.i32 r0, r61\n.pilot\nMOV.i32 r0, 1"
    program = asbru.assemble(text, "g72")
    assert [(part.name, part.preload) for part in program.shaders[0].parts()] == [
        ("position", 1 << 58),
        ("varying", 1 << 61),
    ]
    assert load_program(save_program(program)) == program
    assert asbru.assemble(asbru.disassemble(program)) == program


def test_all_damage_is_noticed():
    data = (STORED / "sum-1.bin").read_bytes()
    for index in range(len(data)):
        for damaged in (data[:index], data[:index] + bytes([data[index] ^ 4]) + data[index + 1 :]):
            with pytest.raises(asbru.SourceError, match=r"^a\.bin: "):
                load_program(damaged, "a.bin")


def test_gpus_are_found_by_either_name():
    assert find_gpu("Mali-G76") is find_gpu("g76")
    assert [find_gpu(name).rates.arithmetic for name in ("g71", "g31", "g52")] == [12, 8, 24]
    with pytest.raises(asbru.SourceError, match=r"choose from Mali-G71, .* Mali-G76"):
        find_gpu("Mali-T880")


@pytest.mark.parametrize(
    "interface",
    [
        ProgramInterface(samplers=[Opaque("s", "sampler", 0, "2d", count=1 << 30)]),
        ProgramInterface(storage_blocks=[Block("b", 0, 1 << 40)]),
        ProgramInterface(constants=[(0, 1)]),
        ProgramInterface(uniform_blocks=[Block("", 0, 16)], half_copies=[(0, 16)]),
        ProgramInterface(uniform_blocks=[Block("", 0, 16)], constants=[(0, -1)]),
        ProgramInterface(uniform_blocks=[Block("", 0, 1 << 40)]),
        ProgramInterface(
            uniform_blocks=[Block("", 0, 16, members=[Uniform("m", "float", 4, 2, 0)])]
        ),
        ProgramInterface(uniform_blocks=[Block("", 0, 16, members=[Uniform("m", "x", 1, 1, 0)])]),
    ],
)
def test_an_interface_that_overruns_its_blocks_is_refused(interface):
    with pytest.raises(asbru.SourceError, match="the binary is invalid"):
        load_program(save_program(asbru.Program(interface=interface)))
