"""The HTML report, in headless Chromium."""

import re
import shutil
from pathlib import Path

import pytest
from report_support import VERTEX, command, fragment, holding, rows, sampling, write

pytestmark = pytest.mark.slow

SHADER = fragment(
    "o = texture(t, uv * 3.0);\nfor (int i = 0; i < n; i++)\n  o = sin(o);\no *= exp(a);",
    "uniform sampler2D t; uniform int n; uniform vec4 a;",
)
MARKUP = "</script><script>window.ran = 1</script><img src=x onerror=window.ran=1><!-- {{ 1 + 1 }}"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens a report. It must raise no error, and ask for nothing but its own file."""
    context = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True)
    page, address = context.new_page(), Path("report.html").resolve().as_uri()
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))

    def show(arguments):
        command(f"asbru report {arguments} --format html -o report.html")
        page.goto(address)
        return page

    yield show
    context.close()
    assert errors == []
    assert [url for url in requests if not url.startswith("blob:")] == [address]


def source_row(page, text):
    return page.locator("#source .row", has_text=text)


def texts(page, selector):
    page.wait_for_selector(selector, state="attached")
    return page.locator(selector).all_text_contents()


def test_the_panes_are_linked_by_hover_and_click(show):
    write({"a.frag": SHADER})
    page = show("a.frag")
    source_row(page, "o = sin(o);").hover()
    assert sum("fsin" in row for row in texts(page, "#nir .hovered")) == 4
    assert any("FSIN_TABLE" in row for row in texts(page, "#code .hovered"))
    assert not any("TEX" in row for row in texts(page, "#code .hovered"))
    assert page.text_content("#status").startswith("line 7: ")
    assert page.get_attribute("#plot .marks", "d")

    page.locator("#code .row", has_text="+TEX").click()
    page.mouse.move(0, 0)
    (pinned,) = texts(page, "#source .pinned")
    assert pinned.endswith("o = texture(t, uv * 3.0);")
    page.keyboard.press("Escape")
    assert page.locator(".pinned").count() == 0

    page.locator("#advice article").first.click()
    assert page.locator("#source .pinned").count() > 0


def test_the_figures_are_those_of_the_text_report(show):
    write({"a.frag": SHADER.replace("in vec2", "in mediump vec2")})
    text = rows(command("asbru report a.frag").stdout)
    page = show("a.frag")
    page.wait_for_selector("#cycles tr")
    table = [row.split()[1:] for row in page.locator("#cycles tr").all_inner_texts()[1:]]
    assert table[2][0] == "0.12"  # 0.125, which JavaScript would round up
    for label, path in zip(
        ["Total", "Shortest path", "Longest path"], zip(*table, strict=True), strict=True
    ):
        assert any(line.startswith(" ".join([label, *path])) for line in text)


def test_heat_the_graph_and_the_nir_of_any_pass(show):
    write({"a.frag": SHADER})
    page = show("a.frag")

    def heat(text):
        return source_row(page, text).evaluate("row => +row.style.getPropertyValue('--share')")

    assert heat("o = sin(o);") == 1 > heat("o = texture(") > 0
    page.select_option("#heat", "texture")
    assert (heat("o = sin(o);"), heat("o = texture(")) == (0, 1)
    assert page.locator("#graph .block").count() >= 3
    assert page.locator("#graph .edge.back").count() == 1
    assert not any("deref" in row for row in texts(page, "#nir .row"))
    page.click("[data-shows=nir]")
    page.select_option("#pass", index=0)
    page.locator("#nir .row", has_text="load_deref").first.wait_for()


def test_light_and_dark(show):
    write({"a.frag": sampling(1)})
    page = show("a.frag --no-advice")

    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("html[data-theme=dark]")
    assert brightness() < 50
    page.click("#theme")
    assert brightness() > 200


def test_markup_in_a_shader_a_name_or_an_error_stays_text(show):
    name = "s/<img src=x onerror=window.ran=1>.frag"
    write({name: fragment(f"o = uv.xyxy * 3.0; // {MARKUP}"), "s/bad.frag": f"#error {MARKUP}"})
    page = show("s")
    assert "</script>" in page.text_content("#summary pre").replace(" ", "")
    page.click("#summary a")
    assert source_row(page, "o = uv").text_content().endswith(MARKUP)
    assert page.text_content("#title") == name
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_a_folder_has_a_sortable_summary_that_leads_to_each_shader(show):
    write({"s/a.frag": sampling(1), "s/b.frag": sampling(9), "s/c.vert": VERTEX})
    page = show("s -c g52 -c g72")
    assert texts(page, "#summary a")[:2] == ["s/b.frag"] * 2
    page.click("#summary th button[title='Load/store']")
    assert texts(page, "#summary a")[:4] == ["s/c.vert"] * 4
    page.click("#summary a")
    assert texts(page, "#parts button") == ["vertex (position)", "vertex (varying)"]
    page.click("#back")
    page.wait_for_selector("#summary table")
    page.fill("#filter", "B.FR")
    assert page.locator("#summary a:visible").all_text_contents() == ["s/b.frag"] * 2


def test_a_large_folder_is_sorted_as_asked_and_keeps_its_passes(show):
    write({f"s/{n}.frag": sampling(n + 1) for n in range(10)})
    page = show("s --sort name -j1")
    assert texts(page, "#summary a") == [f"s/{n}.frag" for n in range(10)]
    page.click("#summary a")
    assert any("simplify" in name for name in texts(page, "#pass option"))


def test_every_program_that_a_shared_include_stops_is_named(show):
    including = fragment("o = vec4(1);", '\n#include "lib.glsl"')
    write({"s/a.frag": including, "s/b.frag": including, "s/lib.glsl": "float x = nope;"})
    write({"report.html": "the page of an earlier run"})
    page = show("s")
    assert texts(page, "#failures b") == ["s/a.frag, s/b.frag"]
    assert "lib.glsl:1:11" in page.text_content("#failures pre")


def test_the_dearest_lines_and_the_peak_lead_to_their_file(show):
    library = "vec4 wave(vec4 x) {\n  return sin(x) * exp(x);\n}"
    write({"a.frag": fragment("o = wave(uv.xyxy);", '\n#include "lib.glsl"'), "lib.glsl": library})
    page = show("a.frag --no-advice")
    for link in ("#dearest button", "#peak button"):
        page.click(link)
        assert page.text_content("#status").startswith("lib.glsl:2: ")
        assert texts(page, "#source .pinned")[0].endswith("return sin(x) * exp(x);")
        page.keyboard.press("Escape")


def test_a_pass_is_shown_as_a_diff_with_stable_names_and_scroll(show):
    write({"a.frag": holding(12)})
    page = show("a.frag --no-advice")
    page.click("[data-shows=nir]")

    def top_row():
        box = page.locator("#nir").bounding_box()
        point = [box["x"] + 20, box["y"] + 9]
        return page.evaluate("([x, y]) => document.elementFromPoint(x, y).textContent", point)

    page.click("#earlier")
    while not page.locator("#nir .removed").count():
        page.click("#earlier")
    after = [row[1:] for row in texts(page, "#nir .row:not(.removed)")]
    page.locator("#nir").evaluate("pane => pane.scrollTop = 18 * 40")
    top = top_row()
    page.click("#later")
    assert [row[1:] for row in texts(page, "#nir .row:not(.added)")] == after
    assert top_row()[1:] == top[1:] or top[1:] not in after


def test_the_keyboard_pins_a_line_and_another_gpu_keeps_it(show):
    write({"a.frag": SHADER})
    page = show("a.frag -c g52 -c g72 --no-advice")
    source_row(page, "o = texture(").click()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    assert texts(page, "#source .pinned")[0].endswith("o = sin(o);")
    before = page.text_content("#status")
    page.select_option("#cores", label="Mali-G72")
    page.locator("#status", has_not_text=before).wait_for()
    assert texts(page, "#source .pinned")[0].endswith("o = sin(o);")


@pytest.mark.parametrize("width", [960, 1024, 1280, 1366])
def test_nothing_is_cut_off_on_a_laptop(show, width):
    write({"some folder/lit/a.frag": SHADER, "some folder/lit/b.vert": VERTEX})
    page = show("'some folder' -c g52 -c g72")
    page.set_viewport_size({"width": width, "height": 620})
    overflows = "node => node.scrollWidth > node.clientWidth"
    assert not page.locator("#summary").evaluate(overflows)
    assert page.locator("#summary a").first.bounding_box()["height"] < 25
    page.click("#summary a:has-text('a.frag')")
    page.click("[data-shows=nir]")
    for selector in ("html", "#sidebar", "#status", "#tabs", ".bar[data-tab=nir]"):
        assert not page.locator(selector).evaluate(overflows), selector
    assert page.evaluate("document.documentElement.scrollHeight") == 620
    assert page.locator("#pass").bounding_box()["width"] > 80


def test_panes_resize_and_costs_stay_in_view(show):
    write({"a.frag": holding(12) + "\n" * 100})
    page = show("a.frag --no-advice")
    page.wait_for_selector("#source .row")
    before = page.locator("#source").bounding_box()
    divider = page.locator("[data-resizes=source-panel]").bounding_box()
    page.mouse.move(divider["x"] + 4, 300)
    page.mouse.down()
    page.mouse.move(divider["x"] - 96, 300)
    page.mouse.up()
    assert page.locator("#source").bounding_box()["width"] == pytest.approx(
        before["width"] - 100, abs=2
    )
    page.locator("#source").evaluate("pane => pane.scrollTo(500, 500)")
    assert page.locator("#source .title").bounding_box()["y"] == before["y"]
    assert page.locator("#source .row > .gutter").last.bounding_box()["x"] == before["x"]
