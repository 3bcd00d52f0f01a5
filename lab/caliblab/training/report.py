"""The studies' results, as text and as a page."""

from collections.abc import Mapping, Sequence

from caliblab.analysis.binary import ambiguity
from caliblab.analysis.diagrams import binned_of
from caliblab.analysis.methods import label_of
from caliblab.analysis.settings import Settings
from caliblab.data import spelling
from caliblab.data.table import PooledTable
from caliblab.metrics.binned import reliability_of
from caliblab.metrics.scores import brier_of
from caliblab.render.diagram import binned_diagram, diagram_axes
from caliblab.render.document import article
from caliblab.render.html import Html, join, table, tag
from caliblab.render.methods import method_name, style_of
from caliblab.render.text import columns, paragraph
from caliblab.training.comparison import Comparison
from caliblab.training.protocol import Ablation, has_xgboost

_BINS = 10


def comparison_text(title: str, comparisons: Sequence[Comparison], folds: int, delta: float) -> str:
    parts = [
        paragraph(
            f"{title}: {folds} stratified folds, δ = {delta:g}. Two-sided Wilcoxon signed-rank "
            "tests, not adjusted for the many pairs; the effect is the rank-biserial correlation."
        )
    ]
    for measure in comparisons[0].tests:
        rows = [[f"{measure}, mean over folds", "First", "Second", "p", "Effect"]]
        for comparison in comparisons:
            test = comparison.tests[measure]
            scores = map(spelling.score, (test.first_mean, test.second_mean, test.p_value))
            pair = f"{comparison.first} / {comparison.second}"
            rows.append([pair, *scores, spelling.fixed(test.effect_size, 2)])
        parts.append(columns(rows))
    return "\n\n".join(parts)


def protocol_legend(delta: float) -> str:
    return (
        "The protocol of Kian Maleki (2026), “The Ambiguity Range Framework”, tested on a fifth "
        "of each file. Platt and isotonic are scikit-learn's, on five folds of the training rows. "
        f"Masses are at δ = {delta:g}, ECE has {_BINS} bins, and “trap.” is the trapezoid rule of "
        "the published tables."
        + ("" if has_xgboost() else " XGBoost is not installed: it is left out.")
    )


def _areas(rows: PooledTable) -> dict[str, float]:
    return {
        "AA_PR": ambiguity.aa_pr(rows),
        "AA_F1": ambiguity.aa_f(rows),
        "AA_PR trap.": ambiguity.aa_pr(rows, "trapezoid"),
        "AA_F1 trap.": ambiguity.aa_f(rows, 1.0, "trapezoid"),
        "AUC": ambiguity.auc(rows),
        "Brier": brier_of(rows),
    }


def _crowding(rows: PooledTable, delta: float) -> dict[str, float]:
    band = ambiguity.band_of(rows, delta, Settings(), Settings().costs)
    return {
        "AA_Mass": band.aa_mass,
        "t*": ambiguity.best_threshold(rows),
        "Mass at t*": band.aa_mass_at_f1_threshold,
        "Entropy": ambiguity.entropy(rows),
        "Margin": ambiguity.margin(rows),
        "ECE": reliability_of(rows, _BINS, "uniform").ece,
    }


def _tables(ablation: Ablation, delta: float) -> list[list[list[str]]]:
    """Two tables, each a header and then a row for each model and method."""
    tables = {
        f"{model}, {label_of(method)}": rows
        for model, methods in ablation.items()
        for method, rows in methods.items()
    }
    listed = []
    for found in [_crowding(t, delta) for t in tables.values()], [*map(_areas, tables.values())]:
        body = (
            [name, *map(spelling.score, row.values())]
            for name, row in zip(tables, found, strict=True)
        )
        listed.append([["Model", *found[0]], *body])
    return listed


def ablation_text(title: str, ablation: Ablation, delta: float) -> str:
    return f"{title}\n{'-' * len(title)}\n" + "\n\n".join(map(columns, _tables(ablation, delta)))


def _diagrams(model: str, methods: Mapping[str, PooledTable]) -> Html:
    figures = []
    for method, rows in methods.items():
        binned, about = binned_of(rows, _BINS, "uniform"), f"{model}, {label_of(method)}"
        svg = binned_diagram(
            f"reliability-{method}", about, binned, style_of(method), diagram_axes(rows)
        )
        caption = tag(
            "figcaption", method_name(method), tag("small", f"ECE {binned.reliability.ece:.4f}")
        )
        figures.append(tag("figure", caption, svg))
    return tag("div", tag("h3", model), tag("div", *figures, class_="multiples"))


def protocol_html(ablations: Mapping[str, Ablation], delta: float) -> str:
    sections = (
        tag(
            "section",
            tag("h2", title),
            *(table(title, header, body) for header, *body in _tables(ablation, delta)),
            *(_diagrams(model, methods) for model, methods in ablation.items()),
        )
        for title, ablation in ablations.items()
    )
    title = "Ambiguity study"
    header = tag("header", tag("h1", title), tag("p", protocol_legend(delta)))
    return article(title, header, join(sections))
