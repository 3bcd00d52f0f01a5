"""The gate, as a function and as a command."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from caliblab import analyze
from caliblab.gate import LIMITS, check
from support import ROOT, sample

Y, P = sample(0, 6000, temperature=1, prevalence_shift=0)
REGION = np.where(np.arange(len(Y)) % 2, "north", "south")
# Right on the whole, and wrong in each region.
REGIONAL = (np.random.default_rng(1).random(len(Y)) < np.where(REGION == "north", 0.6, 0.4)) * 1
NEAR_HALF = 0.495 + P / 100


@pytest.fixture
def checked(command):
    def run(flags="", **columns):
        pd.DataFrame({"y": Y, "p": P} | columns).to_csv("data.csv", index=False)
        status, output, errors = command("check", "data.csv", "--json", *flags.split())
        return status, json.loads(output)["conditions"] if output else errors

    return run


def test_the_json_of_version_1_keeps_its_fields(command):
    stored = json.loads((ROOT / "tests/fixtures/check_v1.json").read_text())
    pd.DataFrame({"y": Y, "p": P}).to_csv("data.csv", index=False)
    found = json.loads(command("check", "data.csv", "--json")[1])
    assert found["version"] == stored["version"]
    assert stored.keys() <= found.keys()
    assert stored["conditions"][0].keys() <= found["conditions"][0].keys()


def test_a_fraud_model_five_times_too_low_fails_though_its_ece_is_small(checked):
    rng = np.random.default_rng(0)
    true = rng.beta(0.5, 50, 20_000)
    fraud = {"y": (rng.random(len(true)) < true) * 1, "p": true / 5}
    assert checked("--max-ece 0.03", **fraud)[0] == 0
    assert checked(**fraud)[0] == checked("--max-ece 0.03 --verdict", **fraud)[0] == 1
    status, (condition,) = checked("--max-oe-ratio 1.25", **fraud)
    assert (status, condition["found"]) == (1, pytest.approx(fraud["y"].sum() / fraud["p"].sum()))
    assert "would fail" in repr(check(fraud["y"], fraud["p"], max_ece=0.03))


def test_a_calibrated_model_passes(checked):
    assert checked()[0] == 0
    assert check(Y, P, verdict=True, min_slope=0.9, max_slope=1.1, min_oe_ratio=0.9)


def test_the_function_raises_so_that_a_forgotten_assert_hides_nothing():
    with pytest.raises(AssertionError, match="too low"):
        check(Y, P / 2)
    with pytest.raises(AssertionError, match="Too few events"):
        check([0, 1, 1], [0.2, 0.7, 0.9])


def test_the_slope_is_that_of_a_logistic_regression():
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(np.log(P / (1 - P))[:, None], Y)
    (condition,) = check(Y, P, max_slope=2).conditions
    assert condition.found == pytest.approx(fit.coef_[0, 0], rel=1e-5)


def test_a_faulty_group_fails_the_verdict_and_the_limits(checked):
    columns = {"y": REGIONAL, "p": NEAR_HALF, "region": REGION}
    assert checked(**columns)[0] == checked("--max-oe-ratio 1.1", **columns)[0] == 0
    assert checked("--group region", **columns)[0] == 1
    status, conditions = checked("--group region --max-oe-ratio 1.1", **columns)
    assert (status, [c["group"] for c in conditions if not c["kept"]]) == (1, ["north"])


@pytest.mark.parametrize("name", sorted(LIMITS.keys() - {"min_rows"}))
def test_a_group_has_the_figures_of_its_own_rows(name):
    limit = {name: 0 if name.startswith("min") else LIMITS[name].highest}
    north = REGION == "north"
    by_group = {c.group: c.found for c in check(analyze(Y, P, groups=REGION), **limit).conditions}
    (alone,) = check(Y[north], P[north], **limit).conditions
    assert by_group["north"] == pytest.approx(alone.found)
    assert name != "max_brier" or alone.found == pytest.approx(brier_score_loss(Y[north], P[north]))


def test_limits_for_groups_do_not_pass_when_no_group_can_be_judged():
    with pytest.raises(AssertionError, match="No group is large enough"):
        check(analyze(Y[:300], P[:300], groups=np.arange(300) // 10), max_ece=1)


@pytest.mark.parametrize("named", ["", "--y-prob p p_new"])
@pytest.mark.parametrize(
    "new",
    [
        np.nan,
        0,
        0.3,
        (P * 100).round(1),
        (P * 100).round(),
        np.where(np.arange(len(P)) % 3, np.nan, P),
    ],
    ids=["empty", "zero", "constant", "percent", "whole percent", "mostly missing"],
)
def test_a_broken_model_beside_a_sound_one_never_passes(checked, new, named):
    assert checked(f"--max-brier 1 {named}", p_new=new)[0] in (1, 2)
    assert checked(f"--max-brier 1 {named}", p_new=P**1.1)[0] == 0


@pytest.mark.parametrize("new", [(P * 100).round(1), (P * 100).round()])
@pytest.mark.parametrize("old", ["xgb", "p"])
def test_a_model_in_percent_never_passes_whatever_it_is_called(command, old, new):
    pd.DataFrame({"y": Y, old: P, "lgbm": new}).to_csv("a.csv", index=False)
    assert command("check", "a.csv")[0] == 1
    assert command("check", "a.csv", "--y-prob", old)[0] == 0


def test_a_feature_that_predicts_well_is_no_model(checked):
    assert checked(age=(60 + 35 * P).round(), visits=np.arange(len(P)) % 50)[0] == 0


def test_predictions_that_mostly_find_no_outcome_never_pass(command):
    pd.DataFrame({"id": range(len(P)), "p": P}).to_csv("p.csv", index=False)
    outcomes = pd.DataFrame({"id": range(len(P)), "y": Y * 1})
    for rows, flags, status in [
        (outcomes[:5900], [], 0),
        (outcomes[:4000], [], 1),
        (outcomes[:4000], ["--blank", "missing"], 0),
        (outcomes[:2000], [], 2),  # so few matches are a question
        (outcomes[:2000], ["--id", "id", "--labels-id", "id"], 1),
        (outcomes[outcomes.y == 1], ["--blank", "negative"], 0),
    ]:
        rows.to_csv("y.csv", index=False)
        assert command("check", "p.csv", "--labels", "y.csv", *flags)[0] == status


def test_the_function_takes_the_options_of_analyze():
    assert check(
        np.where(Y, "ill", "well"), np.c_[P, 1 - P], classes=["ill", "well"], positive="ill"
    )
    assert check(pd.DataFrame({"y": Y, "p": P}), y_true="y", y_prob="p", max_ece=0.1)
    with pytest.raises(AssertionError, match="north"):
        check(REGIONAL, NEAR_HALF, groups=REGION, max_oe_ratio=1.1)
    with pytest.raises(ValueError, match="groups= has no effect"):
        check(analyze(Y, P), groups=REGION)


def test_bins_need_a_limit_that_uses_them(checked):
    assert "no effect" in checked("--bins 5 --max-brier 1")[1]
    assert checked("--bins 5 --max-ece 1")[0] == 0


def test_pooled_models_are_not_taken_for_mostly_missing():
    frame = pl.LazyFrame({"y": Y, "a": P, "b": P.round(2), "c": P.round(3)})
    assert check(analyze(frame, y_true="y", y_prob=["a", "b", "c"]))
    gappy = frame.with_columns(c=pl.when(pl.col("c") > 0.8).then("c"))
    with pytest.raises(AssertionError, match="of 6,000 rows"):
        check(analyze(gappy, y_true="y", y_prob=["a", "b", "c"]))


def test_many_classes():
    rng = np.random.default_rng(0)
    true = rng.dirichlet([1, 1, 1], 3000)
    labels = (rng.random((3000, 1)) > true.cumsum(axis=1)).sum(axis=1)
    assert check(labels, true, verdict=True, max_brier=0.6, min_slope=0.8)
    with pytest.raises(AssertionError, match="too high"):
        check(labels, true**3 / (true**3).sum(axis=1, keepdims=True))
    with pytest.raises(AssertionError, match="constant"):
        check(labels, np.full_like(true, 1 / 3))
    with pytest.raises(ValueError, match="top label"):
        check(analyze(labels, true, groups=REGION[:3000]), max_brier=1)


def test_a_model_of_many_classes_that_is_mostly_missing_never_passes(command):
    true = np.random.default_rng(0).dirichlet([1, 1, 1], 900)
    rows = pd.DataFrame(true, columns=["p_a", "p_b", "p_c"]).assign(y=np.resize([*"abc"], 900))
    for missing, status in (100, 0), (600, 1):
        rows.loc[:missing, ["p_a", "p_b", "p_c"]] = np.nan
        rows.to_csv("many.csv", index=False)
        assert command("check", "many.csv", "--max-brier", "2")[0] == status


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_ece": 3}, "not in percent"),
        ({"max_ece": np.nan}, "must be a number"),
        ({"ece": 0.1}, "a limit must be one of"),
        ({"method": "isotonic"}, "by limits alone"),
    ],
)
def test_limits_that_mean_nothing_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        check(Y, P, **options)


def test_an_undefined_statistic_keeps_no_limit():
    with pytest.raises(AssertionError, match=r"min-auc 0 +undefined +FAILED"):
        check([1, 1], [0.7, 0.9], min_auc=0)


def test_a_cost_is_given_only_once(command):
    status, _, errors = command("check", "any.csv", "--cost-fn", 2, "--cost-fn", 3)
    assert (status, "may be given only once" in errors) == (2, True)
