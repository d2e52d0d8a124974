#!/usr/bin/env python3
"""Set asbru up inside this checkout and use it. Only Python 3.11 or later is needed.

  ./do demo          report on an example and tune it; write its page, and draw a picture
  ./do test [ARGS]   run the tests; ARGS go to pytest
  ./do asbru ARGS    run asbru
  ./do develop       only make .venv, which has the sources (editable) and the development tools

`demo` runs the sources as they are. `asbru` uses a build in build/env, which is renewed when they
change. With a C compiler that takes some minutes and runs faster; ASBRU_BUILD=pure takes seconds.
On Windows, write `py do` for `./do`.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent
DEVELOPMENT = ROOT / ".venv"
DEMO = ROOT / "build" / "demo"
BUILT = ROOT / "build" / "env"
SHADER = ("examples/pond.frag", "-c", "g710", "--driver", "arm")
SCENE = "examples/demo.shader_test"
PICTURE = "out/demo.png"
PATCH = "out/demo.patch"
PAGE = "out/demo.html"
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
PATIENCE_SECONDS = 15


def run(*command: str | Path, cwd: Path = ROOT, quiet: bool = False) -> None:
    """Stop with the command's own status if it fails. `quiet` keeps standard output clean."""
    if status := subprocess.run(command, cwd=cwd, stdout=sys.stderr if quiet else None).returncode:
        sys.exit(status)


def fetch_pip(scratch: Path) -> Path:
    """Debian leaves pip out of Python. Its package can be unpacked here, without being root."""
    if not shutil.which("apt-get"):
        sys.exit("do: this Python has no pip; install pip or uv")
    (scratch / "lists" / "partial").mkdir(parents=True)
    apt = [
        "apt-get",
        "-qq",
        "-o",
        f"Dir::State::Lists={scratch}/lists",
        "-o",
        f"Dir::Cache={scratch}",
    ]
    apt += ["-o", "APT::Sandbox::User=root"] if os.geteuid() == 0 else []
    run(*apt, "update", quiet=True)
    run(*apt, "download", "python3-pip-whl", cwd=scratch, quiet=True)
    run("dpkg-deb", "-x", next(scratch.glob("*.deb")), scratch, quiet=True)
    return next(scratch.rglob("pip-*.whl"))


def pip_for(environment: Path) -> list[str | Path]:
    """A command that installs into the environment: uv, this Python's pip, or one put there."""
    python = environment / SCRIPTS / "python"
    if not (environment / "pyvenv.cfg").exists():
        run(sys.executable, "-m", "venv", "--without-pip", environment, quiet=True)
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "-q", "-p", environment, "--reinstall-package", "asbru"]
    options = ["install", "-q", "--disable-pip-version-check", "--no-compile"]
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "--python", environment, *options]
    if not shutil.which("pip3", path=environment / SCRIPTS):
        if importlib.util.find_spec("ensurepip"):
            run(python, "-m", "ensurepip", quiet=True)
        else:
            with tempfile.TemporaryDirectory() as scratch:
                wheel = fetch_pip(Path(scratch))
                run(python, wheel / "pip", "install", "-q", "--no-index", wheel, quiet=True)
    return [python, "-m", "pip", *options]


def install(environment: Path, task: str, *requirements: str | Path) -> None:
    print(f"Setting up {environment.relative_to(ROOT)}: {task} ...", file=sys.stderr)
    command, start = [*pip_for(environment), *requirements], time.monotonic()
    with subprocess.Popen(command, cwd=ROOT, stdout=sys.stderr) as installer:
        while installer.returncode is None:
            try:
                installer.wait(PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                print(f"  still at it, after {time.monotonic() - start:.0f} s", file=sys.stderr)
    if installer.returncode:
        sys.exit(installer.returncode)


def ensure(environment: Path, task: str, inputs: list[Path], *requirements: str | Path) -> Path:
    """Install, unless the same inputs were installed last time. Gives the folder of commands."""
    digest = hashlib.sha256(os.environ.get("ASBRU_BUILD", "").encode() + bytes(ROOT))
    for path in [ROOT / "pyproject.toml", ROOT / "setup.py", *inputs]:
        digest.update(bytes(path) + path.read_bytes())
    stamp = environment / "installed.sha256"
    if not stamp.exists() or stamp.read_text() != digest.hexdigest():
        for stale in ROOT.glob("build/lib*"):  # setuptools would pack files that have since gone
            shutil.rmtree(stale)
        install(environment, task, *requirements)
        stamp.write_text(digest.hexdigest())
    return environment / SCRIPTS


def development() -> Path:
    return ensure(DEVELOPMENT, "installing the tools", [], "--editable", f"{ROOT}[dev]")


def built() -> Path:
    files = sorted((ROOT / "src" / "asbru").rglob("*"))
    sources = [path for path in files if path.is_file() and path.suffix != ".pyc"]
    task = "building asbru, which takes minutes with a C compiler unless ASBRU_BUILD=pure"
    return ensure(BUILT, task, sources, ROOT)


def demo() -> None:
    """The report needs only two libraries, so it comes before the rest is installed."""
    import tomllib

    if not (DEMO / "installed.sha256").exists():
        needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
        install(DEMO, "two libraries", *(x for x in needed if x.startswith(("msgspec", "typer"))))
    report = [DEMO / SCRIPTS / "python", "-m", "asbru", "report", *SHADER, "--lines"]
    subprocess.run(report, cwd=ROOT, env=os.environ | {"PYTHONPATH": "src"}, check=True)
    asbru = ensure(DEMO, "NumPy and the rest", [], "--editable", ROOT) / "asbru"
    (ROOT / PICTURE).parent.mkdir(exist_ok=True)
    print("\nLooking for a cheaper shader with the same picture ...\n", flush=True)
    with (ROOT / PATCH).open("wb") as patch:
        subprocess.run([asbru, "tune", *SHADER], cwd=ROOT, stdout=patch, check=True)
    print("Drawing a scene on the simulator, and writing the report as a page ...", flush=True)
    run(asbru, "run", SCENE, "--png", PICTURE)
    run(asbru, "report", *SHADER, "--format", "html", "-o", PAGE)
    print(f"The change is {PATCH}, the picture is {PICTURE}, and the page is {PAGE}.")
    print(f"Try your own shader: {asbru.relative_to(ROOT)} report FILE --lines")


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script runs before anything checks that)
        sys.exit("do: asbru needs Python 3.11 or later")
    action, rest = arguments[0] if arguments else "", arguments[1:]
    if action == "demo" and not rest:
        demo()
    elif action == "test":
        run(development() / "pytest", "-q", "-n", "auto", *rest)
    elif action == "asbru":
        asbru = built() / "asbru"
        if sys.platform == "win32":  # There `exec` would return to the shell at once.
            sys.exit(subprocess.call([asbru, *rest]))
        os.execv(asbru, [asbru, *rest])
    elif action == "develop" and not rest:
        development()
    else:
        print(__doc__, end="")
        sys.exit(0 if action in ("-h", "--help") else 2)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
