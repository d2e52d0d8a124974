"""The instruction table, read from `instructions.txt`, whose first lines explain its form."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Final

FMA: Final = "fma"
ADD: Final = "add"
RESERVED: Final = "-"

# `Spec.staging_count` where the instruction's name does not give it.
BY_FORMAT: Final = -1  # from `vecsize` and the register format
BY_CONTEXT: Final = -2  # from a descriptor, or the instruction that it is paired with


class Modifier:
    """`start` is -1 if no bits hold the option's index. `default` is "" if one must be given."""

    __slots__ = ("default", "name", "operand", "options", "start")

    def __init__(self, name: str, start: int, options: tuple[str, ...], default: str) -> None:
        self.name = name
        self.start = start
        self.options = options
        self.default = default
        self.operand = int(name[-1]) if name[-1].isdigit() else -1


class Immediate:
    __slots__ = ("name", "size", "start")

    def __init__(self, name: str, start: int, size: int) -> None:
        self.name = name
        self.start = start
        self.size = size


class Row:
    """A set of modifier assignments: the options that each named modifier may have."""

    __slots__ = ("alias", "allowed")

    def __init__(self, allowed: dict[str, list[str]], alias: bool) -> None:
        self.allowed = allowed
        self.alias = alias


class Field:
    """Bits that store the index of the first of `values` with a row that matches."""

    __slots__ = ("start", "values")

    def __init__(self, start: int, values: list[list[Row]]) -> None:
        self.start = start
        self.values = values


class BitPattern:
    """One encoding of an instruction. `copies` says where it stores modifiers directly."""

    __slots__ = ("copies", "exact", "fields", "mask", "when")

    def __init__(self, mask: int, exact: int) -> None:
        self.mask = mask
        self.exact = exact
        self.when: list[Row] = [Row({}, False)]
        self.fields: list[Field] = []
        self.copies: dict[str, int] = {}


class Swap:
    """Exchange two operands and their modifiers `when` a row matches, then apply `rewrites`."""

    __slots__ = ("left", "rewrites", "right", "when")

    def __init__(self, left: int, right: int, when: list[Row]) -> None:
        self.left = left
        self.right = right
        self.when = when
        self.rewrites: dict[str, dict[str, str]] = {}


class Spec:
    """One instruction on one unit.

    Bit k of an operand's mask allows selector k. `staging` is "", "r", "w" or "rw". `has_result`
    means an ordinary result, on a passthrough and a write port, as opposed to a staged one.
    """

    def __init__(self, unit: str, name: str) -> None:
        self.unit = unit
        self.name = name  # "FADD.f32"
        self.mnemonic = name.partition(".")[0]  # "FADD"
        self.key = ("*" if unit == FMA else "+") + name
        self.operand_starts: list[int] = []
        self.operand_masks: list[int] = []
        self.modifiers: dict[str, Modifier] = {}
        self.immediates: dict[str, Immediate] = {}
        self.staging = ""
        self.staging_count = 0
        self.message = ""
        self.last = False
        self.table = False
        self.has_result = True
        self.is_branch = name == "JUMP" or name.startswith("BRANCH")
        self.swaps: list[Swap] = []
        self.forms: list[BitPattern] = []

    def __repr__(self) -> str:
        return self.key


class _Table:
    """Declarations are split at start-up, and each is parsed when first asked for."""

    def __init__(self) -> None:
        self.option_sets: dict[str, list[str]] = {}
        self.declarations: dict[str, str] = {}
        self.specs: dict[str, Spec] = {}
        text = Path(__file__).with_name("instructions.txt").read_text(encoding="ascii")
        for block in text.split("\n\n"):
            if block[0] in "*+":
                self.declarations[block.split(None, 1)[0]] = block
            elif block[0] == "$":
                for line in block.split("\n"):
                    words = line.split()
                    self.option_sets[words[0]] = words[1:]


@cache
def _table() -> _Table:
    # Not made on import, where a compiled module does not know its own path yet.
    return _Table()


def lookup(unit: str, name: str) -> Spec | None:
    """The instruction `name` ("FADD.f32") of the unit "fma" or "add", if the unit has it."""
    table = _table()
    key = ("*" if unit == FMA else "+") + name
    spec = table.specs.get(key)
    if spec is None and key in table.declarations:
        spec = table.specs[key] = _parse(Spec(unit, name), table.declarations[key])
    return spec


def all_specs() -> list[Spec]:
    specs = [lookup(FMA if key[0] == "*" else ADD, key[1:]) for key in _table().declarations]
    return [spec for spec in specs if spec is not None]


def _parse(spec: Spec, declaration: str) -> Spec:
    lines = declaration.replace("\n      ", " ").strip().split("\n")
    for attribute in lines[0].split()[1:]:
        _parse_attribute(spec, attribute)
    for line in lines[1:]:
        words = line.split()
        keyword = words.pop(0)
        if keyword == "operands":
            for word in words:
                start, _, mask = word.partition("/")
                spec.operand_starts.append(int(start))
                spec.operand_masks.append(int(mask or "ff", 16))
        elif keyword == "flags":
            for word in words:
                placed, _, option = word.partition("=")
                _add_modifier(spec, placed, ["none", option or _placed(placed)[0][:3]])
        elif keyword == "modifier":
            _add_modifier(spec, words[0], _table().option_sets.get(words[1], words[1:]))
        elif keyword == "immediate":
            name, position = _placed(words[0])
            spec.immediates[name] = Immediate(name, position, int(words[1]))
        elif keyword == "swap":
            spec.swaps.append(Swap(int(words[0]), int(words[1]), _rows(words[3], words[5:])))
        elif keyword == "rewrite":
            pairs = [word.split(">") for word in words[1:]]
            spec.swaps[-1].rewrites[words[0]] = {pair[0]: pair[1] for pair in pairs}
        elif keyword == "form":
            mask_bits = words[0].replace("0", "1").replace(".", "0")
            spec.forms.append(BitPattern(int(mask_bits, 2), int(words[0].replace(".", "0"), 2)))
        else:
            _parse_form_line(spec.forms[-1], keyword, words)
    return spec


def _parse_attribute(spec: Spec, attribute: str) -> None:
    key, _, value = attribute.partition("=")
    if key == "message":
        spec.message = value
    elif key == "last":
        spec.last = True
    elif key == "table":
        spec.table = True
    elif key == "void":
        spec.has_result = False
    else:
        spec.staging = key
        counts = {"format": BY_FORMAT, "context": BY_CONTEXT}
        spec.staging_count = counts[value] if value in counts else int(value)


def _parse_form_line(form: BitPattern, keyword: str, words: list[str]) -> None:
    if keyword == "when":
        form.when = _rows(words[0], words[2:])
    elif keyword == "store":
        for word in words:
            name, start = _placed(word)
            form.copies[name] = start
    else:
        names, start = _placed(words[0])
        values = [[] if word == RESERVED else _rows(names, word.split("|")) for word in words[2:]]
        form.fields.append(Field(start, values))


def _placed(word: str) -> tuple[str, int]:
    name, _, start = word.partition("@")
    return name, int(start or "-1")


def _add_modifier(spec: Spec, placed: str, words: list[str]) -> None:
    name, start = _placed(placed)
    options = tuple([word.strip("[]") for word in words])
    marked = [word.strip("[]") for word in words if word[0] == "["]
    default = marked[0] if marked else "none" if "none" in options else ""
    spec.modifiers[name] = Modifier(name, start, options, default)


def _rows(names: str, words: list[str]) -> list[Row]:
    rows: list[Row] = []
    for word in words:
        cells = zip(names.split(","), word.lstrip("~").split(","), strict=True)
        allowed = {name: cell.split("/") for name, cell in cells if cell != "*"}
        rows.append(Row(allowed, word[0] == "~"))
    return rows
