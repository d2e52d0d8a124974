"""Commands that draw, clear, and set uniforms, buffers and fixed-function state."""

from __future__ import annotations

import re
from typing import Final, get_args

import numpy as np

from asbru.execute.arrays import Bytes, Doubles, float_words
from asbru.execute.errors import Unsupported
from asbru.execute.gl.context import VertexArrays
from asbru.execute.pipeline.fragments import quantise_depth
from asbru.execute.pipeline.state import Geometry, Mode
from asbru.execute.scenes.names import uniform_names, unknown_name
from asbru.execute.scripts.arguments import Arguments
from asbru.execute.scripts.session import Commands, Session
from asbru.source import limits, state

COMMANDS: Final = Commands()
SCALAR_TYPES: Final = {name: name for name in ("float", "int", "uint")}

_MODES: Final = {f"GL_{mode.upper()}": mode for mode in get_args(Mode)}
_UNIFORM_TYPE: Final = re.compile(r"float|u?int|[iu]?vec([2-4])|mat([2-4])(?:x([2-4]))?")


@COMMANDS.add("link success", "memory barrier")
def _nothing(session: Session, arguments: Arguments) -> None:
    """`link success` and `memory barrier`: the program has linked, and draws do not overlap."""


@COMMANDS.add("clear color")
def _clear_color(session: Session, arguments: Arguments) -> None:
    session.clear_color = arguments.reals(4)


@COMMANDS.add("clear depth")
def _clear_depth(session: Session, arguments: Arguments) -> None:
    session.clear_depth = arguments.real()


@COMMANDS.add("clear")
def _clear(session: Session, arguments: Arguments) -> None:
    """Clears the buffers that have been given a clear value."""
    if arguments.remaining():
        raise Unsupported(arguments.text.strip())
    buffers = session.context.draw_framebuffer.buffers
    if session.clear_color is not None:
        for surface in buffers.targets.values():
            # GL leaves this undefined for an integer target; Mesa takes the floats' bits.
            surface.clear(float_words(*session.clear_color))
    if session.clear_depth is not None and buffers.depth is not None:
        buffers.depth[:] = quantise_depth(np.array([session.clear_depth], np.float32))


@COMMANDS.add("enable GL_DEPTH_TEST", "disable GL_DEPTH_TEST")
def _depth_test(session: Session, arguments: Arguments) -> None:
    session.context.set_depth_test(arguments.words[0] == "enable")


@COMMANDS.add(
    *(
        f"{verb}able GL_{kind}PROGRAM_POINT_SIZE"
        for verb in ("en", "dis")
        for kind in ("", "VERTEX_")
    )
)
def _program_point_size(session: Session, arguments: Arguments) -> None:
    session.context.program_point_size = arguments.words[0] == "enable"


@COMMANDS.add("enable GL_TEXTURE_CUBE_MAP_SEAMLESS", "disable GL_TEXTURE_CUBE_MAP_SEAMLESS")
def _seamless(session: Session, arguments: Arguments) -> None:
    session.context.seamless_cube_maps = arguments.words[0] == "enable"


@COMMANDS.add(
    *(
        f"{verb} GL_CLIP_{kind}{plane}"
        for verb in ("enable", "disable")
        for kind in ("PLANE", "DISTANCE")
        for plane in range(state.CLIP_DISTANCES)
    )
)
def switch_clip_plane(session: Session, arguments: Arguments) -> None:
    bit, values = 1 << int(arguments.words[1][-1]), session.context.compiled_state
    others = values[state.CLIP_PLANES] & ~bit
    values[state.CLIP_PLANES] = others | bit if arguments.words[0] == "enable" else others


@COMMANDS.add("clip plane")
def _clip_plane(session: Session, arguments: Arguments) -> None:
    plane = arguments.integer(0, state.CLIP_DISTANCES - 1)
    session.context.uniforms.set(f"gl_ClipPlane[{plane}]", arguments.reals(4))


@COMMANDS.add("enable GL_VERTEX_PROGRAM_TWO_SIDE", "disable GL_VERTEX_PROGRAM_TWO_SIDE")
def _two_sided(session: Session, arguments: Arguments) -> None:
    session.context.compiled_state[state.TWO_SIDED] = int(arguments.words[0] == "enable")


@COMMANDS.add("shade model")
def _shade_model(session: Session, arguments: Arguments) -> None:
    session.context.compiled_state[state.FLAT_SHADING] = arguments.choice({"smooth": 0, "flat": 1})


@COMMANDS.add("ortho")
def _ortho(session: Session, arguments: Arguments) -> None:
    buffers = session.context.draw_framebuffer.buffers
    whole = [0.0, buffers.width, 0.0, buffers.height]
    left, right, bottom, top = arguments.reals(4) if arguments.remaining() else whole
    rows = [[2, 0, 0, -right - left], [0, 2, 0, -top - bottom], [0, 0, -2, 0], [0, 0, 0, 1]]
    _project(session, arguments, np.array(rows), [right - left, top - bottom, 2])


@COMMANDS.add("frustum")
def _frustum(session: Session, arguments: Arguments) -> None:
    left, right, bottom, top, near, far = arguments.reals(6)
    rows = [
        [2 * near, 0, right + left, 0],
        [0, 2 * near, top + bottom, 0],
        [0, 0, -far - near, -2 * far * near],
        [0, 0, -1, 0],
    ]
    _project(session, arguments, np.array(rows), [right - left, top - bottom, far - near])


def _project(session: Session, arguments: Arguments, rows: Doubles, extent: list[float]) -> None:
    matrix = rows / np.array([*extent, 1])[:, None]
    if not np.isfinite(matrix).all():
        raise arguments.error("the view volume is empty")
    session.context.projection = matrix
    session.context.uniforms.set_projection(matrix)


@COMMANDS.add("ubo array index")
def _block_element(session: Session, arguments: Arguments) -> None:
    session.block_element = arguments.natural()


@COMMANDS.add("uniform")
def _uniform(session: Session, arguments: Arguments) -> None:
    """Sets a uniform. As in piglit, numbers that are missing or follow a stray `=` are zero."""
    spelling = arguments.word("a type")
    shape = _UNIFORM_TYPE.fullmatch(spelling)
    if not shape:
        raise Unsupported(f"uniform {spelling}")
    if session.device.interface is None:
        return
    name, uniforms = arguments.word(), session.context.uniforms
    count = int(shape[2]) * int(shape[3] or shape[2]) if shape[2] else int(shape[1] or 1)
    if uniforms.is_unused(name):
        return
    expected = uniforms.components(name)
    if expected is None:
        error = unknown_name("uniform", name, uniform_names(session.device.interface))
        raise arguments.error(str(error))
    if expected not in (count, arguments.remaining()):
        raise arguments.error(f"'{name}' has {expected} components, but {spelling} has {count}")
    given = 0 if arguments.peek() == "=" else min(expected, arguments.remaining())
    values = arguments.typed({"i": "int", "u": "uint"}.get(spelling[0], "float"), given)
    if given < expected:
        values = np.pad(values, (0, expected - given))
    uniforms.set(name, values, session.block_element)


@COMMANDS.add("ssbo")
def _storage_buffer(session: Session, arguments: Arguments) -> None:
    binding = arguments.natural()
    if arguments.peek() != "subdata":
        size = arguments.integer(0, limits.BUFFER_BYTES)
        session.context.buffers["storage", binding] = np.zeros(size, np.uint8)
        return
    arguments.word()
    base, offset = arguments.choice(SCALAR_TYPES), arguments.natural()
    place = buffer_word(session, arguments, "storage", binding, offset)
    place[:] = arguments.typed(base, 1).view(np.uint8)


@COMMANDS.add("atomic counters", "atomic counter buffer")
def _counter_buffer(session: Session, arguments: Arguments) -> None:
    binding = 0 if arguments.words[1] == "counters" else arguments.natural()
    count = arguments.integer(0, limits.BUFFER_BYTES // 4)
    session.context.buffers["atomic_counter", binding] = np.zeros(4 * count, np.uint8)


@COMMANDS.add("atomic counter")
def _counter(session: Session, arguments: Arguments) -> None:
    binding, index = arguments.naturals(2)
    place = buffer_word(session, arguments, "atomic_counter", binding, 4 * index)
    place[:] = arguments.typed("uint", 1).view(np.uint8)


def buffer_word(
    session: Session, arguments: Arguments, target: str, binding: int, offset: int
) -> Bytes:
    data = session.context.buffers.get((target, binding))
    if data is None or offset + 4 > len(data):
        name = target.replace("_", " ")
        raise arguments.error(f"{name} buffer {binding} has no word at byte {offset}")
    return data[offset : offset + 4]


@COMMANDS.add("compute")
def _compute(session: Session, arguments: Arguments) -> None:
    x, y, z = arguments.naturals(3)
    session.device.dispatch(session.context, arguments.text.strip(), (x, y, z))


@COMMANDS.add(
    "draw rect",
    "draw rect ortho",
    "draw rect tex",
    "draw rect ortho tex",
    "draw instanced rect",
    "draw instanced rect ortho",
)
def _draw_rectangle(session: Session, arguments: Arguments) -> None:
    instances = arguments.natural() if "instanced" in arguments.words else 1
    x, y, width, height = arguments.reals(4)
    if "ortho" in arguments.words:
        window = session.context.window.buffers
        x, width = 2 * x / window.width - 1, 2 * width / window.width
        y, height = 2 * y / window.height - 1, 2 * height / window.height
    arrays = {("piglit_vertex", 0): _corners(x, y, width, height)}
    if "tex" in arguments.words:
        arrays["piglit_texcoord", 0] = _corners(*arguments.reals(4))
    _draw(session, arguments, Geometry("triangle_strip", 4, instance_count=instances), arrays)


@COMMANDS.add("draw arrays", "draw arrays instanced")
def _draw_arrays(session: Session, arguments: Arguments) -> None:
    mode = arguments.choice(_MODES)
    first, count = arguments.natural(), arguments.integer(0, limits.DRAW_VERTICES)
    available = min(map(len, session.vertex_data.values()), default=limits.DRAW_VERTICES)
    if first + count > available:
        raise arguments.error(f"there are only {available} vertices")
    instances = arguments.natural() if "instanced" in arguments.words else 1
    arrays = {key: rows[first : first + count] for key, rows in session.vertex_data.items()}
    _draw(session, arguments, Geometry(mode, count, first, instances), arrays)


def _draw(session: Session, arguments: Arguments, geometry: Geometry, arrays: VertexArrays) -> None:
    session.device.draw(session.context, arguments.text.strip(), geometry, arrays)


def _corners(x: float, y: float, width: float, height: float) -> np.ndarray:
    return np.array([[x, y], [x + width, y], [x, y + height], [x + width, y + height]], np.float32)
