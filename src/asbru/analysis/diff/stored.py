"""Reads the sides of a diff that are JSON reports, whose settings the other side then follows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from asbru.analysis.report.document import compiler_version
from asbru.analysis.report.machine_code import is_machine_code, stored_program
from asbru.analysis.report.model import VERSION, Document, Report, Settings
from asbru.driver import formats
from asbru.driver.inputs import Input, InputFile
from asbru.isa.gpus import DEFAULT_GPU
from asbru.source.diagnostics import SourceError, whole_file
from asbru.source.documents import decode_document, is_document


def decode_reports(data: bytes, name: str) -> Document:
    with formats.expecting(InputFile(name, data), formats.REPORT, formats.JSON):
        return decode_document(data, name, Document, VERSION)


class StoredReports:
    """A side is a report if it holds JSON, or is named as if it did, and is not a capture."""

    def __init__(self, sides: Mapping[Path, InputFile]) -> None:
        self._sides = sides
        self._documents = {
            path: decode_reports(data, file.path)
            for path, file in sides.items()
            if is_document(file.path, data := file.read()) and not is_machine_code(file)
        }

    def __contains__(self, path: Path) -> bool:
        return path in self._documents

    def settings(self, level: int | None, pilot: bool | None, loop_count: int | None) -> Settings:
        """What was not given comes from the first report.

        Levels and drivers are worth comparing; different loop counts would only mislead.
        """
        first = next((document.settings for document in self._documents.values()), Settings())
        loop_count = loop_count or first.loop_count
        for path, document in self._documents.items():
            if document.settings.loop_count != loop_count:
                made, wanted = (
                    "no --loop-count" if count is None else f"--loop-count {count}"
                    for count in (document.settings.loop_count, loop_count)
                )
                message = f"made with {made}, so it cannot be compared with {wanted}"
                raise SourceError(message, whole_file(str(path)))
        pilot = first.pilot if pilot is None else pilot
        return Settings(first.level if level is None else level, pilot, loop_count)

    def cores(self) -> list[str]:
        """The GPUs of the first report, or else of the first machine code, if there is any."""
        if self._documents:
            return self._cores_in(next(iter(self._documents)))
        for file in self._sides.values():
            if program := stored_program(Input(file.path, (file,)), DEFAULT_GPU):
                return [program.gpu.name]
        return []

    def reports(self, path: Path, cores: list[str]) -> list[Report]:
        present = self._cores_in(path)
        if missing := [core for core in cores if core not in present]:
            others = f", only for {', '.join(present)}; -c chooses" * bool(present)
            raise SourceError(f"no figures for {missing[0]}{others}", whole_file(str(path)))
        return [report for report in self._documents[path].programs if report.core in cores]

    def notes(self, sides: Iterable[Path]) -> list[str]:
        releases = {
            self._documents[path].compiler if path in self else compiler_version() for path in sides
        }
        note = "The sides come from different releases of asbru, which may explain some changes."
        return [note] * (len(releases) > 1)

    def _cores_in(self, path: Path) -> list[str]:
        return list(dict.fromkeys(report.core for report in self._documents[path].programs))
