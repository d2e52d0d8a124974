"""The Mali GPUs that asbru knows: how fast one shader core is, and what each lacks."""

from __future__ import annotations

import re
from typing import Final

from asbru.isa.work import Work
from asbru.source.diagnostics import SourceError

# A product id's top digit is the architecture's version, and its last tells the products apart.
_PRODUCT_BITS: Final = 0xF00F


class Gpu:
    """`rates` is the work done in a clock, by the largest core that was sold under the name."""

    def __init__(
        self, short_name: str, product_id: int, warp_size: int, max_threads: int, rates: Work
    ) -> None:
        self.short_name = short_name  # "g52"
        self.name = f"Mali-{short_name.upper()}"
        self.product_id = product_id
        self.arch = product_id >> 12
        self.architecture = "Bifrost" if self.arch < 9 else "Valhall"
        self.warp_size = warp_size
        self.max_threads = max_threads
        self.rates = rates

        family = product_id >> 8
        self.has_fast_functions = family != 0x60  # FRCP.f32, FRSQ.f32, FEXP.f32, FLOGD.f32
        self.has_clper = family > 0x70  # cross-lane reads beyond the quad
        self.has_dot_product = family > 0x70
        self.has_32_register_mode = self.arch >= 7
        self.has_message_preload = self.arch == 7
        self.has_first_clause_waits = self.arch == 7
        self.has_typed_descriptors = self.arch < 9  # A conversion's names the registers' type too.
        self.always_splits_vertices = self.arch >= 9  # into a position and a varying program
        self.merges_workgroups = self.arch >= 9
        self.restricts_t_swizzles = family != 0x60

    def __repr__(self) -> str:
        return self.name


def _bifrost_rates(tuples: int, components: int, texels: int) -> Work:
    """Each of a core's two or three engines issues one tuple a clock, for a whole warp.

    `components` are 32-bit varyings, of two channels each.
    """
    return Work(arithmetic=tuples, load_store=1, varying=2 * components, texture=texels)


def _valhall_rates(each_unit: int, in_all: int, components: int, texels: int) -> Work:
    """As Arm's offline compiler has them. The SFU runs at a quarter of the others' rate."""
    shared = _bifrost_rates(in_all, components, texels)
    return shared._replace(fma=each_unit, cvt=each_unit, sfu=each_unit // 4)


G71: Final = Gpu("g71", 0x6000, 4, 384, _bifrost_rates(12, 4, 1))
G72: Final = Gpu("g72", 0x6221, 4, 384, G71.rates)
G31: Final = Gpu("g31", 0x7093, 4, 512, _bifrost_rates(8, 8, 2))
G51: Final = Gpu("g51", 0x7090, 4, 768, _bifrost_rates(12, 8, 2))
G52: Final = Gpu("g52", 0x7212, 8, 768, _bifrost_rates(24, 8, 2))
G76: Final = Gpu("g76", 0x7211, 8, 768, G52.rates)
# The three units of v9 issue side by side. Arm's figures for v10 are as if they took turns.
G57: Final = Gpu("g57", 0x9093, 16, 1024, _valhall_rates(64, 3 * 64, 8, 4))
G68: Final = Gpu("g68", 0x9004, 16, 1024, G57.rates)
G77: Final = Gpu("g77", 0x9000, 16, 1024, G57.rates)
G78: Final = Gpu("g78", 0x9002, 16, 1024, G57.rates)
G78AE: Final = Gpu("g78ae", 0x9005, 16, 1024, G57.rates)
G310: Final = Gpu("g310", 0xAC74, 16, 1024, _valhall_rates(64, 64, 8, 4))
G510: Final = Gpu("g510", 0xAC73, 16, 1536, _valhall_rates(96, 96, 16, 8))
G610: Final = Gpu("g610", 0xA867, 16, 2048, _valhall_rates(128, 128, 16, 8))
G710: Final = Gpu("g710", 0xA862, 16, 2048, G610.rates)
BIFROST_GPUS: Final[tuple[Gpu, ...]] = (G71, G72, G31, G51, G52, G76)
VALHALL_GPUS: Final[tuple[Gpu, ...]] = (G57, G68, G77, G78, G78AE, G310, G510, G610, G710)
GPUS: Final[tuple[Gpu, ...]] = BIFROST_GPUS + VALHALL_GPUS
DEFAULT_GPU: Final = G52

_SECOND_G57_ID: Final = 0x9091
# From the G615 and G715 on, the encoding differs. Arm numbers each generation's tiers alike.
_LATER_GPU: Final = re.compile(r"g(?P<tier>[679])(?:15|[2-9][05])|g1(?:-?(?:ultra|premium|pro))?")


def find_gpu(name: str) -> Gpu:
    """The GPU called "Mali-G52" or "g52", in any case."""
    wanted = name.lower().removeprefix("mali-").removeprefix("immortalis-")
    for gpu in GPUS:
        if gpu.short_name == wanted:
            return gpu
    later = _LATER_GPU.fullmatch(wanted)
    if later is not None:
        nearest = G610 if later["tier"] == "6" else G710
        raise SourceError(
            f"'{name}' has a newer instruction set than asbru knows; "
            f"the nearest supported core is {nearest.name}"
        )
    known = ", ".join(gpu.name for gpu in GPUS)
    raise SourceError(f"'{name}' is not a supported GPU; choose from {known}")


def gpu_with_id(product_id: int) -> Gpu:
    if product_id == _SECOND_G57_ID:
        return G57
    for gpu in GPUS:
        if (gpu.product_id ^ product_id) & _PRODUCT_BITS == 0:
            return gpu
    raise SourceError(f"no supported GPU has the product id {product_id:#x}")
