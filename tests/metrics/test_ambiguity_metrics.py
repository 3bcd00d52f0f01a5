import math
from itertools import pairwise

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.table import score_table
from caliblab.decisions.referral import refer
from caliblab.metrics.ambiguity import f1_threshold, mass_of, random_f_area
from caliblab.metrics.ambiguity_spread import ambiguity_profile, mean_entropy, mean_margin
from support import sample

pytestmark = pytest.mark.wasm

Y, P = [0, 0, 1, 1, 0, 1], [0.1, 0.4, 0.6, 0.9, 0.5, 0.8]
MEASURES = [
    cl.compute_AAMass,
    cl.compute_AAPR,
    cl.compute_AAF1,
    f1_threshold,
    mean_entropy,
    mean_margin,
]


def awkward(seed):
    """A few weighted rows with ties, and often with scores of exactly 0 and 1."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(1, 30)
    y, p = rng.integers(0, 2, rows), rng.random(rows).round(rng.integers(0, 4))
    y[0] = 1
    return y, p, rng.integers(1, 5, rows) * (1.0 if seed % 2 else rng.random(rows))


def curves_at(y, p, weight, threshold, beta):
    """P·R and F, by counting."""
    flagged = p >= threshold
    hits = weight[flagged & (y == 1)].sum()
    if hits == 0:
        return np.zeros(2)
    precision, recall = hits / weight[flagged].sum(), hits / weight[y == 1].sum()
    product = precision * recall
    return np.array([product, (1 + beta**2) * product / (beta**2 * precision + recall)])


def brute_force(y, p, weight, beta, rule):
    area = np.zeros(2)
    for left, right in pairwise(sorted({0.0, 1.0, *p})):
        points = [(left + right) / 2] if rule == "exact" else [left, right]
        area += (right - left) * np.mean([curves_at(y, p, weight, t, beta) for t in points], axis=0)
    share = np.average(y, weights=weight)
    chance = (1 + beta**2) * share * (1 - beta**2 * share * math.log(1 + 1 / (beta**2 * share)))
    return ((1 - area) / (1 - np.array([share / 2, chance]))).clip(0, 1)


@pytest.mark.parametrize("rule", ["exact", "trapezoid"])
def test_areas_agree_with_brute_force(rule):
    for seed in range(150):
        y, p, weight = awkward(seed)
        beta = (0.25, 1.0, 3.0)[seed % 3]
        ours = (
            cl.compute_AAPR(y, p, rule=rule, sample_weight=weight),
            cl.compute_AAF1(y, p, beta=beta, rule=rule, sample_weight=weight),
        )
        assert ours == pytest.approx(brute_force(y, p, weight, beta, rule), abs=1e-12), seed


def test_best_threshold_agrees_with_brute_force():
    for seed in range(150):
        y, p, weight = awkward(seed)
        scores = {t: curves_at(y, p, weight, t, 1.0)[1] for t in p}
        best = min(t for t in scores if scores[t] > max(scores.values()) - 1e-13)
        assert f1_threshold(y, p, sample_weight=weight) == best, seed


def test_areas_carry_across_blocks():
    y, p = sample(0, rows=70_000)
    order = np.argsort(-p)
    hits, flagged = np.cumsum(y[order], dtype=float), np.arange(1.0, len(y) + 1)
    area = np.sum(-np.diff(p[order], append=0) * hits**2 / flagged / y.sum())
    assert cl.compute_AAPR(y, p) == pytest.approx((1 - area) / (1 - y.mean() / 2), rel=1e-10)
    assert f1_threshold(y, p) == p[order][np.argmax(hits / (flagged + y.sum()))]


def test_ordinary_case():
    assert cl.compute_AAPR(Y, P) == pytest.approx(0.571111, abs=1e-6)
    assert cl.compute_AAF1(Y, P) == pytest.approx(0.569116, abs=1e-6)
    assert cl.compute_AAPR(Y, P, rule="trapezoid") == pytest.approx(0.528889, abs=1e-6)
    assert cl.compute_AAF1(Y, P, rule="trapezoid") == pytest.approx(0.505399, abs=1e-6)
    assert cl.compute_AAMass(Y, P, 0.1) == cl.compute_AAMass(Y, P, 0.2) == 0.5
    assert cl.compute_AAPR(Y, P, 0.3) == cl.compute_AAPR(Y, P)


def test_only_the_exact_rule_gives_a_perfect_classifier_zero():
    y = [0, 0, 1, 1]
    assert cl.compute_AAPR(y, y) == cl.compute_AAF1(y, y) == 0
    assert cl.compute_AAPR(y, y, rule="trapezoid") == pytest.approx(1 / 3)


def test_no_decimal_edge_is_lost():
    assert cl.compute_AAMass([0, 1], [0.15, 0.85], 0.35) == 1
    for center in range(0, 1001, 37):
        for delta in range(1, 501, 7):
            ends = max(0, center - delta) / 1000, min(1000, center + delta) / 1000
            assert cl.get_interval(delta / 1000, center / 1000) == ends


def test_the_band_is_no_wider_than_it_says():
    assert cl.compute_AAMass([0, 1], np.nextafter([0.15, 0.85], [0, 1]), 0.35) == 0
    assert cl.compute_AAMass([0, 1], [1e-20, 1e-18], 1e-19, center=1e-20) == 0.5
    assert cl.interval_width(0.35) == 0.7


def test_mass_is_the_same_sorted_or_not_and_along_the_profile():
    y, p = sample(1, decimals=2)
    profile = ambiguity_profile(y, p, center=0.3)
    pooled = score_table(y, p).pooled()
    for delta, mass in zip(profile.delta, profile.mass, strict=True):
        counted = np.mean(np.abs(np.rint(100 * p) - 30) <= round(100 * delta))
        assert mass == counted == cl.compute_AAMass(y, p, delta, 0.3) == mass_of(pooled, delta, 0.3)


@pytest.mark.parametrize("measure", MEASURES)
def test_weights_repeat_rows_in_any_order(measure):
    y, p = sample(2, decimals=2)
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    repeated = measure(y.repeat(counts)[::-1], p.repeat(counts)[::-1])
    for scale in 1, 1e-100, 1e100:
        assert measure(y, p, sample_weight=counts * scale) == pytest.approx(repeated, rel=1e-12)


def test_a_light_row_at_the_top_keeps_its_precision():
    value = cl.compute_AAPR([0, 1], [0.0, 1.0], sample_weight=[1, 1e-30])
    assert value == 0


@pytest.mark.parametrize("measure", [cl.compute_AAPR, cl.compute_AAF1, f1_threshold])
def test_undefined_without_positives(measure):
    assert math.isnan(measure([0, 0], [0.2, 0.7]))
    assert 0 <= measure([1, 1], [0.2, 0.7]) <= 1


@pytest.mark.parametrize("beta", [0.1, 1, 2, 150, 200, 1e6])
def test_chance_level_is_the_integral_it_stands_for(beta):
    recall = (np.arange(200_000) + 0.5) / 200_000
    area = np.mean((1 + beta**2) * 0.3 * recall / (beta**2 * 0.3 + recall))
    assert random_f_area(0.3, beta) == pytest.approx(area, abs=1e-8)


def test_the_profile_checks_every_delta():
    with pytest.raises(ValueError, match=r"got 0\.6 at position 1"):
        ambiguity_profile(Y, P, deltas=[0.1, 0.6])


def test_entropy_and_margin():
    y, p = [0, 1, 1, 0], [0.0, 1.0, 0.5, 0.25]
    quarter = -0.25 * math.log(0.25) - 0.75 * math.log(0.75)
    assert mean_entropy(y, p) == pytest.approx((math.log(2) + quarter) / 4)
    assert mean_margin(y, p) == 0.375


def test_referral_agrees_with_counting():
    y, p = sample(3, decimals=1)
    referral = refer(y, p, delta=0.1, center=0.3, cost_fp=2, cost_fn=7)
    missed, alarms = np.sum((p < 0.2) & (y == 1)), np.sum((p > 0.4) & (y == 0))
    decided = np.sum((p < 0.2) | (p > 0.4))
    assert (referral.referred, referral.decided) == (len(y) - decided, decided)
    assert referral.error_rate == pytest.approx((missed + alarms) / decided)
    assert referral.cost == pytest.approx(100 * (7 * missed + 2 * alarms) / decided)
    assert referral.unaided_error_rate == pytest.approx(np.mean((p > 0.3) != y))


def test_referral_at_the_cost_threshold_starts_from_the_decision():
    y, p = sample(4, decimals=2)
    decision = cl.decide(y, p, cost_fp=1, cost_fn=3)
    referral = refer(y, p, center=decision.threshold, cost_fp=1, cost_fn=3)
    assert referral.unaided_cost == pytest.approx(decision.observed_cost)


def test_referring_everything_leaves_the_rest_undefined():
    referral = refer(Y, P, delta=0.5)
    assert referral.referred == 6
    assert math.isnan(referral.error_rate)
    assert math.isnan(referral.cost)


@pytest.mark.parametrize("delta", [0, -0.1, 0.51, math.nan, "0.1", None, True])
def test_delta_is_checked_everywhere(delta):
    for measure in cl.compute_AAMass, cl.compute_AAPR, cl.compute_AAF1:
        with pytest.raises(ValueError, match="delta must be"):
            measure(Y, P, delta)
    for function in cl.get_interval, cl.interval_width:
        with pytest.raises(ValueError, match="delta must be"):
            function(delta)


@pytest.mark.parametrize(
    ("measure", "name", "value"),
    [
        (cl.compute_AAF1, "beta", 0),
        (cl.compute_AAF1, "beta", math.inf),
        (cl.compute_AAPR, "rule", "simpson"),
        (cl.compute_AAMass, "center", 1.5),
        (ambiguity_profile, "center", -1),
    ],
)
def test_bad_options_are_refused(measure, name, value):
    with pytest.raises(ValueError, match=f"{name} must be .* got {value!r}"):
        measure(Y, P, **{name: value})
