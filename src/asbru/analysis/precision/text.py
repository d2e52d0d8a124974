"""A precision report for a terminal."""

from __future__ import annotations

from asbru.analysis.precision.losses import Finding, Loss, PrecisionReport
from asbru.analysis.report.text.terminal import columns, harmless, heading, shortened, styled


def precision_text(name: str, report: PrecisionReport) -> list[str]:
    title = styled(harmless(name), "bold")
    if not report.mediump_lines and not report.findings:
        return [f"{title}: no float is mediump or 16 bits wide, so none loses precision."]
    inputs = "its scene" if report.inputs == "scene" else "generated inputs"
    what = "pixels" if report.pictures else "results"
    lines = [f"{title}: on {inputs}, 16 bits move {report.loss.share:.1%} of {what} by over 1/255."]
    if report.blank:
        lines.append("Every result is zero: give a scene or uniforms that show something.")
    rows = [heading("Error in 255ths", "Mean", "Worst"), ["All lines", *_figures(report.loss)]]
    rows += [
        [_place(finding), *_figures(finding.loss), shortened(finding.text)]
        for finding in report.findings
    ]
    overflows = [
        styled(f"  {_place(each)} overflows: it reaches {each.overflow:.6g}, above 65504.", "red")
        for each in report.findings
        if each.overflow
    ]
    return [*lines, "", *columns(rows, "<>><"), *[""] * bool(overflows), *overflows]


def _place(finding: Finding) -> str:
    return harmless(finding.file) + f":{finding.line}" * (finding.line > 0)


def _figures(loss: Loss) -> list[str]:
    return [f"{loss.mean:.2f}", f"{loss.worst:.2f}"]
