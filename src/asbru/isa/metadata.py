"""What a driver must know about a shader. The fields are those of a capture's `shaders[]`."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta, Struct, field

from asbru.isa.work import COORDINATE_CHANNELS, Work


class Sysval(Struct):
    """A system value: 16 bytes that the driver puts in a uniform buffer of their own.

    `dimensions` and `array` qualify texture and image sizes.
    """

    name: str = ""
    index: int = 0
    dimensions: int = 0
    array: bool = False


class Varying(Struct):
    """Bifrost's code names a varying by `index`; Valhall's by its `offset` in a vertex's record."""

    index: int = 0
    slot: str = ""
    format: str = "none"
    offset: Annotated[int, Meta(ge=0, lt=1 << 16)] | None = None


class MessagePreload(Struct):
    """A varying load, or with `texture` a sample at that varying, done before the shader starts."""

    register: int = 0
    varying_index: int = 0
    fp16: bool = False
    num_components: int = 0
    texture: bool = False
    texture_index: int = 0
    skip: bool = False
    zero_lod: bool = False

    def work(self) -> Work:
        """A preload saves a clause, but its pipeline still does the work."""
        if self.texture:
            return Work(varying=COORDINATE_CHANNELS, texture=1)
        return Work(varying=self.num_components * (1 if self.fp16 else 2))


class VertexInfo(Struct):
    """IDVS (index-driven vertex shading) splits a vertex shader into two programs.

    The first computes only the position. The secondary one computes the varyings, and runs only for
    vertices whose primitives survive culling. On Valhall, a first program that stores the point
    size is followed by a copy that does not, at `no_psiz_offset`, for all but points.
    """

    idvs: bool = False
    secondary_enable: bool = False
    secondary_offset: int = 0
    secondary_work_reg_count: int = 0
    secondary_preload: int = 0
    writes_point_size: bool = False
    is_xfb: bool = False
    attributes: list[str] = field(default_factory=list)
    no_psiz_offset: Annotated[int, Meta(ge=0)] = 0


class BlendInfo(Struct):
    target: int = 0
    type: str = "f32"
    return_offset: int = 0


class FragmentInfo(Struct):
    can_discard: bool = False
    writes_depth: bool = False
    writes_stencil: bool = False
    writes_coverage: bool = False
    reads_frag_coord: bool = False
    reads_point_coord: bool = False
    reads_face: bool = False
    sidefx: bool = False
    sample_shading: bool = False
    early_fragment_tests: bool = False
    can_early_z: bool = False
    can_fpk: bool = False
    outputs_read: int = 0
    outputs_written: int = 0
    wait_6: bool = False
    wait_7: bool = False
    uses_flat_shading: bool = False
    blend_src1_type: str = "none"
    blend: list[BlendInfo] = field(default_factory=list)


class ComputeInfo(Struct):
    local_size: tuple[int, int, int] = (1, 1, 1)
    allow_merging_workgroups: bool = False  # Valhall may then put several in one warp.


class PartStatistics(Struct):
    """shader-db's figures for one part: vertex, position, varying, fragment or compute."""

    part: str = ""
    instructions: int = 0
    tuples: int = 0
    clauses: int = 0
    cycles: float = 0.0
    arith: float = 0.0
    texture: float = 0.0
    vary: float = 0.0
    ldst: float = 0.0
    quadwords: int = 0
    threads: int = 1
    preloads: int = 0
    loops: int = 0
    spills: int = 0
    fills: int = 0
    registers_used: int = 0  # Not in shader-db, and unlike `work_reg_count` not always 64 on v6.
    fma: float = 0.0  # Valhall's three arithmetic units; `arith` is the busiest.
    cvt: float = 0.0
    sfu: float = 0.0


class Pilot(Struct):
    """A program run once for each draw, which does the work that depends only on uniforms.

    It has a push list of its own and shares the shader's sysvals. `code` is in hex.
    """

    code: str = ""
    work_reg_count: int = 64
    push: list[tuple[int, int]] = field(default_factory=list)
    result_words: int = 0
    tls_size: int = 0


class TupleDebug(Struct, array_like=True):
    """Files index `DebugInfo.files`; line 0 is unknown. `live_registers` is a count."""

    fma_file: int = 0
    fma_line: int = 0
    add_file: int = 0
    add_line: int = 0
    live_registers: int = 0


class DebugInfo(Struct):
    """`tuples` has an entry for each step of the code, in order, through all its parts."""

    files: list[str] = field(default_factory=list)
    tuples: list[TupleDebug] = field(default_factory=list)
    preloads: list[tuple[int, int]] = field(default_factory=list)  # file and line of each


class Part(Struct):
    """One entry point, `main` or an IDVS half, whose code and padding run up to `end`."""

    name: str
    offset: int
    end: int
    work_registers: int
    preload: int


class Shader(Struct):
    """Machine code with its metadata. `code` is in hex; `machine_code()` gives the bytes."""

    id: int = 0
    stage: str = "compute"
    arch: int = 7
    gpu_id: int = 0x7212
    code: str = ""
    work_reg_count: int = 64
    preload: int = 0
    tls_size: int = 0
    wls_size: int = 0
    ubo_count: int = 0
    ubo_mask: int = 0
    attribute_count: int = 0
    texture_count: int = 0
    sampler_count: int = 0
    contains_barrier: bool = False
    writes_global: bool = False
    ftz_fp16: bool = False
    ftz_fp32: bool = False
    push: list[tuple[int, int]] = field(default_factory=list)
    sysval_ubo: int | None = None
    sysvals: list[Sysval] = field(default_factory=list)
    varyings_in: list[Varying] = field(default_factory=list)
    varyings_out: list[Varying] = field(default_factory=list)
    message_preloads: list[MessagePreload] = field(default_factory=list)
    vs: VertexInfo | None = None
    fs: FragmentInfo | None = None
    cs: ComputeInfo | None = None
    stats: list[PartStatistics] = field(default_factory=list)
    pilot: Pilot | None = None
    debug: DebugInfo | None = None

    def machine_code(self) -> bytes:
        return bytes.fromhex(self.code)

    def parts(self) -> list[Part]:
        """In the order of `stats`. An IDVS shader with no varying program has only `position`."""
        size = len(self.code) // 2
        vs = self.vs
        if vs is None or not vs.idvs:
            return [Part("main", 0, size, self.work_reg_count, self.preload)]
        if not vs.secondary_enable:
            return [Part("position", 0, size, self.work_reg_count, self.preload)]
        split = vs.secondary_offset
        return [
            Part("position", 0, split, self.work_reg_count, self.preload),
            Part("varying", split, size, vs.secondary_work_reg_count, vs.secondary_preload),
        ]
