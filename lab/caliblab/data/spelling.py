"""Numbers as readers see them, in sentences, tables and terminals."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from caliblab.data.arrays import Floats


def fixed(value: float, decimals: int) -> str:
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "∞" if value > 0 else "−∞"
    return f"{value:z,.{decimals}f}".replace("-", "−")


def score(value: float) -> str:
    return fixed(value, 4)


def cost(value: float) -> str:
    """Two decimals, or two significant digits where that is more."""
    return fixed(value, _decimals(value, 2, digits=2))


def probability(value: float) -> str:
    """Four decimals, or enough to tell the value from 0 and 1."""
    nearest = min(abs(value), abs(1 - value))
    return f"{value:.1e}" if 0 < value < 1e-8 else fixed(value, _decimals(nearest, 4, digits=2))


def threshold(value: float, *scores: "Floats", inclusive: bool = False) -> str:
    """With enough digits that the printed number flags the same of each column's sorted scores.

    A score that equals it is flagged only if it is `inclusive`.
    """

    def cuts(at: float) -> list[int]:
        return [int(each.searchsorted(at, "left" if inclusive else "right")) for each in scores]

    if not math.isfinite(value):
        return probability(value)
    wanted, least = cuts(value), _decimals(min(abs(value), abs(1 - value)), 4, digits=2)
    for decimals in range(least, 13):
        # Where a score lies on the value itself, only rounding away from it will do.
        away = value + (-0.5 if inclusive else 0.5) * 10.0**-decimals
        for rounded in round(value, decimals), round(away, decimals):
            if cuts(rounded) == wanted and (rounded or not value):
                return fixed(rounded, decimals).replace(",", "")
    return repr(float(value)).replace("-", "−", value < 0)


def count(value: float) -> str:
    """A number of rows, which weights can make fractional."""
    whole = math.isfinite(value) and (abs(value - round(value)) < 1e-6 or abs(value) >= 1000)
    return fixed(value, 0) if whole else cost(value)


def points(share: float) -> str:
    """A share in hundredths, with at least two significant digits."""
    return fixed(100 * share, _decimals(100 * share, 1, digits=2))


def percent(share: float) -> str:
    return "undefined" if math.isnan(share) else points(share) + "%"


def p_value(value: float) -> str:
    if math.isnan(value):
        return "p undefined"
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"


def span(low: float, high: float, spell: Callable[[float], str] = score) -> str:
    return f"{spell(low)} to {spell(high)}"


def _decimals(value: float, least: int, digits: int) -> int:
    if not 1e-9 < abs(value) < math.inf:
        return least
    return max(least, digits - 1 - math.floor(math.log10(abs(value))))
