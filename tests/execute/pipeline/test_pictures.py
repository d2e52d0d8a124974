"""Picture files as textures, in each mode that ordinary PNG, JPEG and TGA files have."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from asbru.execute.resources.pictures import read_texture
from asbru.source.diagnostics import SourceError

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6


def png(depth, colour_type, row, width=2, height=1, **chunks):
    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    parts = {"IHDR": struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)}
    parts |= {kind: bytes.fromhex(data) for kind, data in chunks.items()}
    parts |= {"IDAT": zlib.compress(b"\0" + bytes.fromhex(row)), "IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(k.encode(), data) for k, data in parts.items())


def tga(kind, bits, descriptor, row):
    return struct.pack("<2xB9xHHBB", kind, 2, 1, bits, descriptor) + bytes.fromhex(row)


def texels(path):
    return read_texture(path).levels[0][0].view(np.float32)


FILES = {
    "1-bit grey": (png(1, GREY, "40"), "000000ff ffffffff"),
    "2-bit grey with a key": (png(2, GREY, "60", tRNS="0001"), "55555500 aaaaaaff"),
    "4-bit grey with a key": (png(4, GREY, "4f", tRNS="0004"), "44444400 ffffffff"),
    "8-bit grey with a key": (png(8, GREY, "40ff", tRNS="0040"), "40404000 ffffffff"),
    "16-bit grey": (png(16, GREY, "4000 0040"), "404040ff 000000ff"),
    "16-bit grey with a key": (png(16, GREY, "4000 4001", tRNS="4000"), "40404000 404040ff"),
    "grey and alpha": (png(8, GREY_ALPHA, "4080 10ff"), "40404080 101010ff"),
    "16-bit grey and alpha": (png(16, GREY_ALPHA, "40008000 1000ffff"), "40404080 101010ff"),
    "palette": (png(4, PALETTE, "01", PLTE="102030 405060", tRNS="80"), "10203080 405060ff"),
    "RGB with a key": (png(8, RGB, "102030 405060", tRNS="001000200030"), "10203000 405060ff"),
    "16-bit RGB with a key": (
        png(16, RGB, "400080000000 004000800000", tRNS="400080000000"),
        "40800000 000000ff",
    ),
    "16-bit RGBA": (png(16, RGBA, "1000200030004000" * 2), "10203040 10203040"),
    "TGA grey": (tga(3, 8, 0, "4080"), "404040ff 808080ff"),
    "TGA 16": (tga(2, 16, 0, "00fc 1f80"), "ff0000ff 0000ffff"),
    "TGA 24 from the right": (tga(2, 24, 0x10, "302010 605040"), "405060ff 102030ff"),
    "TGA 32": (tga(2, 32, 8, "30201000 60504000"), "10203000 40506000"),
    "TGA 32 padded": (tga(2, 32, 0, "30201000 60504000"), "102030ff 405060ff"),
    "TGA 32 undeclared alpha": (tga(2, 32, 0, "30201000 60504080"), "10203000 40506080"),
    "TGA run-length": (tga(10, 24, 0, "81 302010"), "102030ff 102030ff"),
}


@pytest.mark.parametrize(("data", "expected"), FILES.values(), ids=FILES)
def test_two_texels(tmp_path, data, expected):
    (tmp_path / "picture").write_bytes(data)
    assert np.rint(texels(tmp_path / "picture") * 255).astype(np.uint8).tobytes() == bytes.fromhex(
        expected
    )


def test_a_16_bit_height_map_keeps_every_bit(tmp_path):
    (tmp_path / "a.png").write_bytes(png(16, GREY, "4000 4001"))
    assert np.rint(texels(tmp_path / "a.png")[0, :, 0] * 0xFFFF).tolist() == [0x4000, 0x4001]


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_jpeg_is_turned_as_its_camera_says(tmp_path, mode):
    upright = np.zeros((16, 8), np.uint8)
    upright[:8] = 200
    exif = Image.Exif()
    exif[0x0112] = 6  # To show it, turn it clockwise.
    Image.fromarray(np.rot90(upright)).convert(mode).save(tmp_path / "a.jpg", exif=exif)
    assert texels(tmp_path / "a.jpg")[::-1, :, 1] * 255 == pytest.approx(upright, abs=2)


@pytest.mark.filterwarnings("error")
def test_a_huge_picture_is_refused_by_name(tmp_path):
    (tmp_path / "a.png").write_bytes(png(8, GREY, "00", 10_000, 10_000))
    with pytest.raises(SourceError, match=r"a\.png: size 10000x10000 is out of range"):
        read_texture(tmp_path / "a.png")
