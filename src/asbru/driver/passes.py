"""Runs a given list of passes, for `asbru opt` and the workbench."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from asbru import nir
from asbru.driver.errors import InternalError
from asbru.passes.registry import PASSES


def run_passes(shader: nir.Shader, passes: Iterable[str | Callable[[nir.Shader], bool]]) -> bool:
    """Runs asbru's passes by name, and your own; returns whether any changed the shader.

    The shader is validated first and after each pass.
    """
    nir.validate(shader)
    changed = False
    for step in passes:
        if isinstance(step, str) and step not in PASSES:
            raise ValueError(f"no pass is called {step!r}; there are {', '.join(PASSES)}")
        changed = (PASSES[step] if isinstance(step, str) else step)(shader) or changed
        try:
            nir.validate(shader)
        except nir.ValidationError as error:
            if not isinstance(step, str):
                raise
            raise InternalError(f"the NIR is invalid after {step}: {error}") from error
    return changed
