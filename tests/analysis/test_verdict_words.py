"""What the verdict and the figures say of odd or rare rows."""

import numpy as np
import pytest

import caliblab as cl
from caliblab.analysis.advice import saving_sentence
from caliblab.analysis.binary.decisions import cost_curves, useful_threshold
from caliblab.analysis.caveats import likely_mistake
from caliblab.analysis.diagrams import smooth_curve_of
from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import Costs
from caliblab.data.arrays import sigmoid
from caliblab.data.predictions import Predictions
from caliblab.uncertainty.interval import Interval
from support import sample

Y, P = sample(0, 2000, decimals=3)


def study_of(y, p):
    return Analysis(Predictions(scores={"model": p}, outcome=y.astype(bool))).study()


def rare(shift):
    rng = np.random.default_rng(0)
    logit = rng.normal(-7.3, 1.8, 100_000)
    return study_of(rng.random(len(logit)) < sigmoid(logit), sigmoid(logit + shift))


@pytest.mark.parametrize(
    ("y", "p", "warning"),
    [(Y, 1 - P, "other class"), (Y, P.round(), "predicted labels"), (0 * Y, P, "same outcome")],
)
def test_the_verdict_names_a_likely_mistake(y, p, warning):
    assert warning in str(cl.analyze(y, p).verdict)


def test_sound_rows_get_no_warning():
    assert not likely_mistake(study_of(Y, P))


def test_curves_zoom_to_rare_events_although_raw_scores_are_inflated():
    study = rare(5.0)
    assert useful_threshold(study) <= 0.25
    thresholds, _ = cost_curves(study, ("raw",), Costs(1, 200))
    assert thresholds[-1] < 0.1


def test_the_smooth_curve_of_calibrated_rare_events_follows_the_diagonal():
    curve = smooth_curve_of(rare(0.0), "raw")
    assert np.interp(0.02, curve.score, curve.rate) == pytest.approx(0.02, rel=0.3)


@pytest.mark.parametrize(
    ("saving", "words"),
    [
        (Interval(2, 1, 3), "it saves 2.00 per 100 decisions."),
        (Interval(-2, -3, -1), "it loses 2.00 per 100 decisions."),
        (Interval(-1, -3, 2), "it makes no clear difference."),
        (Interval(1), "too few events to tell"),
    ],
)
def test_a_saving_is_claimed_only_where_its_interval_shows_it(saving, words):
    assert words in saving_sentence(saving)
