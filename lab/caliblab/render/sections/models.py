"""All models side by side, and two of them row by row."""

from caliblab import spelling
from caliblab.analysis.binary.comparison import paired_scores, pairing, rival_of
from caliblab.analysis.binary.models import Analysis
from caliblab.analysis.methods import RAW
from caliblab.render import cells
from caliblab.render.glossary import SCORES
from caliblab.render.html import join, lead, note, table, tag
from caliblab.render.view import Section, View

_SHOWN = "ece", "mcb", "brier", "log_loss", "auc"


def _model_table(view: View[Analysis]) -> str:
    settings, analysis = view.settings, view.analysis
    rows = []
    for name in analysis.names:
        study = analysis.study(name)
        scores = study.scores(RAW, settings.bins, settings.binning)
        cost = study.decision(RAW, settings.cost_fp, settings.cost_fn).observed_cost
        rows.append(
            [
                tag("strong", name) if study is analysis.study(settings.model) else name,
                spelling.count(analysis.row_count(name)),
                *(spelling.score(scores[key]) for key in _SHOWN),
                spelling.cost(cost),
            ]
        )
    header = "Model", "Rows", *(SCORES[key].label for key in _SHOWN), "Cost per 100"
    return table("Raw scores side by side", header, rows)


def _paired_table(view: View[Analysis]) -> str:
    settings, analysis = view.settings, view.analysis
    model = analysis.study(settings.model).name
    rival = rival_of(analysis, model, settings.versus)
    header = "On common rows", "Brier", "Log loss", "AUC", "Cost per 100"
    row: list[str] = [f"{model} minus {rival}"]
    deltas = view.later(paired_scores, analysis, model, rival)
    if deltas is None:
        return table("Paired comparison", header, [row + [cells.with_interval("…", None)] * 4])
    if isinstance(paired := pairing(analysis, model, rival), str):
        return note(paired)
    for key, change in deltas.items():
        row.append(cells.delta_with_interval(change.estimate, change, better=SCORES[key].better))
    cost = paired.cost(settings.cost_fp, settings.cost_fn)
    row.append(cells.delta_with_interval(cost.estimate, cost, spelling.cost))
    return table("Paired comparison", header, [row])


def _layout(view: View[Analysis]) -> str:
    names = view.analysis.names
    if len(names) < 2:
        return ""
    rivals = {"": "The best of the others"} | dict(zip(names, names, strict=True))
    return join(
        [
            lead("Every model before repair. A good ranking (AUC) does not imply calibration."),
            view.panel(_model_table),
            view.controls(view.control.select("versus", "Compare with", rivals)),
            view.panel(_paired_table),
        ]
    )


SECTION = Section("models", "All models", 55, _layout)
