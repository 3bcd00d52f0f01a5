"""Which model is best, before and after repair, and two of them row by row."""

from caliblab.analysis.comparison import compare_scores, comparison_of
from caliblab.analysis.methods import RAW
from caliblab.analysis.models import Analysis
from caliblab.analysis.ranking import entry_of, ranking_of, rival_of
from caliblab.data import spelling
from caliblab.data.memo import forget
from caliblab.render.forest import ranking_figure
from caliblab.render.glossary import SCORES
from caliblab.render.html import figure, join, lead, note, side_by_side, table, tag
from caliblab.render.ranking_tables import comparison_sheet, ranking_sheet
from caliblab.render.sheet import COMPUTING
from caliblab.render.view import Section, View

_SHOWN = "ece", "mcb", "brier", "log_loss", "auc"


def _ranking(view: View, repaired: bool) -> str:
    if (ranking := view.later(ranking_of, view.analysis, repaired)) is None:
        return COMPUTING
    sheet = ranking_sheet(ranking, repaired)
    if not ranking.standings:
        return lead(sheet.summary)
    plot = figure(ranking_figure(ranking, repaired))
    return join([lead(sheet.summary), side_by_side(tag("div", sheet.html(view.live)), plot)])


def _ranking_before_repair(view: View) -> str:
    return _ranking(view, repaired=False)


def _fitted(analysis: Analysis, model: str, shown: bool) -> str:
    """Fit the repair that the ranking will read, and keep no more of a model that is not shown."""
    method = entry_of(analysis, model, True).method
    if not shown:
        forget(analysis.study(model))
    return method


def _ranking_after_repair(view: View) -> str:
    """One model at a time, so that the page stays alive meanwhile."""
    analysis, shown = view.analysis, view.study.name
    found = [view.later(_fitted, analysis, name, name == shown) for name in analysis.names]
    return COMPUTING if None in found else _ranking(view, repaired=True)


def _own_rows(view: View) -> str:
    settings, rows = view.settings, []
    for study in map(view.analysis.study, view.analysis.names):
        scores = study.scores(RAW, settings.bins, settings.binning)
        cost = study.decision(RAW, study.costs(settings)).observed_cost
        spelled = (spelling.score(scores[key]) for key in _SHOWN)
        rows.append([study.name, spelling.count(study.row_count), *spelled, spelling.cost(cost)])
    header = "Model", "Rows", *(SCORES[key].label for key in _SHOWN), "Cost per 100"
    warning = note("Scores on different rows cannot be compared: some rows are easier than others.")
    uneven = len({row[1] for row in rows}) > 1
    return join([table("Raw scores side by side", header, rows), warning if uneven else ""])


def _paired_table(view: View) -> str:
    analysis, settings, model = view.analysis, view.settings, view.study.name
    if view.later(ranking_of, analysis, False) is None:
        return COMPUTING
    models = model, rival_of(analysis, model, settings.versus)
    if view.later(compare_scores, analysis, *models) is None:
        return COMPUTING
    sheet = comparison_sheet(*models, comparison_of(analysis, *models, settings))
    return join([tag("p", sheet.summary), sheet.html(live=False) if sheet.rows else ""])


def _ranked(view: View) -> str:
    own = view.disclosure("Each model on all of its own rows", _own_rows)
    return join([view.panel(_ranking_before_repair), own])


def _repaired(view: View) -> str:
    return view.panel(_ranking_after_repair)


def _paired(view: View) -> str:
    rivals = {"": "The best of the others"} | {name: name for name in view.analysis.names}
    choice = view.controls(view.control.select("versus", "Compare with", rivals))
    return join([choice, view.panel(_paired_table)])


RANKING = Section("models", "Ranking", 10, _ranked)
REPAIRED = Section("models-repaired", "Ranking after repair", 20, _repaired)
PAIRED = Section("versus", "Two models", 30, _paired)
