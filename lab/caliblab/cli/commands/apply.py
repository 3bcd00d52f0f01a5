"""Add recalibrated scores to a file, with a calibrator that `fit` saved.

The file keeps its format and all that it held, and needs no outcomes. Missing scores stay missing.

example:
  caliblab apply calibrator.json new_scores.csv --output recalibrated.csv
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from caliblab.cli import reading
from caliblab.io.formats.npy import is_npy, write_recalibrated
from caliblab.io.saving.calibrator_file import read_calibrator
from caliblab.io.saving.output import STANDARD_STREAM, atomic_output
from caliblab.io.saving.rewrite import with_recalibrated_column

_BINARY_ENDINGS = {".xlsx", ".parquet", ".npy"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("calibrator", metavar="CALIBRATOR", help="a calibrator saved as JSON")
    reading.add_reading_flags(parser, without=reading.OUTCOME_FLAGS)
    reading.add_output_flag(parser)
    parser.add_argument(
        "--name",
        metavar="COL",
        nargs="+",
        default=[],
        help="the new column's name, or one for each class; by default it ends in _calibrated",
    )


def run(arguments: argparse.Namespace) -> int:
    calibrator, fitted_on = read_calibrator(arguments.calibrator)
    choices, piped = reading.choices_from(arguments), arguments.output == STANDARD_STREAM
    if piped and sys.stdout.isatty():
        raise ValueError("the result is a whole file: name it with --output, or redirect it")
    names = arguments.file, arguments.output
    given, wanted = (Path(name.lower().removesuffix(".gz")).suffix for name in names)
    if given and wanted and given != wanted and {given, wanted} & _BINARY_ENDINGS:
        raise ValueError(f"the output keeps the input's format, {given!r}, got {wanted!r}")
    with (
        reading.naming_flags(arguments),
        reading.opened(arguments.file) as file,
        reading.progress_bar("Recalibrating") as progress,
        atomic_output(arguments.output, [arguments.file, arguments.calibrator]) as output,
    ):
        if is_npy(file):
            write_recalibrated(file, output, calibrator)
            return 0
        table = reading.table_of(file, choices, progress)
        if not choices.y_prob and fitted_on in table.columns:
            choices = replace(choices, y_prob=(fitted_on,))
        gzipped = None if piped else arguments.output.lower().endswith(".gz")
        notes = with_recalibrated_column(
            table, output, calibrator, choices, progress, names=arguments.name, gzipped=gzipped
        )
    print(*notes, sep="\n", file=sys.stderr)
    return 0
