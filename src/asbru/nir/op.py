"""The base class of operations, and those that are neither ALU opcodes nor intrinsics."""

from __future__ import annotations

from itertools import count
from typing import Final

ALU: Final = 0
INTRINSIC: Final = 1
CONSTANT: Final = 2
UNDEFINED: Final = 3
PHI: Final = 4
DEREF: Final = 5
TEXTURE: Final = 6
CALL: Final = 7
JUMP: Final = 8

NUMBER_BITS: Final = 11
_numbers: Final = count()


class Op:
    """One object for each operation, so `is` compares them. `number` is for tables to index."""

    def __init__(self, name: str, kind: int, can_eliminate: bool, can_reorder: bool) -> None:
        self.name = name
        self.number: int = next(_numbers)
        assert self.number < 1 << NUMBER_BITS
        self.kind = kind
        self.can_eliminate = can_eliminate
        self.can_reorder = can_reorder
        # About the first two sources.
        self.commutative = False
        self.associative = False

    def __repr__(self) -> str:
        return self.name


LOAD_CONST: Final = Op("load_const", CONSTANT, True, True)
UNDEF: Final = Op("undefined", UNDEFINED, True, True)
PHI_OP: Final = Op("phi", PHI, True, False)
DEREF_VAR: Final = Op("deref_var", DEREF, True, True)
DEREF_ARRAY: Final = Op("deref_array", DEREF, True, True)
DEREF_STRUCT: Final = Op("deref_struct", DEREF, True, True)
CALL_OP: Final = Op("call", CALL, False, False)
PARAMETER: Final = Op("parameter", CALL, True, False)
BREAK: Final = Op("break", JUMP, False, False)
CONTINUE: Final = Op("continue", JUMP, False, False)
RETURN: Final = Op("return", JUMP, False, False)

_TEXTURE_NAMES: Final = "tex txb txl txd txf txf_ms txs tg4 lod query_levels texture_samples"
TEXTURE_OPS: Final = {name: Op(name, TEXTURE, True, True) for name in _TEXTURE_NAMES.split()}
