"""The JSON report: its published schema, and the reports that people have stored."""

import json
from pathlib import Path

import jsonschema
import msgspec
import pytest
from report_support import ROOT, VERTEX, command, fragment, write

from asbru.analysis.diff.stored import decode_reports
from asbru.source.diagnostics import SourceError

SCHEMA = ROOT / "docs" / "report.schema.json"
STORED = Path(__file__).with_name("stored") / "version-1.json"
EVERYTHING = fragment(
    "o = sin(a);\nfor (int i = 0; i < n; i++) o *= uv.x;\nif (o.x < 0.0) discard;",
    "uniform vec4 a; uniform int n;",
)


def is_within(old, new):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_the_published_schema_is_current(request):
    printed = command("asbru report --schema").stdout
    if request.config.getoption("--rewrite-expectations"):
        SCHEMA.write_text(printed)
    assert json.loads(SCHEMA.read_text()) == json.loads(printed)
    jsonschema.Draft202012Validator.check_schema(json.loads(printed))


def test_a_real_report_fits_the_schema_and_a_damaged_one_does_not():
    write({"a.vert": VERTEX, "a.frag": EVERYTHING, "bad.frag": "?"})
    result = command("asbru report a.vert a.frag bad.frag --lines --advice --format json")
    document, schema = json.loads(result.stdout), json.loads(SCHEMA.read_text())
    jsonschema.validate(document, schema)
    vertex, full, bad = document["programs"]
    (part,) = full["shaders"][0]["parts"]
    assert vertex["shaders"][0]["attribute_streams"]["position"] == ["position"]
    assert all([full["shaders"][0]["advice"], part["lines"], part["with_pilot"]])
    assert (result.exit_code, bad["error"][:12]) == (1, "bad.frag:1:1")

    part["cost"]["total"]["texture"] = -1
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, schema)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stored_version_1_report_opens_whole(encoding):
    """PowerShell's `>` writes UTF-16."""
    stored = json.loads(STORED.read_text())
    opened = decode_reports(STORED.read_text().encode(encoding), "old.json")
    assert is_within(stored, msgspec.to_builtins(opened))
    jsonschema.validate(stored, json.loads(SCHEMA.read_text()))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"format": "asbru-report", "version": 2}', "format version 2 needs a newer asbru"),
        (b'{"format": "asbru-report", "version": 1}', "missing required field `compiler`"),
        (b'{"schema": {"name": "performance"}}', "missing required field `format`"),
        (b'{"format": "asbru-report",\n"vers', "2:1: this is not JSON"),
        (b"\xff\x00\x01", "not JSON"),
        (b"[" * 100_000, "recursion"),
    ],
    ids=range(6),
)
def test_what_is_not_a_report_is_refused_with_the_cause(data, message):
    with pytest.raises(SourceError, match=rf"^old\.json:.*{message}"):
        decode_reports(data, "old.json")
