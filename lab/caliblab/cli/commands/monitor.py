"""Add a batch of outcomes to a running watch on calibration: for a scheduled job.

STATE is a small file with no rows in it, and is made on the first run. The exit status is 0 with no
alarm, 1 with one, and 2 on an error, such as a batch that was seen before. An alarm stays on: once
the model is repaired, start a new STATE. Batches may vary at random, as days do: only a fault that
lasts raises the alarm. However long it runs, a sound model sets it off with probability at most 5%.
With --time or --id, rows that are sent again are refused even if they have been corrected.

example:
  caliblab monitor churn.monitor.json outcomes-2025-03.csv
"""

import argparse
from pathlib import Path

from caliblab.cli.reading import add_reading_flags, read_file
from caliblab.data import spelling
from caliblab.data.serial import to_json
from caliblab.io.saving.output import STANDARD_STREAM, sole_writer
from caliblab.monitor import Monitor, Status
from caliblab.render.text import columns, paragraph

ALARM = 1
_UNUSED_FLAGS = (
    "group",
    "grade",
    "features",
    "cost_fp_column",
    "cost_fn_column",
    "calibration_file",
    "calibration_labels",
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("state", metavar="STATE", help="the monitor's memory, a JSON file")
    parser.add_argument("--name", help="what to call this batch; by default, the file's name")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_reading_flags(parser, without=_UNUSED_FLAGS)
    parser.set_defaults(calibration_file=None, calibration_labels=None)


def run(arguments: argparse.Namespace) -> int:
    state = Path(arguments.state)
    if arguments.state == STANDARD_STREAM or (state.exists() and not state.is_file()):
        raise ValueError(f"STATE must be an ordinary file, got {arguments.state!r}")
    name = Path(arguments.file).name.removeprefix(STANDARD_STREAM)
    name = name if arguments.name is None else arguments.name
    with sole_writer(state):
        monitor = Monitor.load(state) if state.exists() else Monitor()
        predictions = read_file(arguments).predictions
        status = monitor.update_with(predictions, name)
        monitor.save(state)
    if arguments.json:
        print(to_json(status))
    else:
        notes = map(paragraph, predictions.source.notes)
        print(paragraph(status.message), "", _table(status), "", *notes, sep="\n")
    return ALARM if status.alarm else 0


def _table(status: Status) -> str:
    rows = [
        ["This batch", "Events", "Expected", f"Evidence so far (alarm at {status.threshold:g})"]
    ]
    for name, model in status.models.items():
        events = map(spelling.count, (model.observed, model.expected))
        rows.append([name, *events, f"{model.e_value:.3g}"])
    return columns(rows)
