"""Reports as JSON: writing, reading back, and the schema."""

from __future__ import annotations

import json

import msgspec

from asbru.analysis.report.model import VERSION, Document, Report, Settings


def compiler_version() -> str:
    from importlib.metadata import version

    return version("asbru")


def encode_document(reports: list[Report], settings: Settings) -> str:
    document = Document("asbru-report", VERSION, compiler_version(), settings, reports)
    return json.dumps(msgspec.to_builtins(document), indent=1)


def report_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | msgspec.json.schema(Document), indent=1)
