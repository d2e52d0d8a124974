"""The integer expressions of `#if` and `#line`."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.errors import Rejected
from asbru.frontend.glsl.language.syntax import BINARY_PRECEDENCE, integer_value
from asbru.frontend.glsl.preprocess.lexer import Tokens, is_name
from asbru.source import limits

_SIGN: Final = 1 << 63


def _arithmetic(operator: str, left: int, right: int) -> int:
    if operator in ("/", "%"):
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        return quotient if operator == "/" else left - quotient * right
    return {
        "||": int(left != 0 or right != 0),
        "&&": int(left != 0 and right != 0),
        "==": int(left == right),
        "!=": int(left != right),
        "<": int(left < right),
        ">": int(left > right),
        "<=": int(left <= right),
        ">=": int(left >= right),
        "|": left | right,
        "^": left ^ right,
        "&": left & right,
        "<<": left << (right & 63),
        ">>": left >> (right & 63),
        "+": left + right,
        "-": left - right,
        "*": left * right,
    }[operator]


class Evaluator:
    """Reads expanded tokens. A name that is left over counts as 0, unless `strict` (GLSL ES)."""

    def __init__(self, tokens: Tokens, end_place: int, strict: bool) -> None:
        self._texts = [*tokens.texts, ""]
        self._places = [*tokens.places, end_place]
        self._strict = strict
        self._at = 0

    def at_end(self) -> bool:
        return not self._texts[self._at]

    def finish(self) -> None:
        if not self.at_end():
            raise self._unexpected()

    def expression(self, lowest: int = 1, live: bool = True, depth: int = 0) -> int:
        """`live` is false in the operand that `&&` or `||` skips."""
        left = self._operand(live, depth)
        while True:
            operator, place = self._texts[self._at], self._places[self._at]
            precedence = BINARY_PRECEDENCE.get(operator, 0)
            if precedence < lowest or operator == "^^":
                return left
            self._at += 1
            skipped = operator == ("||" if left else "&&")
            right = self.expression(precedence + 1, live and not skipped, depth + 1)
            if right == 0 and operator in ("/", "%"):
                if live:
                    raise Rejected("division by zero in a directive", place)
            else:
                left = (_arithmetic(operator, left, right) + _SIGN) % (2 * _SIGN) - _SIGN

    def _operand(self, live: bool, depth: int) -> int:
        text, place = self._texts[self._at], self._places[self._at]
        if depth > limits.GLSL_NESTING:
            raise Rejected(f"the expression nests more than {limits.GLSL_NESTING} deep", place)
        if text == "(":
            self._at += 1
            value = self.expression(1, live, depth + 1)
            if self._texts[self._at] != ")":
                raise self._unexpected()
        elif text in ("!", "-", "+", "~"):
            self._at += 1
            value = self._operand(live, depth + 1)
            return {"!": int(value == 0), "-": -value, "+": value, "~": ~value}[text]
        elif is_name(text):
            if self._strict and live:
                raise Rejected(f"'{text}' is not a macro, which GLSL ES requires here", place)
            value = 0
        else:
            value = integer_value(text.rstrip("uU"))
            if value < 0:
                raise self._unexpected()
        self._at += 1
        return value

    def _unexpected(self) -> Rejected:
        text = self._texts[self._at]
        message = f"unexpected '{text}' in a directive" if text else "the expression is incomplete"
        return Rejected(message, self._places[self._at])
