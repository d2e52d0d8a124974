import numpy as np
import pytest

from asbru.execute.resources import sampling
from asbru.execute.resources.sampling import Coordinates
from asbru.execute.resources.textures import Sampler, Texture

LINEAR = Sampler("linear", "linear")


def floats(*values):
    return np.array(values, np.float32)


def integers(*values):
    return np.array(values, np.int32)


def texture(dimension, *levels):
    """Every channel of a texel holds the given number."""
    arrays = [np.array(level, np.float32, ndmin=3)[..., None].repeat(4, 3) for level in levels]
    return Texture(dimension, "r32g32b32a32_float", [array.view(np.uint32) for array in arrays])


def red(result):
    return result[0].view(np.float32).tolist()


MIPMAPS = texture("2d", *(np.full((8 >> n, 8 >> n), n) for n in range(4)))
CUBE = texture("cube", np.arange(6).repeat(4).reshape(6, 2, 2))


@pytest.mark.parametrize(
    ("wrap", "expected"),
    [
        ("repeat", [2, 3, 1, 1, 2]),
        ("clamp_to_edge", [1, 1, 1, 3, 3]),
        ("clamp_to_border", [0, 0, 1, 0, 0]),
        ("mirror_repeat", [2, 1, 1, 3, 2]),
        ("mirror_clamp_to_edge", [2, 1, 1, 3, 3]),
    ],
)
def test_wrapping(wrap, expected):
    at = Coordinates([floats(-1.5, -0.5, 0.5, 3.5, 4.5) / 3])
    assert red(sampling.sample(texture("1d", [1, 2, 3]), Sampler(wrap=(wrap,) * 3), at)) == expected


def test_linear_filtering_reproduces_a_linear_function():
    z, y, x = np.indices((4, 4, 4))
    points = np.random.default_rng(0).uniform(0, 3, (3, 50)).astype(np.float32)
    at = Coordinates(list((points + 0.5) / 4))
    found = red(sampling.sample(texture("3d", x + 10 * y + 100 * z), LINEAR, at))
    assert found == pytest.approx([1, 10, 100] @ points, abs=1e-3)


@pytest.mark.parametrize(
    ("mip_filter", "expected"),
    [("none", [0, 0, 0, 0]), ("nearest", [0, 0, 2, 3]), ("linear", [0, 0.5, 1.75, 3])],
)
def test_explicit_levels(mip_filter, expected):
    at, lod = Coordinates([floats(0.5)] * 2), floats(-1, 0.5, 1.75, 9)
    found = red(sampling.sample(MIPMAPS, Sampler("linear", "nearest", mip_filter), at, lod))
    assert np.broadcast_to(found, 4).tolist() == expected


def test_each_quad_has_its_own_level_with_both_biases():
    s, t = floats(0, 1, 0, 1, 0, 1, 0, 1) / 8, floats(0, 0, 1, 1, 0, 0, 4, 4) / 8
    sampler = Sampler(mip_filter="linear", lod_bias=0.25)
    found = sampling.sample(MIPMAPS, sampler, Coordinates([s, t]), bias=floats(0.5))
    assert red(found) == [0.75] * 4 + [2.75] * 4


def test_gather_order_and_offset():
    grid = texture("2d", np.arange(9).reshape(3, 3))
    at = Coordinates([floats(1 / 3)] * 2, offset=[integers(1), integers(0)])
    found = np.concatenate(sampling.gather(grid, LINEAR, at, 0)).view(np.float32)
    assert found.tolist() == [4, 5, 2, 1]


def test_comparison_comes_before_filtering():
    at = Coordinates([floats(0.375)], reference=floats(0.1, 0.5, 0.9))
    sampler = Sampler("linear", "linear", compare="less")
    assert red(sampling.sample(texture("1d", [0.2, 0.8]), sampler, at)) == [1, 0.25, 0]


def test_layers_clamp():
    at = Coordinates([floats(0.5)], layer=integers(-3, 1, 7))
    layers = texture("1d_array", [[[5]], [[6]], [[7]]])
    assert red(sampling.sample(layers, LINEAR, at)) == [5, 6, 7]


def test_fetch_outside_gives_zero():
    found = sampling.fetch(MIPMAPS, [integers(3, 3, 0, 0), integers(0)], integers(1, 2, 3, 4))
    assert red(found) == [1, 0, 3, 0]


@pytest.mark.parametrize(
    ("direction", "seamless", "expected"),
    [
        ((-1, 0, 0), True, 1),
        ((0, -1, 0), True, 3),
        ((0, 0, -1), True, 5),
        ((1, 0, 1), False, 4),
        ((1, 0, 1), True, (0 + 4) / 2),
        ((-1, 1, -1), True, (1 + 2 + 5) / 3),
    ],
)
def test_cube_faces_edges_and_corners(direction, seamless, expected):
    axes, face = sampling.project_cube([floats(axis) for axis in direction])
    sampler = Sampler("linear", "linear", seamless_cube_map=seamless)
    found = sampling.sample(CUBE, sampler, Coordinates(axes, face=face))
    assert red(found) == pytest.approx([expected])


def test_a_quad_across_a_cube_edge_keeps_its_level():
    direction = [floats(0.99, 1.01, 0.99, 1.01), floats(0, 0, 0.02, 0.02), floats(1)]
    axes, face = sampling.project_cube(direction)
    assert len(set(face)) == 2
    lod = sampling.quad_lod(CUBE, LINEAR, Coordinates(axes, face=face))
    assert lod == pytest.approx([np.log2(0.02)] * 4, abs=0.01)
