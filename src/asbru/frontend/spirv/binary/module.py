"""A module sorted into its parts: entry points, names, decorations, declarations and functions."""

from __future__ import annotations

from typing import Final, TypeAlias

from asbru.frontend.spirv.binary.capabilities import check_capability
from asbru.frontend.spirv.binary.decode import Instruction, error_at, split
from asbru.frontend.spirv.binary.enumerations import DECORATIONS
from asbru.source.diagnostics import Position, SourceFile, whole_file

# A decoration's name, and its first operand or 0.
Decorations: TypeAlias = dict[str, int]

WHOLE: Final = -1
_NO_DECORATIONS: Final[Decorations] = {}
# An extension acts only through the capabilities, decorations and instructions that it brings.
_IGNORED: Final = ("Nop", "SourceExtension", "Extension", "DecorationGroup")
_ANNOTATIONS: Final = (
    "Decorate",
    "DecorateId",
    "DecorateString",
    "MemberDecorate",
    "MemberDecorateString",
    "GroupDecorate",
    "GroupMemberDecorate",
)
_TERMINATORS: Final = (
    "Branch",
    "BranchConditional",
    "Switch",
    "Kill",
    "TerminateInvocation",
    "Return",
    "ReturnValue",
    "Unreachable",
)
_DEBUG_INFO: Final = "NonSemantic.Shader.DebugInfo.100"
_DEBUG_SOURCE: Final = 35
_DEBUG_LINE: Final = 103


class BasicBlock:
    __slots__ = ("body", "label", "merge", "phis", "terminator")

    def __init__(self, start: Instruction) -> None:
        self.label = start.word(0)
        self.phis: list[Instruction] = []
        self.body: list[Instruction] = []
        self.merge: Instruction | None = None
        self.terminator = start


class Routine:
    """An `OpFunction`. The first of its blocks is the entry."""

    __slots__ = ("blocks", "declaration", "parameters")

    def __init__(self, declaration: Instruction) -> None:
        self.declaration = declaration
        self.parameters: list[Instruction] = []
        self.blocks: dict[int, BasicBlock] = {}


class Module:
    """`sources` holds texts that the caller already has, by the names that `OpString` gives."""

    def __init__(self, data: bytes, name: str, sources: dict[str, SourceFile]) -> None:
        self.file = whole_file(name)
        self.word_count = len(data) // 4
        self.memory_model: Instruction | None = None
        self.entry_points: list[Instruction] = []
        self.modes: list[Instruction] = []
        self.imports: dict[int, str] = {}
        self.declarations: list[Instruction] = []
        self.routines: dict[int, Routine] = {}
        self.tool_notes = ""  # How the module was made, if its compiler says.
        self.has_non_uniform = False
        self._capabilities: list[Instruction] = []
        self._annotations: list[Instruction] = []
        self._names: dict[tuple[int, int], str] = {}
        self._decorations: dict[tuple[int, int], Decorations] = {}
        self._known_sources = sources
        self._strings: dict[int, str] = {}
        self._files: dict[int, SourceFile] = {}
        self._texts: list[tuple[SourceFile, list[str]]] = []
        self._small_constants: dict[int, int] = {}
        self._position = self.file
        self._routine: Routine | None = None
        self._block: BasicBlock | None = None
        for instruction in split(data, name):
            instruction.position = self._position
            if not self._annotate(instruction):
                self._file(instruction)
        if self._routine is not None or not self.routines:
            raise error_at(self.word_count, "the module is cut short", self.file)
        for file, pieces in self._texts:
            file.text = file.text or "".join(pieces)
        # A refused capability explains more than a decoration that it brings, so it goes first.
        for capability in self._capabilities:
            check_capability(capability, len(self.entry_points) > 1)
        for annotation in self._annotations:
            if annotation.name.startswith("Group"):
                self._apply_group(annotation)
            else:
                self._decorate(annotation)

    def name(self, id: int, member: int = WHOLE) -> str:
        return self._names.get((id, member), "")

    def decorations(self, id: int, member: int = WHOLE) -> Decorations:
        return self._decorations.get((id, member), _NO_DECORATIONS)

    def _annotate(self, i: Instruction) -> bool:
        """Records debug information and decorations. Returns whether `i` was one of those."""
        name = i.name
        if name == "Line":
            self._move_to(i.word(0), i.word(1), i.word(2))
        elif name == "NoLine":
            self._position = self.file
        elif name == "Name":
            self._names[i.word(0), WHOLE] = i.text(1)[0]
        elif name == "MemberName":
            self._names[i.word(0), i.word(1)] = i.text(2)[0]
        elif name in _ANNOTATIONS:
            self._annotations.append(i)
        elif name == "ModuleProcessed":
            self.tool_notes += i.text(0)[0]
        elif name in ("String", "Source", "SourceContinued"):
            self._note_source(i)
        elif name == "ExtInst" and self.imports.get(i.word(2), "").startswith("NonSemantic."):
            if self.imports[i.word(2)] == _DEBUG_INFO:
                self._note_debug_info(i)
        else:
            return name in _IGNORED
        return True

    def _decorate(self, i: Instruction) -> None:
        index = 2 if i.name.startswith("Member") else 1
        kind = DECORATIONS.accept(i, i.word(index))
        if kind:
            target = (i.word(0), i.word(1) if index == 2 else WHOLE)
            operand = i.words[index + 1] if len(i.words) > index + 1 else 0
            self._decorations.setdefault(target, {})[kind] = operand
            self.has_non_uniform = self.has_non_uniform or kind == "NonUniform"

    def _apply_group(self, i: Instruction) -> None:
        group = self.decorations(i.word(0))
        by_member = i.name == "GroupMemberDecorate"
        for index in range(1, len(i.words), 2 if by_member else 1):
            target = (i.word(index), i.word(index + 1) if by_member else WHOLE)
            self._decorations.setdefault(target, {}).update(group)

    def _source_file(self, id: int) -> SourceFile:
        if id not in self._files:
            name = self._strings.get(id) or self.file.file.name
            self._files[id] = self._known_sources.get(name) or SourceFile(name)
        return self._files[id]

    def _move_to(self, file: int, line: int, column: int) -> None:
        self._position = Position(self._source_file(file), line, max(column, 1))

    def _note_source(self, i: Instruction) -> None:
        if i.name == "String":
            self._strings[i.word(0)] = i.text(1)[0]
        elif i.name == "SourceContinued" and self._texts:
            self._texts[-1][1].append(i.text(0)[0])
        elif i.name == "Source" and len(i.words) > 3:
            # glslang puts notes on how it was run before the text, and ends them with `#line 1`.
            text = i.text(3)[0]
            if text.startswith("// OpModuleProcessed"):
                self.tool_notes, _, text = text.partition("#line 1\n")
            self._texts.append((self._source_file(i.word(2)), [text]))

    def _note_debug_info(self, i: Instruction) -> None:
        if i.word(3) == _DEBUG_SOURCE:
            file = self._files[i.word(1)] = self._source_file(i.word(4))
            self._texts.append((file, [self._strings.get(id, "") for id in i.words[5:6]]))
        elif i.word(3) == _DEBUG_LINE:
            line, column = [self._small_constants.get(i.word(index), 0) for index in (5, 7)]
            self._move_to(i.word(4), line, column)

    def _file(self, i: Instruction) -> None:
        if self._block is not None:
            self._file_in_block(i, self._block)
        elif self._routine is not None:
            self._file_in_routine(i, self._routine)
        elif i.name == "Function":
            self._routine = self.routines[i.word(1)] = Routine(i)
        elif i.name == "Capability":
            self._capabilities.append(i)
        elif i.name == "MemoryModel":
            self.memory_model = i
        elif i.name == "EntryPoint":
            self.entry_points.append(i)
        elif i.name in ("ExecutionMode", "ExecutionModeId"):
            self.modes.append(i)
        elif i.name == "ExtInstImport":
            self.imports[i.word(0)] = i.text(1)[0]
        else:
            if i.name == "Constant":
                self._small_constants[i.word(1)] = i.word(2)
            self.declarations.append(i)

    def _file_in_routine(self, i: Instruction, routine: Routine) -> None:
        if i.name == "FunctionParameter":
            routine.parameters.append(i)
        elif i.name == "Label" and i.word(0) not in routine.blocks:
            self._block = routine.blocks[i.word(0)] = BasicBlock(i)
        elif i.name == "FunctionEnd" and routine.blocks:
            self._routine, self._position = None, self.file
        else:
            raise i.error("a new block should start here")

    def _file_in_block(self, i: Instruction, block: BasicBlock) -> None:
        if i.name in _TERMINATORS:
            block.terminator, self._block = i, None
        elif i.name in ("LoopMerge", "SelectionMerge"):
            block.merge = i
        elif i.name == "Phi":
            block.phis.append(i)
        elif i.name in ("Label", "Function", "FunctionEnd"):
            raise i.error("the block before has no end")
        else:
            block.body.append(i)
