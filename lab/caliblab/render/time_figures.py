"""Periods along an axis: observed against expected events, the slope and the Brier score."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from caliblab.analysis.methods import RAW
from caliblab.analysis.time.timeline import Timeline
from caliblab.data import spelling
from caliblab.data.arrays import Floats
from caliblab.render.axes import Axis
from caliblab.render.html import Html, figure, side_by_side
from caliblab.render.methods import style_of
from caliblab.render.plot import Plot
from caliblab.uncertainty.interval import Interval

_MOST_TIPS = 120


def _time_axis(timeline: Timeline) -> Axis:
    """Periods are evenly spaced, so one with no rows takes no room."""
    names = [period.name for period in timeline.periods]
    axis = Axis(timeline.column, -0.7, len(names) - 0.3)
    least = len(names) / (4 if len(names[0]) <= 10 else 2)
    every = next((step for step in (1, 2, 3, 4, 6, 12) if step >= least), math.ceil(least))
    first = every // 2 if len(names[0]) > 7 else 0
    places = range(first, len(names) - (len(names) // 12 if every > 1 else 0), every)
    axis.ticks = {place: names[place] for place in places}
    return axis


def _value_axis(title: str, ends: Floats, guide: Sequence[float]) -> Axis:
    """Room for the guide and the intervals' ends, but one wild period must not flatten the rest."""
    shown, ends = list(guide), ends[np.isfinite(ends)]
    if len(ends):
        low, high = np.quantile(ends, [0.1, 0.9])
        shown += [max(ends.min(), 2 * low - high), min(ends.max(), 2 * high - low)]
    return Axis(title, min(shown, default=0), max(shown, default=1), nice=True)


def _figure(
    timeline: Timeline, name: str, title: str, values: list[Interval], guide: Sequence[float] = ()
) -> Html:
    """Each period's value with its interval, over the `guide` that it should follow."""
    estimate, low, high = np.array([(each.estimate, each.low, each.high) for each in values]).T
    x, y = _time_axis(timeline), _value_axis(title, np.append(low, high), guide)
    plot = Plot(f"time-{name}", f"{title}, by period", x, y, height=240)
    place, names = np.arange(len(values)), [period.name for period in timeline.periods]
    filling = place[[period.filling for period in timeline.periods]]
    plot.bars(filling - 0.5, filling + 0.5, y.low, y.high, "chance")
    plot.key("dots", style_of(RAW), "Period, with 95% interval")
    if len(filling):
        plot.key("area", "chance", "Outcomes still arriving")
    if len(guide):
        plot.key("line", "diagonal", "Mean probability" if name == "rate" else "If calibrated")
        plot.line(np.add.outer(place, [-0.5, 0.5]).ravel(), np.repeat(guide, 2), "diagonal")
    if timeline.changed_in:
        label = "drift begins" if timeline.change.gradual else "change"
        plot.rule(names.index(timeline.changed_in) - 0.5, label)
        plot.key("line", "guide", label.capitalize())
    plot.segments(place, low, place, high, f"{style_of(RAW)} stem")
    tips = [f"{when}: {spelling.score(value)}" for when, value in zip(names, estimate, strict=True)]
    # A dot with no interval would look exact, and one beyond the axis would be drawn on its edge.
    estimate[np.isnan(low) | (estimate < y.low) | (estimate > y.high)] = np.nan
    radius = min(4.0, max(2.2, 90 / len(values)))
    plot.dots(place, estimate, style_of(RAW), radius, tips if len(tips) <= _MOST_TIPS else ())
    return plot.svg()


def time_figures(timeline: Timeline) -> Html:
    periods, ones = timeline.periods, [1.0] * len(timeline.periods)
    means = [period.mean_probability for period in periods]
    draw = partial(_figure, timeline)
    return side_by_side(
        figure(
            draw("rate", "Event rate", [each.observed_rate for each in periods], means),
            "The dots are what happened, and the line is the mean probability.",
        ),
        figure(
            draw("ratio", "Observed over expected", [each.oe_ratio for each in periods], ones),
            "Over 1, the probabilities are too low.",
        ),
        figure(
            draw("slope", "Calibration slope", [each.slope for each in periods], ones),
            "Under 1, the probabilities are too extreme.",
        ),
        figure(
            draw("brier", "Brier score", [each.brier for each in periods]),
            "Lower is better. It also moves with the event rate.",
        ),
    )
