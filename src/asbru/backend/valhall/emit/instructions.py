"""Turns each instruction of the machine IR into one of the instruction set's, without its flow."""

from __future__ import annotations

from typing import Final

from asbru.backend.job import Job
from asbru.backend.lower.push import PushLayout, is_pushed
from asbru.backend.mir import ops
from asbru.backend.mir.ir import CONSTANT, IGNORED, REGISTER, SPECIAL, Instr, Source, Value, move
from asbru.backend.mir.pool import BLEND_DESCRIPTOR, SPECIALS
from asbru.backend.select.outputs import blend_type
from asbru.backend.valhall import ops as valhall
from asbru.backend.valhall.forms import modifier_words, spelling_of, swizzle_for
from asbru.backend.valhall.lower.messages import SEGMENT_POINTERS, immediate_index
from asbru.isa import abi
from asbru.isa.valhall import abi as tables
from asbru.isa.valhall import instruction as isa
from asbru.source.diagnostics import NOWHERE

_SPECIAL_VARYINGS: Final = {
    "point": tables.POINT_COORD,
    "frag_w": tables.FRAG_COORD_W,
    "frag_z": tables.FRAG_COORD_Z,
}


class Speller:
    def __init__(self, job: Job, push: PushLayout) -> None:
        self._job = job
        self._push = push
        self._instr = move(Value(IGNORED, 0, 0), job.pool.zero, NOWHERE)
        self._pushed: dict[Value, int] = {}

    def spell(self, instr: Instr) -> isa.Instruction:
        self._instr = instr
        uniforms = list({src.value: None for src in instr.srcs if is_pushed(src.value)})
        self._pushed = self._push.indices(uniforms)
        op = instr.op
        if op.is_branch:
            condition = [isa.ZERO] if op is ops.JUMP else self._sources(0, 1)
            return isa.build(
                "BRANCHZ", 0, condition, ["eq"] * (instr.modifiers.get("cmpf") != "ne")
            )
        if op.unit == ops.ARITHMETIC:
            return self._arithmetic(instr)
        if op.is_texture:
            return self._sample(instr)
        if op.unit == ops.VARYING:
            return self._varying(instr)
        if op in valhall.ADDRESSED:
            return self._access(instr)
        return self._descriptor(instr) if op.unit == ops.LOAD_STORE else self._fixed_function(instr)

    def _source(self, src: Source, swizzle: str, invert: bool = False) -> isa.Source:
        value = src.value
        if value.kind == REGISTER:
            return isa.Source(isa.REGISTER, value.register, swizzle, src.abs, src.neg, invert)
        if value.kind == IGNORED:
            return isa.ZERO
        if value.kind == CONSTANT:
            plain = isa.constant(value.number)
        elif value.kind == SPECIAL:
            plain = isa.special(SPECIALS[value.number >> 1], value.number & 1)
        else:
            plain = isa.uniform(self._pushed[value])
        return plain.modified(swizzle, src.abs, src.neg, invert)

    def _sources(self, first: int, end: int) -> list[isa.Source]:
        return [self._source(src, src.lane) for src in self._instr.srcs[first:end]]

    def _build(
        self,
        name: str,
        sources: list[isa.Source],
        words: list[str],
        immediates: dict[str, int] | None = None,
    ) -> isa.Instruction:
        instr = self._instr
        destination = instr.defs[0].register if instr.defs else 0
        staging = instr.srcs[-instr.staged].value.register if instr.staged else 0
        if instr.components > 1:
            words = [*words, f"v{instr.components}"]
        return isa.build(name, destination, sources, words, immediates, staging=staging)

    def _arithmetic(self, instr: Instr) -> isa.Instruction:
        if instr.op is valhall.SHADDX:  # The offset is one word of a pair of registers.
            register = instr.srcs[0].value.register
            offset = isa.register(register & ~1).swizzled(f"w{register & 1}")
            pointer = isa.special(SEGMENT_POINTERS[instr.modifiers["seg"]])
            return self._build(instr.op.name, [pointer, offset], [], instr.immediates)
        spelling = spelling_of(instr.op)
        form, sources = spelling.form, []
        for place, operand in enumerate(spelling.order):
            src, invert = instr.srcs[operand], operand == 1 and "not1" in instr.modifiers
            swizzle = swizzle_for(src.lane, form.sources[place]) if src.lane else ""
            sources.append(self._source(src, swizzle, invert))
        immediates = instr.immediates if form.immediates else None
        return self._build(
            form.name, sources, modifier_words(instr.op, instr.modifiers), immediates
        )

    def _sample(self, instr: Instr) -> isa.Instruction:
        words = [option for name, option in instr.modifiers.items() if name != "register_format"]
        words += ["f", "16" if "register_format" in instr.modifiers else "32"]
        return self._build(instr.op.name, self._sources(0, 1), words)

    def _varying(self, instr: Instr) -> isa.Instruction:
        modifiers, sources = instr.modifiers, self._sources(0, 2)
        if instr.op is ops.LD_VAR_SPECIAL:
            index = {"index": _SPECIAL_VARYINGS[modifiers["varying_name"]]}
            return self._build(instr.op.name, sources, ["f32", "center", "clobber"], index)
        words = ["src_f32", modifiers["sample"], "store"]
        if modifiers["sample"] == "flat":
            words = ["src_flat32", "center", "retrieve"]
        if instr.op is ops.LD_VAR:
            name = f"LD_VAR_BUF_IMM.{modifiers['register_format']}"
            return self._build(name, sources, words, instr.immediates)
        return self._build(f"LD_VAR_BUF.{modifiers['register_format']}", sources, words)

    def _access(self, instr: Instr) -> isa.Instruction:
        op, segment = instr.op, instr.modifiers.get("seg", "none")
        words = [
            instr.modifiers[name] for name in ("memory_access", "atomic") if name in instr.modifiers
        ]
        if op is ops.LOAD:
            words += ["unsigned", "w0"] if instr.bits in (8, 16) else ["unsigned"]
        if segment in ("ubo", "buffer"):
            return self._build(f"LD_BUFFER.i{instr.bits}", self._sources(0, 2), words)
        if segment in SEGMENT_POINTERS:
            address, offset = [isa.special(SEGMENT_POINTERS[segment])], instr.srcs[0].constant()
            words += ["force"] * (segment == "tl" and op is ops.STORE)
        else:
            address, offset = self._sources(0, 1), instr.immediates.get("offset", 0)
        if op is ops.ST_CVT:
            return self._build(op.name, address + self._sources(2, 3), ["auto"])
        if op is valhall.ATOM:
            name = "ATOM_RETURN.i32" if instr.defs else "ATOM.i32"
            words += ["compare"] * (instr.staged == 2)
        else:
            name = "ATOM1_RETURN.i32" if op is valhall.ATOM_ONE else f"{op.name}.i{instr.bits}"
        return self._build(name, address, words, {"offset": offset})

    def _descriptor(self, instr: Instr) -> isa.Instruction:
        """The messages that go through an entry of a resource table."""
        op, words = instr.op, list(instr.modifiers.values())
        if op is valhall.LEA_OUTPUT:
            table = {"table": tables.table_immediate(tables.VERTEX_OUTPUT_TABLE)}
            return self._build(op.name, self._sources(0, 1), [], table)
        if op is ops.LD_ATTR:
            place = {"table": tables.ATTRIBUTE_TABLE, "index": instr.immediates["index"]}
        elif immediate_index(instr) >= 0:
            place = {"table": tables.IMAGE_TABLE, "index": immediate_index(instr)}
        else:
            return self._build(op.name.removesuffix(".indexed"), self._sources(0, 3), words)
        return self._build(op.name + "_IMM", self._sources(0, 2), words, place)

    def _fixed_function(self, instr: Instr) -> isa.Instruction:
        op = instr.op
        if op is ops.BARRIER:
            return isa.build(op.name, slot=abi.BARRIER_SLOT)
        if op is ops.ATEST:
            return self._build(op.name, [*self._sources(0, 2), isa.special("atest_datum")], [])
        if op is not ops.BLEND:
            return self._build(op.name, self._sources(0, 3), list(instr.modifiers.values()))
        target = instr.operand("low").value.number // 2 - BLEND_DESCRIPTOR
        kind = "f16" if instr.staged == 2 else blend_type(self._job.info.stores[target])
        if kind != "f16" and "untyped_colours" in self._job.info.shader.properties:
            kind = "auto"  # Whatever the render target holds.
        return isa.build(op.name, 0, self._sources(1, 2) + self._sources(0, 1), ["v4", kind])
