import random

import asbru
from asbru.isa.bifrost import texture_descriptor as texc

GRADIENTS_3D = """#version 320 es
precision highp float;
in vec4 a;
in vec4 b;
out vec4 c;
uniform highp sampler3D t;
void main() { c = textureGrad(t, a.xyz, b.xyz, b.wzy) + textureGrad(t, b.xyz, a.xyz, a.wzy); }
"""


def fields(descriptor):
    result = descriptor.result
    return descriptor.staging_inputs(), descriptor.texture, descriptor.sampler, result.format


def test_a_known_descriptor():
    descriptor = texc.decode_descriptor(0xF44B_7832)
    assert (descriptor.operation, descriptor.mode) == (texc.SAMPLE, texc.EXPLICIT_LOD)
    assert fields(descriptor) == (["lod", "reference", "layer"], 3, 2, "f32")
    assert descriptor.encode() == 0xF44B_7832


def test_descriptors_survive_decoding_and_encoding():
    generator, singles, duals = random.Random(1), 0, 0
    for _ in range(5000):
        bits = generator.getrandbits(32)
        if descriptor := texc.decode_descriptor(bits):
            again = descriptor.encode()
            assert again >> 12 == bits >> 12
            assert fields(texc.decode_descriptor(again)) == fields(descriptor)
            singles += 1
        elif dual := texc.decode_dual(bits, 0):
            assert texc.encode_dual(*dual) == bits & ~(1 << 10)
            duals += 1
    assert singles > 100 and duals > 100


def test_3d_derivatives_take_four_staging_registers():
    descriptor = texc.TextureDescriptor(texc.LOD_FROM_DERIVATIVES, 0, 3, texc.TexelResult("u32"))
    descriptor.texture = descriptor.sampler = 0
    assert descriptor.staging_inputs() == ["z", "dy0", "dy1", "dy2"]
    asbru.compile({"a.frag": GRADIENTS_3D}, asbru.Options(level=1, validate=True))
