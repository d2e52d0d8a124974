"""Tells a module for OpenGL from one for Vulkan.

SPIR-V has no field that says which, so this looks for something that Vulkan forbids. A module
with no such thing is valid for both, and is taken as Vulkan's.
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.shapes import innermost
from asbru.frontend.spirv.binary.module import Module
from asbru.nir.ir import Variable
from asbru.source import types

_OPENGL_MODES: Final = ("OriginLowerLeft", "PixelCenterInteger")


def is_for_opengl(module: Module, modes: list[str], variables: list[Variable]) -> bool:
    return (
        "client opengl" in module.tool_notes
        or any(mode in _OPENGL_MODES for mode in modes)
        or any(_is_opengl_variable(variable) for variable in variables)
    )


def _is_opengl_variable(variable: Variable) -> bool:
    if variable.mode != "uniform" or variable.name == "gl_ViewIndex":
        return variable.name in ("gl_VertexID", "gl_InstanceID")
    element = innermost(variable.type)
    return element is types.ATOMIC_UINT or not element.is_opaque
