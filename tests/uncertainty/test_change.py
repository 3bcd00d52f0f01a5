import numpy as np
import pytest

from caliblab.data.arrays import sigmoid
from caliblab.data.table import ScoreTable, table_of_rows
from caliblab.uncertainty.break_search import Series, _Model
from caliblab.uncertainty.change import change_test, steady_residuals

pytestmark = pytest.mark.wasm


def world(seed, truth=lambda logit, day: logit, rows=12_000, drift=0.0):
    rng = np.random.default_rng(seed)
    day = rng.integers(0, 600, rows).astype(float)
    logit = rng.normal(-1, 1.3, rows) + drift * (day / 600 - 0.5)
    return sigmoid(logit), rng.random(rows) < sigmoid(truth(logit, day)), day


def change_in(score, outcome, time, cluster=None):
    return change_test(table_of_rows(score, outcome), time, cluster)


@pytest.mark.parametrize(
    "truth",
    [lambda x, day: x + 0.7 * (day >= 400), lambda x, day: np.where(day >= 400, 0.5 * x - 0.3, x)],
    ids=["shift", "slope"],
)
def test_a_sudden_change_is_found_and_dated(truth):
    change = change_in(*world(0, truth))
    assert change.p_value < 0.005
    assert not change.gradual
    assert change.recent == change.onset == pytest.approx(400, abs=15)
    assert 300 < change.earliest <= 400 <= change.latest < 500


def test_a_drift_is_dated_from_its_start_and_its_recent_rows_come_later():
    change = change_in(*world(1, lambda x, day: x + (day - 300).clip(0) / 200, rows=40_000))
    assert change.found
    assert change.gradual
    assert change.onset == pytest.approx(300, abs=45)
    assert change.recent > 380


def test_a_steady_fault_is_no_change_even_as_the_scores_move():
    def bent(logit, day):
        return 0.5 * logit + np.sin(1.5 * logit)

    assert not any(change_in(*world(seed, bent, 60_000, drift=3)).found for seed in range(3))


def test_shocks_that_pass_are_no_change():
    def shocked(seed):
        shocks = np.random.default_rng(seed).normal(0, 0.5, 21)
        monthly = shocks[1:] + 0.5 * shocks[:-1]
        return change_in(*world(seed, lambda x, day: x + monthly[day.astype(int) // 30]))

    assert sum(shocked(seed).found for seed in range(12)) <= 2


def test_shocks_may_dwarf_the_noise_of_the_rows():
    rates = np.random.default_rng(0).uniform(0.2, 0.4, (12, 8))
    tables = (ScoreTable(np.full(8, 0.3), 1e9 * rate, np.full(8, 1e9)) for rate in rates)
    assert sum(change_test(table, np.arange(8.0)).found for table in tables) <= 1


def test_patients_who_stay_for_months_are_no_change():
    def alarms(clustered):
        found = 0
        for seed in range(8):
            score, outcome, day = (column.repeat(60) for column in world(seed, rows=60))
            day += np.random.default_rng(seed).integers(0, 200, len(day))
            found += change_in(
                score, outcome, day, np.arange(60).repeat(60) if clustered else None
            ).found
        return found

    assert alarms(clustered=True) == 0
    assert alarms(clustered=False) >= 2


def test_order_counts_and_the_kind_of_time_change_nothing():
    score, outcome, day = world(2, lambda x, day: x + 0.25 * (day >= 300), rows=6_000)
    score = score.round(1)
    expected = change_in(score, outcome, day)
    assert 0.001 < expected.p_value < 0.9
    assert change_in(score[::-1], outcome[::-1], day[::-1]) == expected
    (days, scores), code = np.unique([day, score], axis=1, return_inverse=True)
    counted = ScoreTable(
        scores, np.bincount(code.ravel(), outcome), np.bincount(code.ravel()) * 1.0
    )
    assert change_test(counted, days) == expected
    dated = change_in(score, outcome, day.astype(np.int64).astype("M8[D]").astype("M8[s]"))
    assert dated.p_value == expected.p_value
    assert dated.recent == np.datetime64(int(expected.recent), "D")


def test_the_scale_of_importance_weights_changes_nothing():
    score, outcome, day = world(3)
    weight = np.random.default_rng(3).lognormal(0, 1, len(day))
    small, large = (table_of_rows(score, outcome, weight * k, importance=True) for k in (1e-9, 1e9))
    assert change_test(small, day) == change_test(large, day)


@pytest.mark.parametrize("scores", [lambda p: 0 * p + 0.3, np.round, np.zeros_like])
def test_constant_and_certain_scores_can_be_tested(scores):
    score, outcome, day = world(4, lambda x, day: x + 1.0 * (day >= 400))
    assert change_in(scores(score), outcome, day).recent == pytest.approx(400, abs=15)


def test_too_little_is_withheld_with_the_reason():
    score, outcome, day = world(5)
    assert "40 rows of each class" in change_in(score[:80], outcome[:80], day[:80]).withheld
    few = change_in(score, outcome, day // 200)
    assert "5 different times" in few.withheld
    assert not few.found


def test_a_break_gains_what_generalised_least_squares_says():
    rng = np.random.default_rng(6)
    values, step = rng.normal(size=8), (np.arange(8) >= 5) * 1.0
    model = _Model(Series(np.arange(8), values, np.diag(rng.uniform(1, 2, 8))), step[:, None])
    steady, broken = model.deviances(values[:, None])

    def squares(root, *columns):
        design, target = np.linalg.solve(root, np.transpose(columns)), np.linalg.solve(root, values)
        return np.linalg.lstsq(design, target)[1][0]

    gains = [squares(root, np.ones(8)) - squares(root, np.ones(8), step) for root in model.roots]
    assert broken[0, 0] == pytest.approx(min(steady[:, 0] - gains))


def test_undersampled_rows_have_the_residual_variance_that_their_weights_give():
    score, outcome, _ = world(0, rows=60_000)
    kept = outcome | (np.arange(len(score)) % 10 == 0)
    weight = np.where(outcome, 1.0, 10.0)[kept]
    rows = steady_residuals(table_of_rows(score[kept], outcome[kept], weight, importance=True))
    assert rows.variance.sum() == pytest.approx((rows.residual**2).sum(), rel=0.03)
