"""Assembly text to a program: comments, directives, and the metadata that code implies."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Final, TypeVar

import msgspec

from asbru.isa.architecture import Assembler, architecture_of
from asbru.isa.binary import Program
from asbru.isa.environment import Environment, environment_of
from asbru.isa.errors import IsaError
from asbru.isa.gpus import DEFAULT_GPU, Gpu, find_gpu
from asbru.isa.listing import NOT_COUNTED
from asbru.isa.metadata import ComputeInfo, Pilot, Shader, VertexInfo
from asbru.isa.syntax import TEXT_VERSION, parse_integer
from asbru.source.diagnostics import Diagnostic, Position, SourceError, SourceFile, whole_file
from asbru.source.interface import ProgramInterface, check_interface
from asbru.source.stages import STAGES

_Value = TypeVar("_Value")

_STRING_OR_COMMENT: Final = re.compile(r'"(?:[^"\\\n]|\\.)*"?|//.*|;.*|/\*(?s:.*?)(?:\*/|\Z)')
_FIELDS: Final = {info.name: info.type for info in msgspec.structs.fields(Shader)}
_NOT_SETTABLE: Final = ("code", "stage", "arch", "gpu_id")


@dataclass
class Assembly:
    """`warnings` are the rules that the code breaks although it can be encoded."""

    program: Program
    warnings: list[Diagnostic]


@dataclass
class _Draft:
    """A shader being read. `programs` holds the entry and the end of each, with its lines."""

    shader: Shader
    declared: bool
    given: set[str] = field(default_factory=set)
    code: bytearray = field(default_factory=bytearray)
    pilot_code: bytearray | None = None
    varying_offset: int | None = None
    programs: list[tuple[int, bytes, Assembler]] = field(default_factory=list)


def assemble(text: str, name: str = "<text>", gpu: Gpu = DEFAULT_GPU) -> Program:
    """Raises SourceError for what cannot be encoded. A `.core` line overrides `gpu`."""
    return _Reader(SourceFile(name, text), gpu).read()


def assemble_and_check(text: str, name: str = "<text>", gpu: Gpu = DEFAULT_GPU) -> Assembly:
    reader = _Reader(SourceFile(name, text), gpu)
    return Assembly(reader.read(), reader.check())


def _blank_comment(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith('"') else re.sub(r"[^\n]", " ", found[0])


def _from_json(text: str, kind: type[_Value]) -> _Value:
    try:
        return msgspec.json.decode(text, type=kind)
    except (ValueError, RecursionError) as error:
        raise IsaError(str(error)) from None


def _read_interface(text: str) -> ProgramInterface:
    interface = _from_json(text, ProgramInterface)
    try:
        check_interface(interface)
    except ValueError as error:
        raise IsaError(str(error)) from None
    return interface


class _Reader:
    def __init__(self, file: SourceFile, gpu: Gpu) -> None:
        self._file = file
        self._gpu = gpu
        self._interface = ProgramInterface()
        self._drafts: list[_Draft] = []
        self._code = architecture_of(gpu).assembler()

    def read(self) -> Program:
        text = _STRING_OR_COMMENT.sub(_blank_comment, self._file.text)
        for number, raw in enumerate(text.split("\n"), 1):
            if not (line := raw.strip()):
                continue
            position = Position(self._file, number, len(raw) - len(raw.lstrip()) + 1)
            try:
                if line.startswith("."):
                    self._directive(*[*line.split(None, 1), ""][:2])
                else:
                    self._draft()
                    self._code.add_line(line, position)
            except IsaError as error:
                raise SourceError(error.explanation(), position) from None
        self._draft()
        self._end_program()
        shaders = [self._finish(draft) for draft in self._drafts]
        return Program(self._gpu.short_name, shaders, self._interface)

    def check(self) -> list[Diagnostic]:
        warnings = []
        for draft in self._drafts:
            parts = {part.offset: part for part in draft.shader.parts() if draft.declared}
            for offset, code, source in draft.programs:
                part = parts.get(offset)
                environment = (
                    environment_of(draft.shader, part, self._gpu) if part else Environment()
                )
                for error in architecture_of(self._gpu).check(code, environment):
                    warnings.append(Diagnostic(error.explanation(), source.position_of(error)))
        return warnings

    def _draft(self) -> _Draft:
        if not self._drafts:
            self._drafts.append(_Draft(Shader(), declared=False))
        return self._drafts[-1]

    def _directive(self, name: str, argument: str) -> None:
        if name == ".version":
            if parse_integer(argument) != TEXT_VERSION:
                raise IsaError(f"this asbru reads version {TEXT_VERSION} of assembly text")
        elif name == ".core":
            self._choose_core(argument)
        elif name == ".interface":
            self._interface = _read_interface(argument)
        elif name == ".shader":
            if argument not in STAGES:
                raise IsaError(f"the stages are {', '.join(STAGES)}")
            self._end_program()
            self._drafts.append(_Draft(Shader(stage=argument), declared=True))
        elif name == ".set":
            self._set(*[*argument.split(None, 1), "", ""][:2])
        elif name == ".local_size":
            sizes = [parse_integer(word) for word in argument.replace(",", " ").split()]
            if not 1 <= len(sizes) <= 3 or not 1 <= min(sizes) <= max(sizes) < 1 << 16:
                raise IsaError("expected one to three sizes, each from 1 to 65535")
            x, y, z = [*sizes, 1, 1][:3]
            self._draft().shader.cs = ComputeInfo((x, y, z))
        else:
            self._layout_directive(name, argument)

    def _layout_directive(self, name: str, argument: str) -> None:
        if name not in (".part", ".unpadded", ".varying", ".pilot", ".bytes"):
            raise IsaError(f"unknown directive '{name}'")
        if argument and name != ".bytes":
            raise IsaError(f"{name} takes no argument")
        draft = self._draft()
        self._end_program(padded=name != ".unpadded")
        if name == ".varying":
            if draft.shader.stage != "vertex" or draft.varying_offset is not None:
                raise IsaError("a vertex shader, and no other, may have one .varying program")
            draft.varying_offset = len(draft.code)
        elif name == ".pilot":
            draft.pilot_code = draft.pilot_code or bytearray()
        elif name == ".bytes":
            if not re.fullmatch(r"(?:[0-9a-fA-F]{2} *)+", argument):
                raise IsaError("expected pairs of hex digits")
            self._output().extend(bytes.fromhex(argument))

    def _choose_core(self, name: str) -> None:
        if self._drafts:
            raise IsaError(".core must come before any shader")
        try:
            self._gpu = find_gpu(name)
        except SourceError as error:
            raise IsaError(str(error)) from None
        self._code = architecture_of(self._gpu).assembler()

    def _set(self, name: str, value: str) -> None:
        settable = [known for known in _FIELDS if known not in _NOT_SETTABLE]
        if name not in settable:
            raise IsaError(f"expected .set FIELD JSON, with one of: {', '.join(settable)}")
        setattr(self._draft().shader, name, _from_json(value, _FIELDS[name]))
        self._draft().given.add(name)

    def _output(self) -> bytearray:
        draft = self._draft()
        return draft.code if draft.pilot_code is None else draft.pilot_code

    def _end_program(self, padded: bool = True) -> None:
        if not self._drafts:
            return
        draft, source = self._drafts[-1], self._code
        if not draft.declared and not draft.programs:
            draft.shader.stage = source.guess_stage()
        code = source.finish(padded, draft.shader.stage == "fragment")
        if code:
            draft.programs.append(
                (len(draft.code) if draft.pilot_code is None else -1, code, source)
            )
            self._output().extend(code)
        self._code = architecture_of(self._gpu).assembler()

    def _finish(self, draft: _Draft) -> Shader:
        shader = draft.shader
        shader.arch, shader.gpu_id = self._gpu.arch, self._gpu.product_id
        shader.code = draft.code.hex()
        if draft.varying_offset is not None:
            shader.vs = shader.vs or VertexInfo(secondary_work_reg_count=64)
            shader.vs.idvs = shader.vs.secondary_enable = True
            shader.vs.secondary_offset = draft.varying_offset
        elif shader.vs is not None:
            shader.vs.secondary_enable = False
        if draft.pilot_code is not None:
            shader.pilot = shader.pilot or Pilot()
            shader.pilot.code = draft.pilot_code.hex()
        elif shader.pilot is not None:
            raise SourceError("`.set pilot` needs a .pilot program", whole_file(self._file.name))
        stated = shader.stats
        architecture_of(self._gpu).infer_metadata(shader, draft.given)
        for known, counted in zip(stated, shader.stats, strict=False):
            for name in NOT_COUNTED:
                setattr(counted, name, getattr(known, name))
        return shader
