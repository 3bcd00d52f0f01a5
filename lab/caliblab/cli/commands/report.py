"""Judge a file of predictions: calibration, the repairs, and what they are worth.

examples:
  caliblab report predictions.csv
  caliblab report scores.xlsx --y-true churned --y-prob old new --html report.html
  caliblab report test.csv --calibration-file validation.csv --group region --json
  caliblab report loans.csv --grade rating --tables out --figures out --figure-format pdf
  caliblab report probabilities.npy --labels labels.npy
"""

import argparse
from contextlib import ExitStack
from pathlib import Path

from caliblab.cli.reading import add_reading_flags, input_paths, read_file
from caliblab.cli.reporting import report_with_progress
from caliblab.cli.settings import add_settings_flags, settings_from
from caliblab.io.saving.output import STANDARD_STREAM, atomic_output
from caliblab.render.figures import FORMATS, converter


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print every result as JSON")
    parser.add_argument("--html", metavar="OUT", help="also write one self-contained HTML file")
    parser.add_argument("--tables", metavar="DIR", help="also write the tables to hand in as CSV")
    parser.add_argument("--figures", metavar="DIR", help="also write each figure as a file")
    parser.add_argument("--figure-format", choices=FORMATS, help="of those files (default svg)")
    add_reading_flags(parser)
    add_settings_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    settings, inputs = settings_from(arguments), input_paths(arguments)
    if arguments.json and arguments.html == STANDARD_STREAM:
        raise ValueError("--json takes standard output, so --html needs a file's name")
    if arguments.figure_format and not arguments.figures:
        raise ValueError("--figure-format needs --figures DIR")
    for folder in map(Path, filter(None, (arguments.tables, arguments.figures))):
        if taken := [each for each in (folder, *folder.parents) if each.is_file()]:
            raise ValueError(f"{str(taken[0])!r} is a file: tables and figures need a folder")
    kind = arguments.figure_format or "svg"
    convert = converter(kind)
    with ExitStack() as stack:
        # Opened first, so that a bad name is refused before the long work.
        html = arguments.html and stack.enter_context(atomic_output(arguments.html, inputs))
        report = report_with_progress(read_file(arguments).predictions, settings)
        if html:
            html.write(report.to_html().encode())
    files: dict[Path, bytes] = {}
    for name, svg in report.figures().items() if arguments.figures else ():
        files[Path(arguments.figures, name).with_suffix(f".{kind}")] = convert(svg)
    for name, text in report.tables().items() if arguments.tables else ():
        files[Path(arguments.tables, name)] = text.encode("utf-8-sig")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(path, inputs) as output:
            output.write(content)
    if arguments.html != STANDARD_STREAM:
        print(report.to_json() if arguments.json else report.to_text())
    return 0
