"""Numbers with the markup that tables give them: undefined, better or worse, and intervals."""

import math
from collections.abc import Callable

from caliblab.data import spelling
from caliblab.render.html import Html, join, tag
from caliblab.uncertainty.interval import Interval

Spell = Callable[[float], str]


def undefined(reason: str) -> Html:
    return tag("span", "undefined", tag("small", reason), class_="undefined")


def delta(
    change: float, spell: Spell = spelling.score, *, better: int = 0, noise: bool = False
) -> Html:
    """A signed change that says whether it helps. `better` is its good sign, or 0 for neither."""
    if math.isnan(change):
        return tag("span", "undefined", class_="undefined")
    size = spell(abs(change))
    if size == spell(0):
        return tag("span", size, class_="delta")
    text = ("+" if change > 0 else "−") + size
    if not better:
        return tag("span", text, class_="delta")
    word = "unclear" if noise else "better" if change * better > 0 else "worse"
    return tag("span", text, " ", tag("span", word, class_="word"), class_=f"delta {word}")


def with_interval(shown: str, interval: Interval | None, spell: Spell = spelling.score) -> Html:
    """A value over its 95% interval. None stands for one that is still being computed."""
    if interval is None:
        return join([shown, tag("small", "computing…", class_="pending")])
    if not interval.low < interval.high:
        return join([shown])
    return join([shown, tag("small", spelling.span(interval.low, interval.high, spell))])


def delta_with_interval(
    change: float, interval: Interval | None, spell: Spell = spelling.score, *, better: int = -1
) -> Html:
    """A change over its paired interval. It is better or worse only if the interval says so."""
    noise = interval is not None and not (interval.low > 0 or interval.high < 0)
    shown = delta(change, spell, better=0 if interval is None else better, noise=noise)
    return with_interval(shown, interval, spell)
