"""The parser's state for one translation unit: the next token, and what has been declared."""

from __future__ import annotations

from asbru.frontend.builtins import library, overload
from asbru.frontend.glsl.check.feedback import Feedback
from asbru.frontend.glsl.check.scopes import Scopes
from asbru.frontend.glsl.emit.folder import Folder
from asbru.frontend.glsl.errors import ErrorLog, Rejected
from asbru.frontend.glsl.language.keywords import keywords_of, why_unavailable
from asbru.frontend.glsl.language.versions import Language
from asbru.frontend.glsl.preprocess.lexer import Tokens, is_name
from asbru.frontend.glsl.tree import HIGH, MEDIUM, Function, Loop, Switch, Symbol
from asbru.source import limits
from asbru.source.types import Type


def _default_precisions(language: Language) -> dict[str, int]:
    precisions = dict.fromkeys(["sampler2D", "samplerCube", "samplerExternalOES"], MEDIUM)
    precisions["atomic_uint"] = HIGH
    if language.stage == "fragment":
        return precisions | {"int": MEDIUM}
    return precisions | {"int": HIGH, "float": HIGH}


class Unit:
    """`token` is the next token, and empty at the end."""

    def __init__(self, tokens: Tokens, end_place: int, language: Language, log: ErrorLog) -> None:
        self.texts = [*tokens.texts, "", "", ""]
        self.places = [*tokens.places, end_place, end_place, end_place]
        self.at = 0
        self.token = self.texts[0]
        self.nesting = 0
        self.language = language
        self.keywords = keywords_of(language)
        self.log = log
        self.folder = Folder(log.source_map)
        self.scopes = Scopes(_default_precisions(language))
        # Names in text that was skipped after an error, which may have declared them.
        self.doubtful_names: set[str] = set()

        self.globals: list[Symbol] = []
        self.builtin_variables: dict[str, Symbol] = {}
        self.redeclared: set[str] = set()
        self.builtin_block: list[str] = []
        self.functions: dict[str, list[Function]] = {}
        self.properties: dict[str, int] = {}
        self.local_size: tuple[int, int, int] | None = None
        self.block_defaults: dict[str, dict[str, int | str]] = {"uniform": {}, "buffer": {}}
        self.block_names: set[str] = set()
        self.feedback = Feedback()
        self.counter_offsets: dict[int, int] = {}

        # Outside functions, a stand-in that collects the calls of global initialisers.
        self.outside = Function("", Symbol("", self.keywords.types["void"], "local", 0, 0), [], 0)
        self.function = self.outside
        self.breakable: list[Loop | Switch] = []
        self.unsized_locals: list[Symbol] = []

        self._member_numbers: dict[Type, dict[str, int]] = {}
        self._overloads: dict[str, list[overload.Overload]] = {}
        self._library_language = overload.Language(
            language.version, language.es, language.stage, language.extensions
        )

    def place(self) -> int:
        return self.places[self.at]

    def peek(self, distance: int = 1) -> str:
        return self.texts[self.at + distance]

    def seek(self, at: int) -> None:
        self.at = at
        self.token = self.texts[at]

    def advance(self) -> str:
        token = self.token
        if token:
            self.at += 1
            self.token = self.texts[self.at]
        return token

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"'{token}'")

    def unexpected(self, wanted: str) -> Rejected:
        found = f"'{self.token}'" if self.token.isprintable() else ascii(self.token)
        message = f"expected {wanted}, found {found if self.token else 'the end of the shader'}"
        return Rejected(why_unavailable(self.token, self.language) or message, self.place())

    def undeclared(self, name: str, place: int) -> Rejected:
        if name in self.doubtful_names:
            return Rejected("", place)
        return Rejected(why_unavailable(name, self.language) or f"'{name}' is not declared", place)

    def new_name(self) -> str:
        """Reads the name that a declaration introduces."""
        if self.token in self.keywords.reserved:
            raise Rejected(f"'{self.token}' is a reserved word", self.place())
        if not is_name(self.token):
            raise self.unexpected("a name")
        if self.language.es and len(self.token) > 1024:
            raise Rejected("a name can have at most 1024 characters", self.place())
        return self.advance()

    def declare(self, name: str, meaning: Symbol | Type, place: int) -> None:
        if name.startswith("gl_"):
            raise Rejected(f"'{name}': names that start with gl_ are reserved", place)
        if self.scopes.depth() == 0:
            if name in self.block_names:
                raise Rejected(f"'{name}' is already a block", place)
            if name in self.functions and (
                self.language.version != 110 or isinstance(meaning, Type)
            ):
                raise Rejected(f"'{name}' is already a function", place)
        self.scopes.declare(name, meaning, place)

    def named_type(self, token: str) -> Type | None:
        found = self.keywords.types.get(token)
        if found is not None:
            return found
        meaning = self.scopes.visible.get(token)
        return meaning if isinstance(meaning, Type) else None

    def member_number(self, type: Type, name: str) -> int:
        """The index of a member; -1 if the type has no such member."""
        if type not in self._member_numbers:
            self._member_numbers[type] = {field.name: n for n, field in enumerate(type.fields)}
        return self._member_numbers[type].get(name, -1)

    def builtin_overloads(self, name: str) -> list[overload.Overload]:
        found = self._overloads.get(name)
        if found is None:
            found = self._overloads[name] = library.overloads(name, self._library_language)
        return found

    def enter(self) -> None:
        """Counts a level of nesting against the limit. The caller decrements it."""
        self.nesting += 1
        if self.nesting > self.function.nesting:
            self.function.nesting = self.nesting
        if self.nesting > limits.GLSL_NESTING:
            raise self.log.fatal(f"code nests more than {limits.GLSL_NESTING} deep", self.place())

    def recover(self, error: Rejected, start: int, scope_depth: int, nesting: int) -> None:
        """Reports the error, and skips the statement or declaration that began at `start`."""
        self.log.add(error.message, error.place)
        while self.scopes.depth() > scope_depth:
            self.scopes.pop()
        self.nesting = nesting
        failed_at = self.at
        braces = parentheses = 0
        self.seek(start)
        while self.token and not (self.token == "}" and braces == 0 and self.at > start):
            token = self.advance()
            braces += (token == "{") - (token == "}")
            if self.texts[start] == "for":
                parentheses += (token == "(") - (token == ")")
            if self.token != "else" and self.at >= failed_at and braces <= 0:
                if token == ";" and parentheses <= 0:
                    break
                if token == "}" and not (self.token in (";", ",") or self.peek() in (";", "[")):
                    break
        for at in range(start + 1, self.at):
            if self.texts[at - 1] in (",", "]", "}") or is_name(self.texts[at - 1]):
                self.doubtful_names.add(self.texts[at])
