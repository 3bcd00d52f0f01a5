import json
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import caliblab as cl
from caliblab.analysis.findings import findings_of
from caliblab.analysis.findings.finding import Kind
from caliblab.analysis.models import Analysis
from caliblab.analysis.multiclass.decisions import abstaining_curves
from caliblab.analysis.settings import Costs
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.cli import main
from caliblab.multiclass.decisions import multiclass_decide
from caliblab.multiclass.inputs import multiclass_predictions
from caliblab.multiclass.scores import multiclass_scores, top_label
from multiclass_support import logit_sample, matrix_sample, softmax
from support import shared_file

KEYS = "ece", "mce", "brier", "log_loss", "auc", "mcb", "dsc", "unc"


def model_of(*data, **options):
    return cl.analyze(*data, **options).models["model"]


def numbers(model):
    return [getattr(found, key) for found in model.methods.values() for key in KEYS]


def test_a_split_fits_on_one_part_and_judges_the_other():
    labels, matrix = matrix_sample(0, rows=1500)
    fit, weight = np.arange(1500) < 700, np.arange(1500) % 3
    costs = "0 1 1 1; 4 0 1 1; 1 1 0 1; 1 2 1 0"
    options = {"cost_matrix": costs, "abstain_cost": "0.5", "sample_weight": weight}
    model = model_of(labels, matrix, calibration=fit, **options)
    y, test, weighted = labels[~fit], matrix[~fit], {"sample_weight": weight[~fit]}
    assert model.rows == np.count_nonzero(weight[~fit])
    repaired = {
        method: kind().fit(matrix[fit], labels[fit], weight[fit]).predict(test)
        for method, kind in MATRIX_CALIBRATORS.items()
    }
    for method, p in ({"raw": test} | repaired).items():
        found = model.methods[method]
        parts = [cl.corp(y == k, p[:, k], **weighted) for k in range(4)]
        aucs = [metrics.roc_auc_score(y == k, p[:, k], **weighted) for k in range(4)]
        decision = multiclass_decide(y, p, costs=costs, abstain_cost=0.5, **weighted)
        assert found.brier == pytest.approx(metrics.brier_score_loss(y, p, **weighted))
        assert found.log_loss == pytest.approx(metrics.log_loss(y, p, **weighted))
        assert found.ece == pytest.approx(cl.ece(*top_label(y, p), **weighted))
        assert found.auc == pytest.approx(np.mean(aucs))
        assert found.mcb == pytest.approx(sum(part.miscalibration for part in parts))
        assert found.dsc == pytest.approx(sum(part.discrimination for part in parts))
        assert found.decision.observed_cost == pytest.approx(decision.observed_cost)
        macro = metrics.f1_score(y, p.argmax(axis=1), average="macro", **weighted)
        assert found.measure["macro"] == pytest.approx(macro)
    assert model.classes["2"].ece == pytest.approx(cl.ece(y == 2, test[:, 2], **weighted))


def test_cross_fitting_never_judges_a_row_by_its_own_fit():
    labels, matrix = matrix_sample(1)
    data = multiclass_predictions(labels, matrix)
    plan, repaired = Analysis(data).study().plan, np.full(matrix.shape, np.nan)
    for fold in range(len(plan)):
        train, test = plan.train(fold), plan.test(fold)
        assert sorted([*train, *test]) == list(range(600))
        fitted = MATRIX_CALIBRATORS["isotonic"]().fit(matrix[train], labels[train])
        repaired[test] = fitted.predict(matrix[test])
    found = model_of(labels, matrix).methods["isotonic"]
    assert found.log_loss == pytest.approx(multiclass_scores(labels, repaired).log_loss)
    assert found.brier == pytest.approx(found.mcb - found.dsc + found.unc)


def test_the_order_of_rows_and_columns_is_irrelevant_and_the_seed_is_not():
    labels, matrix = matrix_sample(2)
    rows, columns = np.random.default_rng(0).permutation(600), [2, 0, 3, 1]
    model = model_of(labels, matrix)
    moved = model_of(labels[rows], matrix[rows][:, columns], classes=columns)
    assert numbers(model_of(labels[rows], matrix[rows])) == pytest.approx(numbers(model))
    for method, change in model.recommendation.log_loss_changes.items():
        assert vars(moved.recommendation.log_loss_changes[method]) == pytest.approx(vars(change))
    assert numbers(model_of(labels, matrix, seed=1)) != pytest.approx(numbers(model))


def test_logits_give_the_report_of_their_softmax():
    labels, logits = logit_sample(3)
    split = np.arange(600) < 300
    found = model_of(labels, logits + 900, logits=True, calibration=split)
    assert numbers(found) == pytest.approx(
        numbers(model_of(labels, softmax(logits), calibration=split))
    )


def test_the_verdict_tells_an_overconfident_model_from_a_calibrated_one():
    bad = model_of(*matrix_sample(4, rows=4000, temperature=2))
    assert (bad.verdict.status, bad.verdict.repair) == ("miscalibrated", "blend")
    assert bad.methods["temperature"].parameters["T"] == pytest.approx(2, abs=0.1)
    assert bad.methods["temperature"].accuracy == bad.raw.accuracy
    good = model_of(*matrix_sample(4, rows=20_000, temperature=1))
    assert (good.verdict.status, good.verdict.repair) == ("well_calibrated", "raw")


def test_testing_every_class_of_a_calibrated_model_seldom_raises_an_alarm():
    samples = (matrix_sample(seed, rows=400, classes=6, temperature=1) for seed in range(100))
    studies = (Analysis(multiclass_predictions(*sample)).study() for sample in samples)
    assert sum(findings_of(study).about(Kind.CLASS)[0].miscalibrated for study in studies) <= 8


def test_a_wrong_class_overturns_a_calibrated_top_label():
    labels = np.repeat([0, 1, 2], [600, 100, 300])
    verdict = model_of(labels, np.tile([0.6, 0.3, 0.1], (1000, 1))).verdict
    assert verdict.finding.p_value > 0.5
    assert verdict.status == "miscalibrated"
    assert re.search(
        "“1”, .* too high: they average 30.0%|“2”, .* too low: they average 10.0%", str(verdict)
    )


def test_groups_are_judged_on_the_top_label():
    labels, matrix = matrix_sample(5, rows=6000, temperature=1)
    groups = np.array(["east", "west", "north"])[np.arange(6000) % 3]
    labels[1::6] = (labels[1::6] + 1) % 4
    report = cl.analyze(labels, matrix, groups=groups)
    assert report.models["model"].groups.standout.name == "west"
    assert "is “west”" in str(report.verdict)
    assert 'id="subgroups"' in report.to_html()


@pytest.mark.parametrize(
    ("labels", "matrix"),
    [
        ([1], [[0.2, 0.5, 0.3]]),
        ([0, 1, 2] * 20, np.tile(np.eye(3), (20, 1))),
        ([0] * 60, np.tile(np.eye(3), (20, 1))),
        ([0, 1, 2] * 20, np.full((60, 3), 0.333)),
        matrix_sample(6, rows=80, classes=200),
    ],
)
def test_odd_input_gives_a_whole_report(labels, matrix):
    report = cl.analyze(labels, matrix, abstain_cost="0", chapters="all")
    raw = json.loads(report.to_json())["models"]["model"]["raw"]
    assert raw["brier"] == pytest.approx(multiclass_scores(labels, matrix).brier)
    assert (raw["auc"] is None) == (len(set(labels)) == 1)
    assert 'id="measures"' in report.to_html()


@pytest.mark.parametrize("counts", [False, True])
def test_cross_fitting_ignores_rows_of_weight_zero(counts):
    labels, matrix = matrix_sample(11)
    weight = np.arange(600) % 4
    kept, options = weight > 0, {"weights_are_counts": counts}
    whole = model_of(labels, matrix, sample_weight=weight, **options)
    part = model_of(labels[kept], matrix[kept], sample_weight=weight[kept], **options)
    assert numbers(whole) == pytest.approx(numbers(part))
    assert whole.rows == (900 if counts else 450)


def test_the_abstaining_curve_passes_through_each_decision():
    study = Analysis(multiclass_predictions(*matrix_sample(7))).study()
    prices, curves = abstaining_curves(study, study.methods, "1 -> *: 3")
    for at in (0, 30, 100):
        decision = study.decision("isotonic", Costs(1, 5, "1 -> *: 3", str(prices[at])))
        assert curves["isotonic"][at] == pytest.approx(decision.observed_cost)


@pytest.mark.parametrize(
    "setting", [{"cost_matrix": "0 1"}, {"abstain_cost": "-1"}, {"class_name": "unknown"}]
)
def test_a_bad_setting_is_refused(setting):
    with pytest.raises(ValueError, match="got"):
        cl.analyze(*matrix_sample(8), **setting)


def test_a_large_matrix_is_never_held_more_than_once_besides(monkeypatch):
    # The fixed-size buffers shrink with the matrix, so that a small one stands for a large one.
    monkeypatch.setattr("caliblab.analysis.multiclass.study._MOST_FLOAT64_ENTRIES", 0)
    monkeypatch.setattr("caliblab.analysis.multiclass.study._BATCH_ENTRIES", 200_000)
    monkeypatch.setattr("caliblab.calibrators.matrix.temperature._KEPT_CELLS", 100_000)
    labels, logits = logit_sample(9, rows=20_000, classes=250)
    logits, analyze = logits.astype(np.float32), cl.analyze
    tracemalloc.start()
    analyze(labels, logits, logits=True, calibration=np.arange(20_000) < 2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * logits.nbytes


def reported(capsys, *arguments):
    assert main(["report", *map(str, arguments), "--json"]) == 0
    (model,) = json.loads(capsys.readouterr().out)["models"].values()
    assert all(key in model[method] for method in MATRIX_CALIBRATORS for key in KEYS)
    return model


def test_fit_apply_and_check_match_columns_by_name(tmp_path, monkeypatch):
    labels, matrix = matrix_sample(10)
    names = ["low", "mid", "high", "extreme"]
    frame = pd.DataFrame(matrix, columns=names).assign(label=np.array(names)[labels])
    monkeypatch.chdir(tmp_path)
    frame.to_csv("old.csv", index=False)
    frame[sorted(names)].to_csv("new.csv", index=False)
    assert main(["fit", "old.csv", "--output", "repair.json"]) == 0
    assert main(["apply", "repair.json", "new.csv", "--output", "out.csv"]) == 0
    wanted = MATRIX_CALIBRATORS["blend"]().fit(matrix, labels).predict(matrix)
    added = pd.read_csv("out.csv").iloc[:, 4:]
    for name, column in zip(names, wanted.T, strict=True):
        np.testing.assert_allclose(added.filter(like=name).squeeze(), column, rtol=1e-6)
    check = ["check", "old.csv", "--max-ece", "0.08"]
    assert (main(check), main([*check, "--method", "temperature"])) == (1, 0)


def test_the_command_gives_the_published_values(capsys):
    hpc = reported(capsys, shared_file("forecasts/hpc_cv.csv"))["raw"]
    assert (hpc["log_loss"], hpc["brier"]) == pytest.approx((0.802137, 0.421679), abs=1e-6)
    files = (shared_file(f"forecasts/cifar10_{part}.npy") for part in ("probabilities", "labels"))
    cifar = reported(capsys, next(files), "--labels", next(files), "--bins", 15)["raw"]
    found = cifar["brier"], cifar["log_loss"], cifar["ece"]
    assert found == pytest.approx((0.109952, 0.249171, 0.032588), abs=1e-6)


def test_with_very_many_classes_a_faulty_one_is_found_and_isotonic_waits_to_be_named():
    labels, logits = logit_sample(0, rows=4000, classes=101, temperature=1)
    logits[:, 7] += 2
    report, own = cl.analyze(labels, logits, logits=True), softmax(logits)[:, 7]
    model = report.models["model"]
    assert list(model.methods) == ["raw", "temperature", "blend"]
    assert report.calibrator("isotonic").name == "isotonic"
    found = model.classes["7"].finding
    assert (found.miscalibrated, found.mean_probability) == (True, pytest.approx(own.mean()))
    exact = cl.calibration_test(labels == 7, own).p_value
    assert np.log(found.p_value) == pytest.approx(np.log(exact), rel=0.05)
