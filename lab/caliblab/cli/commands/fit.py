"""Fit a calibrator, and save it as JSON or as stand-alone code.

It is fitted on the calibration rows, or on all rows if there is no split. After a lasting change it
is fitted on the rows since then. The verdict on the model goes to standard error. Unless a method
is named, nothing is saved if held-out rows show clear harm, if the ranking runs backwards, or until
you have answered a question about blank outcomes (--blank) or a recent change (--since).

examples:
  caliblab fit predictions.csv --output calibrator.json
  caliblab fit predictions.csv --y-prob forest --method isotonic --output calibrate.sql
  caliblab fit predictions.csv --group site --by-group --output calibrate.py
  caliblab fit scored.csv --features age income --by-segment --output calibrate.sql
  caliblab fit loans.csv --cost-fp 5000 --cost-fn 0.45*balance --decide --output decide.sql
"""

import argparse
import sys
from itertools import islice
from pathlib import Path
from typing import Any

from caliblab.analysis.settings import Settings
from caliblab.analysis.shipping import keeps_the_scores, objection_to_default
from caliblab.calibrators import CALIBRATORS
from caliblab.cli.reading import add_output_flag, add_reading_flags, input_paths, read_file
from caliblab.cli.reporting import report_with_progress
from caliblab.cli.settings import add_settings_flags, settings_from
from caliblab.data.checks import listed, quoted
from caliblab.data.predictions import AnyPredictions, Predictions
from caliblab.io.columns.confidence import DERIVED_COLUMN
from caliblab.io.export import LANGUAGES, calibrator_code
from caliblab.io.saving.calibrator_file import FORMAT, calibrator_json
from caliblab.io.saving.output import atomic_output
from caliblab.io.sql_text import DIALECTS
from caliblab.render.text import paragraph, repair_in_parts_text, verdict_text

_TABLE_ENDINGS = {".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".ndjson", ".npy", ".gz"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", choices=CALIBRATORS, help="the repair; by default the blend")
    add_output_flag(parser)
    add("--format", choices=["json", *LANGUAGES], help="by default from OUT's ending, or json")
    add("--dialect", choices=DIALECTS, default="standard", help="the engine that runs the SQL")
    add("--decide", action="store_true", help="have the code also decide, at the given costs")
    add_reading_flags(parser)
    add_settings_flags(parser, "cost_fp", "cost_fn", "by_group", "by_segment", "since", "seed")


def run(arguments: argparse.Namespace) -> int:
    settings, output = settings_from(arguments), Path(arguments.output)
    by_ending = {f".{short}": language for language, short in LANGUAGES.items()}
    language = arguments.format or by_ending.get(output.suffix.lower(), "json")
    if arguments.dialect != "standard" and language != "sql":
        raise ValueError(f"--dialect is for SQL, and has no effect on {language}")
    if arguments.decide and language == "json":
        raise ValueError("--decide is for code: name a .py, .js or .sql file, or give --format")
    with atomic_output(arguments.output, input_paths(arguments)) as stream:
        _check_not_data(output)
        reading = read_file(arguments)
        predictions = reading.predictions
        model, *others = predictions.models
        if others:
            models = listed(predictions.models)
            raise ValueError(f"a calibrator is for one model: choose from {models} with --y-prob")
        costs = _costs(predictions, settings) if arguments.decide else {}
        report = report_with_progress(predictions, settings)
        study = report.analysis.study(model)
        said = [*map(paragraph, predictions.source.notes), verdict_text(report.verdict)]
        said += islice(repair_in_parts_text(study, settings), 1)
        print(*said, sep="\n", file=sys.stderr)
        objection = "" if arguments.method else objection_to_default(study, settings)
        if objection in report.verdict.sentences:  # and so has just been said
            raise ValueError("nothing was saved. To have a repair all the same, name its --method")
        calibrator = report.calibrator(arguments.method)
        if isinstance(predictions, Predictions):
            calibrator = calibrator.reading(DERIVED_COLUMN if reading.from_confidence else model)
        if language == "json":
            text = calibrator_json(calibrator)
        else:
            text = calibrator_code(calibrator, language, dialect=arguments.dialect, **costs)
        stream.write(text.encode())
    fitted, column = f"Fitted: {calibrator.label}", calibrator.origin_.column
    fitted += f" on {quoted(column)}." if column else "."
    if arguments.method is None and keeps_the_scores(study, settings):
        fitted += (
            " It leaves the scores as they are, since a repair fitted on so few rows could do harm."
            " To have one all the same, say --method blend."
        )
    if reading.from_confidence:
        fitted += f" That column must hold the positive class's {calibrator.scale}, not confidence."
    print(paragraph(f"{fitted} {calibrator.caveat()}"), file=sys.stderr)
    return 0


def _check_not_data(output: Path) -> None:
    head = b""
    if output.is_file():
        with output.open("rb") as stream:
            head = stream.read(1000).lstrip()
    is_other_json = head.startswith((b"[", b'{"', b"{\n")) and FORMAT.encode() not in head
    if is_other_json or output.suffix.lower() in _TABLE_ENDINGS:
        raise ValueError(
            f"{str(output)!r} is a file for data, and fit writes a calibrator: name a new .json, "
            ".py, .js or .sql file. To add recalibrated scores to a table, use apply"
        )


def _costs(predictions: AnyPredictions, settings: Settings) -> dict[str, Any]:
    if not isinstance(predictions, Predictions):
        raise ValueError("--decide is for two classes")
    names = {role: column.name for role, column in predictions.columns.items()}
    if settings.costs.assumed and not names.keys() & {"cost_fp", "cost_fn"}:
        raise ValueError("--decide needs your costs: give --cost-fp and --cost-fn")
    return {
        "cost_fp": (settings.cost_fp, names.get("cost_fp", "")),
        "cost_fn": (settings.cost_fn, names.get("cost_fn", "")),
    }
