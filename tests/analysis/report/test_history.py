from report_support import fragment

from asbru.analysis.report.page.history import History
from asbru.analysis.report.page.places import Places
from asbru.driver.compile import optimise_input
from asbru.driver.inputs import text_input
from asbru.driver.options import Options
from asbru.nir.text.printer import Numbering, Printer

BODY = """o = vec4(0);
for (int i = 0; i < n; i++) { if (uv.x > float(i)) o += sin(uv.xyxy); else if (i > 7) break; }
for (int i = 0; i < 3; i++) if (uv.y > float(i)) o *= uv.x * 2.0;"""


def test_the_rows_give_back_the_text_before_and_after_every_pass():
    history, numbering, texts = History(Places()), Numbering(), []

    def record(name, shader):
        history.record(name, shader)
        texts.append(Printer(shader, False, numbering).text().splitlines())

    optimise_input(text_input("a.frag", fragment(BODY, "uniform int n;")), Options(), record)
    assert len(texts) > 20
    for now, text in enumerate(texts):
        rows = [row for row in history.rows if row.added <= now and not 0 < row.removed <= now]
        assert [row.text for row in rows] == text
    assert len(history.rows) < sum(map(len, texts)) / 5
