import numpy as np
import pytest

from asbru.execute.arrays import float_words
from asbru.execute.errors import ExecutionError
from asbru.execute.resources import formats
from asbru.execute.resources.memory import Memory, load_uniform
from asbru.execute.resources.textures import Image


def words(*values):
    return np.array(values, np.int64).astype(np.uint32)


def addresses(base, *offsets):
    return np.array([base + offset for offset in offsets], np.uint64)


def signed(word):
    return word - (word >> 31 << 32)


def test_one_access_reaches_several_buffers():
    memory = Memory()
    first = memory.map(np.arange(8, dtype=np.uint8))
    second = memory.map(np.full(8, 0xAA, np.uint8))
    (loaded,) = memory.load(np.array([first + 1, second, first + 5], np.uint64), 3)
    assert loaded.tolist() == [0x030201, 0xAAAAAA, 0x070605]


def test_masked_lanes_touch_nothing():
    memory, data = Memory(), np.zeros(8, np.uint8)
    base = memory.map(data)
    memory.store(addresses(base, 4, 4000), [words(0x1234)], 2, np.array([True, False]))
    assert data.tolist() == [0, 0, 0, 0, 0x34, 0x12, 0, 0]


@pytest.mark.parametrize("offset", [-1, 5, 8])
def test_an_access_out_of_bounds_names_its_thread(offset):
    memory = Memory()
    base = memory.map(np.zeros(8, np.uint8))
    with pytest.raises(ExecutionError, match="out of bounds") as caught:
        memory.load(addresses(base, 0, offset), 4)
    assert caught.value.thread == 1


OPERATIONS = {
    "iadd": lambda old, new: (old + new) % 2**32,
    "imin": lambda old, new: min(old, new, key=signed),
    "imax": lambda old, new: max(old, new, key=signed),
    "umin": min,
    "umax": max,
    "iand": int.__and__,
    "ior": int.__or__,
    "ixor": int.__xor__,
    "xchg": lambda old, new: new,
}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_atomics_equal_a_loop_over_threads(operation):
    random = np.random.default_rng(1)
    data = random.integers(0, 2**32, 5, np.uint32)
    places, values = random.integers(0, 5, 200), random.integers(0, 2**32, 200, np.uint32)
    mask = random.random(200) < 0.8
    final, returned = data.tolist(), [0] * 200
    for thread in np.flatnonzero(mask):
        returned[thread] = final[places[thread]]
        final[places[thread]] = OPERATIONS[operation](returned[thread], int(values[thread]))

    memory = Memory()
    base = memory.map(data.view(np.uint8))
    old = memory.atomic(operation, addresses(base, *4 * places), values, mask)
    assert (old.tolist(), data.tolist()) == (returned, final)


def test_only_the_first_compare_exchange_wins():
    memory, data = Memory(), words(7)
    base = memory.map(data.view(np.uint8))
    old = memory.atomic("cmpxchg", addresses(base, 0), words(1, 2, 3), np.ones(3, bool), words(7))
    assert (old.tolist(), data.tolist()) == ([7, 1, 1], [1])


def test_uniforms_out_of_range_read_zero():
    loaded = load_uniform(words(5, 6).view(np.uint8), words(0, 4, 400), 8)
    assert np.array(loaded).T.tolist() == [[5, 6], [6, 0], [0, 0]]


def test_images_ignore_texels_outside():
    memory, texels = Memory(), np.zeros((1, 1, 2, 4), np.uint32)
    image = Image.mapped(memory, "2d", "r8_uint", texels)
    x, zero = np.array([-1, 1, 2], np.int32), np.zeros(1, np.int32)
    image.store_at(image.addresses(x, zero, zero), [words(300), words(9)])
    assert texels.reshape(2, 4).tolist() == [[0, 0, 0, 0], [255, 0, 0, 1]]
    old = memory.atomic("iadd", image.addresses(x, zero, zero), words(1), np.ones(3, bool))
    assert old.tolist() == [0, 255, 0]
    assert image.load(x, zero, zero)[0].tolist() == [0, 256, 0]


@pytest.mark.parametrize(
    ("format", "given", "stored"),
    [
        ("r8g8b8a8_unorm", (-1, 0.2, 2, np.nan), (0, 51 / 255, 1, 0)),
        ("r8g8_snorm", (-2, 0.5, 9, 9), (-1, 64 / 127, 0, 1)),
        ("r16_float", (1 + 2**-12, 0, 0, 0), (1, 0, 0, 1)),
        ("r11g11b10_float", (-1, 1 + 2**-6, 1 + 2**-6, 0), (0, 1 + 2**-6, 1, 1)),
        ("r8g8b8a8_srgb", (0, 0.216, 1, 0.2), (0, 0.2158605, 1, 0.2)),
    ],
)
def test_formats(format, given, stored):
    converted = formats.convert_texels(format, float_words(*given)).view(np.float32)
    assert converted.tolist() == pytest.approx(stored, abs=1e-6)
