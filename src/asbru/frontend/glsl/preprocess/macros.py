"""Macro definitions and their expansion."""

from __future__ import annotations

from typing import Final

from asbru.frontend.glsl.errors import ErrorLog, Rejected
from asbru.frontend.glsl.preprocess.lexer import Tokens, is_name, words
from asbru.source import limits

# Marks the end of a macro's replacement on the stack of pending tokens.
_END: Final = ""
# Prefixes a macro's name that was met inside its own expansion, and so must stay as it is.
_FROZEN: Final = " "
_LONGEST_PASTE: Final = 1024
# In tokens, so that macros with short bodies reach the limit as soon as those with long ones.
_CHARGE_OF_A_USE: Final = 8


class Macro:
    """`parameters` is None for an object-like macro. Most are never used, so `body` is lazy."""

    __slots__ = ("_body", "expanding", "parameters", "text")

    def __init__(self, text: str, parameters: list[str] | None = None) -> None:
        self.text = text
        self.parameters = parameters
        self.expanding = False
        self._body: list[str] | None = None

    def body(self) -> list[str]:
        if self._body is None:
            self._body = words(self.text)
        return self._body

    def same_as(self, other: Macro) -> bool:
        return self.parameters == other.parameters and self.body() == other.body()


class _Pending:
    """Tokens still to be scanned, last first, and the macros that they came from."""

    __slots__ = ("open", "places", "texts")

    def __init__(self, tokens: Tokens) -> None:
        self.texts = tokens.texts[::-1]
        self.places = tokens.places[::-1]
        self.open: list[Macro] = []

    def push(self, macro: Macro, replacement: Tokens) -> None:
        macro.expanding = True
        self.open.append(macro)
        self.texts.append(_END)
        self.places.append(0)
        self.texts.extend(replacement.texts[::-1])
        self.places.extend(replacement.places[::-1])

    def peek(self) -> str:
        """The next token, or "" if there is none."""
        while self.texts:
            if self.texts[-1]:
                return self.texts[-1]
            self.texts.pop()
            self.places.pop()
            self.open.pop().expanding = False
        return ""


class Macros:
    def __init__(self, log: ErrorLog) -> None:
        self.defined: dict[str, Macro] = {"__LINE__": Macro(""), "__FILE__": Macro("0")}
        self.line_offset = 0
        self._log = log
        self._work = 0

    def expand(self, tokens: Tokens, in_condition: bool = False) -> Tokens:
        """Expands the macros in the tokens. In a condition, `defined` is an operator."""
        if not in_condition and self.defined.keys().isdisjoint(tokens.texts):
            return tokens
        return self._expand(tokens, in_condition, 0)

    def _expand(self, tokens: Tokens, in_condition: bool, depth: int) -> Tokens:
        output = Tokens()
        pending = _Pending(tokens)
        try:
            while pending.peek():
                text = pending.texts.pop()
                place = pending.places.pop()
                macro = self.defined.get(text)
                if macro is None:
                    if in_condition and text == "defined":
                        text = self._defined_operator(pending, place)
                    elif depth == 0 and text.startswith(_FROZEN):
                        text = text[1:]
                    output.add(text, place)
                elif macro.expanding:
                    output.add(_FROZEN + text if depth else text, place)
                elif text == "__LINE__":
                    line = self._log.source_map.line_in_text(place) + self.line_offset
                    output.add(str(line), place)
                elif macro.parameters is None:
                    pending.push(macro, self._replace(macro, [], place, in_condition, depth))
                elif pending.peek() == "(":
                    arguments = self._arguments(pending, text, len(macro.parameters), place)
                    pending.push(macro, self._replace(macro, arguments, place, in_condition, depth))
                else:
                    output.add(text, place)
        finally:
            for macro in pending.open:
                macro.expanding = False
        return output

    def _defined_operator(self, pending: _Pending, place: int) -> str:
        operand: list[str] = []
        for _ in range(3 if pending.peek() == "(" else 1):
            if pending.peek():
                operand.append(pending.texts.pop())
                pending.places.pop()
        if len(operand) == 3 and operand[2] == ")":
            operand = [operand[1]]
        if len(operand) != 1 or not is_name(operand[0]):
            raise Rejected("'defined' needs a macro name", place)
        return "1" if operand[0] in self.defined else "0"

    def _arguments(self, pending: _Pending, name: str, count: int, place: int) -> list[Tokens]:
        pending.texts.pop()
        pending.places.pop()
        arguments = [Tokens()]
        nesting = 0
        while True:
            if not pending.peek():
                raise Rejected(f"the call of macro '{name}' has no closing ')'", place)
            text = pending.texts.pop()
            text_place = pending.places.pop()
            if nesting == 0 and text == ")":
                break
            if nesting == 0 and text == ",":
                arguments.append(Tokens())
                continue
            if text == "(":
                nesting += 1
            elif text == ")":
                nesting -= 1
            arguments[-1].add(text, text_place)
        if count == 0 and len(arguments) == 1 and not arguments[0].texts:
            return []
        if len(arguments) != count:
            raise Rejected(f"macro '{name}' takes {count} arguments, not {len(arguments)}", place)
        return arguments

    def _replace(
        self, macro: Macro, arguments: list[Tokens], place: int, in_condition: bool, depth: int
    ) -> Tokens:
        """The macro's body, at the place of its use. Arguments keep their own places."""
        if depth > limits.GLSL_NESTING:
            raise self._log.fatal(f"macro calls nest more than {limits.GLSL_NESTING} deep", place)
        body = macro.body()
        self._charge(_CHARGE_OF_A_USE + len(body), place)
        output = Tokens()
        if not arguments and "##" not in body:
            output.texts, output.places = body, [place] * len(body)
            return output
        self._charge(sum([len(argument.texts) for argument in arguments]), place)
        raw = dict(zip(macro.parameters or [], arguments, strict=True))
        expanded: dict[str, Tokens] = {}
        operand_start = 0
        for index, text in enumerate(body):
            if text == "##":
                continue
            pasted = index > 0 and body[index - 1] == "##"
            start = len(output.texts)
            argument = raw.get(text)
            if argument is None:
                output.add(text, place)
            else:
                if not pasted and body[index + 1 : index + 2] != ["##"]:
                    if text not in expanded:
                        expanded[text] = self._expand(argument, in_condition, depth + 1)
                    argument = expanded[text]
                self._charge(len(argument.texts), place)
                output.extend(argument)
            if not pasted:
                operand_start = start
            elif operand_start < start < len(output.texts):
                _paste(output, start)
        return output

    def _charge(self, tokens: int, place: int) -> None:
        self._work += tokens
        if self._work > limits.MACRO_TOKENS:
            raise self._log.fatal(f"macros expand to more than {limits.MACRO_TOKENS} tokens", place)


def _paste(tokens: Tokens, index: int) -> None:
    left, right = tokens.texts[index - 1].lstrip(), tokens.texts.pop(index).lstrip()
    place = tokens.places.pop(index)
    joined = left + right
    if len(joined) > _LONGEST_PASTE or len(words(joined)) != 1:
        raise Rejected(f"pasting '{left}' and '{right}' does not give a token", place)
    tokens.texts[index - 1] = joined
