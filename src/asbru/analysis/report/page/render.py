"""Puts the data, the styles and the scripts into one file."""

from __future__ import annotations

from importlib import resources
from typing import Final

import jinja2
import msgspec

from asbru.analysis.report import labels
from asbru.analysis.report.advice.wording import NO_ADVICE
from asbru.analysis.report.page.data import ProgramData

_SCRIPTS: Final = (
    "dom",
    "links",
    "folder",
    "sidebar",
    "listings",
    "passes",
    "charts",
    "layout",
    "page",
)


def render_page(programs: list[ProgramData], failures: list[tuple[str, str]], sort: str) -> str:
    """`failures` has the name and the error of each program that does not compile.

    Users' text reaches the page only as JSON, which the scripts insert only as text.
    """
    files = list(dict.fromkeys([each.file for each in programs] + [name for name, _ in failures]))
    data = {
        "programs": msgspec.to_builtins(programs),
        "failures": list(dict.fromkeys(failures)),
        "sort": sort,
        "noAdvice": NO_ADVICE,
    }
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_asset("page.html")).render(
        title=files[0] if len(files) == 1 else labels.counted(len(files), "program"),
        style=_asset("page.css"),
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
        data=data,
    )


def _asset(name: str) -> str:
    return resources.files("asbru.analysis.report.page").joinpath(name).read_text("utf-8")
