"""Making SPIR-V modules for tests."""

import functools
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from asbru.frontend.spirv.binary.grammar import OPCODES

SHADERS = Path(__file__).parent / "frontend" / "spirv" / "shaders"
_NUMBERS = {name: number for number, name in OPCODES.items()}


def assemble(text, version=0x10300):
    """A line is an opcode's name and its operands in binary order: numbers, %ids and 'strings'."""
    ids, words = {}, []
    for line in text.replace(";", "\n").split("\n"):
        if not line.strip():
            continue
        name, *operands = line.split()
        encoded = []
        for operand in operands:
            if operand[0] == "%":
                encoded.append(ids.setdefault(operand, len(ids) + 1))
            elif operand[0] == "'":
                data = operand[1:-1].encode()
                encoded += struct.unpack(f"<{len(data) // 4 + 1}I", data + bytes(4 - len(data) % 4))
            else:
                encoded.append(int(operand, 0))
        words += [(len(encoded) + 1) << 16 | _NUMBERS[name], *encoded]
    return struct.pack(f"<{len(words) + 5}I", 0x07230203, version, 0, len(ids) + 1, 0, *words)


def kernel(body, declarations="", header="", functions=""):
    """A compute shader whose %out points at the first word of the buffer at binding 0."""
    return assemble(f"""
        Capability 1; {header}; MemoryModel 0 1; EntryPoint 5 %main 'main'
        ExecutionMode %main 17 1 1 1
        Decorate %words 6 4; MemberDecorate %Buffer 0 35 0; Decorate %Buffer 2
        Decorate %buffer 33 0; Decorate %buffer 34 0
        TypeVoid %void; TypeFunction %fn %void; TypeBool %bool; TypeInt %uint 32 0
        TypeFloat %float 32; TypeRuntimeArray %words %uint; TypeStruct %Buffer %words
        TypePointer %pBuffer 12 %Buffer; TypePointer %pword 12 %uint; Variable %pBuffer %buffer 12
        Constant %uint %0 0; Constant %uint %1 1; Constant %uint %2 2; Constant %uint %5 5
        {declarations}
        Function %void %main 0 %fn; Label %entry; AccessChain %pword %out %buffer %0 %0
        {body}
        FunctionEnd
        {functions}""")


def _through(tool, flags, name, data):
    if shutil.which(tool) is None:
        pytest.skip(f"{tool} is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, name), Path(scratch, "out.spv")
        source.write_bytes(data)
        done = subprocess.run([tool, *flags, source, "-o", output], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return output.read_bytes()


@functools.cache
def glslang(name, text=None, flags="-V --target-env vulkan1.1"):
    """Compile `text`, or else the file of that name among the test shaders."""
    data = (SHADERS / name).read_bytes() if text is None else text.encode()
    return _through("glslangValidator", flags.split(), name, data)


def optimised(module):
    return _through("spirv-opt", ["-O"], "in.spv", module)


needs_glslang = pytest.mark.skipif(
    shutil.which("glslangValidator") is None, reason="glslangValidator is not installed"
)
