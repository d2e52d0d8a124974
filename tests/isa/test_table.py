"""Our table against ISA.xml, which is read here by a plain interpreter of its own."""

import itertools
from xml.etree import ElementTree

import pytest

from asbru.isa.bifrost.encoding import fields as words
from asbru.isa.bifrost.encoding import table

ORDERINGS = {"lt": words.LESS, "eq": words.EQUAL, "gt": words.GREATER}
MIRRORED = {"lt": "gt", "eq": "eq", "gt": "lt"}


@pytest.fixture(scope="module")
def entries(shared):
    root = ElementTree.parse(shared / "bifrost/ISA.xml").getroot()
    return {(ins.get("unit"), ins.get("name")): ins for ins in real(root, "ins")}


def real(element, tag):
    return [child for child in element.findall(tag) if not child.get("pseudo")]


def options(mod):
    if mod.get("opt"):
        return ["none", mod.get("opt")]
    return [o.text if o.tag == "opt" and not o.get("pseudo") else None for o in mod]


def holds(condition, values):
    if condition.tag in ("eq", "neq"):
        right = condition.get("right")
        wanted = right[1:] if right[0] == "#" else values[right]
        return (values[condition.get("left")] == wanted) == (condition.tag == "eq")
    combine = all if condition.tag == "and" else any
    return combine(holds(child, values) for child in condition)


def reference_encoding(ins, values):
    """The bits and the operand order that the XML gives, or None."""
    places = list(range(len(real(ins, "src"))))
    if values.get("special") == "left" and values.get("neg0") == "neg":
        return None
    for swap in ins.findall("swap"):
        if not holds(swap[0], values):
            continue
        if values.get("cmpf") == "total":
            return None
        left, right = swap.get("left"), swap.get("right")
        places[int(left)], places[int(right)] = places[int(right)], places[int(left)]
        other = {left: right, right: left}
        values = {n: values[n[:-1] + other.get(n[-1], n[-1])] for n in values}
        if left == "0":
            values["ordering"] = MIRRORED[values["ordering"]]
        for rewrite in swap[1:]:
            changes = {entry.get("from"): entry.get("to") for entry in rewrite}
            name = rewrite.get("name")
            values[name] = changes.get(values[name], values[name])
    forms = [form for form in ins.findall("encoding") if holds(form[0], values)]
    if ins.findall("encoding") and not forms:
        return None
    form = forms[0] if forms else ins
    bits = int(form.get("exact"), 16)
    copies = {copy.get("name"): copy.get("start") for copy in form.findall("copy")}
    for mod in real(ins, "mod"):
        if start := copies.get(mod.get("name"), mod.get("start")):
            bits |= options(mod).index(values[mod.get("name")]) << int(start)
    for derived in form.findall("derived"):
        indices = [index for index, entry in enumerate(derived) if holds(entry, values)]
        if not indices:
            return None
        bits |= indices[0] << int(derived.get("start"))
    return bits, places


def test_the_same_instructions_and_encodings(entries):
    specs = table.all_specs()
    assert {(spec.unit, spec.name) for spec in specs} == set(entries)
    assert (len(specs), sum(len(spec.forms) for spec in specs)) == (304, 392)


def test_the_same_declarations(entries):
    counts = {"format": table.BY_FORMAT, "sr_count": table.BY_CONTEXT}
    for key, ins in entries.items():
        spec = table.lookup(*key)
        sources = real(ins, "src")
        assert spec.operand_starts == [int(src.get("start")) for src in sources]
        assert spec.operand_masks == [int(src.get("mask", "ff"), 16) for src in sources]
        assert [(i.name, str(i.start), str(i.size)) for i in spec.immediates.values()] == [
            (i.get("name"), i.get("start"), i.get("size")) for i in real(ins, "immediate")
        ]
        assert [(form.mask, form.exact) for form in spec.forms] == [
            (int(form.get("mask"), 16), int(form.get("exact"), 16))
            for form in ins.findall("encoding") or [ins]
        ]
        assert (spec.last, spec.table) == (ins.get("last") == "true", ins.get("table") == "true")
        assert spec.message == ins.get("message", "").removesuffix("_management")
        direction, _, count = ins.get("staging", "=0").partition("=")
        assert (spec.staging, spec.staging_count) == (direction, counts.get(count) or int(count))
        staged_only = direction and spec.name not in ("ATEST", "BLEND")
        assert spec.has_result == (ins.get("dests") != "0" and not staged_only)
        assert list(spec.modifiers) == [mod.get("name") for mod in real(ins, "mod")]
        for mod in real(ins, "mod"):
            ours, theirs = spec.modifiers[mod.get("name")], options(mod)
            assert [o for o in ours.options if o != "-"] == [o for o in theirs if o]
            assert ours.default == mod.get("default", "none" if "none" in theirs else "")


@pytest.mark.parametrize("stride", [41, pytest.param(1, marks=pytest.mark.slow)])
def test_every_combination_of_modifiers_encodes_alike(entries, stride):
    for key, ins in entries.items():
        spec = table.lookup(*key)
        domains = {mod.get("name"): [o for o in options(mod) if o] for mod in real(ins, "mod")}
        ordered = any(e.get("left") == "ordering" for e in ins.iter())
        choices = itertools.product(ORDERINGS if ordered else ["lt"], *domains.values())
        for ordering, *chosen in itertools.islice(choices, 0, None, stride):
            modifiers = dict(zip(domains, chosen, strict=True))
            found = words.find_encoding(spec, modifiers, ORDERINGS[ordering])
            ours = None if isinstance(found, str) else (found.bits, found.places)
            assert ours == reference_encoding(ins, modifiers | {"ordering": ordering}), spec
