"""The settings that are probabilities written out, with commas or spaces between them."""

from itertools import pairwise

MOST_EDGES = 99
# How many probabilities each may hold, and that in words. Any may be left empty.
PROBABILITY_LISTS = {
    "grade_edges": (range(1, MOST_EDGES + 1), f"up to {MOST_EDGES} rising probabilities"),
    "risk_threshold": (range(1, 2), "one probability"),
    "risk_range": (range(2, 3), "two rising probabilities"),
}


def probabilities_in(text: str, setting: str) -> tuple[float, ...]:
    """The setting's numbers, each a fraction or a percentage.

    >>> probabilities_in("0.05, 35%", "risk_range")
    (0.05, 0.35)
    """
    counts, wanted = PROBABILITY_LISTS[setting]
    problem = f"{setting} must be {wanted} from 0 to 1, like 0.05 or 5%, got {text!r:.40}"
    try:
        values = tuple(map(float, text.replace("%", "e-2").replace(",", " ").split()))
    except ValueError:
        raise ValueError(problem) from None
    sound = all(0 <= value <= 1 for value in values) and all(a < b for a, b in pairwise(values))
    if values and not (sound and len(values) in counts):
        raise ValueError(problem)
    return values
