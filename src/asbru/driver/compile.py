"""The compiler's pipeline, from the files of one program to its binary."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from asbru.backend.contract import breaches
from asbru.driver.errors import InternalError
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.driver.read import read_shaders
from asbru.isa.binary import Program
from asbru.isa.metadata import Shader as CompiledShader
from asbru.nir.ir import Shader
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.interface import ProgramInterface

if TYPE_CHECKING:
    from asbru.backend.mir.ir import Program as MachineProgram
    from asbru.passes.program import Extension

AfterPass = Callable[[str, "Shader | MachineProgram"], None]
"""Called with a pass's name and the NIR or machine IR that it made. Later passes change that."""


@dataclass
class Compilation:
    """A program on its way through the pipeline."""

    input: Input
    options: Options
    after_pass: AfterPass | None
    shaders: list[Shader]
    interface: ProgramInterface
    compiled: list[CompiledShader]
    extension: Extension | None = None

    def observe(self, name: str, shader: Shader) -> None:
        if self.options.validate:
            _validate(name, shader)
        if self.after_pass is not None:
            self.after_pass(name, shader)

    def program(self) -> Program:
        return Program(self.options.gpu.short_name, self.compiled, self.interface)


def _read(state: Compilation) -> None:
    state.shaders = read_shaders(state.input, state.options)
    for shader in state.shaders:
        state.observe("front_end", shader)


def _inline(state: Compilation) -> None:
    from asbru.passes.control.inline import inline_functions

    for shader in state.shaders:
        inline_functions(shader)
        state.observe("inline", shader)


def _link(state: Compilation) -> None:
    from asbru.frontend.link.program import link

    state.interface = link(state.shaders, state.options.state)
    for shader in state.shaders:
        state.observe("link", shader)


def _optimise(state: Compilation) -> None:
    from asbru.passes.pipeline import optimise_program
    from asbru.passes.program import Linked

    observed = state.options.validate or state.after_pass is not None
    observe = state.observe if observed else None
    optimise_program(
        Linked(state.shaders, state.interface, state.extension), state.options.level, observe
    )


def _generate_code(state: Compilation) -> None:
    from asbru.backend.compile import compile_program

    settings = state.options.back_end_settings()
    state.compiled = compile_program(state.shaders, state.interface, settings, state.after_pass)
    state.shaders = []


def _check_code(state: Compilation) -> None:
    for breach in breaches(state.program()):
        raise InternalError(breach)
    if state.options.validate:
        from asbru.isa.architecture import architecture_of

        for shader in state.compiled:
            for violation in architecture_of(state.options.gpu).check_shader(shader):
                raise InternalError(f"the {shader.stage} shader's code is illegal: {violation}")


PIPELINE: dict[str, Callable[[Compilation], None]] = {
    "read": _read,
    "inline": _inline,  # Linking needs to see which variables `main` really uses.
    "link": _link,
    "optimise": _optimise,
    "generate_code": _generate_code,
    "check_code": _check_code,
}


def link_input(
    program: Input, options: Options, after_pass: AfterPass | None = None
) -> Compilation:
    """Stop at linked, unoptimised NIR: see `shaders` and `interface`."""
    state = Compilation(program, options, after_pass, [], ProgramInterface(), [])
    return run_steps(state, ("read", "inline", "link"))


def optimise_input(
    program: Input, options: Options, after_pass: AfterPass | None = None
) -> Compilation:
    """Stop at the NIR that the back end would get."""
    return run_steps(link_input(program, options, after_pass), ("optimise",))


def compile_input(program: Input, options: Options, after_pass: AfterPass | None = None) -> Program:
    """Raises SourceError if the input is wrong; any other exception is a bug."""
    return finish_compiling(link_input(program, options, after_pass))


def finish_compiling(linked: Compilation) -> Program:
    """Take what `link_input` gave, changed or not, the rest of the way. It is consumed."""
    return run_steps(linked, ("optimise", "generate_code", "check_code")).program()


def run_steps(state: Compilation, names: Sequence[str]) -> Compilation:
    try:
        for name in names:
            PIPELINE[name](state)
    except SourceError as error:
        first, *rest = error.diagnostics
        if first.position.file.name:
            raise
        raise SourceError(first.message, whole_file(state.input.name), rest) from None
    return state


def _validate(name: str, shader: Shader) -> None:
    from asbru import nir

    try:
        nir.validate(shader)
    except nir.ValidationError as error:
        raise InternalError(f"the NIR is invalid after {name}: {error}") from error
