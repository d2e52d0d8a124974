"""Runs the commands of docs/tour.md. `--rewrite-expectations` brings their output up to date."""

import re
import subprocess
import sys
from pathlib import Path

TOUR = Path(__file__).parents[1] / "docs" / "tour.md"


def test_the_tour_shows_real_output(tmp_path, request):
    text = TOUR.read_text()
    (tmp_path / "tour.frag").write_text(re.search(r"```glsl\n(.*?)```", text, re.DOTALL)[1])

    def run(found):
        command = [sys.executable, "-m", "asbru", *found[1].split(), "--no-cache"]
        output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        # A listing's directives are the metadata, which would drown the code.
        lines = [line.rstrip() for line in output.stdout.splitlines() if not line.startswith(".")]
        return f"$ asbru {found[1]}\n" + "\n".join(lines).strip() + "\n```"

    shown, count = re.subn(r"\$ asbru ([^\n]*)\n.*?```", run, text, flags=re.DOTALL)
    if request.config.getoption("--rewrite-expectations"):
        TOUR.write_text(shown)
    assert count >= 5 and shown == TOUR.read_text()
