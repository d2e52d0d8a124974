"""The shapes of random expressions, and the uniforms that they read."""

UNIFORMS = """\
uniform vec4 high_factors[3];
uniform mediump vec4 medium_factors;
uniform ivec4 numbers;
uniform uvec4 words;
uniform mat4 transform;
layout(std140) uniform Block { vec3 rows[5]; mat3 turn; int counts[3]; };
uniform highp sampler2D high_map;
uniform mediump sampler2D medium_map;
uniform highp samplerCube cube;
uniform highp sampler3D volume;
uniform mediump sampler2DArray layers;
uniform highp usampler2D labels;
const vec2 table[4] = vec2[](vec2(0.5, -1.0), vec2(2.0, 0.3), vec2(0.0, 1.0), vec2(-3.0, 0.125));"""

# In the forms below {a}, {b} and {c} are operands of the result's type, and {T} is that type.
# With each float form goes the power and the factor that turn its operands' bound into its own.
SMOOTH = (
    *[("({a} + {b})", 1, 2), ("({a} - {b})", 1, 2), ("({a} * {b})", 2, 1)] * 4,
    *[("({a} * {b} + {c})", 2, 2), ("(-{a})", 1, 1), ("abs({a})", 1, 1)] * 2,
    ("min({a}, {b})", 1, 1),
    ("max({a}, {b})", 1, 1),
    ("clamp({a}, 0.0, 1.0)", 0, 1),
    ("clamp({a}, -1.0, 1.0)", 0, 1),
    ("max({a}, 0.0)", 1, 1),
    ("mix({a}, {b}, clamp({c}, 0.0, 1.0))", 1, 1),
    ("smoothstep(-2.0, 2.0, {a})", 0, 1),
    ("({a} / (abs({b}) + 1.0))", 1, 1),
    ("sqrt(abs({a}) + 0.5)", 1, 2),
    ("inversesqrt(abs({a}) + 0.5)", 0, 2),
    ("exp2(min({a}, 2.0))", 0, 4),
    ("log2(abs({a}) + 1.0)", 1, 1),
    ("pow(abs({a}) + 0.5, clamp({b}, -1.0, 1.0))", 1, 2),
    ("({a} / 3.0)", 1, 1),
    ("({a} * 0.5 + 0.5)", 1, 1),
    ("(1.0 - {a})", 1, 2),
    ("({a} * {b} + {a} * {c})", 2, 2),
    ("({a} * 2.0 - {b} * 2.0)", 1, 4),
    ("pow(abs({a}) + 0.125, {T}(2.0))", 2, 2),
    ("exp(-abs({a}))", 0, 1),
    ("asin(clamp({a}, -0.75, 0.75))", 0, 1),
    ("tanh({a})", 0, 1),
    ("sin({a})", 0, 1),
    ("cos({a})", 0, 1),
    ("atan({a})", 0, 2),
    ("normalize(abs({a}) + 0.5)", 0, 1),
)
STEPPED = (
    *[(name + "({a})", 1, 2) for name in ("floor", "ceil", "trunc", "roundEven")],
    ("fract({a})", 0, 1),
    ("sign({a})", 0, 1),
    ("step({a}, {b})", 0, 1),
    ("mod({a}, 2.0)", 0, 2),
)
# {n} is a count from 0 to 31, {k} a constant divisor, {d} a divisor from 1 to 256, and {p} an
# operand that is not negative.
INTEGER = (
    *[f"({{a}} {operator} {{b}})" for operator in "++--**&|^^"],
    "(~{a})",
    "(-{a})",
    "(~{a} & {b})",
    "({a} << {n})",
    "({a} >> {n})",
    "(({a} << {n}) | {b})",
    "(({a} >> {n}) & {b})",
    "(({a} >> 8) & {T}(255))",
    "(({a} << 16) >> 16)",
    "({a} * {b} + {c})",
    "(({a} & {T}(255)) * ({b} & {T}(65535)))",
    "({a} * {k} + {T}(1))",
    "min({a}, {b})",
    "max({a}, {b})",
    "clamp({a}, {T}(3), {T}(1000))",
    "({a} / {k})",
    "({a} / {d})",
    "({p} % {k})",
    "({p} % {d})",
    "bitfieldReverse({a})",
    "bitfieldExtract({a}, {field})",
    "bitfieldInsert({a}, {b}, {field})",
    "({b} + {T}(bitCount({a})))",
    "({b} ^ {T}(findLSB({a})))",
    "({b} - {T}(findMSB({a})))",
)

SIGNED = ("abs({a} >> 1)", "(sign({a}) * {b})", "(({a} << 24) >> 24)", "(({a} >> 31) & {b})")

# These give a vec4 within 4, from the vec4s {a} and {b}, the uint {u} and the ivec2 {i}.
VECTORS = (
    *["textureLod({map}, {a}.xy * 0.25, 0.0)", "textureLod({map}, {a}.zx * 0.25, 1.0)"] * 2,
    "textureLod({map}, {a}.xy * 0.25, {b}.x)",
    "textureLodOffset({map}, {a}.xy * 0.25, 0.0, ivec2(-2, 3))",
    "textureProjLod({map}, vec3({a}.xy, abs({b}.x) + 2.0), 0.0)",
    "textureGrad({map}, {a}.xy * 0.25, {b}.xy * 0.0625, {b}.wz * 0.0625)",
    "textureGrad(volume, {a}.xyz * 0.25, {b}.xyz * 0.0625, {b}.wzy * 0.0625)",
    "textureGrad(layers, vec3({a}.xy * 0.25, {u} & 3u), {b}.xy * 0.0625, {b}.wz * 0.0625)",
    "textureGather({map}, (vec2({i} & 7) + 0.125) / 8.0, 1)",
    "texelFetch({map}, {i} & 3, int({u} & 1u))",
    "textureLod(cube, vec3({a}.xy, abs({b}.z) + 0.5).zxy, 0.0)",
    "textureLod(volume, {a}.xyz * 0.25, 1.0)",
    "textureLod(layers, vec3({a}.xy * 0.25, {u} & 3u), 0.0)",
    "unpackUnorm4x8({u})",
    "unpackSnorm4x8({u})",
    "vec4(unpackHalf2x16({u} & 0xBFFFBFFFu), unpackSnorm2x16({u}))",
    "vec4(uintBitsToFloat({u} >> 9 | 0x3F800000u) - 1.0, {a}.yzw)",
    "ldexp({a}, -({i} & 3).xyyx)",
    "vec4(cross({a}.xyz, {b}.xyz) * 0.125, distance({a}, {b}) * 0.25)",
    "vec4(reflect({a}.xyz, normalize(abs({b}.xyz) + 0.5)) * 0.5, length({a}.xy) * 0.5)",
    "clamp(transform * transform * {a}, -4.0, 4.0)",
    "clamp({a} * transform, -4.0, 4.0)",
    "clamp(vec4(turn * {a}.xyz, 1.0), -4.0, 4.0)",
    "transform[{u} & 3u]",
)
# These give a uvec4.
WORDS = (
    "texelFetch(labels, {i} & 7, 0)",
    "uvec4(textureSize({map}, int({u} & 1u)), {i})",
    "floatBitsToUint(high_factors[{u} % 3u])",
    "uvec4(packUnorm4x8(vec4({i} & 255, 3, {u} >> 24) / 255.0), {i}, {u})",
    "uvec4({i}, {u}, packHalf2x16(vec2({i} & 1023)))",
)
