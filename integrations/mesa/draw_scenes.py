#!/usr/bin/env python3
"""Draw scenes on whichever OpenGL driver the environment names, check them, and time them.

    draw_scenes.py [--frames N] [--no-check] NAME.shader_test...

NAME.scene.json, or the same gzipped, is beside each file; docs/running.md describes it. Prints a
JSON line for each. Only Python and libEGL are needed.
"""

from __future__ import annotations

import argparse
import ctypes
import gzip
import json
import re
import struct
import sys
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]

TIMED_SIZE = (1280, 720)
ALLOWED_SHARE = 0.02

EGL_OPENGL_ES_API, EGL_OPENGL_API, EGL_CONTEXT_MAJOR_VERSION = 0x30A0, 0x30A2, 0x3098
EGL_NONE, EGL_PLATFORM_SURFACELESS = 0x3038, 0x31DD
BYTE, UNSIGNED_BYTE, INT, FLOAT = 0x1400, 0x1401, 0x1404, 0x1406
RGBA, RGBA8, RGBA_INTEGER, DEPTH_COMPONENT = 0x1908, 0x8058, 0x8D99, 0x1902
ARRAY_BUFFER, UNIFORM_BUFFER, STATIC_DRAW = 0x8892, 0x8A11, 0x88E4
FRAMEBUFFER, RENDERBUFFER, COLOR_ATTACHMENT0 = 0x8D40, 0x8D41, 0x8CE0
COLOR_BUFFER_BIT, RENDERER, TRIANGLES, BLEND, ONE = 0x4000, 0x1F01, 4, 0x0BE2, 1
COMPILE_STATUS, LINK_STATUS, ACTIVE_UNIFORMS, ACTIVE_ATTRIBUTES = 0x8B81, 0x8B82, 0x8B86, 0x8B89
ACTIVE_UNIFORM_BLOCKS, UNIFORM_BLOCK_DATA_SIZE = 0x8A36, 0x8A40
BLOCK_INDEX, OFFSET, ARRAY_STRIDE, MATRIX_STRIDE, IS_ROW_MAJOR = range(0x8A3A, 0x8A3F)
TEXTURE0, MAG_FILTER, MIN_FILTER, COMPARE_MODE, COMPARE_REF = 0x84C0, 0x2800, 0x2801, 0x884C, 0x884E
CUBE_MAP_SEAMLESS, CUBE_MAP_POSITIVE_X, WRAP_AXES = 0x884F, 0x8515, (0x2802, 0x2803, 0x8072)

STAGES = {"vertex": 0x8B31, "fragment": 0x8B30}
TARGETS = {"2d": 0x0DE1, "3d": 0x806F, "2d_array": 0x8C1A, "cube": 0x8513}
FILTERS = {"nearest": 0x2600, "linear": 0x2601}
WRAPS = {"repeat": 0x2901, "clamp": 0x812F}
TEXEL_FORMATS = {
    "unorm": (RGBA8, RGBA, UNSIGNED_BYTE),
    "int": (0x8D8E, RGBA_INTEGER, BYTE),
    "uint": (0x8D7C, RGBA_INTEGER, UNSIGNED_BYTE),
    "shadow": (0x8CAC, DEPTH_COMPONENT, FLOAT),
}
# GL's type -> the suffix of its glUniform call, its rows and its columns. The rest are samplers.
TYPES = {
    type: (suffix, rows, 1)
    for suffix, types in (
        ("f", (FLOAT, 0x8B50, 0x8B51, 0x8B52)),
        ("i", (INT, 0x8B53, 0x8B54, 0x8B55)),
        ("i", (0x8B56, 0x8B57, 0x8B58, 0x8B59)),
        ("ui", (0x1405, 0x8DC6, 0x8DC7, 0x8DC8)),
    )
    for rows, type in enumerate(types, 1)
}
TYPES |= {0x8B5A + n: ("f", n + 2, n + 2) for n in range(3)}
TYPES |= {
    0x8B65 + n: ("f", rows, columns)
    for n, (columns, rows) in enumerate([(2, 3), (2, 4), (3, 2), (3, 4), (4, 2), (4, 3)])
}


class Failure(Exception):
    pass


def packed(suffix: str, values: list[float], count: int) -> bytes:
    """`count` words, of which those that the scene leaves out are zero."""
    values = [*values, *[0] * count][:count]
    if suffix == "f":
        return struct.pack(f"{count}f", *values)
    return struct.pack(f"{count}I", *[int(value) & 0xFFFFFFFF for value in values])


class Gl:
    """A context with no window. `gl.Clear(...)` calls glClear."""

    def __init__(self, es: bool) -> None:
        egl = self._egl = ctypes.CDLL("libEGL.so.1")
        for name in ("eglGetProcAddress", "eglGetPlatformDisplay", "eglCreateContext"):
            getattr(egl, name).restype = ctypes.c_void_p
        display = ctypes.c_void_p(egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS, None, None))
        if not egl.eglInitialize(display, None, None):
            raise Failure("cannot initialise EGL")
        egl.eglBindAPI(EGL_OPENGL_ES_API if es else EGL_OPENGL_API)
        attributes = (ctypes.c_int * 3)(EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE)
        context = ctypes.c_void_p(egl.eglCreateContext(display, None, None, attributes))
        if not context or not egl.eglMakeCurrent(display, None, None, context):
            raise Failure("cannot make an OpenGL context")
        if not es:
            self.Enable(CUBE_MAP_SEAMLESS)

    def __getattr__(self, name: str) -> Any:
        result = ctypes.c_char_p if name == "GetString" else ctypes.c_int
        function = ctypes.CFUNCTYPE(result)(self._egl.eglGetProcAddress(f"gl{name}".encode()))
        setattr(self, name, function)
        return function

    def number(self, function: str, *arguments: Any) -> int:
        """Calls a function whose last argument receives an integer."""
        result = ctypes.c_int()
        getattr(self, function)(*arguments, ctypes.byref(result))
        return result.value

    def link(self, sources: dict[str, str]) -> int:
        program: int = self.CreateProgram()
        for stage, source in sources.items():
            shader = self.CreateShader(STAGES[stage])
            self.ShaderSource(shader, 1, ctypes.byref(ctypes.c_char_p(source.encode())), None)
            self.CompileShader(shader)
            self._check("Shader", shader, COMPILE_STATUS)
            self.AttachShader(program, shader)
        self.LinkProgram(program)
        self._check("Program", program, LINK_STATUS)
        self.UseProgram(program)
        return program

    def _check(self, kind: str, name: int, status: int) -> None:
        if not self.number(f"Get{kind}iv", name, status):
            log = ctypes.create_string_buffer(4096)
            getattr(self, f"Get{kind}InfoLog")(name, len(log), None, log)
            raise Failure(log.value.decode(errors="replace").strip())

    def active(self, program: int, kind: str, query: int) -> list[tuple[str, int, int]]:
        """The name, type and array length of each uniform or attribute."""
        found = []
        for index in range(self.number("GetProgramiv", program, query)):
            name, length, type = ctypes.create_string_buffer(1024), ctypes.c_int(), ctypes.c_int()
            results = (None, ctypes.byref(length), ctypes.byref(type), name)
            getattr(self, f"GetActive{kind}")(program, index, len(name), *results)
            found.append((name.value.decode(), type.value, length.value))
        return found

    def buffer(self, target: int, data: bytes) -> int:
        name = self.number("GenBuffers", 1)
        self.BindBuffer(target, name)
        self.BufferData(target, ctypes.c_ssize_t(len(data)), data, STATIC_DRAW)
        return name

    def target(self, width: int, height: int) -> None:
        colour = self.number("GenRenderbuffers", 1)
        self.BindRenderbuffer(RENDERBUFFER, colour)
        self.RenderbufferStorage(RENDERBUFFER, RGBA8, width, height)
        self.BindFramebuffer(FRAMEBUFFER, self.number("GenFramebuffers", 1))
        self.FramebufferRenderbuffer(FRAMEBUFFER, COLOR_ATTACHMENT0, RENDERBUFFER, colour)
        self.Viewport(0, 0, width, height)
        self.Clear(COLOR_BUFFER_BIT)


def read_program(path: Path) -> tuple[dict[str, str], bool]:
    """The source of each stage of a .shader_test, and whether it is for OpenGL ES."""
    parts = re.split(r"(?m)^\[([a-z ]+)\]\s*$", path.read_text("utf-8-sig", "replace"))
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    required = sections.get("require", "")
    version = re.search(r"GLSL.*?(\d)\.(\d\d)", required)
    number = int(version[1] + version[2]) if version else 110
    es = bool(re.search(r"\bES\b|\d es\b", required))
    header = f"#version {number}{' es' * (es and number > 100)}\n"
    sources = {stage: sections.get(f"{stage} shader", "").lstrip() for stage in STAGES}
    return {s: header * (not re.search(r"#\s*version", t)) + t for s, t in sources.items()}, es


def scene_beside(path: Path) -> Path | None:
    beside = [path.with_suffix(suffix) for suffix in (".scene.json", ".scene.json.gz")]
    return next((scene for scene in beside if scene.exists()), None)


def set_uniforms(gl: Gl, program: int, scene: Json) -> None:
    blocks = [
        bytearray(gl.number("GetActiveUniformBlockiv", program, index, UNIFORM_BLOCK_DATA_SIZE))
        for index in range(gl.number("GetProgramiv", program, ACTIVE_UNIFORM_BLOCKS))
    ]
    unit = 0
    for index, (name, type, length) in enumerate(gl.active(program, "Uniform", ACTIVE_UNIFORMS)):
        location, base = gl.GetUniformLocation(program, name.encode()), name.removesuffix("[0]")
        if type not in TYPES:
            gl.Uniform1iv(location, length, packed("i", list(range(unit, unit + length)), length))
            for element in range(length):
                textures = scene.get("textures", {})
                if texture := textures.get(f"{base}[{element}]") or textures.get(base):
                    set_texture(gl, unit + element, texture)
            unit += length
            continue
        suffix, rows, columns = TYPES[type]
        values = scene.get("uniforms", {}).get(name) or scene.get("uniforms", {}).get(base, [])
        data = packed(suffix, values, length * rows * columns)
        block, offset, array_stride, matrix_stride, is_row_major = [
            gl.number("GetActiveUniformsiv", program, 1, ctypes.byref(ctypes.c_int(index)), query)
            for query in (BLOCK_INDEX, OFFSET, ARRAY_STRIDE, MATRIX_STRIDE, IS_ROW_MAJOR)
        ]
        if block >= 0:
            steps = (matrix_stride, 4) if is_row_major else (4, matrix_stride)
            for word in range(len(data) // 4):
                element, column, row = word // (rows * columns), word // rows % columns, word % rows
                at = offset + element * array_stride + row * steps[0] + column * steps[1]
                blocks[block][at : at + 4] = data[4 * word : 4 * word + 4]
        elif values and columns == 1:
            getattr(gl, f"Uniform{rows}{suffix}v")(location, length, data)
        elif values:
            shape = str(rows) if rows == columns else f"{columns}x{rows}"
            getattr(gl, f"UniformMatrix{shape}fv")(location, length, 0, data)
    for index, contents in enumerate(blocks):
        gl.UniformBlockBinding(program, index, index)
        gl.BindBufferBase(UNIFORM_BUFFER, index, gl.buffer(UNIFORM_BUFFER, bytes(contents)))


def set_texture(gl: Gl, unit: int, texture: Json) -> None:
    kind, format = texture.get("target", "2d"), texture.get("format", "unorm")
    target, (width, height, depth) = TARGETS[kind], texture["size"]
    texels = bytes.fromhex(texture["texels"])
    gl.ActiveTexture(TEXTURE0 + unit)
    gl.BindTexture(target, gl.number("GenTextures", 1))
    if format == "shadow":
        texels = packed("f", [byte / 255 for byte in texels[::4]], len(texels) // 4)
        gl.TexParameteri(target, COMPARE_MODE, COMPARE_REF)
    internal, *layout = TEXEL_FORMATS[format]
    if kind in ("3d", "2d_array"):
        gl.TexImage3D(target, 0, internal, width, height, depth, 0, *layout, texels)
    else:
        for face in range(depth):
            image = CUBE_MAP_POSITIVE_X + face if kind == "cube" else target
            start = 4 * face * width * height
            gl.TexImage2D(image, 0, internal, width, height, 0, *layout, texels[start:])
    for name in (MIN_FILTER, MAG_FILTER):
        gl.TexParameteri(target, name, FILTERS[texture.get("filter", "linear")])
    for name in WRAP_AXES:
        gl.TexParameteri(target, name, WRAPS[texture.get("wrap", "repeat")])


def set_attributes(gl: Gl, program: int, scene: Json) -> None:
    gl.BindVertexArray(gl.number("GenVertexArrays", 1))
    for name, type, _ in gl.active(program, "Attrib", ACTIVE_ATTRIBUTES):
        location = gl.GetAttribLocation(program, name.encode())
        if location < 0:
            continue
        suffix, rows, columns = TYPES[type]
        vertices = scene.get("attributes", {}).get(name) or [[0] * rows] * scene["vertices"]
        rows = min(len(vertices[0]), 4) if columns == 1 else rows
        gl.buffer(ARRAY_BUFFER, b"".join(packed(suffix, v, rows * columns) for v in vertices))
        for column in range(columns):
            layout = (4 * rows * columns, ctypes.c_void_p(4 * rows * column))
            gl.EnableVertexAttribArray(location + column)
            if suffix == "f":
                gl.VertexAttribPointer(location + column, rows, FLOAT, 0, *layout)
            else:
                gl.VertexAttribIPointer(location + column, rows, INT, *layout)


def compare(gl: Gl, scene: Json) -> Json:
    width, height = scene["size"]
    pixels = ctypes.create_string_buffer(4 * width * height)
    gl.ReadPixels(0, 0, width, height, RGBA, UNSIGNED_BYTE, pixels)
    errors = [abs(a - b) for a, b in zip(pixels.raw, bytes.fromhex(scene["expected"]), strict=True)]
    marks = scene.get("check") or "1" * (width * height)
    checked = [pixel for pixel, mark in enumerate(marks) if mark == "1"]
    wrong = sum(max(errors[4 * at : 4 * at + 4]) > scene.get("tolerance", 2) for at in checked)
    return {"result": "pass" if wrong <= ALLOWED_SHARE * len(checked) else "fail", "wrong": wrong}


def frame_seconds(gl: Gl, vertices: int, frames: int) -> float:
    """The median time of a draw at TIMED_SIZE. Four are blended, so that none hides another."""
    gl.target(*TIMED_SIZE)
    gl.Enable(BLEND)
    gl.BlendFunc(ONE, ONE)
    times = []
    for _ in range(frames):
        start = time.perf_counter()
        gl.Clear(COLOR_BUFFER_BIT)
        for _ in range(4):
            gl.DrawArrays(TRIANGLES, 0, vertices)
        gl.Finish()
        times.append((time.perf_counter() - start) / 4)
    return sorted(times)[frames // 2]


def draw(path: Path, frames: int, check: bool) -> Json:
    beside = scene_beside(path)
    if beside is None:
        raise Failure("there is no .scene.json beside it")
    data = beside.read_bytes()
    scene = json.loads(gzip.decompress(data) if beside.suffix == ".gz" else data)
    if scene.get("depth_test") or scene.get("blend", "none") != "none":
        raise Failure("depth tests and blending are not supported")
    if scene.get("mode", "triangles") != "triangles":
        raise Failure("only separate triangles are supported")
    sources, es = read_program(path)
    gl = Gl(es)
    start = time.perf_counter()
    program = gl.link(sources)
    result: Json = {"result": "drawn", "link_seconds": time.perf_counter() - start}
    result["renderer"] = gl.GetString(RENDERER).decode()
    set_uniforms(gl, program, scene)
    set_attributes(gl, program, scene)
    gl.target(*scene["size"])
    gl.DrawArrays(TRIANGLES, 0, scene["vertices"])
    gl.Finish()
    if error := gl.GetError():
        raise Failure(f"OpenGL error {error:#x}")
    if check and "expected" in scene:
        result |= compare(gl, scene)
    if frames:
        result["draw_seconds"] = frame_seconds(gl, scene["vertices"], frames)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--frames", type=int, default=0, help="also time this many frames")
    parser.add_argument("--no-check", action="store_true", help="do not read the picture back")
    arguments = parser.parse_args()
    failed = False
    for path in arguments.files:
        try:
            result = draw(path, arguments.frames, not arguments.no_check)
        except (Failure, OSError, ValueError, KeyError) as error:
            result = {"result": "error", "message": str(error)}
        failed |= result["result"] in ("fail", "error")
        print(json.dumps({"file": str(path)} | result), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
