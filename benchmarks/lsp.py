"""The time from an edit to its inlay hints, over the protocol, for each program of a folder.

    python benchmarks/lsp.py FOLDER [EVERY]

The `asbru` of this Python is measured, beside a bare compile of the same text in this process.
"""

import statistics
import sys
import time
from pathlib import Path

import asbru

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from lsp_client import Editor

every = int(sys.argv[2]) if len(sys.argv) > 2 else 1
edits, compiles = [], []
with Editor() as editor:
    for path in sorted(Path(sys.argv[1]).rglob("*.shader_test"))[::every]:
        text = path.read_text(encoding="utf-8", errors="replace")
        editor.open(path, text)
        editor.hints()
        start = time.perf_counter()
        editor.type(text + "\n")
        assert editor.hints(), path
        edits.append(time.perf_counter() - start)
        start = time.perf_counter()
        asbru.compile(path)
        compiles.append(time.perf_counter() - start)
        editor.notify("textDocument/didClose", textDocument={"uri": editor.uri})
median, ninth = statistics.median(edits), statistics.quantiles(edits, n=10)[-1]
print(f"{len(edits)} programs: median {median * 1000:.0f} ms, 90% within {ninth * 1000:.0f} ms")
print(f"{median / statistics.median(compiles):.2f} times the median compile")
