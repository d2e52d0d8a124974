"""asbru inside a real Mesa, on a GPU that does nothing. It is linked here, but never built."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from asbru.execute.replay import replay

pytestmark = pytest.mark.slow
ROOT = Path(__file__).resolve().parents[2]
INTEGRATION = ROOT / "integrations/mesa"
MESA = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "asbru-mesa"
ASBRU = Path(sys.executable).with_name("asbru")
SCRIPTS = sorted((ROOT / "tests/cases/driver").glob("*.shader_test"))
SCENE = INTEGRATION / "scenes/grade.shader_test"


@pytest.fixture(scope="module")
def prefix(shared, tmp_path_factory):
    if not (MESA / "stamp").exists():
        pytest.skip("Mesa is not built; ../shared/mesa/build does that")
    prefix = tmp_path_factory.mktemp("driver") / MESA.name
    subprocess.run(
        [INTEGRATION / "link", MESA / "work/build", prefix, "--asbru", ASBRU], check=True
    )
    shutil.copy(MESA / "lib/libpiglit_egl.so", prefix / "lib")
    return prefix


@pytest.fixture
def mesa(shared, prefix, tmp_path):
    """Runs the reference's `mesa` tool on that driver. Gives its output and the driver's log."""

    def run(*arguments, **settings):
        log = tmp_path / "log"
        log.write_text("")
        settings = {"XDG_CACHE_HOME": str(prefix.parent), "ASBRU_LOG": str(log), **settings}
        command = [shared / "mesa/mesa", *arguments]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout), [json.loads(line) for line in log.read_text().splitlines()]

    return run


def codes(answer):
    return [shader["code"] for shader in answer["shaders"]]


@pytest.mark.parametrize("gpu", ["g52", "g72", "g57"])
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_the_drivers_state_and_our_code_draw_the_right_picture(mesa, tmp_path, script, gpu):
    capture, log = mesa("capture", "--gpu", gpu, script)
    assert {(line["compiler"], line["reason"]) for line in log} == {("asbru", None)}
    shutil.copy(script, tmp_path)
    path = tmp_path / f"{script.stem}.{gpu}.json"
    path.write_text(json.dumps(capture))
    result = replay(path)
    assert result.result == "pass", result.message


def test_statistics_reach_the_debug_callback(mesa):
    ours, theirs = (mesa("compile", SCENE, ASBRU=on)[0]["shaders"] for on in "10")
    for shader, reference in zip(ours, theirs, strict=True):
        assert [list(part) for part in shader["stats"]] == [list(p) for p in reference["stats"]]
    assert 0 < ours[1]["stats"][0]["tuples"] < theirs[1]["stats"][0]["tuples"]


def test_a_shader_that_does_nothing_has_no_code(mesa, tmp_path):
    source = "layout(local_size_x = 1) in;\nvoid main() {}\n"
    (tmp_path / "a.shader_test").write_text(f"[require]\nGLSL >= 4.30\n[compute shader]\n{source}")
    answer, log = mesa("compile", tmp_path / "a.shader_test")
    assert (codes(answer), log[-1]["compiler"]) == ([""], "asbru")


def test_turned_off_it_is_mesas_compiler(mesa):
    answer, log = mesa("compile", SCENE, ASBRU="0")
    assert codes(answer) == codes(mesa("compile", SCENE, XDG_CACHE_HOME=str(MESA.parent))[0])
    assert {(line["compiler"], line["reason"]) for line in log} == {("mesa", "ASBRU=0")}


@pytest.mark.parametrize(
    ("reply", "afterwards", "reason"),
    [
        ('refused a \\"quoted\\" r\\xe9ason', "", 'a "quoted" r\xe9ason'),
        ("code 00\\npush 0", "", "the worker's reply is malformed"),
        ("work_reg_count 8", "", "the worker's reply is malformed"),
        ("", "sys.exit()", "the worker died"),
        ("", "time.sleep(60)", "the worker did not answer in time"),
    ],
)
def test_whatever_goes_wrong_mesa_compiles_the_shader(mesa, tmp_path, reply, afterwards, reason):
    fake = tmp_path / "fake"
    fake.write_text(f"""#!{sys.executable} -S
import sys, time
for text in [b"asbru 1"] + [b"{reply}"] * 9:
    sys.stdout.buffer.write(len(text).to_bytes(4, "little") + text), sys.stdout.flush()
    sys.stdin.buffer.read(int.from_bytes(sys.stdin.buffer.read(4), "little"))
    {afterwards}
""")
    fake.chmod(0o755)
    answer, log = mesa("compile", SCENE, ASBRU_WORKER=str(fake), ASBRU_TIMEOUT="1")
    assert codes(answer) == codes(mesa("compile", SCENE, ASBRU="0")[0])
    assert {(line["compiler"], line["reason"]) for line in log} == {("mesa", reason)}


def test_a_dumped_shader_compiles_to_the_same_code_and_can_be_skipped(mesa, tmp_path):
    answer, log = mesa("compile", SCENE, ASBRU_DUMP=str(tmp_path))
    command = [ASBRU, "compile", "--emit", "json", "--no-cache", tmp_path / f"{log[-1]['id']}.nir"]
    offline = json.loads(subprocess.run(command, capture_output=True).stdout)
    assert codes(offline) == codes(answer)[-1:]
    _, log = mesa("compile", SCENE, ASBRU_SKIP=log[-1]["id"])
    assert [line["compiler"] for line in log[-2:]] == ["asbru", "mesa"]


def test_only_the_wrappers_call_mesas_cache_of_machine_code(prefix):
    (library,) = (prefix / "lib").glob("libgallium-*.so")
    command = ["objdump", "-d", "--no-show-raw-insn", library]
    callers, function = set(), ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listing:
        for line in listing.stdout:
            if line.endswith(">:\n"):
                function = line.split()[1]
            elif re.search(r"<panfrost_disk_cache_(store|retrieve)>", line):
                callers.add(function)
    assert callers == {f"<__wrap_panfrost_disk_cache_{name}>:" for name in ("store", "retrieve")}


def test_the_boards_script_runs_both_compilers(prefix, tmp_path):
    """Nothing is drawn here, so every picture is wrong with both, and none is worse."""
    for path in (SCENE, SCENE.with_suffix(".scene.json"), SCRIPTS[0]):
        shutil.copy(path, tmp_path)
    shims = [prefix / "lib/libpanfrost_noop_drm_shim.so", prefix / "lib/libpiglit_egl.so"]
    settings = {"LD_PRELOAD": ":".join(map(str, shims)), "PAN_GPU_ID": "7212"}
    command = [INTEGRATION / "check-board", prefix, tmp_path, "--frames", "2"]
    subprocess.run(command, env=os.environ | settings, cwd=tmp_path, check=True)
    report = json.loads((tmp_path / "asbru-board.json").read_text())
    scene, test = report["programs"]
    assert "Mali-G52" in report["renderer"] and scene["asbru"]["draw_seconds"] > 0
    for compiler in ("mesa", "asbru"):
        assert (scene[compiler]["result"], test[compiler]["result"]) == ("fail", "fail")
        assert {line["compiler"] for line in test[compiler]["shaders"]} == {compiler}


def test_link_says_what_is_wrong_with_its_build_directory(tmp_path):
    done = subprocess.run([INTEGRATION / "link", tmp_path, tmp_path / "out"], capture_output=True)
    assert done.returncode == 1 and b"is not a meson build directory" in done.stderr
    assert not (tmp_path / "out").exists()
