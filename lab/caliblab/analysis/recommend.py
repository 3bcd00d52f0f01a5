"""Which repair, if any, the calibration rows support."""

from collections.abc import Mapping
from dataclasses import dataclass

from caliblab.analysis.methods import RAW
from caliblab.uncertainty.interval import Interval


@dataclass(frozen=True)
class Recommendation:
    """`method` is "raw" when the model is best left as it is.

    `log_loss_changes` holds each repair's cross-validated change in log loss, simplest first.
    """

    method: str
    log_loss_changes: Mapping[str, Interval]


def recommend(changes: Mapping[str, Interval]) -> Recommendation:
    """Among clearly better repairs, the simplest within one standard error of the best."""
    better = {method: change for method, change in changes.items() if change.high < 0}
    if not better:
        return Recommendation(RAW, changes)
    best = min(better.values(), key=lambda change: change.estimate)
    bar = best.estimate + best.standard_error
    return Recommendation(
        next(m for m, change in better.items() if change.estimate <= bar), changes
    )


def shipped_method(recommendation: Recommendation, asked: str) -> str:
    """The repair that was asked for, else the recommended one, else the best that was tried."""
    changes = recommendation.log_loss_changes
    if asked in changes:
        return asked
    if recommendation.method != RAW:
        return recommendation.method
    return min(changes, key=lambda method: changes[method].estimate)
