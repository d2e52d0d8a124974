"""Puts the data, the styles and the scripts into one file."""

from __future__ import annotations

from importlib import resources
from typing import Final

import jinja2
import msgspec

from asbru.analysis.report import labels
from asbru.analysis.report.advice.wording import NO_ADVICE
from asbru.analysis.report.page.data import ProgramData

_SCRIPTS: Final = ("links.js", "overview.js", "panes.js", "charts.js", "page.js")


def render_page(programs: list[ProgramData], errors: list[str]) -> str:
    """Users' text reaches the page only as JSON, which the scripts insert only as text."""
    files = list(dict.fromkeys(program.file for program in programs))
    data = {
        "programs": msgspec.to_builtins(programs),
        "errors": list(dict.fromkeys(errors)),
        "names": labels.PIPELINE_NAMES,
        "letters": labels.PIPELINE_LETTERS,
        "noAdvice": NO_ADVICE,
    }
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_asset("page.html")).render(
        title=files[0] if len(files) == 1 else labels.counted(len(files), "program"),
        style=_asset("page.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
        data=data,
    )


def _asset(name: str) -> str:
    return resources.files("asbru.analysis.report.page").joinpath(name).read_text("utf-8")
