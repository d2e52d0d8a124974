"""Ways to run single instructions and small programs on the simulator."""

import numpy as np

from asbru.compute import Kernel
from asbru.execute.arrays import ZERO
from asbru.execute.engine import FragmentBatch, Resources
from asbru.execute.simulator.alu.variant import FloatMode
from asbru.execute.simulator.bifrost.alu import operation_for
from asbru.execute.simulator.machine import machine_for
from asbru.execute.simulator.values import Word
from asbru.isa.assemble import assemble
from asbru.isa.bifrost.encoding.table import ADD, FMA, lookup
from asbru.isa.bifrost.program import Instruction


def bits_of(value):
    """An int is itself, a float is binary32, and a pair of floats is two binary16."""
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, tuple):
        return np.array(value, np.float16).view(np.uint32)
    if isinstance(value, float):
        return np.array([value], np.float32).view(np.uint32)
    return np.array([value & 0xFFFFFFFF], np.uint32)


def apply(key, *operands, flush=False, **modifiers):
    spec = lookup(FMA if key[0] == "*" else ADD, key[1:])
    for name, option in modifiers.items():
        assert option in spec.modifiers[name].options
    words = [each if isinstance(each, Word) else Word(bits_of(each)) for each in operands]
    with np.errstate(all="ignore"):
        return operation_for(Instruction(spec, [], modifiers), FloatMode((16, 32) * flush))(*words)


def evaluate(key, *operands, **modifiers):
    with np.errstate(all="ignore"):
        return apply(key, *operands, **modifiers).bits()


class Pixels:
    """The inputs of a row of quads. Varying 0 is the pixel's centre, divided by 8."""

    def __init__(self, covered):
        self.covered = np.array(covered, np.bool_)
        lanes = np.arange(len(covered), dtype=np.uint32)
        self.x, self.y = lanes // 4 * 2 + lanes % 2, lanes // 2 % 2
        self.front_facing = np.ones(1, np.bool_)
        self.primitive_id = np.zeros(1, np.uint32)

    def varying(self, index, component, offset=None, perspective=True, half=None):
        axis = component % 2
        centre = (self.x, self.y)[axis].astype(np.float32) + np.float32(0.5)
        return (centre if offset is None else centre + offset[axis]) / np.float32(8)

    def flat_varying(self, index, component):
        return ZERO if index < 0 else np.array([index % 256 * 10 + component], np.uint32)

    def frag_z(self):
        return np.array([0.25], np.float32)

    def frag_w(self, offset=None):
        return np.ones(1, np.float32)

    def point_coord(self):
        return [self.varying(0, 0), self.varying(0, 1)]

    def read_color(self, target):
        return [bits_of(value) for value in (0.5, 0.25, 0.0, 1.0)]


# r10:r11 is where this thread's word of the first argument lies.
OWN_WORD = """
    LSHIFT_OR.i32 r10, r60, 0, 2
    IADD.u32 r10, r10, u0.w0
    MOV.i32 r11, u0.w1
"""
STORE_R0 = OWN_WORD + "STORE.i32 r10, r11, @r0\n"
WRITE_COLOUR = """
    ATEST r60, r60, atest_datum.y, @r60
    BLEND r48, r60, blend_descriptor_0.x, blend_descriptor_0.y, @r0
"""
OPAQUE_F32 = 1 << 56 | 0x19


def compute(text, *arguments, threads=8, groups=1, **limits):
    """Run with an array of one word a thread as the first argument. Gives it, and the counts."""
    output = np.zeros(threads * groups, np.uint32)
    kernel = Kernel(assemble(text), **limits)
    counts = kernel.bind(output, *arguments, groups=groups, local_size=threads).run()
    return output.tolist(), counts


def shade(text, covered=(1, 1, 1, 1), **resources):
    bound = Resources(blend_descriptors={0: OPAQUE_F32}, **resources)
    batch = FragmentBatch(count=len(covered), resources=bound, inputs=Pixels(covered))
    with np.errstate(all="ignore"):
        machine_for(assemble(text).shaders[0]).run_fragment(batch)
    return batch


def channel(batch, component=0):
    return np.broadcast_to(batch.colors[0][component], batch.count).view(np.float32).tolist()
