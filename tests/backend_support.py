"""Compiles small shaders with every checker on, and holds the result against the interpreter."""

from asbru.analysis.verify.verifier import Settings, verify
from asbru.driver.compile import compile_input
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.isa.bifrost.encoding.unpack import decode_program
from asbru.isa.valhall import encoding as valhall

HEADER = "#version 320 es\nprecision highp float;\nprecision highp int;\n"


class Compiled:
    def __init__(self, name, source, **options):
        self.options = Options(validate=True, **options)
        self.input = text_input(name, HEADER + source)
        self.program = compile_input(self.input, self.options)
        self.shader = self.program.shaders[0]
        self.stats = self.shader.stats[0]
        code = self.shader.machine_code()
        if self.options.gpu.architecture == "Valhall":
            self.instructions = [
                i for p in self.shader.parts() for i in valhall.decode_program(code, p.offset)
            ]
            self.names = [each.form.name for each in self.instructions]
            return
        self.parts = [decode_program(code, part.offset, part.end) for part in self.shader.parts()]
        self.clauses = [clause for part in self.parts for clause in part]
        self.instructions = [
            instruction
            for clause in self.clauses
            for pair in clause.tuples
            for instruction in pair.instructions()
        ]
        self.names = [each.spec.name for each in self.instructions]

    def count(self, prefix):
        return sum(name.startswith(prefix) for name in self.names)

    def only(self, prefix):
        (found,) = [each for each in self.instructions if each.spec.name.startswith(prefix)]
        return found

    def verified(self):
        (verdict,) = verify([self.options], Settings(trials=2), self.input)
        assert verdict.result == "pass", verdict.message
        return self


def fragment(body, declarations="", **options):
    """`body` reads the varyings a and b, and writes `colour`."""
    precision = options.pop("precision", "highp")
    source = (
        f"precision {precision} float;\nin vec4 a;\nin vec4 b;\n"
        f"layout(location = 0) out vec4 colour;\n{declarations}\nvoid main() {{\n{body}\n}}\n"
    )
    return Compiled("test.frag", source, **options).verified()


def crowded(count):
    """A body that must keep `count` values live across a loop."""
    lines = [f"float v{i} = a[{i % 4}] * {i + 1}.5 + b[{i // 4 % 4}];" for i in range(count)]
    lines.append("for (int i = 0; i < turns % 40; i++) {")
    lines += [f"v{i} = v{i} * 0.5 + v{(i + 7) % count} * 0.25;" for i in range(count)]
    sums = [" + ".join(f"v{i}" for i in range(lane, count, 4)) for lane in range(4)]
    return "\n".join([*lines, "}", f"colour = vec4({', '.join(sums)});"])
