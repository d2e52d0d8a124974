"""Plants miscompiles, to measure how many of them the verifier catches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from random import Random
from typing import Final

from asbru.analysis.verify.reference import Reference
from asbru.analysis.verify.verifier import DEFAULT_TRIALS, fork, judge
from asbru.driver.compile import Compilation, link_input, run_steps
from asbru.driver.inputs import Input
from asbru.driver.options import Options
from asbru.execute.errors import ExecutionError
from asbru.execute.executable import load_binary
from asbru.execute.interpreter.trial.harness import run_trial
from asbru.execute.interpreter.trial.inputs import Inputs
from asbru.nir import op, ops
from asbru.nir.alu import AluOp
from asbru.nir.builder import Builder
from asbru.nir.ir import Instr, Shader
from asbru.nir.opcodes import alu_op
from asbru.nir.walk import instructions, rewrite
from asbru.source.diagnostics import SourceError, whole_file

_CONFUSIONS: Final = """fadd:fmul fmin:fmax ffloor:fceil fsin:fcos fexp2:flog2 frcp:frsq fneg:fabs
    flt:fge feq:fneu fddx:fddy iadd:isub imul:iadd iand:ior ixor:ior ishl:ushr ishr:ishl imin:imax
    umin:umax ilt:ige ult:uge ieq:ine fsqrt:frsq fsat:fabs"""
_PAIRS: Final = dict(pair.split(":") for pair in _CONFUSIONS.split())
_MISTAKEN_FOR: Final = {b: a for a, b in _PAIRS.items()} | _PAIRS


@dataclass(frozen=True, slots=True)
class Mutant:
    """`is_silent`: every output has the same bits as with no change.

    That is tried on the verifier's inputs and on those of a longer search with another seed, so a
    change in code that the verifier fails to reach can count as a miss.
    """

    change: str
    caught: bool
    is_silent: bool


def planted(options: Options, count: int, program: Input, is_late: bool = False) -> list[Mutant]:
    """Each mutant has one arithmetic instruction of the optimised NIR changed.

    With `is_late` only the binary is judged, as if the back end had made the change. Raises
    `SourceError` unless the program passes with no change.
    """
    linked = link_input(program, options)
    source = fork(linked, options)
    search = partial(Reference, source.shaders, source.interface, options.gpu.warp_size)
    reference = search(0, DEFAULT_TRIALS)
    probes = cache(lambda: reference.inputs() + search(1000, 2 * DEFAULT_TRIALS).inputs())
    optimised = run_steps(linked, ["optimise"])
    unchanged = run_steps(fork(optimised, options), ["generate_code"])
    if judge(reference, unchanged).result != "pass" or judge(reference, optimised).has_failed:
        raise SourceError("it does not pass as it is", whole_file(program.name))
    mutants = []
    for number in range(count):
        state = fork(optimised, options)
        change = mutate(state.shaders, Random(f"{program.path.name} {number}"))
        if change:
            caught = not is_late and judge(reference, fork(state, options)).has_failed
            caught = caught or judge(reference, run_steps(state, ["generate_code"])).has_failed
            is_silent = not caught and _run_alike(unchanged, state, probes())
            mutants.append(Mutant(change, caught, is_silent))
    return mutants


def _run_alike(first: Compilation, second: Compilation, input_sets: list[Inputs]) -> bool:
    executables = [load_binary(state.compiled, state.interface) for state in (first, second)]
    for inputs in input_sets:
        try:
            before, after = (run_trial(executable, inputs) for executable in executables)
        except ExecutionError:
            return False
        for name, output in before.items():
            if name not in after or ((output.words != after[name].words) & output.defined).any():
                return False
    return True


def mutate(shaders: Sequence[Shader], random: Random) -> str:
    """Says what was changed; empty if there is no arithmetic."""
    choices = [(s, instr) for s in shaders for instr in instructions(s) if _is_arithmetic(instr)]
    if not choices:
        return ""
    shader, victim = random.choice(choices)
    kinds = ["result", "operand"] + ["opcode"] * (victim.op.name in _MISTAKEN_FOR)
    if len(victim.srcs) > 1 and not victim.op.commutative and victim.op is not ops.ldexp:
        kinds += ["order"] * (len({(s.bits, s.components) for s in victim.srcs[-2:]}) == 1)
    kind = random.choice(kinds)

    def visit(b: Builder, instr: Instr) -> Instr | None:
        return _changed(b, instr, kind, random) if instr is victim else None

    rewrite(shader, visit)
    return f"{victim.position}: wrong {kind} of {victim.op.name}"


def _is_arithmetic(instr: Instr) -> bool:
    moves = instr.op.name.startswith(("mov", "vec", "extract_", "pack_", "unpack_"))
    return instr.op.kind == op.ALU and not moves and instr.bits != 8


def _changed(b: Builder, instr: Instr, kind: str, random: Random) -> Instr:
    opcode, sources = instr.op, list(instr.srcs)
    assert isinstance(opcode, AluOp)
    if kind == "opcode":
        return b.alu(alu_op(_MISTAKEN_FOR[opcode.name]), sources)
    if kind == "order":
        return b.alu(opcode, [*sources[:-2], sources[-1], sources[-2]])
    if kind == "operand":
        number = random.randrange(len(sources))
        base = "bits" if opcode is ops.bcsel else opcode.inputs[number].base
        sources[number] = _wrong(b, sources[number], base, random)
        return b.alu(opcode, sources)
    base = "bits" if opcode is ops.bcsel else opcode.output.base
    return _wrong(b, b.alu(opcode, sources), base, random)


def _wrong(b: Builder, value: Instr, base: str, random: Random) -> Instr:
    if value.bits == 1:
        return b.inot(value)
    if base == "float":
        return b.fneg(value) if random.random() < 0.5 else b.fadd(value, 1.0)
    if value.bits != 32:
        return b.constant([1], value.bits)
    if base == "bits":  # It may be a float, and adding one to that is only a rounding error.
        return b.inot(value)
    return b.inot(value) if random.random() < 0.5 else b.iadd(value, 1)
