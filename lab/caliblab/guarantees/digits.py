"""A threshold in few digits, on the scale in which the user's scores are written."""

import math

import numpy as np

from caliblab.data.scales import Scale

_LEAST_DECIMALS, _FLOAT_DIGITS = 4, 17


def _as_written(value: float, scale: Scale) -> float:
    """The inverse of `scale.convert`."""
    with np.errstate(divide="ignore"):
        match scale.name:
            case "percent":
                return 100 * value
            case "log":
                return float(np.log(value))
            case "odds":
                return float(np.divide(1, value))
    return scale.centre + scale.spread * value


def short_threshold(value: float, low: float, high: float, scale: Scale) -> float:
    """A number near `value`, written on the scale, that converts to one from `low` to `high`.

    Those three are probabilities or logits, and `low` and `high` are the ends of the gap in which
    every threshold takes the same rows.

    >>> short_threshold(0.993172, 0.99305, 0.993172, Scale("percent"))
    99.3172
    >>> short_threshold(0.993172, 0.99305, 0.993172, Scale())
    0.9931
    """
    written = _as_written(min(max(value, low), high), scale)
    if not math.isfinite(written):
        return math.nan
    # Near 0 and 1 it takes more decimals to say anything, so two significant ones are kept.
    nearest = min(abs(written), abs(1 - written))
    least = max(_LEAST_DECIMALS, 1 - math.floor(math.log10(nearest)) if nearest else 0)
    for decimals in range(least, least + _FLOAT_DIGITS):
        half = 0.5 * 10.0**-decimals
        for moved in written, written - half, written + half:
            short = round(moved, decimals) + 0.0
            valid = scale.range.low <= short <= scale.range.high
            if valid and low <= scale.convert([short])[0] <= high:
                return short
    return written
