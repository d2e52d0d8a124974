"""Random expressions without side effects, each defined for all values of its variables.

Integers wrap, and divisors, shift counts and indices are forced into range. Every float carries a
bound on its magnitude, which keeps it finite even in 16 bits.
"""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

from random_programs import forms

STORED_BOUND = 4.0
"""No float variable or input is larger."""

_WORKING_BOUND = 64.0
_VECTOR_PREFIXES = {"float": "vec", "int": "ivec", "uint": "uvec", "bool": "bvec"}
_FLOAT_CONSTANTS = (0.0, 1.0, -1.0, 0.5, 2.0, -2.0, 0.25, 3.0, 0.75, -0.375, 1.5)
_INTEGER_CONSTANTS = (0, 1, 2, 3, 4, 7, 8, 15, 16, 24, 31, 32, 255, 256, 0xFFFF, 0x7FFFFFFF)
_COMPARISONS = {
    "<": "lessThan",
    "<=": "lessThanEqual",
    ">": "greaterThan",
    ">=": "greaterThanEqual",
    "==": "equal",
    "!=": "notEqual",
}


@dataclass(frozen=True, slots=True)
class Name:
    """A variable in scope. `length` is that of an array, or 0."""

    text: str
    base: str
    size: int
    mediump: bool = False
    length: int = 0
    writable: bool = True


def type_name(base: str, size: int) -> str:
    return base if size == 1 else f"{_VECTOR_PREFIXES[base]}{size}"


class Expressions:
    """`names` is the scope. While `mediump` is set or clear, floats read are of that precision."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.names: list[Name] = []
        self.mediump = False

    def of(self, base: str, size: int, depth: int) -> str:
        """A value that is fit to store."""
        if base == "float":
            return self._within(*self._float(size, depth), STORED_BOUND)
        if base == "bool":
            return self._boolean(size, depth)
        return self._integer(base, size, depth)

    def index(self, length: int) -> str:
        if self.random.random() < 0.3:
            return str(self.random.randrange(length))
        scalars = [name for name in self.names if name.base in ("int", "uint") and not name.length]
        return f"uint({self._swizzled(self.random.choice(scalars), 1)}) % {length}u"

    def element(self, name: Name) -> str:
        return f"{name.text}[{self.index(name.length)}]" if name.length else name.text

    def _swizzled(self, name: Name, size: int) -> str:
        text = self.element(name)
        if name.size == 1:
            return text if size == 1 else f"{type_name(name.base, size)}({text})"
        if name.size == size and self.random.random() < 0.5:
            return text
        if size == 1 and self.random.random() < 0.04:
            return f"{text}[{self.index(name.size)}]"
        return text + "." + "".join(self.random.choices("xyzw"[: name.size], k=size))

    def _variable(self, base: str, size: int) -> str | None:
        names = [name for name in self.names if name.base == base]
        if base == "float" and self.random.random() < 0.97:
            names = [name for name in names if name.mediump == self.mediump]
        if not names:
            return None
        recent = names[-4:] if self.random.random() < 0.4 else names
        return self._swizzled(self.random.choice(recent), size)

    def _leaf(self, base: str, size: int) -> str:
        variable = self._variable(base, size) if self.random.random() < 0.85 else None
        if variable:
            return variable
        parts = [self._constant(base) for _ in range(size)]
        return parts[0] if size == 1 else f"{type_name(base, size)}({', '.join(parts)})"

    def _constant(self, base: str) -> str:
        random = self.random
        usual = random.random() < 0.75
        if base == "float":
            value = random.choice(_FLOAT_CONSTANTS) if usual else round(random.uniform(-4, 4), 3)
            return f"({value})" if str(value).startswith("-") else str(value)
        number = random.choice(_INTEGER_CONSTANTS) if usual else random.getrandbits(31)
        if base == "uint":
            return f"{number if usual else number * 2 + 1}u"
        return f"(-{number})" if random.random() < 0.2 else str(number)

    def _within(self, text: str, bound: float, limit: float) -> str:
        if bound <= limit:
            return text
        if bound > 4 * limit or self.random.random() < 0.3:
            return f"clamp({text}, {-limit}, {limit})"
        return f"({text} * {0.5 if bound <= 2 * limit else 0.25})"

    def _float_operand(self, size: int, depth: int) -> tuple[str, float]:
        text, bound = self._float(size, self.random.randrange(depth))
        return self._within(text, bound, _WORKING_BOUND), min(bound, _WORKING_BOUND)

    def _float(self, size: int, depth: int) -> tuple[str, float]:
        if depth == 0:
            return self._leaf("float", size), STORED_BOUND
        roll = self.random.random()
        if roll < 0.3:
            return self._special_float(size, depth)
        form, power, factor = self.random.choice(forms.STEPPED if roll < 0.34 else forms.SMOOTH)
        operands = {key: self._float_operand(size, depth) for key in "abc" if f"{{{key}}}" in form}
        bound = max(1.0, *(bound for _, bound in operands.values()))
        texts = {key: text for key, (text, _) in operands.items()}
        return form.format(T=type_name("float", size), **texts), factor * bound**power

    def _special_float(self, size: int, depth: int) -> tuple[str, float]:
        """Forms whose operands are not all of the result's type."""
        random, name = self.random, type_name("float", size)
        kind = random.choice(
            ("select", "select", "convert", "dot", "join", "matrix", *["vector"] * 2)
        )
        if kind == "convert":
            base = random.choice(("int", "uint", "bool"))
            source = self.of(base, size, depth - 1)
            if base == "bool":
                return f"{name}({source})", 1.0
            return f"({name}({source} & {base}(31)) * 0.125)", STORED_BOUND
        if kind == "vector":
            return self._part_of(random.choice(forms.VECTORS), size), STORED_BOUND
        width = random.randint(2, 4) if kind == "dot" else size
        a, a_bound = self._float_operand(width, depth)
        b, b_bound = self._float_operand(width, depth)
        if kind == "dot":
            return f"{name}(dot({a}, {b}))", width * a_bound * b_bound
        if kind == "matrix" and size > 1 and not self.mediump:
            return f"(mat{size}(transform) * {a})", size * a_bound * STORED_BOUND
        if kind == "join" and size > 1:
            parts = [self._float_operand(1, depth) for _ in range(size)]
            return f"{name}({', '.join(text for text, _ in parts)})", max(b for _, b in parts)
        return self._select(a, b, size, depth), max(a_bound, b_bound)

    def _part_of(self, form: str, size: int) -> str:
        vector = form.format(
            a=self._leaf("float", 4),
            b=self._leaf("float", 4),
            u=self._leaf("uint", 1),
            i=self._leaf("int", 2),
            map="medium_map" if self.mediump else "high_map",
        )
        return f"{vector}.{''.join(self.random.choices('xyzw', k=size))}"

    def _select(self, a: str, b: str, size: int, depth: int) -> str:
        if self.random.random() < 0.6:
            return f"({self._boolean(1, depth - 1)} ? {a} : {b})"
        return f"mix({a}, {b}, {self._boolean(size, depth - 1)})"

    def _integer(self, base: str, size: int, depth: int) -> str:
        if depth == 0:
            return self._leaf(base, size)
        random, name = self.random, type_name(base, size)
        a, b, c = (self._integer(base, size, random.randrange(depth)) for _ in range(3))
        roll = random.random()
        if roll < 0.1:
            return self._select(a, b, size, depth)
        if roll < 0.17:
            other = random.choice(("int", "uint", "bool"))
            return f"({a} + {name}({self.of(other, size, depth - 1)}))"
        if roll < 0.19:
            return f"({a} ^ {name}({type_name('int', size)}({self.of('float', size, 0)})))"
        if roll < 0.24:
            return f"({a} + {name}({self._part_of(random.choice(forms.WORDS), size)}))"
        offset = random.randrange(32)
        return random.choice(forms.INTEGER + forms.SIGNED * (base == "int")).format(
            a=a,
            b=b,
            c=c,
            T=name,
            n=f"({c} & {base}(31))" if random.random() < 0.4 else random.randrange(32),
            k=f"{base}({random.choice((1, 2, 3, 5, 7, 8, 10, 255, 641, 65536))})",
            d=f"(({b} & {base}(255)) + {base}(1))",
            p=a if base == "uint" else f"({a} & 0x7FFFFFFF)",
            field=f"{offset}, {random.randint(0, 32 - offset)}",
        )

    def _boolean(self, size: int, depth: int) -> str:
        random = self.random
        roll = random.random()
        if roll < 0.1 and (variable := self._variable("bool", size)):
            return variable
        if depth and roll < 0.45:
            if size > 1:
                return f"not({self._boolean(size, depth - 1)})"
            if roll < 0.2:
                return f"{random.choice(('any', 'all'))}({self._boolean(3, depth - 1)})"
            a, b = self._boolean(1, depth - 1), self._boolean(1, depth - 1)
            return f"({random.choice(('', '!'))}{a} {random.choice(('&&', '||', '^^'))} {b})"
        base = random.choice(("float", "int", "uint"))
        operator = random.choice(list(_COMPARISONS)[: 4 if base == "float" else 6])
        a, b = self.of(base, size, min(depth, 1)), self.of(base, size, 0)
        if operator in ("==", "!="):  # Whole words would hardly ever be equal.
            a, b = f"({a} & {base}(3))", f"({b} & {base}(3))"
        return f"({a} {operator} {b})" if size == 1 else f"{_COMPARISONS[operator]}({a}, {b})"
