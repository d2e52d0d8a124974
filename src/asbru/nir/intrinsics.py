"""Parses the table of intrinsics: operations on memory, the pipeline or other invocations."""

from __future__ import annotations

from typing import Final

from asbru.nir.intrinsic_table import GROUPS, TABLE
from asbru.nir.op import INTRINSIC, Op

OWN_COUNT: Final = 0
ANY_COUNT: Final = -1
_FLAGS: Final = ("removable", "pure", "boolean")


def _count(text: str) -> int:
    return OWN_COUNT if text == "n" else ANY_COUNT if text == "*" else int(text or 1)


class IntrinsicOp(Op):
    """A count of components is a number, `OWN_COUNT` or `ANY_COUNT`.

    `dest_bit_sizes` is empty where any width will do. `category` is bifrost, generic (a feature
    that Bifrost lacks) or vendor; for the last two, `reason` names the feature or the vendor.
    """

    def __init__(self, name: str, sources: str, words: list[str], heading: str) -> None:
        pure = "pure" in words
        super().__init__(name, INTRINSIC, pure or "removable" in words, pure)
        self.category, _, self.reason = heading.partition(" ")
        self.src_names = [source.partition(":")[0] for source in sources.split()]
        self.src_components = [_count(source.partition(":")[2]) for source in sources.split()]
        self.has_dest = "->" in words
        components, _, bit_sizes = (words[1] if self.has_dest else "n").partition("@")
        self.dest_components = _count(components)
        self.dest_bit_sizes = [int(bits) for bits in bit_sizes.split(",") if bits]
        self.boolean = "boolean" in words
        self.indices = [word for word in words[2 if self.has_dest else 0 :] if word not in _FLAGS]


def alternatives(pattern: str) -> list[str]:
    """Expands braces, as a shell does."""
    head, brace, rest = pattern.partition("{")
    if not brace:
        return [pattern]
    choices, _, tail = rest.partition("}")
    return [head + choice + end for choice in choices.split(",") for end in alternatives(tail)]


def _read_table() -> dict[str, IntrinsicOp]:
    text = TABLE
    for group, members in GROUPS.items():
        text = text.replace(group, members)
    table: dict[str, IntrinsicOp] = {}
    heading = ""
    for line in text.split("\n"):
        if line.startswith("["):
            heading = line[1:-1]
        elif line:
            pattern, _, rest = line.partition("(")
            sources, _, words = rest.partition(")")
            for name in alternatives(pattern):
                table[name] = IntrinsicOp(name, sources, words.split(), heading)
    return table


INTRINSIC_OPS: Final = _read_table()


def intrinsic_op(name: str) -> IntrinsicOp:
    op = INTRINSIC_OPS.get(name)
    if op is None:
        raise KeyError(f"no intrinsic is called {name!r}")
    return op
