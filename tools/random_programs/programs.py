"""Whole random programs: a vertex shader, a fragment shader, both, or a compute shader."""

from __future__ import annotations

from dataclasses import dataclass, replace
from random import Random

from random_programs import forms
from random_programs.expressions import STORED_BOUND, Name, type_name
from random_programs.statements import Statements, declared_type

_HEADER = "#version 320 es\nprecision highp float;\nprecision highp int;"
INVARIANT = "invariant gl_Position;"
# For odd k the discard is the only exit. The sample after it keeps discarded lanes running.
_LOOP_LEFT_BY_DISCARD = (
    "for (int k = int({} & 31u); k < 4; k += 2 - 4 * (k & 1)) {{ if (k < -2) discard; }}"
)
_UNIFORM_SAMPLE = "texture(high_map, high_factors[0].xy)"
# Each thread has a texel of its own, and sometimes aims a multiple of 65,536 away from it.
_WILD_IMAGE_STORE = (
    "imageStore(picture, ivec2(uvec2(thread & 3u, thread >> 2) + (uvec2({}) & 0x10000u)),"
    " uvec4(thread));"
)
_UNIFORMS = (
    Name("high_factors", "float", 4, length=3, writable=False),
    Name("medium_factors", "float", 4, mediump=True, writable=False),
    Name("numbers", "int", 4, writable=False),
    Name("words", "uint", 4, writable=False),
    Name("rows", "float", 3, length=5, writable=False),
    Name("counts", "int", 1, length=3, writable=False),
    Name("table", "float", 2, length=4, writable=False),
)
_INPUTS = (
    Name("high_input", "float", 4, writable=False),
    Name("medium_input", "float", 4, mediump=True, writable=False),
    Name("integer_input", "int", 4, writable=False),
)
_TOTALS = (
    Name("high_total", "float", 4),
    Name("medium_total", "float", 4, mediump=True),
    Name("integer_total", "uint", 4),
)


@dataclass(frozen=True, slots=True)
class _Scale:
    """The least and most of each, in a shader; `statements` are for each of its one or two runs."""

    functions: tuple[int, int]
    variables: tuple[int, int]
    statements: tuple[int, int]


_SMALL = _Scale((0, 0), (1, 2), (1, 3))
_MEDIUM = _Scale((0, 1), (2, 4), (2, 8))
_LONG = _Scale((0, 2), (2, 4), (8, 16))
_CROWDED = _Scale((0, 1), (10, 24), (2, 8))  # More vec4s than the register file holds.
_SCALES = {_SMALL: 66, _MEDIUM: 26, _LONG: 3, _CROWDED: 5}
_STAGES = {"compute": 30, "fragment": 32, "vertex": 18, "both": 20}


def is_small(seed: int) -> bool:
    return _scale(Random(seed)) is _SMALL


def _scale(random: Random) -> _Scale:
    return random.choices(list(_SCALES), list(_SCALES.values()))[0]


def generate_program(seed: int) -> str:
    """The text of a `.shader_test`. It is well defined for inputs within `STORED_BOUND`."""
    random = Random(seed)
    scale = _scale(random)
    stages = random.choices(list(_STAGES), list(_STAGES.values()))[0]
    varyings = _varyings(_start(random))
    sections = {}
    if stages == "compute":
        sections["compute"] = _compute(random, scale)
    if stages in ("vertex", "both"):
        is_invariant = stages == "vertex" and random.random() < 0.5
        own_scale = _SMALL if stages == "both" else scale
        sections["vertex"] = _vertex(random, own_scale, varyings, is_invariant)
    if stages in ("fragment", "both"):
        sections["fragment"] = _fragment(random, scale, varyings)
    shaders = (f"[{stage} shader]\n{text}\n" for stage, text in sections.items())
    return "\n".join(["[require]\nGLSL ES >= 3.20\n", *shaders])


def _start(random: Random) -> Statements:
    code = Statements(random, mediump_share=random.choice((0.0, 0.3, 0.5, 1.0)))
    code.lines += [_HEADER, forms.UNIFORMS]
    code.values.names += _UNIFORMS
    return code


def _finish(code: Statements) -> str:
    return "\n".join(code.lines)


def _functions(code: Statements, scale: _Scale) -> None:
    for _ in range(code.random.randint(*scale.functions)):
        code.function()


def _locals(code: Statements, scale: _Scale) -> None:
    for _ in range(code.random.randint(*scale.variables)):
        name = code.new_name(size=4 if scale is _CROWDED else 0)
        code.declare(name, code.value_for(name, 1))


def _work(code: Statements, scale: _Scale) -> None:
    code.several(code.random.randint(*scale.statements))


def _totals(code: Statements) -> None:
    """Fold every variable of main into `_TOTALS`, so that all are live to the end."""
    variables = [name for name in code.values.names if name.writable]
    for total in _TOTALS:
        code.declare(total, f"{type_name(total.base, 4)}(0)")
    for name in variables:
        part = "".join(code.random.sample("xyzw", name.size))
        value = code.values.element(name)
        if name.base == "float":
            code.line(f"{'medium' if name.mediump else 'high'}_total.{part} += {value};")
        else:
            place = f"integer_total.{part}"
            code.line(f"{place} = {place} * 3u + {type_name('uint', name.size)}({value});")


def _varyings(code: Statements) -> list[Name]:
    varyings = [code.new_name("float") for _ in range(code.random.randint(1, 4))]
    varyings.append(code.new_name(code.random.choice(("int", "uint"))))
    return [replace(name, text=f"passed_{name.text}", writable=False) for name in varyings]


def _vertex(random: Random, scale: _Scale, varyings: list[Name], is_invariant: bool) -> str:
    code = _start(random)
    if is_invariant:
        code.line(INVARIANT)
    for name in _INPUTS:
        code.line(f"in {declared_type(name)} {name.text};")
    _declare_varyings(code, varyings, "out")
    code.values.names += [*_INPUTS, Name("gl_VertexID", "int", 1, writable=False)]
    _functions(code, scale)
    with code.scope("void main()"):
        _locals(code, scale)
        _work(code, scale)
        for name in varyings:
            code.line(f"{name.text} = {code.value_for(name, 1)};")
        _totals(code)
        code.line("vec4 position = high_total + vec4(integer_total % 251u) / 64.0;")
        if random.random() < 0.5:
            code.line("position += medium_total;")
        code.line("position.w = abs(position.w) + 1.0;")
        code.line("gl_Position = position;")
    return _finish(code)


def _declare_varyings(code: Statements, varyings: list[Name], direction: str) -> None:
    for name in varyings:
        flat = "" if name.base == "float" else "flat "
        code.line(f"{flat}{direction} {declared_type(name)} {name.text};")


def _fragment(random: Random, scale: _Scale, varyings: list[Name]) -> str:
    code = _start(random)
    _declare_varyings(code, varyings, "in")
    for target, total in enumerate(_TOTALS):
        code.line(f"layout(location = {target}) out {declared_type(total)} target{target};")
    code.values.names += [*varyings, Name("ivec2(gl_FragCoord.xy)", "int", 2, writable=False)]
    code.values.names.append(Name("gl_FrontFacing", "bool", 1, writable=False))
    _functions(code, scale)
    with code.scope("void main()"):
        _locals(code, scale)
        _work(code, scale)
        # Derivatives are defined only here: in uniform control flow, before any discard.
        for _ in range(random.choice((0, 0, 1, 2))):
            _derivative(code)
        if random.random() < 0.3:
            code.effects.append("if (({} & 7u) == 5u) discard;")
        has_endless_loop = random.random() < 0.15
        if has_endless_loop:
            code.line(_LOOP_LEFT_BY_DISCARD.format(code.values.of("uint", 1, 1)))
        _work(code, scale)
        if has_endless_loop:
            code.declare(code.new_name("float", 4), _UNIFORM_SAMPLE)
        _totals(code)
        for target, total in enumerate(_TOTALS):
            code.line(f"target{target} = {total.text};")
        if random.random() < 0.1:
            code.line("gl_FragDepth = clamp(high_total.x, 0.0, 1.0);")
    return _finish(code)


def _derivative(code: Statements) -> None:
    name = code.new_name("float", 4)
    value = code.value_for(name, 1)
    function = code.random.choice(("dFdx", "dFdy", "fwidth", "texture", "texture"))
    if function == "texture":
        sampler = "medium_map" if name.mediump else "high_map"
        code.declare(name, f"texture({sampler}, ({value}).xy * 0.25)")
    else:
        code.declare(name, f"{function}({value}) * {1 / STORED_BOUND}")


def _compute(random: Random, scale: _Scale) -> str:
    code = _start(random)
    size = random.choice((4, 8, 12, 16, 32))
    fields = " ".join(f"{declared_type(name)} {name.text};" for name in _INPUTS)
    code.line(f"layout(local_size_x = {size}) in;")
    code.line(f"struct Item {{ {fields} }};")
    code.line("layout(std430, binding = 0) readonly buffer Inputs { Item items[]; };")
    code.line("struct Result { vec4 high, medium; uvec4 integer; int cells[3]; };")
    buffer = f"layout(std430, binding = 1) {random.choice(('', '', 'coherent', 'volatile'))} buffer"
    code.line(f"{buffer} Results {{ uint sum, top; Result results[]; }};")
    code.line("layout(r32ui, binding = 0) uniform highp uimage2D picture;")
    code.line(f"shared uvec2 exchange[{size}];")
    code.line("uint thread;")
    code.values.names += [replace(name, text=f"items[thread].{name.text}") for name in _INPUTS]
    code.values.names.append(Name("thread", "uint", 1, writable=False))
    if random.random() < 0.4:
        code.effects += ["atomicAdd(sum, {});", "atomicMax(top, {});"]
    if random.random() < 0.3:
        code.effects.append(_WILD_IMAGE_STORE)
    if random.random() < 0.4:
        code.values.names.append(Name("results[thread].cells", "int", 1, length=3))
        code.effects.append("atomicXor(results[thread].cells[1], int({}));")
    _functions(code, scale)
    with code.scope("void main()"):
        code.line("uvec3 group = gl_WorkGroupID, groups = gl_NumWorkGroups;")
        group = "(group.x + groups.x * (group.y + groups.y * group.z))"
        code.line(f"thread = {group} * {size}u + gl_LocalInvocationIndex;")
        _locals(code, scale)
        _work(code, scale)
        if random.random() < 0.4:
            code.line(f"exchange[gl_LocalInvocationIndex] = {code.values.of('uint', 2, 2)};")
            code.line("memoryBarrierShared();")
            code.line("barrier();")
            code.values.names.append(Name("exchange", "uint", 2, length=size, writable=False))
        if random.random() < 0.2:
            code.effects.append("if (({} & 7u) == 5u) return;")
        _work(code, scale)
        _totals(code)
        for total in _TOTALS:
            code.line(f"results[thread].{total.text.removesuffix('_total')} = {total.text};")
    return _finish(code)
