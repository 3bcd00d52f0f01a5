"""Reliability diagrams: binned, CORP and smooth, over a strip of counts."""

import math

import numpy as np

from caliblab.analysis.diagrams import Binned, histogram_of, score_range
from caliblab.data import spelling
from caliblab.data.arrays import Floats
from caliblab.data.memo import memo
from caliblab.data.table import PooledTable
from caliblab.metrics.binned import ReliabilityTable
from caliblab.metrics.corp import CorpCurve
from caliblab.metrics.smooth import SmoothCurve
from caliblab.render.axes import Axis, LogitAxis
from caliblab.render.html import Html
from caliblab.render.plot import Plot
from caliblab.uncertainty.band import Band

SMALL, LARGE = 196, 362  # the side of a diagram's square
_STRIP = 34
_FEW_SCORES = 20  # so few may leave the curve no stretch to be drawn on
_X, _Y = "Predicted probability", "Observed rate"


@memo
def diagram_axes(table: PooledTable, kind: str = "full", *beside: PooledTable) -> tuple[Axis, Axis]:
    """Axes over [0, 1], over nearly all of the table's scores, or on the log-odds.

    Logit axes also cover the tables `beside` it.
    """
    if kind == "logit":
        ends = [end for each in (table, *beside) for end in score_range(each, 0.01) if 0 < end < 1]
        low, high = min(ends, default=0.0), max(ends, default=1.0)
        below, above = (
            min(max(math.ceil(-math.log10(end or 0.1)), 1), 8) for end in (low, 1 - high)
        )
        return LogitAxis(_X, below, above), LogitAxis(_Y, below, above)
    low, high = score_range(table, 0.005) if kind == "zoom" else (0.0, 1.0)
    return _linear_axes(low, high)


def curve_axes(curve: SmoothCurve) -> tuple[Axis, Axis]:
    """From 0 as far as the scores, the curve and its band reach."""
    return _linear_axes(0.0, float(np.nanmax([curve.score, curve.rate, curve.high])))


def _linear_axes(low: float, high: float) -> tuple[Axis, Axis]:
    high = min(1.0, max(high, low + 1e-6))
    return Axis(_X, low, high, ticks=4, nice=True), Axis(_Y, low, high, ticks=4, nice=True)


def _square(name: str, about: str, axes: tuple[Axis, Axis], side: int) -> Plot:
    width, height = side + 58, side + 64 + _STRIP
    return Plot(name, about, *axes, width=width, height=height, left=44, right=14, below=_STRIP)


def _diagonal(plot: Plot) -> None:
    plot.segments(plot.x.low, plot.x.low, plot.x.high, plot.x.high, "diagonal")
    plot.key("line", "diagonal", "Perfect calibration")


def _chance(plot: Plot, band: Band) -> None:
    plot.area(band.score, band.low, band.high, "chance")
    plot.key("area", "chance", "95% range if calibrated")


def _count_bars(plot: Plot, lower: Floats, upper: Floats, count: Floats, style: str) -> None:
    """Heights go with the root of the count, so that small bins stay visible."""
    left, right = plot.across(lower), plot.across(upper)
    filled = (count > 0) & (upper >= plot.x.low) & (lower <= plot.x.high)
    gap = np.minimum((right - left) / 8, 0.7) - np.maximum(0.6 - (right - left) / 2, 0)
    height = np.maximum((_STRIP - 8) * np.sqrt(count / (count.max() or 1.0)), 1)
    base = plot.bottom + _STRIP
    plot.boxes(
        (left + gap)[filled], (right - gap)[filled], base, base - height[filled], f"count {style}"
    )
    plot.key("area", f"count {style}", "Rows (square-root scale)")


def _histogram(plot: Plot, table: PooledTable, style: str) -> None:
    edges = plot.x.spaced(41)
    _count_bars(plot, edges[:-1], edges[1:], histogram_of(table, edges), style)


def bin_name(lower: float, upper: float, first: bool) -> str:
    ends = (f"{end:.4g}" if end < 0.999 else f"{end:.8g}" for end in (lower, upper))
    return f"{'[' if first else '('}{', '.join(ends)}]"


def _tips(binned: ReliabilityTable, low: Floats, high: Floats) -> list[str]:
    columns = binned.lower, binned.upper, binned.positives, binned.count
    rows = np.column_stack([*columns, binned.mean_probability, binned.observed_rate, low, high])
    return [
        f"Bin {bin_name(lower, upper, index == 0)}\n"
        f"{spelling.count(events)} events in {spelling.count(count)} rows\n"
        f"Mean probability {spelling.probability(mean)}\n"
        f"Observed rate {rate:.4f} (95%: {least:.4f} to {most:.4f})"
        if count
        else ""
        for index, (lower, upper, events, count, mean, rate, least, most) in enumerate(
            rows.tolist()
        )
    ]


def binned_diagram(
    name: str, label: str, found: Binned, style: str, axes: tuple[Axis, Axis], side: int = SMALL
) -> Html:
    """Dots sized by count, each on a stem from the diagonal, over the band that chance allows."""
    plot = _square(name, f"Reliability diagram: {label}", axes, side)
    binned = found.reliability
    plot.key("dots", style, f"{label}: bins, sized by rows")
    _chance(plot, found.band)
    _diagonal(plot)
    _count_bars(plot, binned.lower, binned.upper, binned.count, style)
    mean, rate = binned.mean_probability, binned.observed_rate
    if not isinstance(plot.x, LogitAxis):
        mean = np.where((mean < plot.x.low) | (mean > plot.x.high), np.nan, mean)
    plot.segments(mean, mean, mean, rate, f"stem {style}")
    largest = min(16, 90 / len(mean) ** 0.7) * math.sqrt(side / SMALL)
    radius = np.maximum(largest * np.sqrt(binned.count / binned.count.sum()), 2.2)
    plot.dots(mean, rate, style, radius, _tips(binned, found.low, found.high))
    return plot.svg()


def corp_diagram(
    name: str,
    label: str,
    table: PooledTable,
    curve: CorpCurve,
    band: Band | None,
    style: str,
    axes: tuple[Axis, Axis],
    side: int = SMALL,
) -> Html:
    plot = _square(name, f"CORP reliability diagram: {label}", axes, side)
    plot.key("line", style, f"{label}: isotonic fit")
    if band is not None:
        _chance(plot, band)
    _diagonal(plot)
    _histogram(plot, table, style)
    scores = np.column_stack([curve.lower, curve.upper]).ravel()
    plot.line(scores, curve.rate.repeat(2), style)
    if scores[0] == scores[-1]:
        plot.dots(scores[0], curve.rate[0], style)
    return plot.svg()


def smooth_diagram(
    name: str,
    label: str,
    table: PooledTable,
    curve: SmoothCurve | None,
    style: str,
    axes: tuple[Axis, Axis],
    side: int = SMALL,
) -> Html:
    plot = _square(name, f"Flexible calibration curve: {label}", axes, side)
    plot.key("line", style, f"{label}: flexible curve")
    plot.key("area", style, "95% band")
    _diagonal(plot)
    _histogram(plot, table, style)
    if curve is None:
        return plot.svg()
    shown = (plot.x.low <= curve.score) & (curve.score <= plot.x.high)
    score = np.where(shown, curve.score, np.nan)
    plot.area(score, curve.low, curve.high, style, gaps=True)
    plot.line(score, curve.rate, style)
    if len(table) <= _FEW_SCORES:
        rate = np.interp(table.score, curve.score, np.where(shown, curve.rate, np.nan))
        plot.dots(table.score, np.where(rate > plot.y.high, np.nan, rate), style, 2.5)
    return plot.svg()
