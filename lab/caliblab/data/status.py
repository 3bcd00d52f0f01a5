"""With follow-up, the outcome is a status: censored, the event, or a competing event."""

import math

import numpy as np

from caliblab.data.arrays import Bools
from caliblab.data.cells import TRUTH, alike, label_key, number
from caliblab.data.checks import listed, quoted
from caliblab.data.labels import Labels

# A column with more labels than this is no status.
_MOST_STATES = 12


def as_horizon(value: object) -> float:
    if not 0 < (horizon := number(str(value), "")) < math.inf:
        raise ValueError(f"the horizon must be a number above 0, got {quoted(str(value))}")
    return horizon


def without_competing(status: Labels, positive: str | None) -> tuple[Labels, Bools]:
    """The status as two labels, where a competing event is negative, and the rows that had one."""
    keys = status.present()
    if len(keys) < 3:
        return status, np.zeros(len(status.codes), dtype=bool)
    event = [key for key in keys if alike(key, label_key(positive or "1"))]
    censored = [
        key for key in keys if TRUTH.get(key) is False or key.startswith(("censor", "alive"))
    ]
    if len(keys) > _MOST_STATES or len(censored) != 1 or not event or event == censored:
        raise ValueError(
            f"the status {quoted(status.name)} must hold 0 or 'censored' where a row was censored, "
            "1 or the positive label for the event, and a few others for competing events, "
            f"got {listed([status.spelled(key) for key in sorted(keys)])}"
        )
    competing = set(keys) - {*event, *censored}
    names = [status.spelled(censored[0] if key in competing else key) for key in status.keys]
    return Labels(status.name, names, status.codes, status.declared_missing), status.among(
        competing
    )
