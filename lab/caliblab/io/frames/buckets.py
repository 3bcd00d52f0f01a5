"""The buckets in which an engine pools scores. One piece of code builds Narwhals and SQL."""

from collections.abc import Callable
from typing import Any, NamedTuple

# Log-odds beyond about ±600 share a bucket, which keeps every engine's exp and ln in range.
_LARGEST_LOGIT, _SMALLEST_PROBABILITY = 600, 1e-260


class Buckets(NamedTuple):
    """A bucket spans less than 1/`steps` in probability and 1/`bands` in log-odds.

    Each multiple of 1/`steps` has one to itself, so no score moves onto, off or across it.
    """

    steps: int
    bands: int


# The marks cover every number with four decimals, and thirds and sixths.
FINE = Buckets(30_000, 100)
# Fine buckets for each of a thousand days would be no smaller than the table.
DAILY = Buckets(600, 20)


def bucket_columns(col: Callable[[str], Any], logits: bool, buckets: Buckets) -> dict[str, Any]:
    """Columns that lead from `given` to `bucket`, each built from those before it.

    `col` makes an expression from a name, as `narwhals.col` does. A missing score has no bucket,
    and a probability that is out of range shares none with a valid one.
    """
    given, probability, log_odds = col("given"), col("probability"), col("log_odds")
    nearest, gap = col("nearest"), col("gap")
    if logits:
        scales = {
            "log_odds": given.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT),
            "probability": 1 / ((0 - log_odds).exp() + 1),
        }
    else:
        odds = (probability + _SMALLEST_PROBABILITY) / (1 - probability + _SMALLEST_PROBABILITY)
        scales = {"probability": given.clip(0, 1), "log_odds": odds.log()}
    return scales | {
        "nearest": (probability * buckets.steps + 0.5).floor(),
        # The divisor is made a column: Polars divides by a constant inexactly, via its reciprocal.
        "gap": (probability if logits else given) - nearest / (nearest * 0 + buckets.steps),
        "side": gap.clip(-0.5, 0.5),
        # Ceiling plus floor is the sign of the gap. Neither the count of half steps nor the band
        # ever falls as the score rises, so their sum changes wherever either does.
        "bucket": nearest * 2
        + (col("side").ceil() + col("side").floor())
        + (log_odds * buckets.bands).floor(),
    }
