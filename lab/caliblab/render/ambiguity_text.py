"""The ambiguity measures for the terminal."""

import math
from collections.abc import Mapping

from caliblab.analysis.binary.ambiguity import Ambiguity
from caliblab.analysis.methods import label_of
from caliblab.data import spelling
from caliblab.render.text import columns, paragraph
from caliblab.uncertainty.interval import Interval

LEGEND = paragraph(
    "Lower is less ambiguous; intervals are 95%. Rows in the band go to a person. The error rate "
    "and the cost per 100 are on the rest: negative below the band, positive above it."
)


def _interval(interval: Interval) -> str:
    return "" if math.isnan(interval.low) else spelling.span(interval.low, interval.high)


def _summary(found: Ambiguity, beta: float) -> str:
    return columns(
        [
            ("AA_PR", spelling.score(found.aa_pr), _interval(found.aa_pr_interval)),
            (f"AA_F{beta:g}", spelling.score(found.aa_f1), _interval(found.aa_f1_interval)),
            ("t* (best F1)", spelling.probability(found.f1_threshold), ""),
            ("Entropy", spelling.score(found.entropy), ""),
            ("Margin", spelling.score(found.margin), ""),
            ("AUC", spelling.score(found.auc), ""),
        ]
    )


def _bands(found: Ambiguity) -> str:
    header = "δ", "Band", "AA_Mass", "Mass at t*", "To a person", "Error rate", "Cost per 100"
    unaided = found.bands[0].referral
    rows = [
        header,
        (
            "none",
            "",
            "",
            "",
            "0",
            spelling.percent(unaided.unaided_error_rate),
            spelling.cost(unaided.unaided_cost),
        ),
    ]
    rows += [
        (
            f"{band.delta:g}",
            spelling.span(band.referral.low, band.referral.high, "{:.4g}".format),
            spelling.score(band.aa_mass),
            spelling.score(band.aa_mass_at_f1_threshold),
            spelling.count(band.referral.referred),
            spelling.percent(band.referral.error_rate),
            spelling.cost(band.referral.cost),
        )
        for band in found.bands
    ]
    return columns(rows)


def ambiguity_text(name: str, rows: float, methods: Mapping[str, Ambiguity], beta: float) -> str:
    parts = []
    for method, found in methods.items():
        title = paragraph(f"{name}, {label_of(method)} ({spelling.count(rows)} rows)")
        parts += [
            f"{title}\n{'-' * max(map(len, title.splitlines()))}\n{_summary(found, beta)}",
            _bands(found),
        ]
        if math.isnan(found.auc):
            parts.append("The rows hold one class only, which leaves some measures undefined.")
    return "\n\n".join(parts)
