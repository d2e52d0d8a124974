"""Writes down what a driver must know about a compiled shader."""

from __future__ import annotations

from asbru.backend.emit.parts import PackedPart
from asbru.backend.emit.scoreboard import COLOUR_ORDER, DEPTH_ORDER
from asbru.backend.mir import CONSTANT, GLOBAL, HALVES, Instr, Preload, Value
from asbru.backend.optimise.messages import VaryingUse
from asbru.backend.select.outputs import blend_type, stored_components
from asbru.backend.survey import Survey
from asbru.backend.words import Words
from asbru.isa import metadata
from asbru.isa.bifrost.program import FAU_BLEND
from asbru.isa.bifrost.statistics import part_statistics
from asbru.isa.gpus import Gpu
from asbru.source import limits, slots
from asbru.source.diagnostics import SourceError
from asbru.source.interface import Block, ProgramInterface


def push_list(pushed: list[Value], interface: ProgramInterface) -> list[tuple[int, int]]:
    """Constants and half-precision copies get places at the end of the default block."""
    return [_address(word, interface) for word in pushed]


def _address(word: Value, interface: ProgramInterface) -> tuple[int, int]:
    if word.kind != CONSTANT and word.kind != HALVES:
        return word.buffer, word.number
    for offset, bits in interface.constants:
        if word.kind == CONSTANT and bits == word.number:
            return 0, offset
    sources = [_address(part, interface)[1] for part in word.parts] if word.parts else []
    if not interface.uniform_blocks:
        interface.uniform_blocks.append(Block("", 0, 0))
    default = interface.uniform_blocks[0]
    offset = (default.size + 3) & ~3
    default.size = offset + 4
    if default.size > limits.UNIFORM_BLOCK_BYTES:
        raise SourceError(
            "the uniforms, with the constants that the compiler stores after them, are more "
            f"than the limit of {limits.UNIFORM_BLOCK_BYTES} bytes"
        )
    if word.kind == CONSTANT:
        interface.constants.append((offset, word.number))
    interface.half_copies += [(source, offset + 2 * half) for half, source in enumerate(sources)]
    return 0, offset


def describe(
    survey: Survey, parts: list[PackedPart], varyings: list[VaryingUse], words: Words, gpu: Gpu
) -> metadata.Shader:
    """Everything but the push list, the pilot and the debug information."""
    shader, first = survey.shader, parts[0]
    instrs = [instr for part in parts for instr in part.program.instructions()]
    described = metadata.Shader(
        stage=shader.stage,
        arch=gpu.arch,
        gpu_id=gpu.product_id,
        code=b"".join([part.code for part in parts]).hex(),
        work_reg_count=first.work_registers,
        preload=first.preload,
        tls_size=max([part.program.scratch_size for part in parts]),
        wls_size=shader.properties.get("shared_size", 0),
        ubo_count=words.system_buffer + int(bool(words.system_values)),
        ubo_mask=loaded_buffers(instrs, words),
        attribute_count=survey.attribute_count + survey.image_count,
        texture_count=survey.texture_count,
        sampler_count=survey.sampler_count,
        contains_barrier=any(i.needs_helpers or i.name == "BARRIER" for i in instrs),
        writes_global=any(i.effect and i.writes & GLOBAL and i.name != "BARRIER" for i in instrs),
        sysval_ubo=words.system_buffer if words.system_values else None,
        sysvals=[
            metadata.Sysval(each.name, each.index, each.dimensions, each.array)
            for each in words.system_values
        ],
        varyings_in=[_varying_in(index, use) for index, use in enumerate(varyings)],
        message_preloads=[_preload(preload) for preload in first.program.preloads],
    )
    described.contains_barrier |= any(p.instr.needs_helpers for p in first.program.preloads)
    for part in parts:
        program, clauses = part.program, part.emitted.clauses
        stats = part_statistics(
            program.name,
            clauses,
            len(part.code),
            gpu,
            part.work_registers,
            described.message_preloads,
        )
        stats.loops, stats.spills, stats.fills = program.loops, program.spills, program.fills
        stats.registers_used = part.registers_used
        described.stats.append(stats)
    if shader.stage == "vertex":
        _describe_vertex(described, survey, parts)
    elif shader.stage == "fragment":
        described.fs = _fragment_info(survey, first, described.writes_global)
        described.fs.uses_flat_shading = any(use.is_flat for use in varyings)
        described.preload |= 1 << 60
    else:
        described.cs = metadata.ComputeInfo(shader.local_size)
    return described


def loaded_buffers(instrs: list[Instr], words: Words) -> int:
    mask = 0
    for instr in instrs:
        if instr.modifiers.get("seg") == "ubo":
            buffer = instr.srcs[1].constant()
            mask |= (
                1 << buffer if 0 <= buffer <= words.pilot_buffer else (2 << words.system_buffer) - 1
            )
            if mask >> limits.UNIFORM_BLOCKS + 1:
                raise SourceError(
                    f"a shader may load from its first {limits.UNIFORM_BLOCKS} uniform blocks only "
                    "(one fewer if it indexes an array of blocks)",
                    instr.position,
                )
    return mask


def _format(components: int, bits: int, kind: str) -> str:
    return "".join([f"{channel}{bits}" for channel in "rgba"[:components]]) + "_" + kind


def _varying_in(index: int, use: VaryingUse) -> metadata.Varying:
    format = _format(use.components, 16 if use.is_half else 32, "uint" if use.is_flat else "float")
    return metadata.Varying(index, slots.varying_name(use.slot), format)


def _preload(preload: Preload) -> metadata.MessagePreload:
    instr = preload.instr
    if instr.name == "LD_VAR_IMM":
        is_half = instr.modifiers["register_format"] == "f16"
        index = instr.immediates["index"]
        return metadata.MessagePreload(preload.register, index, is_half, instr.components)
    return metadata.MessagePreload(
        preload.register,
        instr.immediates["varying_index"],
        fp16=instr.name.endswith("f16"),
        texture=True,
        texture_index=instr.immediates["texture_index"],
        skip="skip" in instr.modifiers,
        zero_lod=instr.modifiers["lod_mode"] == "zero_lod",
    )


def _describe_vertex(described: metadata.Shader, survey: Survey, parts: list[PackedPart]) -> None:
    for index, slot in enumerate(survey.output_slots):
        format = _format(stored_components(survey.stores[slot]), 32, "uint")
        described.varyings_out.append(metadata.Varying(index, slots.varying_name(slot), format))
    described.vs = metadata.VertexInfo(
        idvs=parts[0].program.name == "position",
        writes_point_size=slots.POINT_SIZE in survey.stores,
        attributes=survey.attribute_names,
    )
    if len(parts) == 2:
        described.vs.secondary_enable = True
        described.vs.secondary_offset = len(parts[0].code)
        described.vs.secondary_work_reg_count = parts[1].work_registers
        described.vs.secondary_preload = parts[1].preload


def _fragment_info(survey: Survey, part: PackedPart, writes_memory: bool) -> metadata.FragmentInfo:
    properties, stores, used = survey.shader.properties, survey.stores, survey.intrinsics
    info = metadata.FragmentInfo(
        can_discard=any(instr.name == "DISCARD.f32" for instr in part.program.instructions()),
        writes_depth=slots.DEPTH in stores,
        writes_stencil=slots.STENCIL in stores,
        writes_coverage=slots.SAMPLE_MASK in stores,
        reads_frag_coord="load_frag_coord" in used,
        reads_point_coord="load_point_coord" in used,
        reads_face="load_front_face" in used,
        sample_shading=survey.is_per_sample,
        early_fragment_tests=bool(properties.get("early_fragment_tests")),
        outputs_read=survey.targets_read,
        outputs_written=sum([1 << slot for slot in stores if slot < slots.RENDER_TARGETS]),
        wait_6=bool(part.entry_waits & DEPTH_ORDER),
        wait_7=bool(part.entry_waits & COLOUR_ORDER),
        blend_src1_type="f32" if slots.SECOND_SOURCE in stores else "none",
    )
    info.sidefx = writes_memory or info.can_discard
    changes_tests = info.writes_depth or info.writes_stencil or info.writes_coverage
    info.can_early_z = not (changes_tests or info.sidefx)
    info.can_fpk = not (changes_tests or info.can_discard or info.outputs_read)
    for index in range(len(part.offsets)):
        blend = part.emitted.message(index)
        if blend is not None and blend.name == "BLEND":
            target = blend.srcs[1].value.number // 2 - FAU_BLEND
            kind = "f16" if blend.staged == 2 else blend_type(stores[target])
            returns_to = part.offsets[index + 1] if index + 1 < len(part.offsets) else 0
            info.blend.append(metadata.BlendInfo(target, kind, returns_to))
    return info


def debug_info(parts: list[PackedPart]) -> metadata.DebugInfo:
    info = metadata.DebugInfo()
    for part in parts:
        live = [0] * part.has_leading_nop + part.lifetimes.live_counts() + [0]
        issues = [issue for clause in part.emitted.issues for issue in clause]
        for issue, count in zip(issues, live, strict=False):
            fma, add = (
                _place(slot.instr if slot else None, info.files) for slot in (issue.fma, issue.add)
            )
            info.tuples.append(metadata.TupleDebug(fma[0], fma[1], add[0], add[1], count))
        info.preloads += [_place(preload.instr, info.files) for preload in part.program.preloads]
    return info


def _place(instr: Instr | None, files: list[str]) -> tuple[int, int]:
    if instr is None or not instr.position.line:
        return 0, 0
    name = instr.position.file.name
    if name not in files:
        files.append(name)
    return files.index(name), instr.position.line
