"""The files that the page hands back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from caliblab.analysis.recommend import shipped_method
from caliblab.api import Report
from caliblab.io.export import LANGUAGES, calibrator_code
from caliblab.io.saving.calibrator_file import calibrator_json
from caliblab.io.saving.rewrite import with_recalibrated_column
from caliblab.render.document import figures_of, report_html
from caliblab.render.view import View
from caliblab.web.upload import Upload


def write_download(
    kind: str,
    view: View,
    upload: Upload | None,
    output: IO[bytes],
    progress: Callable[[str, float], None],
) -> str:
    """Write one of the files that the Take away section offers, and give its name."""
    analysis, settings = view.analysis, view.settings
    if kind == "report":
        output.write(report_html(View(analysis, settings)).encode())
        return "calibration-report.html"
    if kind == "results":
        output.write(Report(analysis, settings).to_json().encode())
        return "calibration-results.json"
    if kind == "figures":
        with ZipFile(output, "w", ZIP_DEFLATED) as archive:
            for name, svg in figures_of(View(analysis, settings)).items():
                archive.writestr(name, svg)
        return "calibration-figures.zip"
    study = analysis.study(settings.model)
    calibrator = study.calibrator(shipped_method(study.recommendation, settings.ship))
    if kind == "json":
        output.write(calibrator_json(calibrator, study.name).encode())
        return "calibrator.json"
    if kind in LANGUAGES:
        output.write(calibrator_code(calibrator, kind, study.name).encode())
        return f"calibrator.{LANGUAGES[kind].lstrip('.')}"
    if not (upload and upload.table):
        raise ValueError("Open your own predictions first: an example has no file to give back.")
    choices = upload.reading.choices
    if study.kind == "binary":
        choices = replace(choices, y_prob=(study.name,))
    with_recalibrated_column(
        upload.table, output, calibrator, choices, partial(progress, "Writing")
    )
    return f"recalibrated-{PurePath(upload.names[0]).name}"
