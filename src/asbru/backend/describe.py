"""Encodes a job's programs, and writes down what a driver must know about them."""

from __future__ import annotations

from asbru.backend.contract import halves_in_place
from asbru.backend.job import Encoded, Job, VaryingUse
from asbru.backend.lower.push import PushLayout
from asbru.backend.mir import ops
from asbru.backend.mir.ir import UNIFORM, Instr, Value
from asbru.backend.mir.pool import BLEND_DESCRIPTOR, OperandPool
from asbru.backend.select.outputs import blend_type, stored_components
from asbru.isa import abi, metadata
from asbru.source import limits, slots
from asbru.source.diagnostics import SourceError
from asbru.source.interface import ProgramInterface


def finish_shader(job: Job) -> metadata.Shader:
    parts, push = _encode(job)
    described = _describe(job, parts)
    described.push = push
    for uniform in job.halved.values():
        job.info.interface.half_copies += halves_in_place(uniform)
    described.debug = _debug_info(job, parts) if job.settings.debug else None
    if job.pilot is not None:
        (code,), push = _encode(job.pilot)
        pilot = job.pilot.allocated[0]
        registers, scratch = pilot.work_registers(job), pilot.program.scratch_size
        described.pilot = metadata.Pilot(code.code.hex(), registers, push, job.pilot_words, scratch)
        described.ubo_count += 1
        described.ubo_mask |= _loaded_buffers(pilot.program.instructions(), job.pool)
    return described


def _encode(job: Job) -> tuple[list[Encoded], list[tuple[int, int]]]:
    """The code, and the buffer and offset of each pushed word."""
    layout = PushLayout(job.push)
    parts = [part.encode(job, layout) for part in job.allocated]
    return parts, [_address(word, job.info.interface) for word in layout.words]


def _address(word: Value, interface: ProgramInterface) -> tuple[int, int]:
    """Constants and 16-bit copies get places at the end of the default block."""
    if word.kind == UNIFORM:
        return word.buffer, word.number
    for offset, bits in interface.constants:
        if word.parts is None and bits == word.number:
            return 0, offset
    sources = [_address(part, interface)[1] for part in word.parts] if word.parts else []
    offset = interface.reserve(4, 4)
    if word.parts is None:
        interface.constants.append((offset, word.number))
    interface.half_copies += [(source, offset + 2 * half) for half, source in enumerate(sources)]
    return 0, offset


def _describe(job: Job, parts: list[Encoded]) -> metadata.Shader:
    info, pool, gpu, shader = job.info, job.pool, job.target.gpu, job.info.shader
    instrs = [i for program in job.programs for i in program.preloads + program.instructions()]
    stores = [i for i in instrs if i.op.effect and i.op.unit == ops.LOAD_STORE]
    described = metadata.Shader(
        stage=shader.stage,
        arch=gpu.arch,
        gpu_id=gpu.product_id,
        code=b"".join([part.code for part in parts]).hex(),
        work_reg_count=job.allocated[0].work_registers(job),
        preload=parts[0].preload,
        tls_size=max([program.scratch_size for program in job.programs]),
        wls_size=shader.properties.get("shared_size", 0),
        ubo_count=pool.system_buffer + int(bool(pool.system_values)),
        ubo_mask=_loaded_buffers(instrs, pool),
        attribute_count=info.attribute_count + info.image_count * job.target.images_are_attributes,
        texture_count=info.texture_count,
        sampler_count=info.sampler_count,
        contains_barrier=any(i.needs_helpers or i.op is ops.BARRIER for i in instrs),
        writes_global=any(store.writes & ops.GLOBAL for store in stores),
        sysval_ubo=pool.system_buffer if pool.system_values else None,
        sysvals=pool.system_values,
        varyings_in=[_varying_in(job, index, use) for index, use in enumerate(job.varyings)],
        message_preloads=parts[0].message_preloads,
    )
    for allocated, part in zip(job.allocated, parts, strict=True):
        program, stats = allocated.program, part.stats
        stats.loops, stats.spills, stats.fills = program.loops, program.spills, program.fills
        stats.registers_used = allocated.registers_used
        described.stats.append(stats)
    if shader.stage == "vertex":
        _describe_vertex(described, job, parts)
    elif shader.stage == "fragment":
        described.fs = _fragment_info(job, parts[0], described.writes_global)
        described.fs.uses_flat_shading = any(use.is_flat for use in job.varyings)
        described.preload |= 1 << abi.COVERAGE
    else:
        described.cs = metadata.ComputeInfo(
            shader.local_size, gpu.merges_workgroups and info.is_solitary()
        )
    return described


def _loaded_buffers(instrs: list[Instr], pool: OperandPool) -> int:
    mask = 0
    for instr in instrs:
        if instr.modifiers.get("seg") == "ubo":
            buffer = instr.immediates.get("buffer", instr.srcs[1].constant())
            mask |= (
                1 << buffer if 0 <= buffer <= pool.pilot_buffer else (2 << pool.system_buffer) - 1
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


def _varying(job: Job, index: int, slot: int, format: str) -> metadata.Varying:
    has_offset = job.target.varyings_have_offsets and slot >= slots.FIRST_VARYING
    offset = job.info.varying_offset(slot) if has_offset else None
    return metadata.Varying(index, slots.varying_name(slot), format, offset)


def _varying_in(job: Job, index: int, use: VaryingUse) -> metadata.Varying:
    format = _format(use.components, 16 if use.is_half else 32, "uint" if use.is_flat else "float")
    return _varying(job, index, use.slot, format)


def _describe_vertex(described: metadata.Shader, job: Job, parts: list[Encoded]) -> None:
    info = job.info
    for index, slot in enumerate(info.output_slots):
        format = _format(stored_components(info.stores[slot]), 32, "uint")
        described.varyings_out.append(_varying(job, index, slot, format))
    described.vs = metadata.VertexInfo(
        idvs=job.programs[0].name == "position",
        writes_point_size=slots.POINT_SIZE in info.stores,
        attributes=info.attribute_names,
        no_psiz_offset=parts[0].no_point_size_offset,
    )
    if len(parts) == 2:
        described.vs.secondary_enable = True
        described.vs.secondary_offset = len(parts[0].code)
        described.vs.secondary_work_reg_count = job.allocated[1].work_registers(job)
        described.vs.secondary_preload = parts[1].preload


def _fragment_info(job: Job, part: Encoded, writes_memory: bool) -> metadata.FragmentInfo:
    stores, used = job.info.stores, job.info.intrinsics
    fs = metadata.FragmentInfo(
        can_discard=any(instr.op is ops.DISCARD for instr in job.programs[0].instructions()),
        writes_depth=slots.DEPTH in stores,
        writes_stencil=slots.STENCIL in stores,
        writes_coverage=slots.SAMPLE_MASK in stores,
        reads_frag_coord="load_frag_coord" in used,
        reads_point_coord="load_point_coord" in used,
        reads_face="load_front_face" in used,
        sample_shading=job.info.is_per_sample,
        early_fragment_tests=bool(job.info.shader.properties.get("early_fragment_tests")),
        outputs_read=job.info.targets_read,
        outputs_written=sum([1 << slot for slot in stores if slot < slots.RENDER_TARGETS]),
        wait_6=bool(part.entry_waits >> abi.DEPTH_SLOT & 1),
        wait_7=bool(part.entry_waits >> abi.COLOUR_SLOT & 1),
        blend_src1_type="f32" if slots.SECOND_SOURCE in stores else "none",
    )
    fs.sidefx = writes_memory or fs.can_discard
    changes_tests = fs.writes_depth or fs.writes_stencil or fs.writes_coverage
    fs.can_early_z = not (changes_tests or fs.sidefx)
    fs.can_fpk = not (changes_tests or fs.can_discard or fs.outputs_read)
    for blend, returns_to in part.blend_returns.items():
        target = blend.operand("low").value.number // 2 - BLEND_DESCRIPTOR
        kind = "f16" if blend.staged == 2 else blend_type(stores[target])
        fs.blend.append(metadata.BlendInfo(target, kind, returns_to))
    return fs


def _debug_info(job: Job, parts: list[Encoded]) -> metadata.DebugInfo:
    info = metadata.DebugInfo()
    for program, part in zip(job.programs, parts, strict=True):
        for instrs, live in part.lines:
            first, second = _place(instrs[0], info.files), _place(instrs[1], info.files)
            info.tuples.append(metadata.TupleDebug(first[0], first[1], second[0], second[1], live))
        info.preloads += [_place(message, info.files) for message in program.preloads]
    return info


def _place(instr: Instr | None, files: list[str]) -> tuple[int, int]:
    if instr is None or not instr.position.line:
        return 0, 0
    name = instr.position.file.name
    if name not in files:
        files.append(name)
    return files.index(name), instr.position.line
