"""Folds where rows share a cluster, or follow each other in time."""

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.arrays import sigmoid
from multiclass_support import matrix_sample
from support import sample


def study_of(*data, **options):
    return cl.analyze(*data, **options).analysis.study()


def drifting(rows=12_000, changed=0.6):
    rng = np.random.default_rng(0)
    day, logit = np.sort(rng.integers(0, 600, rows)), rng.normal(-1, 1.2, rows)
    y = rng.random(rows) < sigmoid(logit + (day >= 600 * changed))
    return y, sigmoid(logit), np.datetime64("2024-01-01") + day


def test_folds_keep_a_cluster_whole_whatever_the_order_of_rows():
    y, p = sample(0, 900)
    cluster, order = np.arange(900) % 70, np.random.default_rng(0).permutation(900)
    study, moved = (study_of(y[o], p[o], cluster=cluster[o]) for o in (slice(None), order))
    fold = study.plan.fold
    assert all(len(set(fold[cluster == one])) == 1 for one in range(70))
    assert (fold[order] == moved.plan.fold).all()


def test_repeating_each_row_adds_no_evidence():
    y, p = sample(1, 400, temperature=1)
    once = cl.analyze(y, p).models["model"]
    tenfold = cl.analyze(y.repeat(10), p.repeat(10), cluster=np.arange(400).repeat(10))
    many = tenfold.models["model"]
    assert many.verdict.status == once.verdict.status == "no_evidence"
    widths = [model.raw.intervals["brier"].standard_error for model in (once, many)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_a_repair_is_fitted_on_the_past_alone():
    y, p, time = drifting(changed=2)
    study = study_of(y, p, time=time)
    fold, repaired = study.plan.fold, study.row_probabilities("platt")
    assert (np.diff(fold) >= 0).all()
    assert (repaired[fold == 0] == p[fold == 0]).all()
    for k in range(1, fold.max() + 1):
        wanted = cl.Platt().fit(p[fold < k], y[fold < k]).predict(p[fold == k])
        np.testing.assert_allclose(repaired[fold == k], wanted, atol=1e-6)
    assert study.unbinned_scores("platt")["brier"] == pytest.approx(cl.brier_score(y, repaired))


def test_after_a_change_the_saved_repair_rests_on_recent_rows():
    y, p, time = drifting()
    report = cl.analyze(y, p, time=time)
    assert report.calibrator().predict([0.5])[0] == pytest.approx(sigmoid(1.0), abs=0.04)
    assert report.verdict.repair == "blend"
    assert "time" in report.verdict.pointers.values()
    assert "rests on the latest rows" in " ".join(report.models["model"].notes)


def test_one_date_for_all_rows_leaves_the_folds_to_chance():
    y, p = sample(2, 600)
    dated, plain = (study_of(y, p, time=time) for time in (["2024-01-31"] * 600, None))
    assert dated.unbinned_scores("blend") == plain.unbinned_scores("blend")


def test_many_classes_are_folded_alike():
    labels, matrix = matrix_sample(0, rows=2000)
    study = study_of(labels, matrix, time=np.arange(2000) // 20)
    first = study.plan.fold == 0
    repaired = study.predictions("temperature").matrix
    np.testing.assert_allclose(repaired[first], matrix[first])
    fitted = cl.SoftmaxTemperature().fit(matrix[first], labels[first])
    second = study.plan.fold == 1
    np.testing.assert_allclose(repaired[second], fitted.predict(matrix[second]), atol=1e-6)
