"""All models side by side, and two of them row by row."""

from caliblab import spelling
from caliblab.analysis.binary.comparison import paired_deltas, paired_scores, pairing, rival_of
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import RAW
from caliblab.render import cells
from caliblab.render.glossary import SCORES
from caliblab.render.html import join, lead, note, table, tag
from caliblab.render.view import Section, View

_SHOWN = "ece", "mcb", "brier", "log_loss", "auc"


def _model_table(view: View) -> str:
    settings, analysis = view.settings, view.analysis
    rows = []
    for name in analysis.names:
        study = analysis.study(name)
        scores = study.scores(RAW, settings.bins, settings.binning)
        cost = study.decision(RAW, settings.costs).observed_cost
        rows.append(
            [
                tag("strong", name) if study is analysis.study(settings.model) else name,
                spelling.count(study.row_count),
                *(spelling.score(scores[key]) for key in _SHOWN),
                spelling.cost(cost),
            ]
        )
    header = "Model", "Rows", *(SCORES[key].label for key in _SHOWN), "Cost per 100"
    return table("Raw scores side by side", header, rows)


def _paired_table(view: View) -> str:
    settings, study = view.settings, view.study_as(BinaryStudy)
    rival = rival_of(view.analysis, study.name, settings.versus)
    header = "On common rows", "Brier", "Log loss", "AUC", "Cost per 100"
    row: list[str] = [f"{study.name} minus {rival}"]
    if view.later(paired_scores, study, rival) is None:
        return table("Paired comparison", header, [row + [cells.with_interval("…", None)] * 4])
    if isinstance(reason := pairing(study, rival), str):
        return note(reason)
    for key, change in paired_deltas(study, rival, settings.costs).items():
        spell, better = (
            (spelling.cost, -1) if key == "cost" else (spelling.score, SCORES[key].better)
        )
        row.append(cells.delta_with_interval(change.estimate, change, spell, better=better))
    return table("Paired comparison", header, [row])


def _layout(view: View) -> str:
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
