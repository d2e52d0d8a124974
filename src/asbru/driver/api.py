"""The functions behind `asbru.compile` and its neighbours."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from asbru.driver.batch import run_batch
from asbru.driver.cache import compile_cached
from asbru.driver.errors import InternalError
from asbru.driver.inputs import Input, InputFile, find_inputs
from asbru.driver.options import Options
from asbru.isa.binary import Program, load_program, save_program
from asbru.isa.gpus import find_gpu
from asbru.source.diagnostics import SourceError
from asbru.source.files import decode_text, read_bytes, write_file

if TYPE_CHECKING:
    from concurrent.futures import Executor

AnyPath = str | PathLike[str]
Source = AnyPath | Sequence[AnyPath] | Mapping[str, str | bytes]


def compile(source: Source, options: Options | None = None) -> Program:
    """Compile one program: a file, several files to link, or a mapping of names to contents.

    Names act as file names, so `compile({"a.frag": text})` compiles a fragment shader.
    Raises SourceError if the input is wrong.
    """
    return compile_cached(program_input(source), options or Options(), use_cache=False)


def program_input(source: Source) -> Input:
    if isinstance(source, Mapping):
        files = [
            InputFile(name, data.encode() if isinstance(data, str) else data)
            for name, data in source.items()
        ]
    else:
        paths = [source] if isinstance(source, str | PathLike) else source
        files = [InputFile(str(Path(path))) for path in paths]
    if not files:
        raise SourceError("there is nothing to compile")
    return Input(" + ".join(file.path for file in files), tuple(files))


def compile_batch(
    paths: Iterable[AnyPath],
    options: Options | None = None,
    *,
    jobs: int = 0,
    executor: Executor | None = None,
    cache: bool = True,
) -> Iterator[tuple[str, Program | Exception]]:
    """Compile each program in files and folders; yield its name and its binary or its error.

    Results come in order, as they are ready. The work runs in `jobs` processes (0 is one for each
    core), or on any `executor`, where `jobs` says how many workers to keep busy.
    """
    inputs = find_inputs([Path(path) for path in paths])
    work = functools.partial(compile_cached, options=options or Options(), use_cache=cache)
    for program, compiled, failure in run_batch(work, inputs, jobs, executor):
        if failure is not None:
            yield (
                program.name,
                (InternalError if failure.internal else SourceError)(failure.message),
            )
        elif compiled is not None:
            yield program.name, compiled


def assemble(text: str, core: str = "g52") -> Program:
    """Assemble a listing or hand-written code. A `.core` line in the text overrides `core`."""
    from asbru.isa.assemble import assemble as assemble_text

    return assemble_text(decode_text(text.encode(errors="replace")), gpu=find_gpu(core))


def disassemble(binary: Program | bytes, core: str = "g52") -> str:
    """The text of a program, a container or bare code for `core`. It assembles to those bytes."""
    from asbru.isa.listing import format_program, list_binary

    if isinstance(binary, Program):
        return format_program(binary)
    return "\n".join(list_binary(binary, "", find_gpu(core), check=False).lines)


def load(path: AnyPath) -> Program:
    """Read a container, such as `asbru compile` writes."""
    return load_program(read_bytes(Path(path)), str(path))


def save(program: Program, path: AnyPath) -> None:
    """Write a container, whole or not at all."""
    write_file(Path(path), save_program(program))
