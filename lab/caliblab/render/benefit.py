"""The decision curve."""

import numpy as np

from caliblab.analysis.binary.decisions import TREAT_ALL, benefit_curves, useful_threshold
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import RAW, label_of
from caliblab.render.axes import Axis
from caliblab.render.html import Html, figure
from caliblab.render.methods import style_of
from caliblab.render.plot import Plot


def benefit_figure(
    name: str, study: BinaryStudy, methods: tuple[str, ...], ends: tuple[float, ...], at: float
) -> Html:
    """Net benefit between two `ends`, or where rows are flagged; `at` is the user's threshold."""
    x, prevalence = (
        Axis("Risk threshold", *ends or (0, useful_threshold(study))),
        study.raw.prevalence,
    )
    thresholds, curves = benefit_curves(study, methods, np.minimum(x.spaced(101), 0.999))
    y = Axis("Net benefit", -0.2 * prevalence, prevalence, nice=True)
    plot = Plot(name, "Net benefit against the threshold", x, y, left=52, right=100)
    if x.low <= at <= x.high:
        plot.rule(at, style="diagonal")
        plot.key("line", "diagonal", f"Threshold {at:.4g}")
    plot.line(thresholds, 0 * thresholds, "guide")
    plot.text(x.low, 0, "Treat none", dx=5, dy=-5)
    plot.line(thresholds, curves[TREAT_ALL], "guide", "Treat all", inside=True)
    for method in methods:
        label = "Model" if methods == (RAW,) else label_of(method)
        plot.line(thresholds, curves[method], style_of(method), label)
    caption = "A model is worth using at the thresholds where it lies above both dashed lines."
    return figure(plot.svg(), caption)
