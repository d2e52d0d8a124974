"""Checks the names in a scene or on the command line against those of the program."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Final

from asbru.execute.gl.uniforms import split_index
from asbru.execute.scenes.scene import Scene
from asbru.source.diagnostics import SourceError
from asbru.source.interface import ProgramInterface

_MOST_LISTED: Final = 40
_IDENTIFIER: Final = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_COMMENT: Final = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


def identifiers(text: str) -> set[str]:
    """The identifiers outside comments, whether or not the preprocessor keeps them."""
    return set(_IDENTIFIER.findall(_COMMENT.sub(" ", text)))


def uniform_names(interface: ProgramInterface) -> list[str]:
    members = [member.name for block in interface.uniform_blocks for member in block.members]
    return members + [each.name for each in (*interface.samplers, *interface.images)]


def listed(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    rest = len(unique) - _MOST_LISTED
    return ", ".join(unique[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def unknown_name(kind: str, name: str, known: Collection[str]) -> SourceError:
    """An error that lists the names that exist, the most alike first."""
    alike = difflib.get_close_matches(name, known)
    return SourceError(
        f"the program has no {kind} '{name}'; it has {listed([*alike, *known]) or 'none'}"
    )


def scene_warnings(scene: Scene, interface: ProgramInterface, source: set[str]) -> Iterator[str]:
    """What in a scene has no effect, on this or any other variant of the program.

    `source` has the identifiers of the program's text, so a name under an `#ifdef` is known.
    """
    for key in scene.unknown_keys:
        yield f"the scene's key '{key}' means nothing, and is ignored"
    if scene.expected is not None and scene.check is not None and "1" not in scene.check:
        yield "the scene's `check` leaves no pixel to compare"
    attributes = [each.name for each in interface.attributes]
    present = {*attributes, *uniform_names(interface)}
    tables: dict[str, Iterable[str]]
    tables = {"attribute": scene.attributes, "uniform": scene.uniforms, "sampler": scene.textures}
    for kind, table in tables.items():
        for name in table:
            parts = _IDENTIFIER.findall(name)
            is_present = name in present or split_index(name)[0] in present
            # A binary has no source, and remembers only the outer names of unused uniforms.
            is_declared = parts and (
                source.issuperset(parts) if source else parts[0] in interface.unused
            )
            if not is_present and not is_declared:
                yield f"the scene sets the {kind} '{name}', which the source does not declare"
