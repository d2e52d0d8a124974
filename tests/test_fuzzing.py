"""A short, seeded run of each parser's fuzzer, in its own process, since it sets limits."""

import subprocess
import sys
from pathlib import Path

import pytest

from parser_fuzzing.targets import TARGETS

FUZZER = Path(__file__).parents[1] / "tools/fuzz_parsers.py"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize("target", TARGETS)
def test_no_input_gives_a_traceback_or_a_hang(target, tmp_path):
    command = [sys.executable, FUZZER, target, tmp_path, "--blind", "300"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
