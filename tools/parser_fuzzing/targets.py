"""For each parser: inputs to start from, how to change them, and how to feed it one.

asbru is imported inside the methods, so that atheris can watch the modules as they load.
"""

import contextlib
import functools
import json
import re
import runpy
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, ClassVar

import msgspec

import asbru
from parser_fuzzing import mutations

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = sorted((ROOT / "tests/execute/pipeline/scripts").glob("*.shader_test"))
DEMO = ROOT / "examples/demo.shader_test"
SUM = ROOT / "examples/sum.asm"
PUNCTUATION = [*'()[]{},;?:=-*/%!.#"\\\n', "+=", "++", "<<", "==", "&&", "##"]


class Target:
    watched: ClassVar[list[str]]
    vocabularies: Sequence[Sequence[str]] = (PUNCTUATION,)

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        raise NotImplementedError

    def feed(self, data: bytes) -> None:
        raise NotImplementedError

    def mutate(self, data: bytes, chance: Random) -> bytes | None:
        return mutations.mutate_tokens(data, chance, self.vocabularies)

    def learn_words(self, texts: list[bytes]) -> list[bytes]:
        words = {word for text in texts for word in re.findall(r"[A-Za-z_][\w.]*", text.decode())}
        self.vocabularies = [*self.vocabularies, sorted(words), sorted(words)]
        return texts


def compile_some(name: str, data: bytes) -> None:
    """Link every input. The rest of the way costs far more, so one in eight takes it."""
    from asbru.driver.compile import finish_compiling, link_input
    from asbru.driver.inputs import text_input

    linked = link_input(text_input(name, data), asbru.Options(level=1, validate=True))
    if zlib.crc32(data) % 8 == 0:
        finish_compiling(linked)


def draw(load: Callable[[], Any], playable: Callable[[], Any]) -> None:
    from asbru.execute.gl.binding import CompiledDevice
    from asbru.execute.pipeline.gpu import Gpu
    from asbru.execute.results import judge

    gpu = Gpu()
    judge(lambda: (playable(), CompiledDevice(load(), gpu)), gpu, picture=True)


def loaded(program: Any) -> Any:
    from asbru.execute.executable import load_binary

    return load_binary(program.shaders, program.interface)


def shrink_limits() -> None:
    """Work that is within the real limits can take minutes, which would look like a hang."""
    from asbru.source import limits

    for name in ("DISPATCH_THREADS", "DRAW_PIXELS", "TEXTURE_TEXELS"):
        setattr(limits, name, 1 << 19)
    vars(limits).update(DRAW_VERTICES=1 << 12, BUFFER_BYTES=1 << 20, SIMULATED_TUPLES=1000)


class Glsl(Target):
    """An input's first line is the extension of its file."""

    watched: ClassVar = ["asbru.frontend.glsl"]

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        from asbru.frontend.builtins.library import FAMILIES
        from asbru.frontend.glsl.language.keywords import TYPE_NAMES
        from asbru.frontend.glsl.language.qualifiers import QUALIFIERS

        self.vocabularies = [PUNCTUATION, *map(list, (TYPE_NAMES, QUALIFIERS, FAMILIES))]
        texts = [f"{path.suffix[1:]}\n{path.read_text()}" for path in more]
        for path in sorted((ROOT / "tests/glsl").rglob("*.txt")):
            for case in path.read_text().split("=== ")[1:]:
                heading, _, text = case.partition("\n")
                stage = heading.rpartition("| ")[2]
                if stage not in ("vertex", "fragment", "compute"):
                    stage = "vertex"
                    text = f"#version 450\n{text}void main() {{ gl_PointSize = f(gl_VertexID); }}"
                texts.append(f"{stage}\n{text}")
        yield from self.learn_words([text.encode() for text in texts])

    def feed(self, data: bytes) -> None:
        extension, _, text = data.partition(b"\n")
        known = extension in (b"vertex", b"compute", b"vert", b"comp", b"shader_test")
        compile_some(f"fuzzed.{extension.decode() if known else 'frag'}", text)


class Spirv(Target):
    watched: ClassVar = ["asbru.frontend.spirv"]

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        yield from (path.read_bytes() for path in more)
        with tempfile.NamedTemporaryFile() as module:
            for path in sorted((ROOT / "tests/frontend/spirv/shaders").iterdir()):
                command = ["glslangValidator", "--target-env", "vulkan1.1", path, "-o", module.name]
                subprocess.run(command, check=True, capture_output=True)
                yield Path(module.name).read_bytes()

    def mutate(self, data: bytes, chance: Random) -> bytes | None:
        return mutations.mutate_spirv(data, chance)

    def feed(self, data: bytes) -> None:
        compile_some("fuzzed.spv", data)


class NirText(Target):
    watched: ClassVar = ["asbru.nir.text", "asbru.nir.validation"]

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        from asbru import nir
        from asbru.driver.compile import optimise_input
        from asbru.driver.inputs import file_input
        from asbru.driver.read import read_shaders

        texts = [(ROOT / "tests/nir/everything.nir").read_text()]
        for program in map(file_input, [*SCRIPTS, *more]):
            texts += map(nir.format, read_shaders(program, asbru.Options()))
            texts += map(nir.format, optimise_input(program, asbru.Options()).shaders)
        yield from self.learn_words([text.encode() for text in texts])

    def feed(self, data: bytes) -> None:
        compile_some("fuzzed.nir", data)


class MesaNir(Target):
    watched: ClassVar = ["asbru.frontend.mesa"]

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        samples = runpy.run_path(str(ROOT / "tests/mesa_support.py"))
        texts = [samples["tint_shader"]().encode(), samples["vertex_shader"]().encode()]
        yield from self.learn_words([*texts, *(path.read_bytes() for path in more)])

    def feed(self, data: bytes) -> None:
        compile_some("fuzzed.nir", data)


class MachineIr(Target):
    """An input's first line is its GPU. What is read must print as text that reads back."""

    watched: ClassVar = ["asbru.backend.mir"]

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        programs = re.compile(r"^(?:mir 1\n)?program .*?(?=^//|\Z)", re.MULTILINE | re.DOTALL)
        texts = [
            f"{path.parent.name}\n{program}"
            for path in [*sorted((ROOT / "tests/backend/golden").rglob("*.txt")), *more]
            for program in programs.findall(path.read_text())
        ]
        yield from self.learn_words([text.encode() for text in texts])

    def feed(self, data: bytes) -> None:
        from asbru.backend.standalone import run_on_text

        core, _, text = data.decode(errors="replace").partition("\n")
        gpu = asbru.Options(core="g57" if core == "g57" else "g52").gpu
        printed = run_on_text(text, "fuzzed.mir", gpu, [])
        try:
            run_on_text(printed, "printed.mir", gpu, [])
        except asbru.SourceError as error:
            raise AssertionError(error) from None


class Assembly(Target):
    watched: ClassVar = ["asbru.isa"]
    core, manual = "g52", "docs/assembly.md"

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        options = asbru.Options(core=self.core)
        texts = (ROOT / self.manual).read_text().split("```")[1::2]
        texts = [text.partition("\n")[2] for text in texts]
        texts += [SUM.read_text()] * (self.core == "g52")
        texts += [asbru.disassemble(asbru.compile(path, options)) for path in [*SCRIPTS, *more]]
        yield from self.learn_words([text.encode() for text in texts])

    def feed(self, data: bytes) -> None:
        asbru.disassemble(asbru.assemble(data.decode(errors="replace"), self.core))


class ValhallAssembly(Assembly):
    core, manual = "g57", "docs/valhall.md"


class Binaries(Target):
    """Containers, whose checksum is mended, and bare code. Both are listed and simulated."""

    watched: ClassVar = ["asbru.isa", "asbru.execute.simulator"]
    core = "g52"

    def __init__(self) -> None:
        shrink_limits()

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        from asbru.isa.binary import save_program

        options = asbru.Options(core=self.core, pilot=True, debug=True)
        programs = [asbru.assemble(SUM.read_text())] * (self.core == "g52")
        programs += [asbru.compile(path, options) for path in [*SCRIPTS, *more]]
        for program in programs:
            yield save_program(program)
            yield from (shader.machine_code() for shader in program.shaders)

    def mutate(self, data: bytes, chance: Random) -> bytes | None:
        from asbru.isa.binary import is_container

        if not is_container(data):
            return mutations.flip_bits(data, chance)
        with contextlib.suppress(ValueError, LookupError, TypeError, OverflowError):
            tree = msgspec.msgpack.decode(data[16:])
            if chance.random() < 0.5:
                shader = chance.choice(tree["shaders"])
                shader["code"] = mutations.flip_bits(bytes.fromhex(shader["code"]), chance).hex()
            else:
                mutations.mutate_tree(tree, chance)
            return data[:16] + msgspec.msgpack.encode(tree)
        return None

    def feed(self, data: bytes) -> None:
        from asbru.execute.scenes.quad import Quad
        from asbru.isa.binary import is_container, load_program
        from asbru.isa.listing import list_binary

        if is_container(data):
            data = data[:12] + zlib.crc32(data[16:]).to_bytes(4, "little") + data[16:]
        gpu = asbru.Options(core=self.core).gpu
        text = "\n".join(list_binary(data, "fuzzed", gpu, check=True).lines)
        if not is_container(data):
            program = asbru.assemble(text)
            assert program.shaders[0].machine_code() == data
        else:
            program = load_program(data)
        if program.shader("compute"):
            self._dispatch(program)
        else:
            draw(lambda: loaded(program), lambda: Quad((4, 4)))

    def _dispatch(self, program: Any) -> None:
        import numpy as np

        from asbru.compute import ExecutionError, Kernel

        interface = program.interface
        buffers = {block.name: np.ones(256, np.uint32) for block in interface.storage_blocks}
        arguments = [] if interface.uniform_blocks else [np.ones(256, np.uint32)] * 32
        with contextlib.suppress(ExecutionError):
            kernel = Kernel(program, step_limit=1000)
            try:
                launch = kernel.bind(*arguments, local_size=8, buffers=buffers)
            except ValueError:  # how `bind` says that the code wants other arguments
                return
            launch.run()


class ValhallBinaries(Binaries):
    core = "g57"


class Scripts(Target):
    """An input's first line is the path of a test, whose shaders run the rest as its script."""

    watched: ClassVar = ["asbru.execute.scripts", "asbru.execute.gl", "asbru.source.shader_test"]

    def __init__(self) -> None:
        shrink_limits()
        self._compiled = functools.cache(lambda path: loaded(asbru.compile(path)))

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        shaders = re.compile(r"^\[\w+ shader.*?(?=^\[)", re.MULTILINE | re.DOTALL)
        texts = [f"{path}\n{shaders.sub('', path.read_text())}" for path in [*SCRIPTS, *more]]
        yield from self.learn_words([text.encode() for text in texts])

    def mutate(self, data: bytes, chance: Random) -> bytes | None:
        path, _, script = data.partition(b"\n")
        return path + b"\n" + (super().mutate(script, chance) or b"")

    def feed(self, data: bytes) -> None:
        from asbru.execute.scripts.script import Script
        from asbru.source.diagnostics import SourceFile
        from asbru.source.files import decode_text
        from asbru.source.shader_test import ShaderTest

        path, _, script = decode_text(data).partition("\n")
        if re.fullmatch(r"[\w./-]{1,200}\.shader_test", path, re.ASCII):
            test = ShaderTest(SourceFile("fuzzed.shader_test", script))
            draw(lambda: self._compiled(path), lambda: Script(test))


class Scenes(Target):
    watched: ClassVar = [
        "asbru.execute.scenes.scene",
        "asbru.source.documents",
        "asbru.execute.gl",
    ]

    def __init__(self) -> None:
        shrink_limits()
        self._executable = loaded(asbru.compile(DEMO))
        self._folder = tempfile.TemporaryDirectory()

    def seeds(self, more: list[Path]) -> Iterator[bytes]:
        scene = json.loads(DEMO.with_suffix(".scene.json").read_text())
        scene.update(size=[2, 2], expected="00" * 16, check="0110", tolerance=3, depth_test=True)
        texts = [path.read_bytes() for path in more]
        for target, depth in (("2d", 1), ("3d", 2), ("2d_array", 2), ("cube", 6)):
            for format in ("unorm", "int", "uint", "shadow"):
                texture = {"target": target, "format": format, "size": [1, 1, depth]}
                scene["textures"]["grain"].update(texture, texels="10203040" * depth)
                texts.append(json.dumps(scene).encode())
        yield from self.learn_words(texts)

    def mutate(self, data: bytes, chance: Random) -> bytes | None:
        if chance.random() < 0.6:
            with contextlib.suppress(ValueError, RecursionError):
                return json.dumps(mutations.mutate_tree(json.loads(data), chance)).encode()
        return super().mutate(data, chance)

    def feed(self, data: bytes) -> None:
        from asbru.execute.scenes.scene import read_scene

        path = Path(self._folder.name, "fuzzed.scene.json")
        path.write_bytes(data)
        draw(lambda: self._executable, lambda: read_scene(path))


TARGETS: dict[str, type[Target]] = {
    "glsl": Glsl,
    "spirv": Spirv,
    "nir": NirText,
    "mesa-nir": MesaNir,
    "mir": MachineIr,
    "assembly": Assembly,
    "valhall-assembly": ValhallAssembly,
    "binaries": Binaries,
    "valhall-binaries": ValhallBinaries,
    "scripts": Scripts,
    "scenes": Scenes,
}
