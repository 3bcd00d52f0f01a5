"""The blends: near the truth where it is known, and safe on awkward rows."""

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.arrays import sigmoid
from caliblab.metrics.laplace import posterior
from caliblab.metrics.lbfgs import minimise
from multiclass_support import logit_sample, matrix_sample, softmax
from support import sample

pytestmark = pytest.mark.wasm

GRID = np.linspace(0.05, 0.95, 19)
TRUTHS = {
    "calibrated": lambda p: p,
    "shifted": lambda p: p / (3 - 2 * p),
    "timid": lambda p: p**2 / (p**2 + (1 - p) ** 2),
    "capped": lambda p: np.minimum(p, 0.6),
    "wavy": lambda p: p + 0.07 * np.sin(4 * np.pi * p),
}


@pytest.mark.parametrize("truth", TRUTHS.values(), ids=TRUTHS)
def test_with_many_rows_it_finds_any_rising_truth(truth):
    rng = np.random.default_rng(0)
    p = rng.random(100_000)
    fitted = cl.Blend().fit(p, rng.random(len(p)) < truth(p))
    assert fitted.predict(GRID) == pytest.approx(truth(GRID), abs=0.02)


def test_with_few_rows_it_moves_a_sound_model_less_than_platt():
    def moved(kind):
        fits = (kind().fit(*sample(seed, 40, temperature=1)[::-1]) for seed in range(20))
        return np.mean([(fitted.predict(GRID) - GRID) ** 2 for fitted in fits])

    assert moved(cl.Blend) < 0.6 * moved(cl.Platt)


def test_margins_on_a_small_scale_are_stretched_as_far_as_the_rows_ask():
    logit = np.random.default_rng(0).normal(0, 4, (30, 200))
    outcomes = np.random.default_rng(1).random(logit.shape) < sigmoid(logit)
    fits = (cl.Blend().fit(z / 6, y, logits=True) for z, y in zip(logit, outcomes, strict=True))
    found = np.mean([fitted.predict([-0.5, 0.5]) for fitted in fits], axis=0)
    assert found == pytest.approx(sigmoid(np.array([-3.0, 3])), abs=0.017)


@pytest.mark.parametrize("seed", range(60))
def test_on_awkward_rows_it_rises_strictly_between_0_and_1(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([1, 2, 9, 700])
    logit = rng.standard_cauchy(rows) * 10 ** rng.uniform(-9, 4) + rng.normal(0, 5) * (seed % 2)
    y = rng.random(rows) < sigmoid(rng.normal(0, 3) * np.sign(logit) + rng.normal(0, 3))
    weight, logits = 10 ** rng.uniform(-1, 1, rows) * 10 ** rng.uniform(-20, 20), seed % 3 == 0
    scores = logit if logits else sigmoid(logit).round(rng.choice([0, 1, 30]))
    fitted = cl.Blend().fit(scores, y, weight, logits=logits, weights_are_counts=seed % 5 < 2)
    new = [-700, -40, -3, 0, 3, 40, 700] if logits else [0, 1e-200, 1e-9, *GRID, 1 - 1e-9, 1]
    assert (np.diff(fitted.map_.log_odds(np.array(new), logits)) > 0).all()
    assert 0 < fitted.predict(new).min() <= fitted.predict(new).max() < 1


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(("shift", "slope"), [(0, 1), (-1, 1), (0, 0.6)])
def test_beyond_its_rows_it_carries_on_as_they_suggest(side, shift, slope):
    rng = np.random.default_rng(0)
    logit = rng.normal(0, 2, 60_000)
    logit = logit[side * logit < 1]
    outcomes = rng.random(len(logit)) < sigmoid(shift + slope * logit)
    beyond = side * np.array([3.0, 9, 20, 30])
    found = cl.Blend().fit(sigmoid(logit), outcomes).map_.log_odds(beyond, logits=True)
    assert found == pytest.approx(shift + slope * beyond, rel=0.25)


def undersampled(seed, one_in, spread=0.0):
    """Rare events in 200 groups, of which all positives and a few negatives are kept."""
    rng = np.random.default_rng(seed)
    groups, logit = rng.integers(200, size=60_000), rng.normal(-5.2, 1.2, 60_000)
    truth = sigmoid(logit + rng.normal(0, spread, 200)[groups])
    y, one_in = rng.random(len(truth)) < truth, np.resize(one_in, 200)[groups]
    kept, weight = y | (rng.random(len(y)) * one_in < 1), np.where(y, 1, one_in)
    fitted = cl.BlendByGroup().fit(sigmoid(logit[kept]), y[kept], weight[kept], groups=groups[kept])

    def loss(p):
        return -np.mean(truth * np.log(p) + (1 - truth) * np.log1p(-p))

    found = fitted.predict(sigmoid(logit), groups)
    return truth.sum() / found.sum(), loss(found) / loss(sigmoid(logit))


@pytest.mark.parametrize("one_in", [20, 100, [1, 10, 50]])
def test_undersampled_negatives_in_many_groups_do_no_harm(one_in):
    observed_to_expected, loss = np.mean([undersampled(seed, one_in) for seed in range(6)], axis=0)
    assert observed_to_expected == pytest.approx(1, abs=0.06)
    assert loss < 1.006


def test_faulty_groups_are_still_mended_under_such_weights():
    assert undersampled(0, 20, spread=1)[1] < 0.95


def test_heaps_at_exactly_0_and_1_get_their_own_rates():
    rates = {0: 0.03, 0.2: 0.1, 0.8: 0.85, 1: 0.9}
    y = np.concatenate([np.arange(1000) < 1000 * rate for rate in rates.values()])
    fitted = cl.Blend().fit(np.repeat(list(rates), 1000), y)
    assert fitted.predict(list(rates)) == pytest.approx(list(rates.values()), abs=0.004)


def test_a_reversed_ranking_gives_the_prevalence_and_says_so():
    y, p = sample(0, 3000)
    fitted = cl.Blend().fit(1 - p, y)
    assert fitted.predict(GRID) == pytest.approx(y.mean(), abs=0.01)
    assert "flat" in fitted.caveat()


@pytest.mark.parametrize(("kind", "draw"), [(cl.Blend, sample), (cl.MatrixBlend, matrix_sample)])
def test_counts_repeat_rows_and_importance_has_no_scale(kind, draw):
    y, p = draw(1)
    weight = np.arange(len(y)) % 3
    repeated = kind().fit(p.repeat(weight, axis=0)[::-1], y.repeat(weight)[::-1])
    counted = kind().fit(p, y, weight, weights_are_counts=True)
    np.testing.assert_allclose(counted.predict(p), repeated.predict(p), atol=1e-7)
    heavy = kind().fit(p, y, np.full(len(y), 1e6))
    np.testing.assert_allclose(heavy.predict(p), kind().fit(p, y).predict(p), atol=1e-7)
    assert (counted.origin_.rows, heavy.origin_.rows) == (weight.sum(), len(y))


def test_weights_that_undo_sampling_give_the_populations_rates():
    y, p = sample(2, 4000, temperature=1, prevalence_shift=0)
    fitted = cl.Blend().fit(p, y, np.where(y, 1, 200))
    truth = cl.PriorShift(source=0.5, target=1 / 201).predict(GRID[2:-2])
    assert fitted.predict(GRID[2:-2]) == pytest.approx(truth, rel=0.3)


def test_the_evidence_is_the_integral_of_the_likelihood():
    offset, positive, total = np.array([[-1.0, 2], [30, 70], [100, 80]])
    fit = posterior(np.ones((2, 1)), offset, positive, total, np.array([[1 / 0.5**2]]))
    shift, step = np.linspace(-3, 3, 6001, retstep=True)
    rate = sigmoid(offset + shift[:, None])
    density = (rate**positive * (1 - rate) ** (total - positive)).prod(axis=1)
    density *= np.exp(-2 * shift**2) / np.sqrt(2 * np.pi * 0.5**2)
    assert fit.mode[0] == pytest.approx(shift[density.argmax()], abs=2e-3)
    assert fit.log_evidence == pytest.approx(np.log(density.sum() * step), abs=0.01)


def test_lbfgs_finds_the_bottom_of_rosenbrocks_valley():
    def cost(point):
        x, y = point
        gradient = np.array([2 * (x - 1) - 400 * x * (y - x**2), 200 * (y - x**2)])
        return 1e4 * ((1 - x) ** 2 + 100 * (y - x**2) ** 2), 1e4 * gradient

    assert minimise(cost, np.zeros(2), lambda g: g / 1e6) == pytest.approx([1, 1], abs=2e-3)


def divergence(truth, found):
    return (truth * np.log(truth / found)).sum(axis=1).mean()


@pytest.mark.parametrize(("rows", "classes"), [(3000, 4), (12_000, 5), (6000, 40)])
def test_a_matrix_with_an_inflated_class_and_the_wrong_temperature(rows, classes):
    labels, logits = logit_sample(0, rows, classes)
    truth, given = softmax(logits / 1.8), logits + 3 * (np.arange(classes) == 1)
    found = cl.MatrixBlend().fit(given, labels, logits=True).predict(given)
    cooled = cl.SoftmaxTemperature().fit(given, labels, logits=True).predict(given)
    assert divergence(truth, found) < min(0.005, divergence(truth, cooled) / 10)
    assert found[:, 1].mean() == pytest.approx((labels == 1).mean(), rel=0.05)


def test_a_class_that_never_occurs_becomes_rare_but_not_impossible():
    labels, matrix = matrix_sample(1)
    absent = cl.MatrixBlend().fit(matrix[labels < 3], labels[labels < 3]).predict(matrix)[:, 3]
    assert absent.min() > 0
    assert absent[labels < 3].mean() < 0.015


def test_a_large_fit_ignores_the_order_of_its_rows():
    labels, matrix = matrix_sample(2, rows=11_000)
    matrix = matrix.round(2)
    forwards, backwards = (cl.MatrixBlend().fit(matrix[::way], labels[::way]) for way in (1, -1))
    np.testing.assert_allclose(forwards.predict(matrix), backwards.predict(matrix), atol=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_an_awkward_matrix_gives_probabilities_strictly_between_0_and_1(seed):
    rng = np.random.default_rng(seed)
    labels, logits = logit_sample(seed, rng.choice([1, 7, 300]), rng.choice([2, 3, 35]))
    logits *= rng.choice([0, -1, 1e-6, 1, 300, 1e30])
    scores = logits if seed % 2 else softmax(logits).astype(rng.choice(["f4", "f8"]))
    weight = np.full(len(labels), 10 ** rng.uniform(-9, 20))
    options = {"logits": bool(seed % 2), "weights_are_counts": seed % 3 == 0}
    fitted = cl.MatrixBlend().fit(scores, labels, weight, **options)
    found = fitted.predict(np.vstack([scores, np.eye(scores.shape[1], dtype=scores.dtype)]))
    assert 0 < found.min() <= found.max() < 1
    assert found.sum(axis=1) == pytest.approx(1)


def grouped(sizes, shifts, slopes=1):
    rng = np.random.default_rng(0)
    groups = np.arange(len(sizes)).repeat(sizes)
    logit = rng.normal(-0.5, 1.5, len(groups))
    truth = sigmoid(np.take(shifts, groups) + np.resize(slopes, len(sizes))[groups] * logit)
    return sigmoid(logit), rng.random(len(groups)) < truth, groups, truth


def test_each_large_group_is_repaired_and_a_tiny_one_stays_near_the_common_curve():
    p, y, groups, truth = grouped([5000, 5000, 5000, 2], [1, -1, 0, 3], [1, 1, 0.5, 1])
    fitted = cl.BlendByGroup().fit(p, y, groups=groups)
    assert np.abs(fitted.predict(p, groups) - truth)[groups < 3].mean() < 0.012
    common = cl.Blend().fit(p, y).predict(GRID)
    assert fitted.for_group("3").predict(GRID) == pytest.approx(common, abs=0.15)
    assert fitted.predict(GRID, ["unseen"] * 19).tolist() == common.tolist()
    assert fitted.predict(GRID, [1.0] * 19) == pytest.approx(fitted.for_group("1").predict(GRID))


def test_one_faulty_group_among_many_is_mended_and_the_rest_are_left_alone():
    p, y, groups, _ = grouped([300] * 40, [1.5] + [0] * 39)
    fitted = cl.BlendByGroup().fit(p, y, groups=groups)
    faulty, *sound = fitted.predict([0.5] * 40, range(40))
    assert faulty == pytest.approx(sigmoid(1.5), abs=0.06)
    assert np.std(sound) < 0.012


def test_groups_follow_their_rows_where_some_have_no_weight():
    p, y, groups, _ = grouped([400, 400, 5], [1, -1, 0])
    kept = (np.arange(805) % 4 > 0) & (groups < 2)
    weighted = cl.BlendByGroup().fit(p, y, kept, groups=groups)
    alone = cl.BlendByGroup().fit(p[kept], y[kept], groups=groups[kept])
    assert weighted.groups_ == ("0", "1")
    assert weighted.predict(p, groups) == pytest.approx(alone.predict(p, groups))


def test_a_repair_by_group_needs_the_groups():
    fitted = cl.BlendByGroup().fit([0.2, 0.8], [0, 1], groups=[None, None])
    with pytest.raises(ValueError, match="needs each row's group"):
        fitted.predict([0.5])
    with pytest.raises(ValueError, match="each of 2 scores needs a group, got 1"):
        fitted.predict([0.5, 0.5], ["a"])


@pytest.mark.parametrize("labels", [[1.0, 2.0], [1, 2], [" a", "b "]])
def test_a_reports_repair_knows_the_groups_as_they_were_given(labels):
    p, y, codes, _ = grouped([400, 400], [1, -1])
    groups = np.take(labels, codes)
    fitted = cl.analyze(y, p, groups=groups, by_group=True).calibrator()
    expected = cl.BlendByGroup().fit(p, y, groups=groups).predict(p, groups)
    assert fitted.predict(p, groups) == pytest.approx(expected)
    assert np.ptp(fitted.predict([0.5, 0.5], labels)) > 0.3
