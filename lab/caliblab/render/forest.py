"""Figures with a named row for each estimate and its interval: groups, grades and models."""

import textwrap
from collections.abc import Sequence

import numpy as np

from caliblab.analysis.grades import BackTest
from caliblab.analysis.methods import RAW
from caliblab.analysis.ranking import Ranking
from caliblab.analysis.validation import Forest
from caliblab.data.arrays import Floats
from caliblab.render.axes import Axis, LogAxis, NameAxis
from caliblab.render.grade_tables import LIGHTS
from caliblab.render.html import Html, tag
from caliblab.render.methods import style_of
from caliblab.render.plot import Plot
from caliblab.render.sheet import Number, two_decimals
from caliblab.render.validation_tables import MEASURES, numbered
from caliblab.uncertainty.interval import Interval

MOST_ROWS = 50
_MARGINS, _ROW_HEIGHT, _LINE_HEIGHT, _LETTER_WIDTH, _MARK = 72, 20, 14, 7.2, 7  # in pixels
_LETTERS_IN_A_LINE, _MOST_LINES = 22, 6


def named_rows(
    name: str, about: str, x: Axis, title: str, names: Sequence[str], right: int
) -> Plot:
    """A plot with a row for each name. A long name is wrapped, and every row grows to fit it."""
    wrapped = [
        textwrap.wrap(each, _LETTERS_IN_A_LINE, max_lines=_MOST_LINES, placeholder="…") or [""]
        for each in names
    ]
    left = 14 + round(_LETTER_WIDTH * max(len(line) for lines in wrapped for line in lines))
    row_height = _ROW_HEIGHT + _LINE_HEIGHT * (max(map(len, wrapped)) - 1)
    y = NameAxis(title[:60], [lines[0] if len(lines) == 1 else "" for lines in wrapped])
    height = _MARGINS + row_height * len(names)
    plot = Plot(name, about, x, y, height=height, left=left, right=right)
    for row, lines in enumerate(wrapped):
        if len(lines) > 1:
            first = float(plot.down(row)[0]) + 4 - _LINE_HEIGHT * (len(lines) - 1) / 2
            plot.add(f"<g>{tag('title', names[row])}")
            for place, line in enumerate(lines):
                plot.write(left - 6, first + _LINE_HEIGHT * place, line, "tick end")
            plot.add("</g>")
    return plot


def _half_height(plot: Plot) -> float:
    """Of a mark, in rows."""
    return _MARK * (plot.y.high - plot.y.low) / (plot.bottom - plot.top)


def _ends(intervals: Sequence[Interval]) -> Floats:
    """The estimates, the lower ends and the upper ends."""
    return np.array([(one.estimate, one.low, one.high) for one in intervals]).T


def _marks(plot: Plot, ends: Floats, style: str, label: str) -> None:
    """An estimate that is off the axis gets no dot, which would seem to lie at its end."""
    (estimate, low, high), rows = ends, np.arange(ends.shape[1])
    plot.segments(low, rows, high, rows, f"stem {style}")
    inside = (plot.x.low <= estimate) & (estimate <= plot.x.high)
    plot.dots(np.where(inside, estimate, np.nan), rows, style, 3.5)
    plot.key("dots", style, label)


def forest_figure(forest: Forest, key: str, place: int = 0) -> Html:
    """The largest groups' "oe_ratio", "calibration_slope" or "auc", over the summary of all."""
    largest = sorted(forest.centres, key=lambda group: -group.rows)[:MOST_ROWS]
    groups, pooled = [group for group in forest.groups if group in largest], getattr(forest, key)
    found = [getattr(group, key) for group in groups]
    summary = {"Average": pooled.average, "A new group": pooled.new_group} if pooled else {}
    ends, title = _ends([*found, *summary.values()]), MEASURES[key][0]
    if key == "oe_ratio":
        held = ends.clip(0.1, 10)
        x: Axis = LogAxis(title, np.nanmin(held, initial=0.9), np.nanmax(held, initial=1.1))
    elif key == "auc":
        low, high = np.nanmin(ends, initial=0.7), np.nanmax(ends, initial=0.8)
        x = Axis(title, low, high, ticks=3, nice=True)
    else:
        held = ends.clip(-1, 4)
        x = Axis(title, np.nanmin(held, initial=1), np.nanmax(held, initial=1), ticks=4, nice=True)
    names = [*(group.name for group in groups), *summary]
    plot = named_rows(
        numbered(f"forest-{key}", place), f"{title} by group", x, forest.column, names, 140
    )
    if key != "auc":
        plot.rule(1)
    _marks(plot, ends[:, : len(found)], style_of(RAW), "Group, with 95% interval")
    if pooled:
        (average, low, high), row = ends[:, -2], len(found)
        half = np.array([0, _half_height(plot), 0])
        plot.area(np.array([low, average, high]), row - half, row + half, "solid")
        plot.segments(pooled.new_group.low, row + 1, pooled.new_group.high, row + 1, "")
        plot.key("area", "solid", "Random-effects average")
        plot.key("line", "", "95% prediction interval")
    for row, one in enumerate([*found, *summary.values()]):
        plot.text(x.high, row, str(Number(one, two_decimals)), dx=9, dy=4)
    return plot.svg()


def grades_figure(test: BackTest) -> Html:
    grades = (*test.grades[:MOST_ROWS], test.portfolio)
    ends = _ends([grade.observed_rate for grade in grades])
    given = np.array([grade.mean_probability for grade in grades])
    every = np.append(ends, given)
    every = np.append(every[every > 0], [] if every.any() else 1.0).clip(1e-9)
    x = LogAxis("Event rate (log scale)", every.min(), every.max())
    about = "Each grade's observed rate against its probability"
    plot = named_rows("grades", about, x, test.column, [grade.name for grade in grades], 76)
    rows = np.arange(len(grades))
    plot.segments(given, rows - _half_height(plot), given, rows + _half_height(plot), "")
    _marks(plot, ends, style_of(RAW), "Observed rate, with 95% interval")
    plot.key("line", "", "Mean probability")
    for row, grade in enumerate(grades):
        plot.text(plot.x.high, row, LIGHTS[grade.light], grade.light, dx=9, dy=4)
    return plot.svg()


def ranking_figure(ranking: Ranking, repaired: bool) -> Html:
    standings, when = ranking.standings[:MOST_ROWS], "after" if repaired else "before"
    ends = _ends([one.behind for one in standings])
    low, high = np.nanmin(ends), np.nanmax(ends)
    x = Axis(
        "Brier score minus the best", low - (high - low) / 20, high + (high - low) / 20, ticks=4
    )
    about, title = f"Ranking of the models {when} repair", f"Model, {when} repair"
    plot = named_rows(
        f"ranking-{when}-repair", about, x, title, [one.model for one in standings], 16
    )
    plot.rule(0)
    _marks(plot, ends, "positive" if repaired else style_of(RAW), "Difference, with 95% interval")
    return plot.svg()
