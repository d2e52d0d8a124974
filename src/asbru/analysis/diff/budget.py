"""A team's limits on what a shader may cost, from `asbru.toml` or `pyproject.toml`."""

from __future__ import annotations

import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from asbru.analysis.diff.figures import Figures, Subject
from asbru.isa.gpus import find_gpu
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.files import read_text


class Limit(Struct, forbid_unknown_fields=True):
    """`files`, `stage` and `core` choose shaders; the other fields are the most they may take."""

    files: str = "*"
    stage: Literal["vertex", "fragment", "compute"] | None = None
    core: str | None = None
    cycles: Annotated[float, Meta(ge=0)] | None = None
    registers: Annotated[int, Meta(ge=0)] | None = None
    spills: Annotated[int, Meta(ge=0)] | None = None


class Budget:
    def __init__(self, path: Path, limits: list[Limit]) -> None:
        self.path = path
        self._limits = limits

    def covers(self, subject: Subject) -> list[Limit]:
        """`files` is a pattern for the path from the budget's own folder."""
        paths = [Path(name).resolve() for name in subject.paths]
        folder = self.path.resolve().parent
        names = [
            path.relative_to(folder).as_posix() for path in paths if path.is_relative_to(folder)
        ]
        return [
            limit
            for limit in self._limits
            if limit.stage in (None, subject.stage)
            and (limit.core is None or find_gpu(limit.core).name == subject.core)
            and (limit.files == "*" or any(fnmatchcase(name, limit.files) for name in names))
        ]

    def breaches(self, subject: Subject, new: Figures, old: Figures | None) -> list[str]:
        """A shader that was over already fails only if it gets worse, so a budget can come late."""
        found = []
        for limit in self.covers(subject):
            for name, most in (
                ("cycles", limit.cycles),
                ("registers", limit.registers),
                ("spills", limit.spills),
            ):
                if most is not None and _amount(new, name) > max(
                    most, _amount(old, name) if old else 0
                ):
                    found.append(f"{_amount(new, name):.4g} {name}, over the budget of {most:g}")
        return found


def _amount(figures: Figures, name: str) -> float:
    return {
        "cycles": figures.cycles.most,
        "registers": figures.registers,
        "spills": figures.spills,
    }[name]


def find_budget(start: Path) -> Budget | None:
    """The nearest one in the folder of `start` or above it, within its repository."""
    start = start.resolve()
    for folder in [start, *start.parents]:
        for name, keys in (("asbru.toml", ()), ("pyproject.toml", ("tool", "asbru"))):
            if (folder / name).is_file() and (budget := _read(folder / name, keys)):
                return budget
        if (folder / ".git").exists():
            break
    return None


def _read(path: Path, keys: tuple[str, ...]) -> Budget | None:
    text = read_text(path).text
    if keys and "asbru" not in text:
        return None
    try:
        table = tomllib.loads(text)
        for key in keys:
            table = msgspec.convert(table.get(key, {}), dict[str, object])
        found = msgspec.convert(table, _Settings).budget
        limits = found if isinstance(found, list) else [found]
        for limit in limits:
            find_gpu(limit.core or "g52")
    except (ValueError, SourceError) as error:
        raise SourceError(f"cannot read the budget: {error}", whole_file(str(path))) from None
    return Budget(path, limits) if limits else None


class _Settings(Struct, forbid_unknown_fields=True):
    budget: Limit | list[Limit] = []
