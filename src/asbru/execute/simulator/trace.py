"""What one thread did in one step: a Bifrost tuple or a Valhall instruction."""

from __future__ import annotations

import struct
from dataclasses import dataclass

from asbru.execute.simulator.blocks import Step
from asbru.execute.simulator.threads import Threads
from asbru.execute.simulator.values import Word
from asbru.isa.abi import REGISTERS


@dataclass(frozen=True, slots=True)
class TraceStep:
    """The state of one thread after a step. A value is 32 bits, or None if it is undefined.

    A value with one undefined half has zeros there. A message's result is shown in its own step,
    though code may use it only after a wait.
    """

    clause: int
    """The offset in the code, in bytes, of the clause or of the Valhall instruction."""
    index: int
    """The tuple's number in its clause; 0 on Valhall."""
    text: str
    registers: tuple[int | None, ...]
    written: tuple[int, ...]
    """The registers that this step changed."""
    t0: int | None
    t1: int | None
    helper: bool
    label: str

    def __str__(self) -> str:
        shown = {f"r{register}": self.registers[register] for register in self.written}
        for name, bits in (("t0", self.t0), ("t1", self.t1)):
            if bits is not None and bits not in shown.values():
                shown[name] = bits
        lost = [name for name, bits in shown.items() if bits is None]
        values = [f"{name} = {_show(bits)}" for name, bits in shown.items() if bits is not None]
        if lost:
            values.append(f"undefined: {' '.join(lost)}")
        heading = f"{self.label}{' (helper)' * self.helper}"
        return f"{heading}  {self.text}" + "".join(f"\n    {value}" for value in values)


def _show(bits: int) -> str:
    raw = struct.pack("<I", bits)
    (single,), (low, high) = struct.unpack("<f", raw), struct.unpack("<2e", raw)
    (signed,) = struct.unpack("<i", raw)
    return f"{bits:#010x}  s32 {signed}  f32 {single:.7g}  v2f16 ({low:.4g}, {high:.4g})"


def _in_lane(word: Word, lane: int) -> int | None:
    kept = 0
    for half in (0, 1):
        causes = word.half_causes(half)
        if causes is None or not causes.take(lane, mode="clip"):
            kept |= 0xFFFF << 16 * half
    return int(word.bits().take(lane, mode="clip")) & kept if kept else None


def observe(threads: Threads, lane: int, step: Step, before: list[Word]) -> TraceStep:
    values = threads.values
    t0, t1 = (None if at is None else _in_lane(values[at], lane) for at in step.passthroughs)
    return TraceStep(
        step.offset,
        step.index,
        step.text(),
        tuple(_in_lane(word, lane) for word in values[:REGISTERS]),
        tuple(number for number, word in enumerate(before) if values[number] is not word),
        t0,
        t1,
        not threads.effective().take(lane, mode="clip"),
        step.label,
    )
