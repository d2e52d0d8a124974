import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

import asbru
from asbru.cli.app import app

GOOD = "uniform mediump float k;\nvoid main() { gl_FragColor = vec4(k * 3.0); }\n"
BAD = "void main() {\n  gl_FragColor = x;\n}\n"
VERTEX = "attribute vec4 p; void main() { gl_Position = p; }"
COMMAND = [sys.executable, "-m", "asbru", "compile"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASBRU_CACHE_DIR", str(tmp_path / ".cache"))
    for name, text in {"good.frag": GOOD, "bad.frag": BAD, "a.vert": VERTEX}.items():
        Path(name).write_text(text)


def invoke(line, **options):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False, **options)


def test_json_has_a_line_for_each_input_and_a_bad_one_stops_nothing():
    result = invoke("compile --emit json -j1 bad.frag missing.frag good.frag")
    bad, missing, good = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert bad["error"].startswith("bad.frag:2:18: ")
    assert "  gl_FragColor = x;\n                 ^" in result.stderr
    assert missing["error"].startswith("missing.frag: cannot read")
    (part,) = good["shaders"][0]["parts"]
    assert part.pop("work_registers") <= 32
    assert part == {"name": "main", "offset": 0, "loops": 0}


def test_every_form_holds_the_same_code():
    assert invoke("compile good.frag").exit_code == 0
    assert invoke("compile good.frag --emit raw -o code").exit_code == 0
    program = asbru.load("good.frag.bin")
    assert Path("code").read_bytes() == program.shaders[0].machine_code()
    listing = invoke("compile - --stage fragment --emit asm", input=GOOD).stdout
    assert listing == invoke("compile good.frag --emit asm").stdout
    assert invoke("asm - -o again.bin --strict", input=listing).exit_code == 0
    assert Path("again.bin").read_bytes() == Path("good.frag.bin").read_bytes()
    assert invoke("disasm --check again.bin").stdout.strip() == listing.strip()


def test_emitted_nir_compiles():
    assert invoke("compile good.frag --emit nir -o good.nir").exit_code == 0
    # NIR has no declarations of uniforms, so Panfrost could not store one in 16 bits.
    codes = [
        asbru.compile(name, asbru.Options(driver="arm")).shaders[0].code
        for name in ("good.nir", "good.frag")
    ]
    assert codes[0] == codes[1]


def test_outputs_keep_their_folders_variants_and_stages():
    for name in ("in/x/a.frag", "in/y/a.frag"):
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(GOOD)
    Path("variants").write_text("-\nN=../2\n")
    assert invoke("compile in --variants variants -j1 -o out").exit_code == 0
    assert invoke("compile --link a.vert good.frag --emit raw -o out/p.raw").exit_code == 0
    assert sorted(path.as_posix() for path in Path("out").rglob("*.*")) == [
        "out/p.fragment.raw",
        "out/p.vertex.raw",
        "out/x/a.frag.N=.._2.bin",
        "out/x/a.frag.bin",
        "out/y/a.frag.N=.._2.bin",
        "out/y/a.frag.bin",
    ]


def test_a_failure_leaves_files_as_they_were():
    assert invoke("compile bad.frag -o good.frag").exit_code == 1
    assert "would replace the input" in invoke("compile good.frag -o good.frag").stderr
    assert Path("good.frag").read_text() == GOOD


@pytest.mark.parametrize("option", ["-c t880", "-O4", "-D 1x", "--spec x", "--emit elf", "-j -1"])
def test_wrong_usage_exits_2(option):
    assert invoke(f"compile good.frag {option}").exit_code == 2


def test_a_bug_exits_3_and_says_once_how_to_show_it():
    script = """
from asbru.cli.app import main
from asbru.passes.control import inline
inline.inline_functions = lambda shader: shader.functions[9]
main()
"""
    Path("other.frag").write_text(GOOD)
    arguments = ["compile", "good.frag", "other.frag", "-j1", "--no-cache"]
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert result.returncode == 3
    assert "good.frag: internal error in driver.compile: IndexError" in result.stderr
    assert result.stderr.count("ASBRU_TRACEBACK=1 ") == 1
    assert "Traceback" not in result.stderr


def test_illegal_assembly_is_a_warning_unless_strict():
    Path("a.asm").write_text("eos {\n  +MOV.i32 r0:t1, t0\n}")
    assert invoke("asm a.asm -o a.bin --strict").exit_code == 1
    assert not Path("a.bin").exists()
    assert "a.asm:2:3: warning: rule 17" in invoke("asm a.asm -o a.bin --raw").stderr
    assert [invoke(f"disasm a.bin {flag}").exit_code for flag in ("", "--check")] == [0, 1]
    Path("junk").write_bytes(bytes(range(7, 71)))
    assert "junk: byte 0: " in invoke("disasm junk").stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
@pytest.mark.posix
def test_a_full_disk():
    assert "cannot write: No space left" in invoke("compile good.frag -o /dev/full").stderr
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "good.frag", "--emit", "asm"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (1, "asbru: No space left on device\n")


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [*COMMAND, "--emit", "json", *arguments],
        start_new_session=True,
        # A test run in the background ignores Ctrl-C, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    )


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["interrupt", "terminate", "kill", "close"])
def test_no_ending_leaves_a_worker_or_a_traceback(ending):
    with start("-j2", "--no-cache", *["good.frag"] * 1000) as process:
        assert b"shaders" in process.stdout.readline()
        if ending == "interrupt":
            os.killpg(process.pid, signal.SIGINT)
        else:
            getattr(process.stdout if ending == "close" else process, ending)()
        # Workers hold standard error too, so its end shows that all of them have gone.
        assert process.communicate(timeout=30)[1] == b""
    statuses = {"interrupt": 130, "terminate": 143, "kill": -signal.SIGKILL, "close": 1}
    assert process.returncode == statuses[ending]


@pytest.mark.slow
def test_watch_compiles_what_an_include_changes():
    Path("a.frag").write_text('#version 100\n#include "b.h"\n')
    Path("b.h").write_text(BAD)
    with start("--watch", "-j1", "a.frag", "good.frag") as process:
        try:
            assert ["error" in json.loads(process.stdout.readline()) for _ in "12"] == [True, False]
            time.sleep(0.05)
            Path("new.h").write_text(GOOD)
            Path("new.h").replace("b.h")
            line = json.loads(process.stdout.readline())
            assert (line["file"], "error" in line) == ("a.frag", False)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130


def test_a_last_slash_names_a_new_folder():
    assert invoke("compile good.frag -o built/").exit_code == 0
    assert asbru.load("built/good.frag.bin").shader("fragment")


@pytest.mark.posix
def test_output_goes_through_a_link_and_may_have_the_longest_name():
    target = Path("x" * 255)
    Path("link").symlink_to(target)
    assert invoke("compile good.frag -o link").exit_code == 0
    assert Path("link").is_symlink()
    assert asbru.load(target).shader("fragment")


@pytest.mark.posix
def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_output():
    terminal, its_end = os.openpty()
    command = [*COMMAND, "--emit", "json", "-j1", "bad.frag", *["good.frag"] * 12]
    environment = os.environ | {"TERM": "xterm"}
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=its_end, env=environment)
    shown = os.read(terminal, 1 << 16)
    os.close(terminal)
    os.close(its_end)
    assert b"Compiling" in shown
    assert b"bad.frag:2:18: " in shown
    assert len([json.loads(line) for line in result.stdout.splitlines()]) == 13
