"""The ambiguity measures for the terminal."""

import math
from collections.abc import Mapping

from caliblab.analysis.binary.ambiguity import Ambiguity
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import label_of
from caliblab.data import spelling
from caliblab.data.table import PooledTable
from caliblab.render.ambiguity_words import band_ends
from caliblab.render.text import columns, paragraph
from caliblab.uncertainty.interval import Interval

LEGEND = paragraph(
    "Lower is less ambiguous, and the intervals are 95%. Rows in the band go to a person. The "
    "error rate and the cost per 100 are of the other rows, which are called negative below the "
    "band and positive above it. Flagging the scores from t* up gives the best F1."
)


def _interval(interval: Interval) -> str:
    return "" if math.isnan(interval.low) else spelling.span(interval.low, interval.high)


def _summary(found: Ambiguity, rows: PooledTable, beta: float) -> str:
    best = spelling.threshold(found.f1_threshold, rows.score, inclusive=True)
    return columns(
        [
            ("AA_PR", spelling.score(found.aa_pr), _interval(found.aa_pr_interval)),
            (f"AA_F{beta:g}", spelling.score(found.aa_f1), _interval(found.aa_f1_interval)),
            ("t* (best F1)", best, ""),
            ("Entropy", spelling.score(found.entropy), ""),
            ("Margin", spelling.score(found.margin), ""),
            ("AUC", spelling.score(found.auc), ""),
        ]
    )


def _bands(found: Ambiguity, table: PooledTable) -> str:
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
            band_ends(table, band.referral),
            spelling.score(band.aa_mass),
            spelling.score(band.aa_mass_at_f1_threshold),
            spelling.count(band.referral.referred),
            spelling.percent(band.referral.error_rate),
            spelling.cost(band.referral.cost),
        )
        for band in found.bands
    ]
    return columns(rows)


def ambiguity_text(study: BinaryStudy, methods: Mapping[str, Ambiguity], beta: float) -> str:
    parts = []
    for method, found in methods.items():
        table, rows = study.table(method), spelling.count(study.row_count)
        title = paragraph(f"{study.name}, {label_of(method)} ({rows} rows)")
        parts += [
            f"{title}\n{'-' * max(map(len, title.splitlines()))}\n{_summary(found, table, beta)}",
            _bands(found, table),
        ]
        if math.isnan(found.auc):
            parts.append("The rows hold one class only, which leaves some measures undefined.")
    return "\n\n".join(parts)
