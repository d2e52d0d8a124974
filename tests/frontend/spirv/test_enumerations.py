"""Walks the tables of SPIR-V's keywords: each does something, does nothing, or is refused."""

import json
import struct
from pathlib import Path

import pytest
from link_support import linked, named
from spirv_support import assemble, glslang, kernel

import asbru
from asbru import nir
from asbru.frontend.spirv.binary import enumerations as tables
from asbru.frontend.spirv.interface import GLSL_BUILT_INS
from asbru.frontend.support import Support
from asbru.nir.access import COHERENT, VOLATILE, access_of
from asbru.source.diagnostics import SourceError

GRAMMAR = Path("/usr/include/spirv/unified1/spirv.core.grammar.json")
KINDS = {
    "Decoration": tables.DECORATIONS,
    "ExecutionMode": tables.EXECUTION_MODES,
    "BuiltIn": tables.BUILT_INS,
    "StorageClass": tables.STORAGE_CLASSES,
    "MemoryAccess": tables.MEMORY_OPERANDS,
    "ImageOperands": tables.IMAGE_OPERANDS,
}


def each(table, support):
    rows = [(n, k.name) for n, k in table.keywords.items() if k.support is support]
    return pytest.mark.parametrize(("number", "name"), rows, ids=[name for _, name in rows])


def outcome(module, **options):
    """All that the rest of the compiler gets to see."""
    try:
        program = linked({"a.spv": module}, **options)
    except SourceError as error:
        return str(error)
    return nir.format(program.shaders[0]), program.interface


def fragment(modes="", decorations="", declarations="", body=""):
    """Writes gl_FragCoord to its one output."""
    return assemble(f"""
        Capability 1; MemoryModel 0 1; EntryPoint 4 %main 'main' %coord %colour; {modes}
        Decorate %coord 11 15; Decorate %colour 30 0; TypeVoid %void; TypeFunction %fn %void
        TypeFloat %float 32; TypeVector %vec4 %float 4; TypePointer %in 1 %vec4
        TypePointer %out 3 %vec4; Variable %in %coord 1; Variable %out %colour 3
        {decorations}; {declarations}
        Function %void %main 0 %fn; Label %entry; Load %vec4 %value %coord; Store %colour %value
        {body}; Return; FunctionEnd""")


@pytest.mark.skipif(not GRAMMAR.exists(), reason="Debian's spirv-headers is not installed")
@pytest.mark.parametrize("kind", KINDS)
def test_the_tables_have_every_keyword_of_the_core_specification(kind):
    (found,) = [k for k in json.loads(GRAMMAR.read_text())["operand_kinds"] if k["kind"] == kind]
    names = {}
    for entry in found["enumerants"]:
        value = entry["value"]
        number = int(value, 16).bit_length() - 1 if isinstance(value, str) else value
        names.setdefault(number, []).append(entry["enumerant"])
    for number, spellings in names.items():
        keyword = KINDS[kind].keywords.get(number)
        if keyword is not None:
            assert keyword.name in spellings
        elif 0 <= number < 4000:
            assert "INTEL" in spellings[0]


def test_every_irrelevant_keyword_has_a_reason():
    for table in KINDS.values():
        assert all(k.reason for k in table.keywords.values() if k.support is Support.IRRELEVANT)


DECORATED = {
    "a.frag": """#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(constant_id = 3) const float GAIN = 2.0;
        layout(location = 1, component = 2) noperspective in float linear;
        layout(location = 2) flat in float level;
        layout(location = 3) centroid in float inside;
        layout(location = 4) sample in float fine;
        layout(location = 0, index = 1) invariant out vec4 colour;
        layout(set = 1, binding = 2, row_major) uniform U { float a[2]; mat2 m; };
        layout(binding = 0) restrict readonly buffer R { float fixed_value; };
        layout(binding = 1) buffer C { coherent float seen; volatile float changing; };
        layout(binding = 3, r32f) uniform image2D images[2];
        void main() {
            precise float sum = linear * level + inside + fine;
            mediump float rough = sum * GAIN;
            colour = vec4(m * vec2(a[1], rough), fixed_value + seen + changing, gl_FragCoord.x);
            colour += imageLoad(images[nonuniformEXT(int(level))], ivec2(0));
        }""",
    "a.vert": """#version 450
        layout(location = 0) out B { layout(location = 1) float x; } b;
        void main() { b.x = 1.0; }""",
}
ROUNDED = kernel(
    "Load %uint %n %out; ConvertUToF %float %x %n; FConvert %half %y %x;"
    "FConvert %float %z %y; Bitcast %uint %w %z; Store %out %w; Return",
    "Decorate %y 39 1; TypeFloat %half 16",
)


def without_decoration(module, number):
    """Turns it into one that is irrelevant, so that no word moves."""
    words = list(struct.unpack(f"<{len(module) // 4}I", module))
    at = 5
    while at < len(words):
        place = {71: at + 2, 72: at + 3}.get(words[at] & 0xFFFF)
        if place and words[place] == number:
            words[place] = 5634
        at += words[at] >> 16
    return struct.pack(f"<{len(words)}I", *words)


@each(tables.DECORATIONS, Support.HONOURED)
def test_an_honoured_decoration_changes_the_program(number, name):
    modules = [ROUNDED, *(glslang(file, text, "-V") for file, text in DECORATED.items())]
    options = {"specializations": {3: "5.0"}}
    assert not any(isinstance(outcome(module, **options), str) for module in modules)
    assert any(
        outcome(module, **options) != outcome(without_decoration(module, number), **options)
        for module in modules
    )


@each(tables.DECORATIONS, Support.IRRELEVANT)
def test_an_irrelevant_decoration_is_accepted(number, name):
    assert outcome(fragment(decorations=f"Decorate %colour {number}")) == outcome(fragment())


@each(tables.DECORATIONS, Support.REFUSED)
@pytest.mark.parametrize("form", ["Decorate %colour", "DecorateId %colour", "MemberDecorate %fn 0"])
def test_a_refused_decoration_is_named(number, name, form):
    assert f"decoration {name} is not" in outcome(fragment(decorations=f"{form} {number}"))


def test_a_keyword_that_no_table_has_is_refused_by_its_number():
    assert "decoration number 9999 is" in outcome(fragment(decorations="Decorate %colour 9999"))
    assert "mode number 9999 is" in outcome(fragment("ExecutionMode %main 9999"))
    assert "operand number 20 is" in outcome(kernel("Store %out %1 0x100000; Return"))


@each(tables.EXECUTION_MODES, Support.HONOURED)
def test_an_honoured_execution_mode_changes_the_program(number, name):
    if name.startswith("LocalSize"):
        sizes = "%2 %1 %5" if name.endswith("Id") else "2 1 5"
        module = kernel("Return", f"ExecutionMode %main {number} {sizes}")
        assert linked({"a.spv": module}).shaders[0].local_size == (2, 1, 5)
    else:
        assert outcome(fragment(f"ExecutionMode %main {number}")) != outcome(fragment())


@each(tables.EXECUTION_MODES, Support.IRRELEVANT)
def test_an_irrelevant_execution_mode_is_accepted(number, name):
    assert outcome(fragment(f"ExecutionMode %main {number}")) == outcome(fragment())


@each(tables.EXECUTION_MODES, Support.REFUSED)
def test_a_refused_execution_mode_is_named(number, name):
    assert f"execution mode {name} is not" in outcome(fragment(f"ExecutionMode %main {number}"))


@each(tables.STORAGE_CLASSES, Support.REFUSED)
def test_a_refused_storage_class_is_named(number, name):
    module = fragment(declarations=f"TypePointer %p {number} %float; Variable %p %v {number}")
    assert f"storage class {name} is not" in outcome(module)


def using_built_in(number, type, model, is_output):
    """Copies a built-in to a buffer, or from one."""
    storage = 3 if is_output else 1
    value = {"float[]": "%floats", "int[]": "%ints"}.get(type, f"%{type}")
    copy = "%built_in %member" if is_output else "%member %built_in"
    return assemble(f"""
        Capability 1; MemoryModel 0 1; EntryPoint {model} %main 'main' %built_in
        Decorate %built_in 11 {number}; Decorate %Buffer 2; MemberDecorate %Buffer 0 35 0
        Decorate %floats 6 4; Decorate %ints 6 4
        TypeVoid %void; TypeFunction %fn %void; TypeBool %bool; TypeInt %int 32 1
        TypeFloat %float 32; Constant %int %0 0; Constant %int %1 1; TypeVector %vec2 %float 2
        TypeVector %vec4 %float 4; TypeVector %ivec3 %int 3; TypeVector %ivec4 %int 4
        TypeArray %floats %float %1; TypeArray %ints %int %1; TypeStruct %Buffer {value}
        TypePointer %pBuffer 12 %Buffer; TypePointer %pMember 12 {value}
        TypePointer %pBuiltIn {storage} {value}
        Variable %pBuffer %buffer 12; Variable %pBuiltIn %built_in {storage}
        Function %void %main 0 %fn; Label %entry; AccessChain %pMember %member %buffer %0
        CopyMemory {copy}; Return; FunctionEnd""")


def compiles(module):
    try:
        return bool(asbru.compile({"a.spv": module}, asbru.Options(level=1, validate=True)))
    except SourceError:
        return False


@each(tables.BUILT_INS, Support.HONOURED)
def test_an_honoured_built_in_compiles_in_some_stage(number, name):
    if name == "WorkgroupSize":
        size = "TypeVector %v %uint 3; ConstantComposite %v %size %2 %1 %5; Decorate %size 11 25"
        assert linked({"a.spv": kernel("Return", size)}).shaders[0].local_size == (2, 1, 5)
        return
    places = [(5, False), (4, False), (4, True), (0, False), (0, True)]
    type = GLSL_BUILT_INS[name][1]
    assert any(compiles(using_built_in(number, type, *place)) for place in places)


@each(tables.BUILT_INS, Support.REFUSED)
@pytest.mark.parametrize("is_output", [False, True])
@pytest.mark.parametrize("model", [0, 4])
def test_a_refused_built_in_is_named(number, name, model, is_output):
    assert f"gl_{name} is not supported" in outcome(using_built_in(number, "int", model, is_output))


ACCESS = {"Volatile": VOLATILE, "Aligned": 0, "Nontemporal": 0}


@pytest.mark.parametrize("bit", tables.MEMORY_OPERANDS.keywords)
def test_memory_operands_reach_loads_stores_and_copies(bit):
    name = tables.MEMORY_OPERANDS.keywords[bit].name
    word = {"Aligned": "4", "MakePointerAvailable": "%1", "MakePointerVisible": "%1"}.get(name, "")
    operands, wanted = f"{1 << bit} {word}", ACCESS.get(name, COHERENT)
    body = f"""Load %uint %x %out {operands}; Store %out %x {operands}
        CopyMemory %out %out {operands}; CopyMemory %out %out {operands} 1; Return"""
    (shader,) = linked({"a.spv": kernel(body)}).shaders
    assert [access_of(load) for load in named(shader, "load_ssbo")] == [wanted, wanted, VOLATILE]
    assert [access_of(store) for store in named(shader, "store_ssbo")] == [wanted] * 3


# For each image operand, an instruction that takes it and the ids that it brings.
SAMPLE, GATHER = "ImageSampleImplicitLod %vec4 %t %s %uv", "ImageGather %vec4 %t %s %uv %0"
EXPLICIT, READ = SAMPLE.replace("Implicit", "Explicit"), "ImageRead %ivec4 %t %i %xy"
IMAGE_USES = {
    "Bias": (SAMPLE, "%half"),
    "MinLod": (SAMPLE, "%half"),
    "Lod": (EXPLICIT, "%half"),
    "Grad": (EXPLICIT, "%uv %uv"),
    "ConstOffset": (SAMPLE, "%xy"),
    "Offset": (GATHER, "%xy"),
    "ConstOffsets": (GATHER, "%four"),
    "Offsets": (GATHER, "%four"),
    "Sample": (READ, "%0"),
    "MakeTexelAvailable": ("ImageWrite %i %xy %xy", "%0"),
    "MakeTexelVisible": (READ, "%0"),
}


def with_image_operand(name, mask):
    use, ids = IMAGE_USES.get(name, (READ, ""))
    declarations = """
        TypeInt %int 32 1; TypeVector %ivec2 %int 2; TypeVector %ivec4 %int 4
        TypeVector %vec2 %float 2; Constant %int %0 0; Constant %int %4 4
        Constant %float %half 0x3F000000; ConstantComposite %ivec2 %xy %4 %4
        ConstantComposite %vec2 %uv %half %half; TypeArray %Four %ivec2 %4
        ConstantComposite %Four %four %xy %xy %xy %xy; TypeImage %Texture %float 1 0 0 0 1 0
        TypeSampledImage %Sampler %Texture; TypeImage %Image %int 1 0 0 0 2 21
        TypePointer %pSampler 0 %Sampler; TypePointer %pImage 0 %Image
        Variable %pSampler %sampler 0; Variable %pImage %image 0"""
    body = f"Load %Sampler %s %sampler; Load %Image %i %image; {use} {mask} {ids if mask else ''}"
    return outcome(fragment(declarations=declarations, body=body))


@pytest.mark.parametrize("bit", tables.IMAGE_OPERANDS.keywords)
def test_image_operands(bit):
    keyword = tables.IMAGE_OPERANDS.keywords[bit]
    found, plain = (with_image_operand(keyword.name, mask) for mask in (1 << bit, 0))
    assert not isinstance(plain, str)
    if keyword.support is Support.REFUSED or keyword.name == "ZeroExtend":  # The image is signed.
        assert f"image operand {keyword.name} is not supported" in found
    else:
        assert not isinstance(found, str)
        assert (found == plain) == (keyword.name in ("Nontemporal", "SignExtend"))
