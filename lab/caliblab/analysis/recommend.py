"""What held-out rows say of the default repair."""

from collections.abc import Mapping
from dataclasses import dataclass

from caliblab.analysis.caveats import backwards_ranking
from caliblab.analysis.methods import BLEND, RAW
from caliblab.analysis.remarks import on_late_labels
from caliblab.analysis.study import Study
from caliblab.data import spelling
from caliblab.uncertainty.interval import Interval

# A repair matters, for good or ill, if it changes a score or the cost by this share.
WORTHWHILE_SHARE = 0.01
# A simpler repair does as well if it has this much of the blend's gain in both scores.
_AS_WELL = 0.95
_SCORES = {"brier": "Brier score", "log_loss": "log loss"}


@dataclass(frozen=True)
class Recommendation:
    """`method` is "raw" when the model is best left as it is. The changes are on held-out rows."""

    method: str
    log_loss_changes: Mapping[str, Interval]


def recommendation_of(study: Study, method: str) -> Recommendation:
    changes = {repair: study.delta_interval(repair, "log_loss") for repair in study.methods[1:]}
    return Recommendation(method, changes)


def _changes(study: Study, method: str = BLEND) -> dict[str, Interval]:
    if study.repair == RAW:
        return {}
    return {score: study.delta_interval(method, score) for score in _SCORES}


def objection_to_blend(study: Study, changes: Mapping[str, Interval] | None = None) -> str:
    """Why the blend should not be shipped, or "". `changes` are those of a variant of it.

    Harm must matter beyond doubt: fitting noise alone makes it a little worse on a good model,
    which should not stop a pipeline. On a ranking that runs backwards it does well only by erasing
    the scores, and on outcomes that are still arriving only by learning which come first.
    """
    late, too_early = on_late_labels(study)
    if too_early:
        return " ".join(late)
    if backwards := backwards_ranking(study):
        return backwards
    for score, change in (changes or _changes(study)).items():
        raw = study.interval(RAW, score).estimate
        if change.low > WORTHWHILE_SHARE * raw:
            cause = "" if study.cross_fitted else " The calibration rows may differ from the rest."
            return (
                f"On held-out rows the blend does harm: it raises the {_SCORES[score]} from "
                f"{spelling.score(raw)} to {spelling.score(raw + change.estimate)}.{cause}"
            )
    return ""


def clearly_gains(study: Study) -> bool:
    """Whether the blend is clearly better by one score, and not clearly worse by the other."""
    changes = _changes(study).values()
    return any(each.high < 0 for each in changes) and not any(each.low > 0 for each in changes)


def gains(study: Study) -> bool:
    """Whether both scores fell, if only by what luck could explain."""
    changes = _changes(study).values()
    return bool(changes) and all(each.estimate < 0 for each in changes)


def brier_share_removed(study: Study) -> float:
    raw = study.interval(RAW, "brier").estimate
    return -_changes(study)["brier"].estimate / raw if raw and study.repair != RAW else 0.0


def recommended_sentence(study: Study) -> str:
    share, changes = brier_share_removed(study), _changes(study)
    words = "The blend is the recommended repair: on held-out rows it "
    if share <= 0:
        return words + "lowers the log loss, though not the Brier score."
    words += f"removes {spelling.percent(share)} of the squared error (the Brier score)"
    if not changes["brier"].high < 0:
        sure = changes["log_loss"].high < 0
        return words + (
            ", and clearly lowers the log loss." if sure else ", though that is uncertain."
        )
    simple = _changes(study, "temperature")
    if all(simple[score].estimate <= _AS_WELL * changes[score].estimate for score in _SCORES):
        return words + ", and temperature scaling does as well."
    return words + "."
