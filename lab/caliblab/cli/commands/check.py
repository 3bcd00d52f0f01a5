"""Fail if a model's scores pass your limits: a gate for CI.

The exit status is 0 if every model keeps every limit, 1 if one does not, and 2 on an error.
A statistic that is undefined, such as AUC with one class, never keeps a limit.

example:
  caliblab check predictions.csv --max-ece 0.03 --min-auc 0.85 --min-rows 1000
"""

import argparse
import math
from collections.abc import Mapping

from caliblab.analysis.dispatch import analysis_of
from caliblab.analysis.methods import ALL_METHODS, RAW
from caliblab.analysis.settings import Settings
from caliblab.cli.reading import add_reading_flags, read_file
from caliblab.cli.settings import add_settings_flags, settings_from
from caliblab.io.reader import Reading
from caliblab.render.text import columns, paragraph

FAILED = 1
_LIMITS = {
    "--max-ece": "expected calibration error; with many classes, of the top label",
    "--max-mce": "the largest gap in any bin",
    "--max-brier": "Brier score",
    "--max-log-loss": "log loss",
    "--max-mcb": "the part of the Brier score that is due to miscalibration",
    "--min-auc": "area under the ROC curve",
    "--min-rows": "rows that the model is judged on",
}
# A maximum above 1 could never fail, and a minimum never pass.
_SHARES = {"--max-ece", "--max-mce", "--min-auc"}


def _number(text: str) -> float:
    try:
        if 0 <= (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"a limit must be a finite number from 0 up, got {text!r}")


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("limits (at least one)")
    for flag, about in _LIMITS.items():
        group.add_argument(flag, dest=flag, metavar="X", type=_number, help=about)
    parser.add_argument(
        "--method", choices=ALL_METHODS, default=RAW, help="judge the scores after this repair"
    )
    add_reading_flags(parser, without=["group"])
    add_settings_flags(parser, "bins", "binning", "seed")


def run(arguments: argparse.Namespace) -> int:
    limits = {flag: limit for flag in _LIMITS if (limit := vars(arguments)[flag]) is not None}
    if not limits:
        raise ValueError(f"set at least one limit: {', '.join(_LIMITS)}")
    for flag in limits.keys() & _SHARES:
        if limits[flag] > 1:
            raise ValueError(f"{flag} must be from 0 to 1, not in percent, got {limits[flag]:g}")
    settings, reading = settings_from(arguments), read_file(arguments)
    rows = [["Model", "Limit", "Found", "Result"]]
    for model, scores in _scores(reading, arguments.method, settings).items():
        for flag, limit in limits.items():
            side, _, name = flag.removeprefix("--").partition("-")
            value = scores.get(name.replace("-", "_"), math.nan)
            kept = value <= limit if side == "max" else value >= limit
            found = "undefined" if math.isnan(value) else f"{value:.8g}"
            rows.append([model, f"{flag} {limit:.8g}", found, "ok" if kept else "FAILED"])
    print(*map(paragraph, reading.predictions.source.notes), "", columns(rows), sep="\n")
    return FAILED if any(row[-1] == "FAILED" for row in rows[1:]) else 0


def _scores(reading: Reading, method: str, settings: Settings) -> dict[str, Mapping[str, float]]:
    analysis = analysis_of(reading.predictions, settings.seed)
    found: dict[str, Mapping[str, float]] = {name: {} for name in reading.unscored}
    for name in analysis.names:
        scores = analysis.study(name).scores(method, settings.bins, settings.binning)
        found[name] = scores | {"rows": analysis.row_count(name)}
    return found
