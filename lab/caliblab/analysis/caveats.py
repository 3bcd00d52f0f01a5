"""Sentences that say how a model's figures came about, and what to make of odd ones."""

from caliblab import spelling
from caliblab.analysis.binary.folds import FOLDS
from caliblab.analysis.binary.study import Study
from caliblab.analysis.methods import RAW, label_of
from caliblab.memo import memo
from caliblab.metrics.scores import certain_and_wrong
from caliblab.uncertainty.interval import withheld_reason


def judged_on(study: Study) -> str:
    """Which rows the repairs were fitted and judged on."""
    if study.no_repair_reason:
        return study.no_repair_reason
    if not study.cross_fitted:
        return "Repairs are fitted on the calibration rows, and judged on the test rows alone."
    return (
        f"There are no separate calibration rows, so repairs are cross-fitted: each of {FOLDS} "
        "seeded folds is repaired by a fit to the others. Changes in AUC and in the parts of "
        "the Brier score are taken within folds. A saved calibrator is refitted on all rows."
    )


def fit_summary(study: Study, method: str) -> str:
    """A repair's fitted numbers, and anything amiss with them."""
    calibrator = study.calibrator(method)
    numbers = ", ".join(
        f"{value:,} {name.removesuffix('s') if value == 1 else name}"
        if isinstance(value, int)
        else f"{name} = {spelling.score(value)}"
        for name, value in calibrator.parameters().items()
    )
    return f"{label_of(method)}: {numbers}. {calibrator.caveat()}".strip()


@memo
def likely_mistake(study: Study) -> str:
    """A warning if the rows look like the wrong ones, or wrongly read."""
    table = study.raw
    if not (table.positives and table.negatives):
        return "Every row has the same outcome: check that none were left out."
    if study.unbinned_scores(RAW)["auc"] < 0.5 and study.interval(RAW, "auc").high < 0.5:
        return "Higher scores go with fewer positives: check that they are not for the other class."
    if len(table) <= 2 and {*table.score.tolist()} <= {0.0, 1.0}:
        return "Every score is 0 or 1: these look like predicted labels, not probabilities."
    return ""


@memo
def wrong_rows(study: Study, method: str) -> float:
    return certain_and_wrong(study.table(method), study.eps)


def score_caveats(study: Study, methods: tuple[str, ...]) -> list[str]:
    table = study.raw
    wrong = ", ".join(
        f"{label_of(method)} {spelling.count(wrong_rows(study, method))}" for method in methods
    )
    caveats = [f"Log loss clips at eps = {study.eps:.3g}. Rows certain and wrong: {wrong}."]
    if not (table.positives and table.negatives):
        caveats.append("AUC is undefined, since every row has the same outcome.")
    if _mostly_distinct(study):
        caveats.append(
            "Most scores are shared by few rows, so REL and RES largely measure noise. "
            "MCB and DSC tell the same story without that fault."
        )
    weights = "" if table.squares is None else ", and take weights as importance, not as counts"
    caveats.append(withheld_reason(table) or f"Intervals assume independent rows{weights}.")
    return caveats


def _mostly_distinct(study: Study) -> bool:
    table = study.table(RAW)
    return table.squares is not None or len(table) > table.weight / 10
