"""What a shader ten times as large costs to compile, in CPU time and in peak memory.

Usage: python benchmarks/scaling.py [-O LEVEL] [-c GPU] [SHAPE...]
Exits 1 if either grows more than fifteen times.
"""

import argparse
import gc
import time
import tracemalloc
from collections.abc import Callable

from asbru.driver.compile import compile_input
from asbru.driver.inputs import text_input
from asbru.driver.options import Options

GROWTH = 10
ALLOWED = 15


def shader(body: list[str], declarations: str = "") -> str:
    return "\n".join(
        [
            "#version 310 es\nprecision highp float;\nin vec4 a;\nout vec4 colour;",
            f"uniform sampler2D image;\nuniform int turns;\n{declarations}",
            "void main() {\nvec4 v = a;",
            *body,
            "colour = v;\n}\n",
        ]
    )


def statements(count: int) -> str:
    return shader([f"v = fract(v.yzwx * {i}.5 + a) * v;" for i in range(count)])


def mediump_statements(count: int) -> str:
    return statements(count).replace("highp", "mediump")


def blocks(count: int) -> str:
    """Each side has too much work to become a select."""
    return shader(
        [
            f"if (v.x > 0.{i}) v = sin(v * {i}.5); else v = texture(image, v.yz) * cos(v);"
            for i in range(count)
        ]
    )


def selects(count: int) -> str:
    return shader(
        [f"if (v.x > 0.{i}) v = texture(image, v.yz); else v += a * {i}.5;" for i in range(count)]
    )


def loops(count: int) -> str:
    return shader(
        [f"for (int i = 0; i < turns; i++) v = v.yzwx * 0.{i} + a;" for i in range(count)]
    )


def live_values(count: int) -> str:
    return shader(
        [
            *[f"float x{i} = a[{i % 4}] * {i}.5 + a.w;" for i in range(count)],
            "for (int i = 0; i < turns; i++) {",
            *[f"x{i} = x{i} * x{(i + 7) % count} + 0.25;" for i in range(count)],
            "}",
            *[f"v[{i % 4}] += x{i};" for i in range(count)],
        ]
    )


def uniforms(count: int) -> str:
    declarations = "".join(f"uniform vec4 u{i};\n" for i in range(count))
    return shader([f"v = v.yzwx * u{i} + a;" for i in range(count)], declarations)


def constants(count: int) -> str:
    table = f"const float t[{count}] = float[]({', '.join(f'{i}.5' for i in range(count))});"
    return shader(["v *= t[turns];"], table)


SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "statements": (statements, 200),
    "mediump": (mediump_statements, 200),
    "blocks": (blocks, 100),
    "selects": (selects, 100),
    "loops": (loops, 50),
    "live-values": (live_values, 150),
    "uniforms": (uniforms, 100),
    "constants": (constants, 4000),
}


def seconds(source: str, options: Options) -> float:
    gc.collect()
    start = time.process_time()
    compile_input(text_input("scaling.frag", source), options)
    return time.process_time() - start


def peak_bytes(source: str, options: Options) -> int:
    gc.collect()
    tracemalloc.start()
    compile_input(text_input("scaling.frag", source), options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-O", dest="level", type=int, default=2)
    parser.add_argument("-c", dest="core", default="g52")
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    arguments = parser.parse_args()
    options = Options(core=arguments.core, level=arguments.level)
    gc.disable()  # The command collects rarely, and mostly between programs.
    worst = 0.0
    for name in arguments.shapes or SHAPES:
        write, count = SHAPES[name]
        small, large = write(count), write(GROWTH * count)
        quick = min(seconds(small, options) for _ in range(3))
        slow = min(seconds(large, options) for _ in range(2))
        little, much = peak_bytes(small, options), peak_bytes(large, options)
        print(
            f"{name:12}{count:5} -> {GROWTH * count:5}: {slow / quick:5.1f} x the time"
            f" ({slow:.1f} s), {much / little:5.1f} x the memory ({much >> 20} MiB)",
            flush=True,
        )
        worst = max(worst, slow / quick, much / little)
    return int(worst > ALLOWED)


if __name__ == "__main__":
    raise SystemExit(main())
