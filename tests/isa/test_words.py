import gzip
import json

import pytest

from asbru.isa.bifrost.encoding import fields as words
from asbru.isa.bifrost.encoding import table
from asbru.isa.bifrost.encoding.quadwords import ClauseBits, pack_clause
from asbru.isa.bifrost.encoding.selectors import allowed_selectors
from asbru.isa.bifrost.encoding.unpack import decode_program
from asbru.isa.bifrost.program import T
from asbru.isa.bifrost.text.parse import parse_statement
from asbru.isa.bifrost.text.syntax import format_slot
from asbru.isa.errors import IsaError
from asbru.isa.gpus import G52, G71


def overruled(line):
    """Words that Mesa's disassembler prints although the hardware has no such encoding."""
    mods = line["mods"]
    return (
        (line["op"].startswith(("+IADD", "+ISUB")) and "repacked" in line)
        or mods.get("seg") in ("pos", "vary")
        or mods.get("subgroup") == "subgroup16"
        or (line["op"].startswith("+LD_VAR") and line["imms"].get("index", 0) > 19)
    )


def changes_result(source):
    mods = source["mods"]
    return mods.get("cmpf") == "total" or (mods.get("special") == "left" and mods["neg0"] == "neg")


def printed(unit, word):
    """The word's text in the context that the reference uses."""
    fma, add = (word, words.ADD_NOP) if unit == "fma" else (words.FMA_NOP, word)
    reads = 0x85 | 33 << 8 | 32 << 14 | 10 << 20 | 21 << 25 | 6 << 31
    writes = 41 << 8 | 40 << 14 | 10 << 20 | 21 << 25 | 15 << 31
    tuples = [reads | fma << 35 | add << 58, writes | words.FMA_NOP << 35 | words.ADD_NOP << 58]
    (clause,) = decode_program(pack_clause(ClauseBits(48 << 18, tuples, [])))
    return format_slot(unit, getattr(clause.tuples[0], unit), clause, [clause])


@pytest.mark.parametrize("stride", [11, pytest.param(1, marks=pytest.mark.slow)])
def test_reference_words_in_both_directions(shared, stride):
    with gzip.open(shared / "reference/encodings.jsonl.gz") as stream:
        lines = [json.loads(line) for line in stream.readlines()[::stride]]
    for line in lines:
        unit, word = line["unit"], int(line["word"], 16)
        if not line["valid"] or ("mods" in line and overruled(line)):
            with pytest.raises(IsaError):
                words.decode(unit, word)
            continue
        for source in line.get("packed_from", []):
            spec = table.lookup(unit, source["op"][1:])
            try:
                assert words.encode(spec, source["srcs"], source["mods"], source["imms"]) == word
            except IsaError:
                assert changes_result(source), line
        decoded = words.decode(unit, word)
        fields = (decoded.selectors, decoded.modifiers, decoded.immediates)
        assert words.encode(decoded.spec, *fields) == word, line
        if line.get("misprinted") or "repacked" in line:
            continue
        assert printed(unit, word) == line["text"]
        (parsed,) = parse_statement(line["text"]).candidates
        assert (parsed.spec.key, parsed.immediates) == (line["op"], line["imms"])
        assert {name: parsed.modifier(name) for name in parsed.spec.modifiers} == line["mods"]
        assert decoded.selectors == line["srcs"]


def test_every_function_of_mesas_packer_has_a_counterpart(shared):
    functions = json.loads((shared / "reference/packer_ops.json").read_text())["functions"]
    assert len(functions) == 292
    for function in functions:
        spec = table.lookup(function["unit"], function["isa_name"][1:])
        assert [form.exact for form in spec.forms] == [int(base, 16) for base in function["bases"]]


def test_less_than_is_stored_as_greater_than_with_operands_exchanged():
    word = words.encode(table.lookup("add", "ICMP.s32"), [0, 1], {"cmpf": "lt"}, {})
    decoded = words.decode("add", word)
    assert (decoded.selectors, decoded.modifiers) == ([1, 0], {"cmpf": "gt"})


def test_abs_on_both_halves_needs_different_selectors():
    spec, both = table.lookup("fma", "FADD.v2f16"), {"abs0": "abs", "abs1": "abs"}
    assert words.encodable(spec, both, words.DIFFERENT)
    assert not words.encodable(spec, both)
    assert words.encodable(table.lookup("add", "FADD.v2f16"), both)


def test_widening_t_is_allowed_only_on_the_g71():
    spec, widened = table.lookup("add", "FADD.f32"), {"widen0": "h1"}
    assert [mask >> T & 1 for mask in allowed_selectors(spec, widened, G52)] == [0, 1]
    assert [mask >> T & 1 for mask in allowed_selectors(spec, widened, G71)] == [1, 1]
