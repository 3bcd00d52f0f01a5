"""One set of weights for several models, so that their difference is paired row by row."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.follow_up.cohort import Cohort, stratified
from caliblab.follow_up.kaplan_meier import CensoringCurve, Exits


def shared_cohort(cohorts: Sequence[Cohort]) -> Cohort | None:
    """The rows that all the cohorts keep, with curves that serve every model; None if too few."""
    common = reduce(np.intersect1d, (each.source[each.kept] for each in cohorts))
    # Every cohort has its rows in the order of leaving, with ties in the order they were given.
    chosen = [np.flatnonzero(np.isin(each.source, common)) for each in cohorts]
    if not len(common):
        return None
    scores = [
        each.rows.scores[each.rows.models[0]][own]
        for each, own in zip(cohorts, chosen, strict=True)
    ]
    first, own = cohorts[0], chosen[0]
    exits = first.exits.take(own)
    return stratified(
        replace(first.rows.take(own), scores={"censoring": _censoring_score(exits, scores)}),
        first.source[own],
        exits,
    )


def _censoring_score(exits: Exits, scores: Sequence[Floats]) -> Floats:
    """The mix of the models' ranks that best predicts who is censored.

    It is the first Newton step of a Poisson regression from no effect. Rows alike in it are alike
    in their censoring, whichever of the models knows most about that.
    """
    exposure = CensoringCurve(exits).exposure
    ranks = np.array([np.sort(score).searchsorted(score) / len(score) for score in scores])
    ranks -= (ranks @ exposure / (exposure.sum() or 1.0))[:, None]
    information = (ranks * exposure) @ ranks.T
    mix: Floats = np.linalg.pinv(information) @ (ranks @ (exits.lost - exposure)) @ ranks
    return mix
