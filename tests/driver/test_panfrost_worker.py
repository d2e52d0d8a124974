"""Both ends of the driver's connection: the Python worker, and `worker.c`, which needs no Mesa."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mesa_support import dump, store, tint_shader, varying, vertex_shader

import asbru
from asbru.driver.panfrost import worker

SOURCE = Path(__file__).resolve().parents[2] / "integrations/mesa/worker.c"
G52 = "gpu_id: 29202\npushable_ubos: 1\n"


def reply_to(text):
    return worker.answer(text.encode(), 2, use_cache=False).split("\n")


def test_a_reply_describes_a_fragment_shader():
    lines = reply_to(tint_shader(G52))
    assert {"input 35 f16 4", "blend 0 f16 0", "push 0 8", "message 0 0 1 4 0 0 0 0"} < set(lines)
    assert lines[-2].startswith("statistics MESA_SHADER_FRAGMENT shader: ")
    assert lines[-1] == f"code {asbru.compile({'a.nir': tint_shader()}).shaders[0].code}"


def test_built_in_varyings_keep_mesas_locations():
    code = varying(1).replace("VAR0", "TEX2") + store(1)
    assert "input 6 f32 4" in reply_to(dump("fragment", code, G52))
    assert {"output 0 u32 4", "vs.idvs 1"} < set(reply_to(vertex_shader(G52)))


def test_on_valhall_a_varying_follows_the_built_in_ones_that_the_vertex_shader_writes():
    def code(location, mask):
        header = f"gpu_id: 37011\npushable_ubos: 1\nfixed_varying_mask: {mask}\n"
        text = dump("fragment", varying(1).replace("VAR0", location) + store(1), header)
        return asbru.disassemble(asbru.compile({"a.nir": text}, asbru.Options(core="g57")))

    def load(listing):
        return [line for line in listing.splitlines() if "LD_VAR" in line]

    colour_and_fog = 0b1010
    assert load(code("VAR0", colour_and_fog)) == load(code("VAR2", 0)) != []
    assert load(code("FOGC", colour_and_fog)) == load(code("VAR1", 0)) != load(code("VAR2", 0))
    assert load(code("TEX0", colour_and_fog)) == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (tint_shader("gpu_id: 1872\n"), "no supported GPU"),
        (tint_shader("gpu_id: 29202\npushable_ubos: 0\n"), "pushes words that this driver does"),
        (vertex_shader(G52 + "no_idvs: 1\n"), "in one piece"),
        (dump("fragment", "32 %1 = fnew %0", G52), "'fnew' is not supported"),
        ("\0", "no `impl`"),
    ],
    ids=range(5),
)
def test_a_refusal_is_one_line_with_the_reason(text, reason):
    (line,) = reply_to(text)
    assert line.startswith("refused ") and reason in line


def test_a_crash_in_the_compiler_is_a_refusal(monkeypatch):
    monkeypatch.setattr(worker, "compile_cached", lambda *_: 1 / 0)
    assert "refused internal error" in reply_to(tint_shader(G52))[0]


# Answers with its process id and the request, unless that is an order to misbehave.
FAKE_WORKER = """
import os, sys, time
def send(text):
    sys.stdout.buffer.write(len(text).to_bytes(4, "little") + text)
    sys.stdout.flush()
print("noise", file=sys.stderr)
send(os.environb.get(b"GREETING", b"asbru 1"))
while prefix := sys.stdin.buffer.read(4):
    request = sys.stdin.buffer.read(int.from_bytes(prefix, "little"))
    if request == b"die":
        os._exit(1)
    time.sleep({b"hang": 60, b"slow": 0.5}.get(request, 0))
    send(b"%d %s" % (os.getpid(), os.environb.get(request, request)))
"""
APPLICATION = """
import ctypes, json, os, signal, sys, threading, time
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
library = ctypes.CDLL(sys.argv[1])
library.asbru_ask.restype = ctypes.c_char_p
def ask(request):
    failure = ctypes.c_char_p()
    return (library.asbru_ask(request.encode(), ctypes.byref(failure)) or failure.value).decode()
def is_running(pid):
    time.sleep(0.3)
    return os.path.exists(f"/proc/{pid}/cwd")
"""


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    """Runs Python code that calls `ask`, in a process of its own, and gives its `result`."""
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("the driver's side needs Linux and a C compiler")
    folder = tmp_path_factory.mktemp("worker")
    fake, library, answer = folder / "fake", folder / "worker.so", folder / "result"
    fake.write_text(f"#!{sys.executable} -S\n{FAKE_WORKER}")
    fake.chmod(0o755)
    flags = ["-shared", "-fPIC", "-Wall", "-Werror", "-D_GNU_SOURCE", f'-DASBRU_COMMAND="{fake}"']
    subprocess.run(["cc", *flags, SOURCE, "-o", library], check=True)

    def run(code, **settings):
        script = f"{APPLICATION}\n{code}\nwith open(sys.argv[2], 'w') as f: json.dump(result, f)"
        command = [sys.executable, "-S", "-c", script, library, answer]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, timeout=50)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
        return json.loads(answer.read_text())

    return run


def test_the_real_worker_answers(application):
    command = str(Path(sys.executable).with_name("asbru"))
    settings = {"ASBRU_WORKER": command, "MESA_SHADER_CACHE_DISABLE": "true"}
    reply = application(f"result = ask({tint_shader(G52)!r})", **settings)
    assert reply.split("\n") == reply_to(tint_shader(G52))


def test_one_worker_serves_every_thread(application):
    code = """
result = {}
def work(name):
    for turn in range(20):
        result[f"{name}.{turn}" * 9000] = ask(f"{name}.{turn}" * 9000)
threads = [threading.Thread(target=work, args=[name]) for name in "abcd"]
[thread.start() for thread in threads], [thread.join() for thread in threads]
result = [reply.removesuffix(request) for request, reply in result.items()]"""
    prefixes = application(code)
    assert len(prefixes) == 80 and len(set(prefixes)) == 1 and prefixes[0].strip().isdigit()


def test_a_fork_in_mid_request_gets_a_worker_of_its_own(application):
    code = """
before = ask("x")
thread = threading.Thread(target=ask, args=["slow"])
thread.start(), time.sleep(0.1)
reading, writing = os.pipe()
if os.fork() == 0:
    os.write(writing, ask("x").encode()), os._exit(0)
result = [before, os.read(reading, 99).decode(), thread.join() or ask("x")]"""
    before, child, after = application(code, PYTHONWARNINGS="ignore")
    assert before == after != child and child.endswith(" x")


def test_a_worker_that_dies_is_replaced_until_that_has_happened_thrice_running(application):
    code = "result = [ask(request) for request in 'a die b die die die c'.split()]"
    first, died, second, *rest = application(code)
    assert first.endswith(" a") and second.endswith(" b") and first[:-1] != second[:-1]
    assert {died, *rest} == {"the worker died"}


def test_a_worker_that_hangs_is_killed_and_replaced(application):
    code = "pid = ask('a').split()[0]; result = [ask('hang'), is_running(pid), ask('b')[-1]]"
    assert application(code, ASBRU_TIMEOUT="2") == ["the worker did not answer in time", False, "b"]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"ASBRU_WORKER": "/no/such/asbru"}, "the worker could not be started"),
        ({"ASBRU_WORKER": "/bin/true"}, "the worker died"),
        ({"ASBRU_WORKER": "/bin/echo"}, "the worker does not speak this driver's protocol"),
        ({"GREETING": "asbru 2"}, "the worker does not speak this driver's protocol"),
    ],
)
def test_a_worker_that_does_not_start_is_a_failure(application, settings, reason):
    assert application("result = [ask('a'), ask('b')]", **settings) == [reason] * 2


def test_the_application_gets_no_child_and_no_signal(application):
    code = """
result = []
signal.signal(signal.SIGCHLD, lambda *_: result.append("signal"))
ask("a"), ask("die"), ask("b"), time.sleep(0.1)
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    result.append("no children")"""
    assert application(code) == ["no children"]


def test_the_application_may_close_and_reuse_every_descriptor(application):
    code = """
first = ask("a").split()[0]
os.closerange(0, 64)
files = [os.memfd_create("") for _ in range(16)]
os.closerange(0, 3)
result = [ask("b")[-1], is_running(first), sum(os.fstat(f).st_size for f in files[3:])]
result.append([os.path.exists(f"/proc/self/fd/{n}") for n in range(3)])"""
    assert application(code) == ["b", False, 0, [False] * 3]


def test_the_applications_libraries_are_not_the_workers(application):
    code = "result = [ask(name).split()[1] for name in ('LD_LIBRARY_PATH', 'PYTHONPATH', 'KEPT')]"
    settings = {"LD_LIBRARY_PATH": "/game", "PYTHONPATH": "/game", "KEPT": "yes"}
    assert application(code, **settings) == ["LD_LIBRARY_PATH", "PYTHONPATH", "yes"]
