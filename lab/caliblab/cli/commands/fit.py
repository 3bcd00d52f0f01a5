"""Fit a calibrator, and save it as JSON or as stand-alone code.

It is fitted on the calibration rows, or on all rows if there is no split. The verdict on the model
goes to standard error.

examples:
  caliblab fit predictions.csv --output calibrator.json
  caliblab fit predictions.csv --y-prob forest --method isotonic --output calibrate.sql
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from caliblab.calibrators import CALIBRATORS
from caliblab.checks import listed, quoted
from caliblab.cli.reading import add_output_flag, add_reading_flags, input_paths, read_file
from caliblab.cli.reporting import report_with_progress
from caliblab.cli.settings import add_settings_flags, settings_from
from caliblab.io.export import LANGUAGES, calibrator_code
from caliblab.io.saving.calibrator_file import calibrator_json
from caliblab.io.saving.output import atomic_output
from caliblab.io.sql_text import DIALECTS
from caliblab.predictions import Predictions
from caliblab.render.text import paragraph


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", choices=CALIBRATORS, help="the repair; by default the recommended one")
    add_output_flag(parser)
    add("--format", choices=["json", *LANGUAGES], help="by default from OUT's ending, or json")
    add("--dialect", choices=DIALECTS, default="standard", help="how SQL quotes a column's name")
    add_reading_flags(parser, without=["group"])
    add_settings_flags(parser, "cost_fp", "cost_fn", "seed")


def run(arguments: argparse.Namespace) -> int:
    settings, ending = settings_from(arguments), Path(arguments.output).suffix.lower()
    by_ending = {f".{short}": language for language, short in LANGUAGES.items()}
    language = arguments.format or by_ending.get(ending, "json")
    with atomic_output(arguments.output, input_paths(arguments)) as output:
        predictions, column = replace(read_file(arguments).predictions, columns={}), ""
        if isinstance(predictions, Predictions):
            column, *others = predictions.scores
            if others:
                models = listed(list(predictions.scores))
                raise ValueError(
                    f"a calibrator is for one model: choose from {models} with --y-prob"
                )
        report = report_with_progress(predictions, settings)
        said = (*predictions.source.notes, str(report.verdict))
        print(*map(paragraph, said), sep="\n", file=sys.stderr)
        if arguments.method is None and report.verdict.repair == "raw":
            raise ValueError("no repair is recommended; --method fits one all the same")
        calibrator = report.calibrator(arguments.method)
        if language == "json":
            text = calibrator_json(calibrator, column)
        else:
            text = calibrator_code(calibrator, language, column, dialect=arguments.dialect)
        output.write(text.encode())
    fitted = f"Fitted: {calibrator.label}{f' on {quoted(column)}' * bool(column)}."
    print(paragraph(f"{fitted} {calibrator.caveat()}"), file=sys.stderr)
    return 0
