"""Build the compiler's packages with mypyc where a C compiler exists; else they stay Python.

ASBRU_BUILD=pure skips mypyc, and ASBRU_BUILD=compiled makes its failure an error.
Editable installs are never compiled, so that edits take effect.
"""

import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Distribution, Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

COMPILED_PACKAGES = ("source", "nir", "isa", "passes", "frontend", "backend")
# Most of these run once, or only for tools: compiling them costs build time and gains nothing.
LEFT_AS_PYTHON = (
    "*/__init__.py",
    "backend/mir/parser.py",
    "backend/mir/printer.py",
    "backend/standalone.py",
    "frontend/builtins/arithmetic.py",
    "frontend/builtins/bits.py",
    "frontend/builtins/memory.py",
    "frontend/builtins/subgroups.py",
    "frontend/builtins/transcendental.py",
    "frontend/spirv/slang*.py",
    "isa/*/text/*.py",
    "isa/*/architecture.py",
    "isa/*/steps.py",
    "isa/architecture.py",
    "isa/assemble.py",
    "isa/steps.py",
    "isa/work.py",
    "isa/listing.py",
    "nir/opcodes/*.py",
    "nir/text/*.py",
    "passes/lower/subgroups.py",
)
# Tables of rules run once too, and mypyc cannot compile a msgspec class.
IS_DATA = re.compile(r"^RULES\b|^class \w+\((msgspec\.)?Struct\b", re.MULTILINE)
MODULES_IN_A_UNIT = 12
MODE = os.environ.get("ASBRU_BUILD", "")


def compiled_modules() -> list[str]:
    return [
        path.as_posix()
        for package in COMPILED_PACKAGES
        for path in sorted(Path("src/asbru", package).rglob("*.py"))
        if not any(path.match(pattern) for pattern in LEFT_AS_PYTHON)
        and not IS_DATA.search(path.read_text(encoding="utf-8"))
    ]


def say(message: str) -> None:
    """pip and uv hide a build's output, so this goes to the terminal itself if there is one."""
    try:
        with Path("CONOUT$" if sys.platform == "win32" else "/dev/tty").open("w") as terminal:
            print(f"\nasbru: {message}", file=terminal, end=" ")
    except OSError:
        print(f"asbru: {message}", file=sys.stderr)


def can_compile_extensions() -> bool:
    """Tries the compiler that the build would use, which on Windows is MSVC."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "probe.c")
        source.write_text("#include <Python.h>\nPyObject *PyInit_probe(void) { return NULL; }\n")
        probe = Distribution({"ext_modules": [Extension("probe", [str(source)])]})
        command = probe.get_command_obj("build_ext")
        command.build_lib = command.build_temp = scratch
        try:
            probe.run_command("build_ext")
        except (CCompilerError, ExecError, PlatformError):
            return False
    return True


def joined_into_units(sources: list[str]) -> list[str]:
    """Every module includes the same huge header. Joined, they read it once and inline more."""
    modules = sorted(source for source in sources if "__native_asbru___" in source)
    units = [source for source in sources if source not in modules]
    for start in range(0, len(modules), MODULES_IN_A_UNIT):
        unit = Path(f"build/unit_{start}.c")
        names = [Path(module).name for module in modules[start : start + MODULES_IN_A_UNIT]]
        unit.write_text("".join(f'#include "{name}"\n' for name in names))
        units.append(unit.as_posix())
    return units


def extensions() -> list[Extension]:
    if "bdist_wheel" not in sys.argv or MODE == "pure":
        return []
    if MODE != "compiled" and not can_compile_extensions():
        say("no C compiler or no Python.h, so this build is pure Python")
        return []
    say("compiling with mypyc, which takes some minutes; ASBRU_BUILD=pure skips it")
    from mypyc.build import mypycify

    # The top module's lazy imports would tie every package, and NumPy, into one import cycle.
    flags = ["--shadow-file", "src/asbru/__init__.py", "src/asbru/py.typed"]
    built = mypycify(
        [*flags, *compiled_modules()],
        opt_level="1",  # Users wait for this build, and most time is spent inside CPython anyway.
        debug_level="0",
        multi_file=True,
        group_name="asbru",  # Inside the package, it would give its modules a wrong __file__.
    )
    library = built[0]  # The others are one small stub for each module.
    library.sources = joined_into_units(library.sources)
    for extension in built:  # mypyc asks for -Werror, which any new compiler would trip.
        extension.extra_compile_args = [*extension.extra_compile_args, "-w"]
    if sys.platform == "linux":  # Calls and globals, which are very many, save an indirection.
        library.extra_compile_args += ["-fno-plt", "-fvisibility=hidden"]
    return built


class ParallelBuild(build_ext):
    """setuptools compiles the files of one extension in turn, and nearly all of ours are in one."""

    def build_extensions(self) -> None:
        if self.compiler.compiler_type == "msvc":  # It sets itself up on first use, in one thread.
            self.compiler.initialize()
        compile_in_turn = self.compiler.compile

        def compile_at_once(sources: list[str], **options: object) -> list[str]:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                objects = pool.map(lambda source: compile_in_turn([source], **options), sources)
                made: list[str] = []
                for paths in objects:
                    made += paths
                    if len(sources) > 1:
                        say(f"compiled {len(made)} of {len(sources)} C files")
                return made

        self.compiler.compile = compile_at_once
        self.parallel = True
        self.force = True  # A unit's age says nothing about the modules that it includes.
        super().build_extensions()


setup(ext_modules=extensions(), cmdclass={"build_ext": ParallelBuild})
