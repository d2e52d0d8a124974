"""The HTML report, in headless Chromium."""

import re
import shutil
from pathlib import Path

import pytest
from report_support import VERTEX, command, fragment, rows, sampling, write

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
    page.wait_for_selector("#nir .row")
    source_row(page, "o = sin(o);").hover()
    assert sum("fsin" in row for row in texts(page, "#nir .hovered")) == 4
    assert any("FSIN_TABLE" in row for row in texts(page, "#code .hovered"))
    assert not any("TEX" in row for row in texts(page, "#code .hovered"))
    assert page.text_content("#status").startswith("Line 7: ")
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
    table = show("a.frag").locator("#cycles tr").all_inner_texts()
    assert " 0.12 " in rows(table[1])[0]  # 0.125, which JavaScript would round up
    for row in table:
        assert any(line.startswith(" ".join(row.split())) for line in text)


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
    page.click("#summary th button:text('Load/store')")
    assert texts(page, "#summary a")[:4] == ["s/c.vert"] * 4
    page.click("#summary a")
    assert texts(page, "#parts button") == ["vertex (position)", "vertex (varying)"]
    page.click("#cores button:text('Mali-G72')")
    page.wait_for_selector("#cores [aria-current=true]:text('Mali-G72')")
    page.click("#back")
    page.wait_for_selector("#summary table")
