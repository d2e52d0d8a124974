"""Random statements, one to a line so that the reducer can drop them. Every loop is bounded."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from random import Random

from random_programs.expressions import Expressions, Name, type_name

_DEEPEST_NESTING = 3
_DEEPEST_LOOPS = 2
_TWO_RESULTS = (
    ("uint", "{first} = uaddCarry({a}, {b}, {second});"),
    ("uint", "{first} = usubBorrow({a}, {b}, {second});"),
    ("uint", "umulExtended({a}, {b}, {first}, {second});"),
    ("int", "imulExtended({a}, {b}, {first}, {second});"),
)
# A counter {i} and a limit {n} from 0 to 5.
_LOOP_HEADS = (
    *["int {i} = 0; {i} < {n}; {i}++"] * 3,
    "int {i} = {n}; {i} > 0; {i}--",
    "int {i} = -{n}; {i} <= 1; {i} += 2",
    "int {i} = 2; {i} - 2 < {n}; ++{i}",
    "int {i} = 1; {i} < 3 * {n}; {i} *= 2",
)


@dataclass(frozen=True, slots=True)
class _Function:
    """It takes `result`'s type and an inout `changed`, and returns the first."""

    result: Name
    changed: Name


def declared_type(name: Name) -> str:
    precision = "mediump " if name.mediump else ""
    return precision + type_name(name.base, name.size)


class Statements:
    """Appends to `lines`. `effects` are statements with a `{}` for a uint, to be run anywhere."""

    def __init__(self, random: Random, mediump_share: float) -> None:
        self.random = random
        self.values = Expressions(random)
        self.lines: list[str] = []
        self.effects: list[str] = []
        self._mediump_share = mediump_share
        self._functions: list[_Function] = []
        self._result: Name | None = None
        self._nesting = 0
        self._loops = 0
        self._serial = 0

    def line(self, text: str) -> None:
        self.lines.append("    " * self._nesting + text)

    @contextmanager
    def scope(self, opening: str, closing: str = "}") -> Iterator[None]:
        self.line(f"{opening} {{")
        visible = len(self.values.names)
        self._nesting += 1
        yield
        self._nesting -= 1
        del self.values.names[visible:]
        self.line(closing)

    def new_name(self, base: str | None = None, size: int = 0, length: int = 0) -> Name:
        random = self.random
        base = base or random.choices(("float", "int", "uint", "bool"), (6, 2, 2, 1))[0]
        mediump = base == "float" and random.random() < self._mediump_share
        self._serial += 1
        size = size or random.choice((1, 1, 2, 3, 4))
        return Name(f"{base[0]}{self._serial}", base, size, mediump, length)

    def value_for(self, name: Name, depth: int = 2) -> str:
        self.values.mediump = name.mediump
        return self.values.of(name.base, name.size, depth)

    def declare(self, name: Name, value: str | None = None) -> None:
        if name.length:
            elements = ", ".join(self.value_for(name, 0) for _ in range(name.length))
            array = f"{name.text}[{name.length}] = {type_name(name.base, name.size)}[]({elements})"
            self.line(f"{declared_type(name)} {array};")
        else:
            precise = "precise " if self.random.random() < 0.02 else ""
            value = value or self.value_for(name)
            self.line(f"{precise}{declared_type(name)} {name.text} = {value};")
        self.values.names.append(name)

    def function(self) -> None:
        result, changed = self.new_name(), self.new_name()
        parameters = f"{declared_type(result)} {result.text}, "
        parameters += f"inout {declared_type(changed)} {changed.text}"
        self._result = result
        with self.scope(f"{declared_type(result)} make_{result.text}({parameters})"):
            self.values.names += [result, changed]
            self.several(self.random.randint(1, 5))
            self.line(f"return {self.value_for(result)};")
        self._result = None
        self._functions.append(_Function(result, changed))

    def several(self, budget: int) -> None:
        """About `budget` statements, nested ones included."""
        while budget > 0:
            inner = self.random.randint(1, min(budget, 6))
            if self._nesting <= _DEEPEST_NESTING and inner > 1 and self.random.random() < 0.3:
                self._compound(inner - 1)
                budget -= inner
            else:
                self._simple()
                budget -= 1

    def _condition(self) -> str:
        return self.values.of("bool", 1, self.random.randint(0, 2))

    def _simple(self) -> None:
        random = self.random
        roll = random.random()
        if roll < 0.2:
            self.declare(self.new_name())
        elif roll < 0.24:
            self.declare(self.new_name(length=random.choice((2, 3, 4, 7, 20))))
        elif roll < 0.32 and self._functions and self._loops < _DEEPEST_LOOPS:
            self._call(random.choice(self._functions))
        elif roll < 0.36 and self.effects:
            self.line(random.choice(self.effects).format(self.values.of("uint", 1, 1)))
        elif roll < 0.38:
            self._wide_arithmetic()
        elif roll < 0.4:
            self._records()
        elif roll < 0.5 and (jumps := self._jumps()):
            with self.scope(f"if ({self._condition()})"):
                self._assign()
                self.line(random.choice(jumps))
        else:
            self._assign()

    def _wide_arithmetic(self) -> None:
        base, form = self.random.choice(_TWO_RESULTS)
        size = self.random.randint(1, 2)
        a, b = (self.values.of(base, size, 1) for _ in range(2))
        first, second = (self.new_name(base, size) for _ in range(2))
        self.line(f"{declared_type(first)} {first.text}, {second.text};")
        self.line(form.format(a=a, b=b, first=first.text, second=second.text))
        self.values.names += [first, second]

    def _records(self) -> None:
        """Two structs, of which one is picked and copied. Their fields become variables."""
        fields = [self.new_name(), self.new_name()]
        name = f"pair_{fields[0].text}"
        members = " ".join(f"{declared_type(field)} {field.text};" for field in fields)
        self.line(f"struct T{name} {{ {members} }} {name}[2];")
        for number in range(2):
            values = ", ".join(self.value_for(field, 1) for field in fields)
            self.line(f"{name}[{number}] = T{name}({values});")
        self.line(f"{name}[{self.values.index(2)}] = {name}[{self.values.index(2)}];")
        self.values.names += [
            replace(field, text=f"{name}[{self.random.randrange(2)}].{field.text}")
            for field in fields
        ]

    def _jumps(self) -> list[str]:
        jumps = ["break;", "continue;"] if self._loops else []
        if self._result:
            jumps.append(f"return {self.value_for(self._result, 1)};")
        return jumps

    def _assign(self) -> None:
        random = self.random
        name = random.choice([name for name in self.values.names if name.writable])
        place, size = self.values.element(name), name.size
        if size > 1 and random.random() < 0.4:
            size = random.randint(1, name.size)
            place += "." + "".join(random.sample("xyzw"[: name.size], size))
        self.values.mediump = name.mediump
        value = self.values.of(name.base, size, random.randint(0, 3))
        # Folding the old value in keeps earlier statements alive.
        if name.base == "float" and random.random() < 0.6:
            self.line(f"{place} = 0.5 * ({place} + {value});")
        elif name.base in ("int", "uint"):
            self.line(f"{place} {random.choice(('', '+', '-', '^'))}= {value};")
        else:
            self.line(f"{place} = {value};")

    def _call(self, function: _Function) -> None:
        changed = self.new_name(function.changed.base, function.changed.size)
        self.declare(changed)
        call = f"make_{function.result.text}({self.value_for(function.result)}, {changed.text})"
        self.declare(self.new_name(function.result.base, function.result.size), call)

    def _body(self, budget: int) -> None:
        self.several(budget - 1)
        self._assign()

    def _compound(self, budget: int) -> None:
        roll = self.random.random()
        if roll < 0.4 and self._loops < _DEEPEST_LOOPS:
            self._loop(budget)
        elif roll < 0.52:
            self._switch(budget)
        else:
            with self.scope(f"if ({self._condition()})"):
                self._body(budget)
            if self.random.random() < 0.5:
                with self.scope("else"):
                    self._body(budget)

    def _loop(self, budget: int) -> None:
        random = self.random
        counter = self.new_name("int", 1).text
        limit = f"({self.values.of('int', 1, 0)} & 3)"
        limit = limit if random.random() < 0.6 else str(random.randint(1, 5))
        opening, closing = f"for ({random.choice(_LOOP_HEADS).format(i=counter, n=limit)})", "}"
        if random.random() < 0.4:
            self.line(f"int {counter} = 0;")
            test = f"while ({counter}++ < {limit})"
            opening, closing = random.choice(((test, "}"), ("do", f"}} {test};")))
        self._loops += 1
        with self.scope(opening, closing):
            self.values.names.append(Name(counter, "int", 1, writable=False))
            self._body(budget)
        self._loops -= 1

    def _switch(self, budget: int) -> None:
        labels = [f"case {number}:" for number in range(4)] + ["default:"]
        with self.scope(f"switch ({self.values.of('int', 1, 1)} & 3)"):
            for label in self.random.sample(labels, self.random.randint(2, 4)):
                with self.scope(label):
                    self._body(budget // 2)
                    if self.random.random() < 0.7:
                        self.line("break;")
