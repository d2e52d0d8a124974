"""The rules of fragment shaders: helper lanes, the order of the epilogue, and blending."""

from __future__ import annotations

from typing import Final

from asbru.isa import abi
from asbru.isa.environment import Environment
from asbru.isa.valhall.abi import BLEND_CALL_LENGTH, blend_call
from asbru.isa.valhall.errors import Rule, ValhallError
from asbru.isa.valhall.flow import DISCARD, END, slots_waited
from asbru.isa.valhall.graph import Graph
from asbru.isa.valhall.instruction import REGISTER, Instruction

_TILE_SLOTS: Final = 1 << abi.DEPTH_SLOT | 1 << abi.COLOUR_SLOT
# What a path has been through, as bits that are united where paths meet.
_UNTESTED: Final = 1
_TESTED: Final = 2
_BLENDED: Final = 4
# The source that holds the coverage mask.
_COVERAGE_SOURCES: Final = {"ATEST": 0, "ZS_EMIT": 2, "BLEND": 1}


def needs_helpers(instruction: Instruction) -> bool:
    """Whether it looks at the other lanes of its quad."""
    if instruction.form.name == "TEX_GRADIENT":
        return not instruction.has("derivative_enable")
    computes_lod = instruction.modifier("lod_mode").startswith("computed")
    return computes_lod or instruction.form.mnemonic == "CLPER"


def blend_target(instruction: Instruction) -> int:
    """The render target whose descriptor a BLEND reads, or -1."""
    name = instruction.sources[0].special_name() if instruction.form.name == "BLEND" else ""
    return int(name[-1]) if name.startswith("blend_descriptor") else -1


def check_fragment_rules(graph: Graph, environment: Environment) -> list[ValhallError]:
    errors = _check_helpers(graph, environment)
    if environment.stage == "fragment":
        errors += _check_tile_waits(graph) + _check_order(graph) + _check_blends(graph)
    return errors


def _check_helpers(graph: Graph, environment: Environment) -> list[ValhallError]:
    program, errors = graph.program, []
    if environment.stage not in ("fragment", ""):
        reason = "only a fragment shader has the flow `discard`"
        ending = [index for index, each in enumerate(program) if each.flow == DISCARD]
        return [ValhallError(reason, Rule.HELPER_LANES, index) for index in ending]
    needs = [needs_helpers(instruction) for instruction in program]
    if True not in needs and not any(each.has("skip") for each in program):
        return []
    if True in needs and not environment.keeps_helpers:
        reason = "this needs helper lanes, so the shader must set `contains_barrier`"
        errors.append(ValhallError(reason, Rule.HELPERS_DECLARED, needs.index(True)))

    def wanted_before(index: int, wanted: int) -> int:
        wanted = 0 if program[index].flow == DISCARD else wanted
        if needs[index] or program[index].form.is_branch or wanted & graph.writes[index]:
            return wanted & ~graph.definitions[index] | graph.reads[index]
        return wanted

    needed_later = graph.backward(lambda index, later: later | int(needs[index]))
    wanted_after = graph.backward(wanted_before)
    for index, instruction in enumerate(program):
        if instruction.flow == DISCARD and needed_later[index]:
            reason = "`discard` ends the helper lanes that a later instruction needs"
            errors.append(ValhallError(reason, Rule.HELPER_LANES, index))
        is_wanted = wanted_after[index] & graph.writes[index] and instruction.flow != DISCARD
        if instruction.has("skip") and is_wanted:
            reason = "`skip` gives helper lanes no result, but a later instruction needs theirs"
            errors.append(ValhallError(reason, Rule.SKIP, index))
    return errors


def _check_tile_waits(graph: Graph) -> list[ValhallError]:
    program, errors = graph.program, []
    unwaited = graph.forward(_TILE_SLOTS, lambda at, state: state & ~slots_waited(program[at].flow))
    for index, instruction in enumerate(program):
        name = instruction.form.name
        if name in ("ATEST", "ZS_EMIT"):
            if unwaited[index] >> abi.DEPTH_SLOT & 1 or instruction.slot != 0:
                reason = f"{name} uses slot 0, and comes after a wait for slot 6"
                errors.append(ValhallError(reason, Rule.ATEST_WAITS, index))
        elif name in ("BLEND", "LD_TILE", "ST_TILE") and unwaited[index]:
            reason = f"{name} comes after a wait for slots 6 and 7"
            errors.append(ValhallError(reason, Rule.TILE_WAITS, index))
    return errors


def _check_order(graph: Graph) -> list[ValhallError]:
    program, errors = graph.program, []

    def after(index: int, state: int) -> int:
        name = program[index].form.name
        if state and name == "ATEST":
            return state & ~_UNTESTED | _TESTED
        return state | _BLENDED if state and name == "BLEND" else state

    for index, state in enumerate(graph.forward(_UNTESTED, after)):
        instruction, reason = program[index], ""
        form = instruction.form
        is_private = instruction.modifier("memory_access") == "force"
        is_effect = form.mnemonic == "DISCARD" or (form.writes_memory and not is_private)
        if state & _TESTED and (is_effect or form.name == "ATEST"):
            reason = f"{form.name} cannot follow ATEST"
        elif state & _UNTESTED and form.name in ("ZS_EMIT", "BLEND"):
            reason = f"on some path, {form.name} comes without an ATEST before it"
        elif state & _BLENDED and form.name == "ZS_EMIT":
            reason = "ZS_EMIT cannot follow a BLEND"
        elif instruction.flow == END and after(index, state) & _UNTESTED:
            reason = "on some path, the shader ends without an ATEST"
        if reason:
            errors.append(ValhallError(reason, Rule.FRAGMENT_ORDER, index))
        if form.name in _COVERAGE_SOURCES and not _keeps_coverage_in_place(instruction):
            reason = f"{form.name} has the coverage mask in r{abi.COVERAGE}"
            errors.append(ValhallError(reason, Rule.COVERAGE_REGISTER, index))
    return errors


def _keeps_coverage_in_place(instruction: Instruction) -> bool:
    source = instruction.sources[_COVERAGE_SOURCES[instruction.form.name]]
    if source.kind != REGISTER or source.index != abi.COVERAGE:
        return False
    return instruction.written() in (0, 1 << abi.COVERAGE)


def _check_blends(graph: Graph) -> list[ValhallError]:
    program, errors = graph.program, []
    blends = [index for index, each in enumerate(program) if each.form.name == "BLEND"]
    goes_on = any(program[index].flow != END for index in blends)
    live_after = _live_after(graph) if goes_on else [0] * len(program)
    for index in blends:
        blend, reason = program[index], ""
        call = program[index + 1 : index + 1 + BLEND_CALL_LENGTH]
        if blend.staging != abi.BLEND_COLOUR or blend.modifier("vecsize") != "v4":
            reason = "a BLEND has four components, from r0"
        elif blend_target(blend) < 0:
            reason = "a fragment shader's BLEND reads the descriptor of a render target"
        elif not _is_blend_call(blend, call):
            reason = "a BLEND is followed by the two instructions that call a blend shader"
        elif lost := live_after[index + BLEND_CALL_LENGTH] & abi.CLOBBERED_BY_BLEND:
            reason = f"r{abi.lowest_register(lost)} is live across a BLEND, which may destroy it"
        if reason:
            errors.append(ValhallError(reason, Rule.BLEND_CALL, index))
    return errors


def _live_after(graph: Graph) -> list[int]:
    """Of a BLEND's colour, only the first component need be defined."""

    def before(index: int, live: int) -> int:
        instruction = graph.program[index]
        padding = instruction.staged() & ~1 if instruction.form.name == "BLEND" else 0
        return live & ~graph.writes[index] | graph.reads[index] & ~padding

    return graph.backward(before)


def _is_blend_call(blend: Instruction, call: list[Instruction]) -> bool:
    ends = blend.flow == END
    if not ends and blend.immediates["target"] != BLEND_CALL_LENGTH:
        return False
    return [_meaning(each) for each in call] == [
        _meaning(each) for each in blend_call(blend_target(blend), ends)
    ]


def _meaning(instruction: Instruction) -> list[object]:
    sources = [(source.kind, source.index) for source in instruction.sources]
    fields = [instruction.modifiers, instruction.immediates]
    return [instruction.form, instruction.written(), sources, fields]
