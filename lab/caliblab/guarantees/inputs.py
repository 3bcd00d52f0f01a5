"""What a threshold and a set alike ask of their input."""

import datetime
from numbers import Real
from typing import Any

from caliblab import __version__
from caliblab.calibrators.base import Origin
from caliblab.data.matrix import Matrix
from caliblab.data.matrix_checks import check_matrix, named_numbers
from caliblab.data.scales import Scale

WEIGHTED = (
    "Nothing is promised from rows with importance weights, since a promise counts rows that are "
    "drawn as the new ones will be. If the weights count identical rows, declare them as counts."
)


def check_share(value: object, name: str, low: float = 0.0) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < 1:
        raise ValueError(f"{name} must be a number above {low:g} and below 1, got {value!r:.40}")


def origin_of(scale: Scale, rows: float) -> Origin:
    """That of a fit which is made today."""
    today = datetime.date.today().isoformat()
    return Origin(scale=scale, rows=round(rows), date=today, version=__version__)


def matrix_on(scale: Scale, y_prob: Any, classes: tuple[str, ...]) -> Matrix:
    """Checked probabilities or logits, in the order of the classes, from scores on this scale."""
    matrix, _ = named_numbers(y_prob, classes)
    if scale.name not in ("probability", "logit"):
        scale.check(matrix, "y_prob")
        matrix = scale.convert(matrix)
    check_matrix(matrix, scale.logits)
    return matrix
