"""Every score before and after each repair."""

import math

from caliblab import spelling
from caliblab.analysis.methods import RAW
from caliblab.analysis.multiclass.models import MulticlassAnalysis
from caliblab.analysis.multiclass.report import fit_notes, score_caveats
from caliblab.analysis.multiclass.study import SCORES_WITH_INTERVALS
from caliblab.render import cells
from caliblab.render.glossary import SCORES, Meaning, term
from caliblab.render.html import details, join, lead, note, table, tag
from caliblab.render.sections import scores
from caliblab.render.view import View

_SCORES = {
    "ece": SCORES["ece"]._replace(gloss="top label's mean gap"),
    "mce": SCORES["mce"]._replace(gloss="top label's widest gap"),
    "brier": SCORES["brier"]._replace(gloss="summed over classes"),
    **{key: SCORES[key] for key in ("unc", "mcb", "dsc", "log_loss")},
    "auc": SCORES["auc"]._replace(gloss="mean over classes"),
    "accuracy": Meaning("Accuracy", "top labels that are right", 1),
}


def _cells(view: View[MulticlassAnalysis], method: str, key: str) -> list[str]:
    """The method's value and, for a repair, its change."""
    study, settings, better = view.analysis.study(), view.settings, _SCORES[key].better
    value, raw = (study.scores(one, settings.bins, settings.binning)[key] for one in (method, RAW))
    shown = cells.undefined("one class only") if math.isnan(value) else spelling.score(value)
    change = cells.delta(value - raw, better=better)
    if key in SCORES_WITH_INTERVALS:
        shown = cells.with_interval(shown, study.interval(method, key))
        if method != RAW and value != raw:
            paired = study.delta_interval(method, key)
            change = cells.delta_with_interval(value - raw, paired, better=better)
    return [shown] if method == RAW else [shown, change]


def _score_table(view: View[MulticlassAnalysis]) -> str:
    methods = view.analysis.study().methods
    rows = [
        [term(meaning), *(cell for method in methods for cell in _cells(view, method, key))]
        for key, meaning in _SCORES.items()
    ]
    return table("Scores", ["Score", *scores.delta_header(methods)], rows)


def _layout(view: View[MulticlassAnalysis]) -> str:
    study = view.analysis.study()
    raw = study.unbinned_scores(RAW)
    parts = [
        lead(
            f"The top label is right in {spelling.percent(raw['accuracy'])} of the rows. The Brier "
            f"score is {spelling.score(raw['brier'])}, against {spelling.score(raw['unc'])} for "
            "always predicting each class's share."
        ),
        view.panel(_score_table),
        tag("p", " ".join(fit_notes(study))),
        note("Small figures are 95% intervals. ", " ".join(score_caveats(study))),
    ]
    if not study.no_repair_reason:
        choice = scores.recommendation_table(study.recommendation)
        parts.append(details("How the repair was chosen", choice))
    return join(parts)


SECTION = scores.SECTION._replace(layout=_layout)
