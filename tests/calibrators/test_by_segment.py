"""The repair by segment: what it gains, what it leaves alone, and what its rules mean."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import log_loss

from caliblab.calibrators.blend import Blend
from caliblab.calibrators.by_segment import BlendBySegment
from caliblab.rules import boosting
from caliblab.rules.bins import binned
from caliblab.rules.features import as_features


def rows(shift, seed=0, count=5000):
    """Scores, outcomes, features and true chances. The scores are wrong for the young."""
    rng = np.random.default_rng(seed)
    x = {
        "age": rng.integers(18, 75, count),
        "debt": np.where(rng.random(count) < 0.2, np.nan, rng.lognormal(8, 1, count)),
        "job": rng.choice(["fixed", "freelance", "none"], count),
    }
    p = expit(rng.normal(-1, 1, count))
    truth = expit(logit(p) + shift * (x["age"] <= 25))
    return p, rng.random(count) < truth, x, truth


def error(predicted, truth):
    return np.mean((predicted - truth) ** 2)


@pytest.mark.parametrize("most_scanned", [20_000, 2000])
def test_it_repairs_a_segment_on_new_rows(most_scanned, monkeypatch):
    monkeypatch.setattr(boosting, "_MOST_SCANNED", most_scanned)
    p, y, x, _ = rows(1.5)
    fitted, blend = BlendBySegment().fit(p, y, features=x), Blend().fit(p, y)
    assert str(fitted.rules_[0].rule) == "age is 25 or under"
    sizes = [abs(each.shift) for each in fitted.rules_]
    assert sizes == sorted(sizes, reverse=True)
    assert min(each.rule.mask(x).sum() for each in fitted.rules_) >= 30
    p, _, x, truth = rows(1.5, seed=1)
    assert error(fitted.predict(p, x), truth) < error(blend.predict(p), truth) / 8


def test_a_fault_that_takes_three_conditions_gets_one_rule():
    rng = np.random.default_rng(0)
    x = {name: rng.choice(["in", "out", "other"], 9000) for name in "abc"}
    inside = np.all([each == "in" for each in x.values()], axis=0)
    p = expit(rng.normal(-1, 1, 9000))
    y = rng.random(9000) < expit(logit(p) + 2.5 * inside)
    largest = BlendBySegment().fit(p, y, features=x).rules_[0]
    assert str(largest.rule) == "a is in and b is in and c is in"


def test_it_changes_little_where_there_is_nothing_to_find():
    changes = []
    for seed in range(10):
        p, y, x, _ = rows(0, seed, 2000)
        repaired = BlendBySegment().fit(p, y, features=x).predict(p, x)
        changes.append(np.abs(repaired - Blend().fit(p, y).predict(p)).mean())
    assert min(changes) == 0
    assert np.mean(changes) < 0.01


def test_the_listed_rules_are_the_whole_repair():
    p, y, x, _ = rows(1.5)
    fitted = BlendBySegment().fit(logit(p), y, features=x, logits=True)
    new = {"age": [20, None, 50], "debt": [None, 1e9, 0], "job": ["unseen", None, "FIXED"]}
    blend = Blend().fit(logit(p), y, logits=True).predict([-1, 0, 1])
    shifts = sum(each.shift * each.rule.mask(new) for each in fitted.rules_)
    by_hand = expit(fitted.intercept_ + fitted.slope_ * logit(blend) + shifts)
    assert fitted.predict([-1, 0, 1], new) == pytest.approx(by_hand)
    assert fitted.predict(logit(p), x).mean() == pytest.approx(y.mean(), abs=1e-3)


def test_the_scale_of_importance_weights_has_no_effect():
    p, y, x, _ = rows(1.5, count=2000)
    weight = np.random.default_rng(1).lognormal(0, 0.5, 2000)
    small, large = (BlendBySegment().fit(p, y, k * weight, features=x) for k in (1, 1024))
    assert small.rules_
    assert small.predict(p, x) == pytest.approx(large.predict(p, x))


def test_a_few_counted_lines_are_enough():
    x, counts = {"plan": list("aabb")}, [3000, 1000, 1000, 3000]
    fitted = BlendBySegment().fit(
        [0.5] * 4, [0, 1] * 2, counts, weights_are_counts=True, features=x
    )
    assert fitted.predict([0.5] * 4, x) == pytest.approx([0.25, 0.25, 0.75, 0.75], abs=0.02)


def test_it_does_not_learn_the_luck_of_clusters():
    rng, cluster = np.random.default_rng(0), np.arange(4000) // 50
    p, spread = np.full(4000, 1 / 3), np.zeros(2)
    for _ in range(4):
        y = rng.random(4000) < rng.beta(2, 4, 80)[cluster]
        x = {name: rng.normal(size=80)[cluster] for name in "abcd"}
        fits = (BlendBySegment().fit(p, y, features=x, cluster=c) for c in (cluster, None))
        spread += [fit.predict(p, x).var() for fit in fits]
    assert spread[0] < spread[1] / 4


def test_unusable_features_are_named():
    p, y, x, _ = rows(1.5)
    fitted = BlendBySegment().fit(p, y, features=x | {"loss": 100 * y})
    assert fitted.caveat() == "'loss' was set aside: it nearly reveals the outcome."
    assert fitted.rules_ == BlendBySegment().fit(p, y, features=x).rules_
    assert "needs 10 rows of each class" in BlendBySegment().fit(p, 0 * y, features=x).caveat()


def test_features_are_required():
    p, y, x, _ = rows(1.5)
    with pytest.raises(ValueError, match="needs each row's features"):
        BlendBySegment().fit(p, y)
    fitted = BlendBySegment().fit(p, y, features=x)
    with pytest.raises(ValueError, match="needs each row's features"):
        fitted.predict(p)
    with pytest.raises(ValueError, match="each of 3 rows"):
        fitted.predict(p[:3], x)


def test_numbers_with_a_stray_word_are_not_called_an_identifier():
    p, y, x, _ = rows(0, count=500)
    fitted = BlendBySegment().fit(p, y, features=x | {"ratio": ["#DIV/0!", *p[1:]]})
    assert "'ratio' was set aside: it has '#DIV/0!' among its numbers" in fitted.caveat()


def test_ambiguity_gives_the_loss_of_the_average_on_rows_that_none_has_seen():
    rng = np.random.default_rng(0)
    p, y, x, _ = rows(1.5, count=40_000)
    logits = logit(p) + rng.normal(0, 0.5, (boosting.FOLDS, 75))[:, x["age"]]
    fold, ones = rng.integers(boosting.FOLDS, size=len(p)), np.ones(len(p))
    examples = boosting.Examples(logit(p), 1.0 * y, ones, ones, fold)
    estimate = boosting._loss_of_average([SimpleNamespace(logit=each) for each in logits], examples)
    actual = log_loss(y, expit(logits.mean(axis=0)))
    assert estimate / len(p) == pytest.approx(actual, abs=0.003)
    assert np.mean([log_loss(y, expit(each)) for each in logits]) > actual + 0.01


def test_a_pair_of_too_few_rows_does_not_hide_one_of_enough():
    row, ones = np.arange(4000), np.ones(4000)
    x = {"a": row < 1600, "b": row % 2 == 0, "c": (row < 25) | (row >= 2000)}
    worth = np.where(row < 25, 9.0, x["a"] * np.where(x["b"], 3.0, 0.5))
    conditions = boosting._Conditions([binned(each, ones) for each in as_features(x)], ones)
    examples = boosting.Examples(ones, ones, ones, ones, row % 4)
    booster = boosting._Booster(examples, conditions, ones > 0, np.random.default_rng(0))
    # By mean worth, the best pair is a and c, which only the first 25 rows meet.
    chosen, *_ = booster._best_rule(
        lambda sums: sums[0] / (sums[1] + 1), row, np.array([worth, ones])
    )
    assert str(conditions.rule(chosen)) == "a is True and b is True"


@pytest.mark.parametrize("kind", ["M8[D]", "M8[us]", str, object])
def test_no_rule_rests_on_a_date_which_each_format_spells_in_its_own_way(kind):
    p, y, x, _ = rows(1.5)
    month = np.where(x["age"] <= 25, "2024-02-01", "2024-03-01").astype("M8[D]").astype(kind)
    fitted = BlendBySegment().fit(p, y, features={"month": month, "debt": x["debt"]})
    assert "month" not in fitted.features_used
    assert "'month' was set aside: it holds dates" in fitted.caveat()


def test_a_label_that_is_not_among_the_commonest_gets_its_rule():
    p, y, _, _ = rows(0, count=20_000)
    shop = np.char.add("s", (np.arange(len(p)) % 100).astype(str))
    fitted = BlendBySegment().fit(p, y | (shop == "s99"), features={"shop": shop})
    assert str(fitted.rules_[0].rule) == "shop is s99"
