"""The figures of the Ambiguity section."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from caliblab.analysis.binary.ambiguity import AmbiguousBand
from caliblab.analysis.methods import RAW, label_of
from caliblab.data import spelling
from caliblab.data.arrays import Floats
from caliblab.metrics.ambiguity_spread import AmbiguityProfile
from caliblab.metrics.binned import ReliabilityTable
from caliblab.render.axes import Axis
from caliblab.render.html import Html
from caliblab.render.methods import style_of
from caliblab.render.plot import Plot

_LETTER_WIDTH, _LINE_HEIGHT, _LONGEST_LABEL = 6.6, 15, 28


def _percent_tick(share: float) -> str:
    return f"{100 * share:g}%"


class _MirroredAxis(Axis):
    """Counts up and down from 0, by their square root: the middle would vanish beside the ends."""

    def __init__(self, title: str, down: float, up: float) -> None:
        tallest = max(down, up)
        top, label = max(Axis("", 0, tallest, ticks=2).ticks.items())
        fifth = Axis("", 0, top / 5, ticks=1).ticks
        self.title = title
        # Each side keeps room for its class's name.
        self.low, self.high = (
            sign * max(1.3 * side, tallest / 4) for sign, side in ((-1, down), (1, up))
        )
        ticks = {sign * at: text for at, text in (fifth | {top: label}).items() for sign in (1, -1)}
        self.ticks = {at: text for at, text in ticks.items() if self.low <= at <= self.high}

    def fraction(self, values: Floats) -> Floats:
        down, up = math.sqrt(-self.low), math.sqrt(self.high)
        return ((np.copysign(np.sqrt(np.abs(values)), values) + down) / (down + up)).clip(0, 1)


def band_figure(bins: ReliabilityTable, band: AmbiguousBand) -> Html:
    low, high, center = band.referral.low, band.referral.high, band.center
    negatives = bins.count - bins.positives
    plot = Plot(
        "ambiguous-band",
        f"Histogram of each class's scores, with the band from {low:.3g} to {high:.3g}",
        Axis("Raw probability"),
        _MirroredAxis("Rows (square-root scale)", negatives.max(), bins.positives.max()),
    )
    plot.bars(low, high, plot.y.low, plot.y.high, "band")
    plot.bars(bins.lower, bins.upper, 0, bins.positives, "count positive")
    plot.bars(bins.lower, bins.upper, 0, -negatives, "count negative")
    plot.segments([low, high], plot.y.low, [low, high], plot.y.high, "diagonal")
    plot.rule(center)
    away, anchor = (0.96, "end") if center <= 0.5 else (0.04, "")
    plot.text(away, plot.y.high, "Positive rows", anchor, dy=15)
    plot.text(away, plot.y.low, "Negative rows", anchor, dy=-7)
    return plot.svg()


def profile_figure(
    profiles: Mapping[str, AmbiguityProfile], delta: float, masses: Mapping[str, float]
) -> Html:
    """A line for each method, and its marker at the present δ."""
    plot = Plot(
        "ambiguity-profile",
        "Share of rows in the band against its half-width, for each method",
        Axis("Half-width δ", 0, 0.5),
        Axis("Rows in the band", spell=_percent_tick),
        right=104,
    )
    plot.rule(delta, f"δ = {delta:g}")
    for method, profile in profiles.items():
        plot.line(profile.delta, profile.mass, style_of(method), label_of(method))
    for method, mass in masses.items():
        plot.dots(delta, mass, style_of(method), 3.5)
    return plot.svg()


def area_figure(name: str, title: str, x: Floats, y: Floats, best: float = math.nan) -> Html:
    """A curve over the thresholds with its area shaded; `best` marks t*."""
    about = f"{title} against the threshold, with the area under it shaded"
    plot = Plot(name, about, Axis("Threshold"), Axis(title), height=240)
    plot.area(x, 0.0, y, style_of(RAW))
    plot.line(x, y, style_of(RAW))
    if not math.isnan(best):
        plot.rule(best, f"t* = {spelling.probability(best)}")
    return plot.svg()


def models_figure(names: Sequence[str], aucs: Floats, masses: Floats, chosen: str) -> Html:
    room = max(0.01, 0.15 * float(np.ptp(aucs)))
    plot = Plot(
        "auc-against-mass",
        "Each model's share of rows in the band against its AUC",
        Axis("AUC", max(0, aucs.min() - room), min(1, aucs.max() + room), nice=True),
        Axis("Rows in the band", 0, min(1, 1.15 * masses.max()), nice=True, spell=_percent_tick),
        left=48,
        right=24,
    )
    tips = [
        f"{name}: AUC {spelling.score(auc)}, {spelling.percent(mass)} in the band"
        for name, auc, mass in zip(names, aucs.tolist(), masses.tolist(), strict=True)
    ]
    plot.dots(
        aucs, masses, style_of(RAW), np.array([6.0 if n == chosen else 4.0 for n in names]), tips
    )
    _label_points(plot, names, plot.across(aucs).tolist(), plot.down(masses).tolist())
    return plot.svg()


def _label_points(plot: Plot, names: Sequence[str], xs: list[float], ys: list[float]) -> None:
    """Each name goes in the first free place around its dot; with none free, the tip has it."""
    taken = [(x - 4, x + 4, y) for x, y in zip(xs, ys, strict=True)]
    for name, x, y in zip(names, xs, ys, strict=True):
        text = name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"
        width = _LETTER_WIDTH * len(text)
        middle = min(max(x - width / 2, plot.left), plot.width - width)
        places = (
            (x + 9, y, x + 9, ""),
            (x - 9 - width, y, x - 9, "end"),
            (middle, y + _LINE_HEIGHT, middle + width / 2, "middle"),
            (middle, y - _LINE_HEIGHT, middle + width / 2, "middle"),
        )
        for left, line, anchor, style in places:
            right = left + width
            inside = (
                plot.left <= left and right <= plot.width and plot.top <= line < plot.bottom - 4
            )
            if inside and not any(
                left < end and start < right and abs(line - at) < _LINE_HEIGHT - 3
                for start, end, at in taken
            ):
                taken.append((left, right, line))
                plot.write(anchor, line + 4, text, style)
                break
