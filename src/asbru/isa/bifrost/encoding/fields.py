"""Instruction words: operand selectors, modifiers and immediates to bits and back."""

from __future__ import annotations

from itertools import product
from typing import Final

from asbru.isa.bifrost.encoding.table import FMA, RESERVED, BitPattern, Field, Row, Spec, all_specs
from asbru.isa.bifrost.errors import BifrostError, Rule

FMA_NOP: Final = 0x701963
ADD_NOP: Final = 0x3D964

# How the selector of operand 0 compares with that of operand 1. They combine as a mask.
LESS: Final = 1
EQUAL: Final = 2
GREATER: Final = 4
DIFFERENT: Final = LESS | GREATER
ANY_ORDERING: Final = LESS | EQUAL | GREATER

_ORDERING_NAMES: Final = {LESS: "lt", EQUAL: "eq", GREATER: "gt"}
_DECODED_LIMIT: Final = 1 << 16


class Encoding:
    """Everything in a word but selectors and immediates.

    Operand i goes in the place of operand `places[i]`. `modifiers` is complete, and as it is
    after that exchange.
    """

    __slots__ = ("bits", "modifiers", "places")

    def __init__(self, bits: int, places: list[int], modifiers: dict[str, str]) -> None:
        self.bits = bits
        self.places = places
        self.modifiers = modifiers


class Decoded:
    """The fields of a word. `modifiers` leaves defaults out. Shared, so not to be changed."""

    __slots__ = ("immediates", "modifiers", "selectors", "spec")

    def __init__(
        self,
        spec: Spec,
        selectors: list[int],
        modifiers: dict[str, str],
        immediates: dict[str, int],
    ) -> None:
        self.spec = spec
        self.selectors = selectors
        self.modifiers = modifiers
        self.immediates = immediates


# Memos of pure functions. Dictionaries are faster than `functools.cache` under mypyc.
_encodings: Final[dict[object, Encoding | str]] = {}
_decoded: Final[dict[int, Decoded]] = {}
_forms_by_unit: Final[dict[str, list[tuple[Spec, BitPattern]]]] = {}


def find_encoding(spec: Spec, modifiers: dict[str, str], ordering: int) -> Encoding | str:
    """The encoding under one ordering, or the reason why there is none."""
    key: object = (spec.key, ordering, *modifiers.items())
    found = _encodings.get(key)
    if found is None:
        found = _encodings[key] = _find_encoding(spec, modifiers, ordering)
    return found


def encodable(spec: Spec, modifiers: dict[str, str], ordering: int = ANY_ORDERING) -> bool:
    """Whether the modifiers can be encoded under every ordering in the mask.

    Some, such as abs on both operands of *FADD.v2f16, need DIFFERENT selectors.
    """
    for one in (LESS, EQUAL, GREATER):
        if ordering & one and isinstance(find_encoding(spec, modifiers, one), str):
            return False
    return True


def encode(
    spec: Spec, selectors: list[int], modifiers: dict[str, str], immediates: dict[str, int]
) -> int:
    if len(selectors) != len(spec.operand_starts):
        raise BifrostError(f"{spec.key} takes {len(spec.operand_starts)} operands", Rule.ENCODING)
    encoding = find_encoding(spec, modifiers, _ordering(selectors))
    if isinstance(encoding, str):
        raise BifrostError(encoding, Rule.ENCODING)
    word = encoding.bits
    for index, selector in enumerate(selectors):
        place = encoding.places[index]
        if not spec.operand_masks[place] >> selector & 1:
            source = selector_name(spec.unit, selector)
            raise BifrostError(
                f"operand {index} of {spec.key} cannot be {source}", Rule.OPERAND_SOURCE
            )
        word |= selector << spec.operand_starts[place]
    if immediates or spec.immediates:
        word |= _immediate_bits(spec, immediates)
    return word


def selector_name(unit: str, selector: int) -> str:
    third = "the free zero" if unit == FMA else "t"
    fau = "a uniform or constant"
    return ("a register", "a register", "a third register", third, fau, fau, "t0", "t1")[selector]


def _ordering(selectors: list[int]) -> int:
    if len(selectors) < 2 or selectors[0] < selectors[1]:
        return LESS
    return EQUAL if selectors[0] == selectors[1] else GREATER


def _immediate_limit(spec: Spec, name: str) -> int:
    # Larger indices of these two are the opcodes of other instructions.
    if spec.name in ("LD_VAR_IMM", "LD_VAR_FLAT_IMM"):
        return 20
    return 1 << spec.immediates[name].size


def _immediate_bits(spec: Spec, immediates: dict[str, int]) -> int:
    if len(immediates) != len(spec.immediates) or any(n not in immediates for n in spec.immediates):
        raise BifrostError(
            f"the immediates of {spec.key} are: {', '.join(spec.immediates) or 'none'}",
            Rule.ENCODING,
        )
    bits = 0
    for name, value in immediates.items():
        limit = _immediate_limit(spec, name)
        if not 0 <= value < limit:
            raise BifrostError(f"{name} of {spec.key} must be below {limit}", Rule.ENCODING)
        bits |= value << spec.immediates[name].start
    return bits


def _matches(rows: list[Row], values: dict[str, str]) -> bool:
    return any(
        all(values[name] in options for name, options in row.allowed.items()) for row in rows
    )


def _field_value(field: Field, values: dict[str, str]) -> int:
    for index, rows in enumerate(field.values):
        if _matches(rows, values):
            return index
    return -1


def _find_encoding(spec: Spec, modifiers: dict[str, str], ordering: int) -> Encoding | str:
    values = {name: modifier.default for name, modifier in spec.modifiers.items()}
    for name, value in modifiers.items():
        if name not in values or value == RESERVED or value not in spec.modifiers[name].options:
            return f"{spec.key} has no modifier {name}={value}"
        values[name] = value
    for name, value in values.items():
        if not value:
            options = ", ".join(o for o in spec.modifiers[name].options if o != RESERVED)
            return f"{spec.key} needs one of: {options}"
    values["ordering"] = _ORDERING_NAMES[ordering]
    places = list(range(len(spec.operand_starts)))
    if _apply_swaps(spec, values, places):
        for form in spec.forms:
            bits = _form_bits(spec, form, values)
            if bits >= 0:
                return Encoding(bits, places, values)
    given = " ".join(f"{name}={value}" for name, value in modifiers.items())
    return f"{spec.key} has no encoding for {given or 'its default modifiers'} on these operands"


def _apply_swaps(spec: Spec, values: dict[str, str], places: list[int]) -> bool:
    """Rewrite `values` and `places` to the stored form. False if that would change the result."""
    if values.get("special") == "left" and values.get("neg0") == "neg":
        return False  # It is stored as neg1, but `left` passes operand 0 through.
    for swap in spec.swaps:
        if not _matches(swap.when, values):
            continue
        if values.get("cmpf") == "total":
            return False  # The total order has no mirror image.
        places[swap.left], places[swap.right] = places[swap.right], places[swap.left]
        for name, modifier in spec.modifiers.items():
            other = f"{name[:-1]}{swap.right}"
            if modifier.operand == swap.left and other in values:
                values[name], values[other] = values[other], values[name]
        if swap.left == 0:
            values["ordering"] = {"lt": "gt", "eq": "eq", "gt": "lt"}[values["ordering"]]
        for name, rewrite in swap.rewrites.items():
            values[name] = rewrite.get(values[name], values[name])
    return True


def _form_bits(spec: Spec, form: BitPattern, values: dict[str, str]) -> int:
    if not _matches(form.when, values):
        return -1
    bits = form.exact
    for field in form.fields:
        index = _field_value(field, values)
        if index < 0:
            return -1
        bits |= index << field.start
    for name, modifier in spec.modifiers.items():
        start = form.copies.get(name, modifier.start)
        if start >= 0:
            bits |= modifier.options.index(values[name]) << start
    return bits


def decode(unit: str, word: int) -> Decoded:
    key = word << 1 | int(unit == FMA)
    found = _decoded.get(key)
    if found is None:
        if len(_decoded) >= _DECODED_LIMIT:
            _decoded.clear()
        found = _decoded[key] = _decode(unit, word)
    return found


def _forms(unit: str) -> list[tuple[Spec, BitPattern]]:
    """Those with the most fixed high bits come first, and win where two overlap."""
    if unit not in _forms_by_unit:
        forms = [(spec, form) for spec in all_specs() if spec.unit == unit for form in spec.forms]
        _forms_by_unit[unit] = sorted(forms, key=lambda entry: -entry[1].mask)
    return _forms_by_unit[unit]


def _decode(unit: str, word: int) -> Decoded:
    for spec, form in _forms(unit):
        if word & form.mask != form.exact:
            continue
        immediates = {
            name: word >> field.start & (1 << field.size) - 1
            for name, field in spec.immediates.items()
        }
        if any(value >= _immediate_limit(spec, name) for name, value in immediates.items()):
            continue
        selectors = [word >> start & 7 for start in spec.operand_starts]
        values = _decode_modifiers(spec, form, word, _ordering(selectors))
        if values is None:
            continue
        modifiers: dict[str, str] = {}
        for name, modifier in spec.modifiers.items():
            if values[name] == RESERVED:
                raise BifrostError(f"{spec.key} has a reserved value of {name}", Rule.ENCODING)
            if values[name] != modifier.default:
                modifiers[name] = values[name]
        for index, selector in enumerate(selectors):
            if not spec.operand_masks[index] >> selector & 1:
                source = selector_name(unit, selector)
                raise BifrostError(
                    f"operand {index} of {spec.key} cannot be {source}", Rule.OPERAND_SOURCE
                )
        return Decoded(spec, selectors, modifiers, immediates)
    raise BifrostError(f"{word:#x} is no instruction of the {unit.upper()} unit", Rule.ENCODING)


def _decode_modifiers(
    spec: Spec, form: BitPattern, word: int, ordering: int
) -> dict[str, str] | None:
    """The assignment that gives the form's fields the values that they have in the word."""
    possible = {"ordering": [_ORDERING_NAMES[ordering]]}
    for name, modifier in spec.modifiers.items():
        start = form.copies.get(name, modifier.start)
        if start >= 0:
            possible[name] = [modifier.options[word >> start & len(modifier.options) - 1]]
        else:
            possible[name] = [option for option in modifier.options if option != RESERVED]
    indices = [word >> field.start & len(field.values) - 1 for field in form.fields]
    candidates = _narrow([possible], form.when)
    for field, index in zip(form.fields, indices, strict=True):
        candidates = _narrow(candidates, field.values[index])
    for candidate in candidates:
        for choice in product(*candidate.values()):
            values: dict[str, str] = dict(zip(candidate, choice, strict=True))
            if [_field_value(field, values) for field in form.fields] == indices:
                return values
    return None


def _narrow(candidates: list[dict[str, list[str]]], rows: list[Row]) -> list[dict[str, list[str]]]:
    narrowed: list[dict[str, list[str]]] = []
    for candidate in candidates:
        for row in rows:
            common = dict(candidate)
            for name, options in row.allowed.items():
                common[name] = [option for option in candidate[name] if option in options]
            if not row.alias and all(common.values()):
                narrowed.append(common)
    return narrowed
