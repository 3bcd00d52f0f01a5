"""The search: what it names, what it leaves alone, and the parts of its p-value."""

import json

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit, xlogy

from caliblab.data.column import Column
from caliblab.data.predictions import Predictions
from caliblab.data.serial import to_json
from caliblab.data.steps import Work
from caliblab.data.table import score_table
from caliblab.rules.bins import binned
from caliblab.rules.features import as_features, is_missing
from caliblab.segments import scan, search
from caliblab.segments.along import along_feature
from caliblab.segments.score_test import ScoreTest, Sums
from caliblab.segments.search import find_segments, segments_of


def world(fault=lambda x: 0, rows=6000, seed=0):
    rng = np.random.default_rng(seed)
    x = {
        "age": rng.integers(18, 75, rows),
        "income": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(10, 1, rows)),
        "region": rng.choice(["north", "east", "south", "west", "centre"], rows),
    }
    p = expit(rng.normal(-1.3, 0.8, rows))
    return rng.random(rows) < expit(logit(p) + fault(x)), p, x


def young(x):
    return 1.2 * (x["age"] <= 25)


def rules(found):
    return [str(segment.rule) for segment in found.segments]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (young, "age is 25 or under"),
        (lambda x: 1.2 * (x["age"] > 25), "age is over 25"),
        (lambda x: 1.2 * np.isnan(x["income"]), "income is missing"),
        (lambda x: -1.2 * np.isin(x["region"], ["east", "west"]), "region is east or west"),
        (
            lambda x: 2 * (x["age"] > 60) * (x["region"] == "west"),
            "age is over 60 and region is west",
        ),
    ],
)
def test_a_planted_fault_is_named_once(fault, words):
    assert rules(find_segments(*world(fault))) == [words]


def test_two_faults_come_worst_first_with_figures_that_can_be_checked():
    y, p, x = world(lambda x: 1.5 * (x["age"] <= 25) + 0.8 * (x["region"] == "west"))
    found = find_segments(y, p, x)
    assert rules(found) == ["age is 25 or under", "region is west"]
    assert found.p_value == found.segments[0].p_value <= found.segments[1].p_value
    for segment in found.segments:
        inside = segment.mask(x)
        counted = inside.sum(), inside.mean(), p[inside].mean(), y[inside].mean()
        assert (segment.rows, segment.share, segment.predicted, segment.observed) == pytest.approx(
            counted
        )
        assert segment.rate.low < segment.observed < segment.rate.high
    assert str(found).startswith("Where age is 25 or under (1")
    assert json.loads(to_json(found))["segments"][0]["rule"]["conditions"][0]["up_to"] == 25


def test_faults_at_both_ends_are_named_and_not_the_many_rows_between():
    found = find_segments(*world(lambda x: 1.5 * (x["age"] <= 25) + 1.0 * (x["age"] > 70) - 0.4))
    assert rules(found) == ["age is 25 or under", "age is over 70"]


def test_a_fault_that_runs_against_that_of_all_rows_is_named_by_its_own_feature():
    named = []
    for seed in range(30):
        y, p, x = world(lambda x: 0.8 - 0.5 * (x["age"] <= 25), seed=seed)
        named += rules(find_segments(y, p, x))[:1]
    assert len(named) >= 20
    assert all("age" in rule for rule in named)


def test_a_gap_that_only_just_passes_is_shrunk():
    p = 2 * stats.norm.sf(4.5) * 7000
    assert search._selection_effect(4.5, p, 0.05)[0] > 0.25
    assert search._selection_effect(12, 2 * stats.norm.sf(12) * 7000, 0.05) == pytest.approx(
        (0, stats.norm.isf(0.025 / 7000) / 1.96), abs=1e-3
    )


def test_a_fault_of_all_rows_is_no_segments():
    y, p, x = world()
    found = find_segments(y, p**3, x | {"score": p})
    assert not found.segments
    assert str(found).startswith("No faulty segment was found (p = ")


def test_luck_that_clusters_share_is_no_fault():
    rng, alarms = np.random.default_rng(0), np.zeros(2)
    cluster = np.arange(2400) // 40
    for _ in range(20):
        y = rng.random(2400) < rng.beta(1, 4, 60)[cluster]
        x = {name: rng.normal(size=60)[cluster] for name in "abc"}
        for place, given in enumerate((cluster, None)):
            alarms[place] += bool(find_segments(y, np.full(2400, 0.2), x, cluster=given).segments)
    assert alarms[0] <= 1
    assert alarms[1] >= 15


def test_a_fault_is_found_among_clusters_weights_and_logits():
    y, p, x = world(young)
    weight = np.random.default_rng(1).lognormal(0, 0.5, len(y))
    options = {"sample_weight": weight, "cluster": np.arange(len(y)) // 5, "logits": True}
    (segment,) = find_segments(y, logit(p), x, **options).segments
    inside = x["age"] <= 25
    assert segment.observed == pytest.approx(np.average(y[inside], weights=weight[inside]))
    scaled = find_segments(y, logit(p), x, **options | {"sample_weight": 1e6 * weight})
    assert scaled.p_value == pytest.approx(segment.p_value, rel=1e-3, abs=0)


def test_counted_rows_give_what_their_rows_do():
    region, p = np.array(list("abcd")), np.array([0.2, 0.2, 0.2, 0.3])
    events, total = np.array([200, 200, 290, 300]), np.full(4, 1000.0)
    lines = Predictions(
        scores={"m": p}, positives=1.0 * events, weight=total, weights_are_counts=True
    )
    counted = Work(segments_of(lines, as_features({"region": region}))).result()
    y = (np.arange(1000) < events[:, None]).ravel()
    plain = find_segments(y, p.repeat(1000), {"region": region.repeat(1000)})
    assert rules(counted) == rules(plain) == ["region is c"]
    assert counted.p_value == pytest.approx(plain.p_value, rel=1e-3)
    assert counted.segments[0].rows == 1000


def test_many_classes_search_the_top_label():
    _, p, x = world(young)
    top = 0.4 + p / 2
    right = np.random.default_rng(1).random(len(p)) < top - 0.2 * young(x)
    matrix = np.column_stack([top, (1 - top) / 2, (1 - top) / 2])
    found = find_segments(np.where(right, "a", "c"), matrix, x, classes=["a", "b", "c"])
    assert rules(found)[0] == "age is 25 or under"
    assert found.segments[0].gap < 0


def test_identifiers_and_consequences_are_set_aside_and_named():
    y, p, x = world(young)
    extra = {
        "row": np.arange(len(y)),
        "correct": y == (p > 0.5),
        "written_off": y * np.random.default_rng(1).lognormal(7, 1, len(y)),
        "constant": np.ones(len(y)),
    }
    found = find_segments(y, p, x | extra)
    assert (found.features, list(found.set_aside)) == (tuple(x), list(extra))
    assert "'correct' and 'written_off' were set aside: each nearly reveals" in str(found)
    assert rules(found) == ["age is 25 or under"]


def test_a_column_of_very_many_texts_keeps_its_kind_and_its_missing_values():
    y, p, x = world(young, rows=30_000)
    names = np.char.add("n", np.arange(len(y)).astype(str))
    notes = np.where(young(x), " NULL", names)
    name, note, text = as_features({"name": names, "note": notes, "text": p.astype(str)})
    assert (is_missing(note) == (x["age"] <= 25)).all()
    assert (text.values == p).all()
    assert find_segments(y, p, x | {"name": name}).set_aside == {"name": "looks like an identifier"}


def test_no_segment_has_under_30_rows():
    y, p, _ = world(rows=2000)
    y[:30], p[:30] = True, 0.05
    for size, expected in ((29, []), (30, ["vip is True"])):
        assert rules(find_segments(y, p, {"vip": np.arange(2000) < size})) == expected


def test_too_few_events_give_a_reason_and_no_p_value():
    _, p, x = world(rows=500)
    found = find_segments(np.arange(500) < 5, p, x)
    assert np.isnan(found.p_value)
    assert "needs 10 rows of each class" in str(found)


def test_a_sample_is_searched_but_all_rows_are_counted(monkeypatch):
    monkeypatch.setattr(search, "MOST_ROWS", 3000)
    y, p, x = world(young, rows=20_000)
    found = find_segments(y, p, x)
    assert found == find_segments(y, p, x)
    assert found.rows_searched == pytest.approx(3000, rel=0.1)
    assert "of the 20,000 rows was searched" in str(found)
    assert found.segments[0].observed == pytest.approx(y[x["age"] <= 25].mean())


@pytest.mark.parametrize(
    ("features", "message"), [({}, "at least one feature"), ({"a": [1]}, "each of 2 rows, got 1")]
)
def test_features_must_fit_the_rows(features, message):
    with pytest.raises(ValueError, match=message):
        find_segments([0, 1], [0.2, 0.8], features)


@pytest.mark.parametrize("events", [0, 2, 25, 35])
def test_the_tail_is_near_the_binomial_even_with_rare_events(events):
    rows, inside = 400_000, np.arange(400_000) < 1000
    y = np.zeros(rows, bool)
    y[:events] = y[-3990:] = True
    p = np.full(rows, 0.01)
    z = ScoreTest(score_table(y, p), logit(p), None).z(inside)
    exact = stats.binom.cdf(events, 1000, 0.01) if z < 0 else stats.binom.sf(events - 1, 1000, 0.01)
    assert stats.norm.sf(abs(z)) == pytest.approx(exact, rel=0.5)


@pytest.mark.parametrize("tests", [10, 1000])
def test_the_harmonic_mean_p_value_agrees_with_simulation(tests):
    evidence = (1 / np.random.default_rng(0).random((20_000, tests))).mean(axis=1)
    for level in (0.05, 0.01):
        total = np.quantile(evidence, 1 - level)
        found = scan.harmonic_mean_p(np.full(tests, np.log(total / tests)))
        assert found == pytest.approx(level, rel=0.15)


def test_many_overlapping_candidates_spend_the_level_and_no_more():
    rng, p = np.random.default_rng(0), np.full(1000, 0.4)
    bins = [binned(Column(name, rng.normal(size=1000)), np.ones(1000)) for name in "ab"]
    tests = (ScoreTest(score_table(rng.random(1000) < p, p), logit(p), None) for _ in range(1000))
    found = (Work(scan.worst_segment(bins, test)).result() for test in tests)
    assert 20 <= sum(worst.p_value <= 0.05 for worst in found if worst) <= 60


@pytest.mark.parametrize("events", [0, 25, 35])
def test_the_rough_z_of_rare_events_is_the_root_of_the_poisson_deviance(events):
    rows, inside = 400_000, np.arange(400_000) < 1000
    y = np.zeros(rows, bool)
    y[:events] = y[events - 4000 :] = True
    p = np.full(rows, 0.01)
    test = ScoreTest(score_table(y, p), logit(p), None)
    sums = Sums(*(column[inside].sum(keepdims=True) for column in test.columns))
    (z,) = test.rough_z(sums, np.array([True]), 2)[1]
    deviance = 2 * (xlogy(events, events / 10) - (events - 10))
    assert z == pytest.approx(np.sign(events - 10) * np.sqrt(deviance), rel=0.04)


def test_points_along_a_feature_part_the_rows():
    y, p, x = world(young)
    rows = Predictions(scores={"m": p}, outcome=y)
    for feature in as_features(x):
        points = along_feature(rows, feature)
        masks = [point.condition.holds(feature) for point in points]
        assert 5 <= len(points) <= 13
        assert (np.sum(masks, axis=0) == 1).all()
        for point, inside in zip(points, masks, strict=True):
            assert point.predicted == pytest.approx(p[inside].mean())
            jeffreys = stats.beta(y[inside].sum() + 0.5, (~y[inside]).sum() + 0.5).interval(0.95)
            assert (point.observed.low, point.observed.high) == pytest.approx(jeffreys, abs=2e-3)
    assert along_feature(rows, Column("row", np.arange(6000.0))) == ()


def test_of_very_many_labels_the_commonest_are_drawn_and_the_rare_ones_together():
    sizes = [*range(130, 30, -1), *[10] * 50]
    y, p, _ = world(rows=sum(sizes))
    (shop,) = as_features({"shop": np.repeat([f"s{n:03}" for n in range(150)], sizes)})
    points = along_feature(Predictions(scores={"m": p}, outcome=y), shop)
    commonest = {f"s{n:03}": sizes[n] for n in range(49)}
    assert {one.label: one.rows for one in points} == commonest | {"any rare value": 500}


DATE_FORMS = "%d%b%Y", "%b %d, %Y", "%d %B %Y", "%Y.%m.%d", "%d%m%Y", "%Y-%m", "%b-%y", "%m/%Y"
DAYS = np.datetime64("2021-01-01") + np.random.default_rng(2).integers(0, 730, 6000)


@pytest.mark.parametrize(
    "signup",
    [
        DAYS,
        DAYS.astype("M8[ns]") + np.arange(6000) * 10**10,
        DAYS.astype(object),
        DAYS.astype(str),
        [int(f"{day:%Y%m%d}") for day in DAYS.astype(object)],
        *([f"{day:{form}}" for day in DAYS.astype(object)] for form in DATE_FORMS),
        [f"{day:%d/%m/%Y %H:%M}" for day in DAYS.astype(object)],
        [f"{day:%d-%b-%y}" if at % 50 else None for at, day in enumerate(DAYS.astype(object))],
    ],
)
def test_dates_are_searched_as_ranges_however_they_are_written(signup):
    y, p, x = world(lambda _: 1.5 * (np.datetime64("2022-07-01") <= DAYS))
    (segment,) = find_segments(y, p, x | {"signup": signup}).segments
    assert str(segment.rule) == "signup is after 2022-06-30"
    later = np.array(["2022-06-30T23:59", "2022-07-01", "NaT"], "M8[s]")
    assert segment.mask({"signup": later}).tolist() == [False, True, False]
    assert json.loads(to_json(segment.rule))["conditions"][0]["above"] == "2022-06-30"


@pytest.mark.parametrize(
    "labels",
    [
        *(["18-24", "25-34"], ["1.2.10", "1.3.11"], ["10.1.2.30", "10.1.2.31"], ["May", "June"]),
        *(["Market 01", "Market 12"], ["20-45-77", "40-47-84"], ["new", "old", "2024-01-31"]),
    ],
)
def test_bands_versions_and_names_are_no_dates(labels):
    x = np.resize(labels, 6000)
    y, p, _ = world(lambda _: 1.2 * (x == labels[0]))
    assert rules(find_segments(y, p, {"x": x})) == [f"x is {labels[0]}"]


@pytest.mark.parametrize("rank", [0, 61, 149])
def test_every_label_with_rows_enough_is_searched(rank):
    shop = np.repeat([f"s{n}" for n in range(150)], np.arange(250, 100, -1))
    y, p, x = world(lambda _: 2.5 * (shop == f"s{rank}"), rows=len(shop))
    assert rules(find_segments(y, p, x | {"shop": shop})) == [f"shop is s{rank}"]


@pytest.mark.parametrize("name", ["store_id", "StoreID", "zip"])
def test_a_few_codes_are_searched_and_named_one_by_one(name):
    code = np.random.default_rng(1).choice([10001, 30301, 60601, 94105], 6000)
    y, p, _ = world(lambda _: 1.2 * (code == 60601))
    assert rules(find_segments(y, p, {name: code})) == [f"{name} is 60601"]


@pytest.mark.parametrize("words", [["unknown"], ["?", "refused"], ["#DIV/0!"]])
def test_a_quantity_with_words_in_it_is_not_taken_for_labels(words):
    y, p, x = world(young)
    age, income = (x[name].astype(object) for name in ("age", "income"))
    age[: len(words)] = income[: len(words)] = words
    floors = np.random.default_rng(1).choice(["1", "2", "3", "4+"], len(y))
    found = find_segments(y, p, {"age": age, "income": income, "floors": floors})
    assert found.features == ("floors",)
    assert all("among its numbers" in found.set_aside[name] for name in ("age", "income"))


@pytest.mark.parametrize("recorded", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("otherwise", [0, np.nan])
def test_a_consequence_that_only_some_events_have_hides_no_fault(recorded, otherwise):
    y, p, x = world(young)
    rng = np.random.default_rng(1)
    amount = np.where(y & (rng.random(len(y)) < recorded), rng.lognormal(7, 1, len(y)), otherwise)
    found = find_segments(y, p, x | {"written_off": amount})
    assert (rules(found), list(found.set_aside)) == (["age is 25 or under"], ["written_off"])


def test_a_feature_that_a_good_model_is_sure_about_is_not_set_aside():
    y, p, x = world()
    sure = x["age"] > 65
    assert not find_segments(y | sure, np.where(sure, 0.999, p), x).set_aside


def test_a_share_of_rows_is_not_one_of_their_weight():
    y, p, x = world(young)
    found = find_segments(y, p, x, sample_weight=1 + (x["age"] <= 25))
    assert found.segments[0].share == pytest.approx(found.segments[0].mask(x).mean())
