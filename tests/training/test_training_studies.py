import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest

import caliblab as cl
from caliblab.metrics.ambiguity_spread import mean_entropy, mean_margin
from caliblab.training import protocol
from caliblab.training.command import main
from caliblab.training.comparison import compare_on_folds, paired_test
from caliblab.training.models import SEED, TEST_SHARE, fit_and_score
from support import shared_file

# AA_PR, AA_F1, AA_Mass at 0.1 and AUC, from Maleki (2026).
PUBLISHED = {
    ("heart", "lr"): (0.4802, 0.4079, 0.0815, 0.8971),
    ("heart", "rf"): (0.4715, 0.4066, 0.1087, 0.9229),
    ("heart", "xgb"): (0.3716, 0.2847, 0.0217, 0.9230),
    ("readmissions", "lr"): (0.9666, 1, 0.5258, 0.6459),
    ("readmissions", "rf"): (0.9584, 1, 0.4660, 0.6353),
    ("readmissions", "xgb"): (0.9515, 0.9975, 0.3762, 0.6321),
}
PUBLISHED_LOGISTIC = {
    "heart.csv": PUBLISHED["heart", "lr"],
    "UCI_Credit_Card.csv": (0.9717, 1, 0.0960, 0.7076),
    "hospital_readmissions.csv": PUBLISHED["readmissions", "lr"],
    "nsl_kdd_dataset.csv": (0.5973, 0.6252, 0, 0.4965),
}


def published_measures(y, p):
    areas = cl.compute_AAPR(y, p, rule="trapezoid"), cl.compute_AAF1(y, p, rule="trapezoid")
    return (*areas, cl.compute_AAMass(y, p), cl.auc(y, p))


@pytest.mark.parametrize(("name", "model"), PUBLISHED)
def test_published_table_from_predictions(name, model):
    rows = pd.read_csv(shared_file(f"ambiguity/predictions_{name}.csv"))
    found = published_measures(rows["label"], rows[model])
    assert found == pytest.approx(PUBLISHED[name, model], abs=5e-5)


def test_published_baselines():
    rows = pd.read_csv(shared_file("ambiguity/predictions_heart.csv"))
    assert mean_entropy(rows["label"], rows["lr"]) == pytest.approx(0.3510, abs=5e-5)
    assert mean_margin(rows["label"], rows["lr"]) == pytest.approx(0.2932, abs=5e-5)


@pytest.mark.parametrize("name", PUBLISHED_LOGISTIC)
def test_published_table_from_the_raw_files(name):
    data = protocol.load_protocol_file(shared_file(f"ambiguity/{name}"))
    train, test = data.split(TEST_SHARE, SEED)
    models = {"model": protocol.protocol_models()["Logistic regression"]}
    found = published_measures(test.outcome, fit_and_score(models, train, test.features)["model"])
    assert found == pytest.approx(PUBLISHED_LOGISTIC[name], abs=1e-4)


def test_published_wilcoxon_on_heart():
    pytest.importorskip("xgboost")
    data = protocol.load_protocol_file(shared_file("ambiguity/heart.csv"))
    models = {name: protocol.protocol_models()[name] for name in ("Random forest", "XGBoost")}
    [comparison] = compare_on_folds(models, data, 10, 0.1)
    mass, auc = comparison.tests["AA_Mass"], comparison.tests["AUC"]
    found = mass.first_mean, mass.second_mean, mass.p_value
    assert found == pytest.approx((0.1013, 0.0392, 0.0039), abs=5e-5)
    assert mass.effect_size == 1
    assert auc.p_value == pytest.approx(0.16, abs=0.005)


def test_paired_test_by_hand():
    # Ranks 1, 2 and 4 are positive and 3 is negative; 5 of the 16 sign patterns are as extreme.
    test = paired_test(np.array([0.6, 0.7, 0.2, 0.9, 0.5]), np.full(5, 0.5))
    assert (test.p_value, test.effect_size) == pytest.approx((2 * 5 / 16, (7 - 3) / 10))


def test_identical_models_have_no_test():
    test = paired_test(np.array([0.1 + 0.2, 0.5]), np.array([0.3, 0.5]))
    assert math.isnan(test.p_value)
    assert math.isnan(test.effect_size)


def test_mixtures_span_the_range_and_hold_a_pair_that_auc_cannot_part(tmp_path, capsys):
    out = tmp_path / "mixtures.json"
    assert main(["--mixtures", "--out", str(out), "--folds", "3"]) == 0
    assert "Wilcoxon" in capsys.readouterr().out
    test = json.loads(out.read_text())["test"]
    aucs = [cl.auc(test["labels"], p) for p in test["probabilities"].values()]
    masses = [cl.compute_AAMass(test["labels"], p) for p in test["probabilities"].values()]
    assert aucs[0] > 0.99 > 0.65 > aucs[-1]
    assert masses[0] < 0.02 < 0.6 < masses[-1]
    assert aucs[2:4] == pytest.approx([0.92, 0.92], abs=1e-4)
    assert masses[2:4] == pytest.approx([0.1, 0.4], abs=0.01)


def test_the_protocol_reports_its_ablation_without_xgboost(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(protocol, "find_spec", lambda name: None)
    quick = {"Logistic regression": protocol.shared_models()["Logistic regression"]}
    monkeypatch.setattr(protocol, "shared_models", lambda: quick)
    shutil.copy(shared_file("ambiguity/heart.csv"), tmp_path)
    out = tmp_path / "report.html"
    assert main(["--protocol", str(tmp_path), "--out", str(out)]) == 0
    printed, page = capsys.readouterr().out, out.read_text()
    for text in printed, page:
        for expected in (
            "Platt",
            "Isotonic",
            "0.4802",
            "0.3510",
            "0.2932",
            "XGBoost is not installed",
        ):
            assert expected in text
    assert page.count('class="plot"') == 3


def test_a_folder_without_the_files_says_which_are_wanted(tmp_path, capsys):
    assert main(["--protocol", str(tmp_path)]) == 2
    assert "heart.csv" in capsys.readouterr().err
