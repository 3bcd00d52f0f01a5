"""Folds, cross-fitting, the recommendation and the verdict."""

import json
import math

import numpy as np
import pytest

import caliblab as cl
from caliblab.analysis.models import Analysis
from caliblab.data.strata import coarsened
from caliblab.data.table import score_table
from caliblab.io.arrays import array_predictions
from support import sample

pytestmark = pytest.mark.wasm


def study_of(y, p, weight=None, importance=False, **options):
    rows = array_predictions(
        y,
        p,
        sample_weight=weight,
        weights_are_counts=weight is not None and not importance,
        **options,
    )
    return Analysis(rows).study()


def model_of(*data, **options):
    return cl.analyze(*data, **options).to_dict()["models"]["model"]


@pytest.mark.parametrize("weighting", ["none", "counts", "large counts", "importance"])
def test_folds_share_out_every_row_once(weighting):
    y, p = sample(1, 900, decimals=2)
    rng = np.random.default_rng(0)
    weight = {
        "none": None,
        "counts": rng.integers(1, 4, 900),
        "large counts": rng.integers(1, 10**6, 900),
        "importance": rng.random(900),
    }[weighting]
    study = study_of(y, p, weight, importance=weighting == "importance")
    assert sum(fold.test.positives for fold in study.folds) == pytest.approx(study.raw.positives)
    for train, test in study.folds:
        assert train.weight + test.weight == pytest.approx(study.raw.weight)
        assert test.weight / study.raw.weight == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("weighted", [False, True])
def test_row_order_changes_no_result(weighted):
    y, p = sample(2, 600, decimals=2)
    rng = np.random.default_rng(0)
    weight, order = rng.integers(1, 9, 600) / 4, rng.permutation(600)
    first, second = (
        model_of(y[rows], p[rows], sample_weight=weight[rows] if weighted else None)
        for rows in (slice(None), order)
    )
    assert first == second


def test_counts_equal_repeated_rows():
    y, p = sample(3, 300, decimals=2)
    counts = np.random.default_rng(0).integers(0, 4, 300)
    counted = model_of(y, p, sample_weight=counts, weights_are_counts=True)
    assert counted == model_of(y.repeat(counts), p.repeat(counts))


def test_counted_models_are_ranked_after_repair_as_their_rows_would_be():
    y, p = sample(3, 300, decimals=2)
    counts = np.random.default_rng(0).integers(1, 4, 300)
    counted = cl.analyze(y, {"a": p, "b": p**2}, sample_weight=counts, weights_are_counts=True)
    for standing in counted.to_dict()["ranking"]["repaired"]["standings"]:
        held_out = counted.models[standing["model"]].methods["blend"].brier
        assert standing["brier"] == pytest.approx(held_out)


def test_a_repair_is_never_judged_on_its_own_rows():
    rng = np.random.default_rng(4)
    y, p = rng.integers(0, 2, 400), rng.random(400)
    repaired = np.full(400, np.nan)
    for fold in study_of(y, p).folds:
        held = np.isin(p, fold.test.score)
        repaired[held] = cl.Isotonic().fit(p[~held], y[~held]).predict(p[held])
    found = model_of(y, p)["isotonic"]
    assert found["brier"] == pytest.approx(cl.brier_score(y, repaired))
    assert found["ece"] == pytest.approx(cl.ece(y, repaired))


@pytest.mark.parametrize("rows", [900, 450_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_row_knows_its_fold_and_its_held_out_probability(rows, weighted):
    y, p = sample(4, rows, decimals=2)
    weight = np.random.default_rng(0).random(rows) if weighted else None
    study = study_of(y, p, weight, importance=True)
    for index, fold in enumerate(study.folds):
        own = study.rows.table("model", study.plan.fold == index).pooled()
        np.testing.assert_allclose([own.positive, own.total], [fold.test.positive, fold.test.total])
    by_row = cl.brier_score(y, study.row_probabilities("isotonic"), sample_weight=weight)
    assert by_row == pytest.approx(study.unbinned_scores("isotonic")["brier"])


def test_refitting_widens_most_where_the_repair_is_all_noise():
    def factor(temperature, **options):
        y, p = sample(9, rows=2000, temperature=temperature)
        return study_of(y, p, **options).inflation("isotonic")

    assert factor(1.0, calibration=np.arange(2000) < 1000) == 1
    assert 1 < factor(4.0) < 1.1 < 1.25 < factor(1.0) <= math.sqrt(2)


def test_a_split_fits_on_one_side_and_judges_on_the_other():
    y, p = sample(5, 2000)
    fit = np.arange(2000) < 700
    model = model_of(y, p, calibration=fit)
    assert model["rows"] == 1300
    for name, kind in {"temperature": cl.Temperature, "isotonic": cl.Isotonic}.items():
        repaired = kind().fit(p[fit], y[fit]).predict(p[~fit])
        assert model[name]["brier"] == pytest.approx(cl.brier_score(y[~fit], repaired))
        assert model[name]["auc"] == pytest.approx(cl.auc(y[~fit], repaired))
        assert model[name]["ece"] == pytest.approx(cl.ece(y[~fit], repaired))


def test_the_saved_repair_ignores_the_test_rows():
    y, p = sample(6, 3000)
    fit = np.arange(3000) < 1500
    flipped = np.where(fit, y, 1 - y)
    first, second = (
        cl.analyze(each, p, calibration=fit).calibrator("blend") for each in (y, flipped)
    )
    assert (first.predict(p) == second.predict(p)).all()


@pytest.mark.parametrize("decimals", [None, 3])
def test_cross_fitted_terms_add_up_and_temperature_keeps_auc(decimals):
    model = model_of(*sample(7, 3000, decimals))
    assert model["temperature"]["auc"] == model["raw"]["auc"]
    for method in ("raw", "temperature", "isotonic", "venn_abers"):
        found = model[method]
        assert found["rel"] - found["res"] + found["unc"] == pytest.approx(found["brier"])
        assert found["mcb"] - found["dsc"] + found["unc"] == pytest.approx(found["brier"])
        assert min(found["rel"], found["res"], found["mcb"], found["dsc"]) >= 0


@pytest.mark.parametrize("logits", [False, True])
def test_runs_stand_in_for_many_distinct_scores(logits):
    y, p = sample(8, 150_000)
    given = np.log(p / (1 - p)) if logits else np.where(p < 0.001, 0, p)
    table = score_table(y, given, logits=logits).pooled()
    runs, _ = coarsened(table)
    assert len(runs) < 50_000
    assert (runs.weight, runs.positives) == (table.weight, table.positives)
    assert runs.given[0] == table.given[0]
    exact, close = (cl.Temperature().fit_table(each).temperature_ for each in (table, runs))
    assert close == pytest.approx(exact, abs=1e-5)
    scores = study_of(y, given, logits=logits).unbinned_scores("isotonic")
    assert scores["rel"] - scores["res"] + scores["unc"] == pytest.approx(scores["brier"], abs=1e-5)


def test_saturated_logits_keep_their_order():
    model = model_of([0] * 20 + [1] * 20, 40 + np.arange(40), logits=True)
    assert model["raw"]["auc"] == model["temperature"]["auc"] == 1


@pytest.mark.parametrize(
    ("rows", "temperature", "status", "words"),
    [
        (12, 1, "too_few", "A repair needs at least 10"),
        (300, 1, "no_evidence", "cannot rule out"),
        (40_000, 1, "well_calibrated", "Leave it as it is"),
        (200_000, 1.05, "slightly_miscalibrated", "too little to matter"),
        (5000, 2, "miscalibrated", "too extreme"),
        (5000, 0.5, "miscalibrated", "too timid"),
    ],
)
def test_verdicts(rows, temperature, status, words):
    verdict = cl.analyze(*sample(9, rows, decimals=3, temperature=temperature)).verdict
    assert verdict.status == status
    assert words in str(verdict)


@pytest.mark.parametrize(
    ("y", "p"),
    [
        ([1], [0.3]),
        ([1] * 50, [0.9] * 50),
        ([0] * 50, [0.0] * 50),
        ([0, 1] * 30, [0.5] * 60),
        ([0, 1] * 30, [0.0, 1.0] * 30),
        ([0, 1] * 30, [1.0, 0.0] * 30),
        ([0, 1] * 30, [1e-300, 5e-324] * 30),
        ([0] * 30 + [1] * 30, np.linspace(0.99, 0.01, 60)),
    ],
)
@pytest.mark.parametrize(
    "view", [{}, {"diagram": "corp", "axis": "logit"}, {"diagram": "smooth", "axis": "zoom"}]
)
def test_degenerate_inputs_give_a_whole_report(y, p, view):
    report = cl.analyze(y, p, **view)
    raw = json.loads(report.to_json())["models"]["model"]["raw"]
    assert raw["brier"] == pytest.approx(cl.brier_score(y, p))
    assert (raw["auc"] is None) == math.isnan(cl.auc(y, p))
    for shown in (report.to_text(), report.to_html()):
        assert " nan" not in shown
        assert ">nan" not in shown
