"""A study's promise: what it rests on, when it is withheld, and how it is tested afresh."""

import numpy as np
import pytest
from scipy import stats

from caliblab.analysis.models import Analysis
from caliblab.analysis.multiclass.sets import sets_of, sets_to_save
from caliblab.analysis.promises import promise_of, rule_to_save, saved_rule_test, wanted_of
from caliblab.analysis.settings import Settings
from caliblab.data.arrays import sigmoid
from caliblab.guarantees.sets import PredictionSets
from caliblab.guarantees.threshold import guarantee
from caliblab.io.arrays import array_predictions
from caliblab.render.view import View
from render_support import sections_html

ROWS = 3000
DAYS = np.datetime64("2025-01-01") + np.arange(ROWS) // 10
TARGETS = {"precision": 0.9, "recall": 0.9, "false_positive_rate": 0.1, "max_error": 0.1}


def binary(seed=0, shift=0.0, spread=1.0):
    rng = np.random.default_rng(seed)
    logit = rng.normal(0, 2.5, ROWS)
    return rng.random(ROWS) < sigmoid(spread * logit + shift), sigmoid(logit)


def many(rows=ROWS):
    rng = np.random.default_rng(0)
    matrix = rng.dirichlet([0.4, 0.4, 0.2, 0.03], rows)
    return (matrix.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1), matrix


def study(y, p, since="", **options):
    return Analysis(array_predictions(y, p, **options), since=since).study()


def said(y, p, since="", **options):
    settings = Settings(guarantee="precision=0.9", since=since)
    return promise_of(study(y, p, since, **options), settings)


@pytest.mark.parametrize(("measure", "target"), TARGETS.items())
def test_a_study_gives_the_library_s_rule_and_its_test_is_the_binomial_s(measure, target):
    rule = rule_to_save(study(*binary()), Settings(guarantee=f"{measure}={target}"))
    assert str(rule) == str(guarantee(*binary(), **{measure: target}))
    for spread, kept in (1, True), (0.4, False):
        y, p = binary(1, spread=spread)
        taken, found = rule.predict(p), saved_rule_test(rule, study(y, p))
        wrong = {
            "precision": ~y[taken],
            "recall": ~taken[y],
            "false_positive_rate": taken[~y],
            "max_error": ((p >= 0.5) != y)[taken],
        }[measure]
        assert found.kept == kept
        assert found.share == pytest.approx(taken.mean())
        assert rule.error_rate(found.observed.estimate) == pytest.approx(wrong.mean())
        assert found.p_value == pytest.approx(stats.binom.sf(wrong.sum() - 1, len(wrong), 0.1))


def test_a_rule_is_not_passed_on_rows_that_cannot_test_it():
    rule = guarantee(*binary(), precision=0.9)
    assert not saved_rule_test(rule, study([0, 1] * 20, [0.1] * 40)).kept
    with pytest.raises(ValueError, match="takes probabilities, got logits"):
        saved_rule_test(rule, study(*binary(), logits=True))
    with pytest.raises(ValueError, match="takes one column of scores, got the classes"):
        saved_rule_test(rule, study(*many()))


def test_with_a_split_the_calibration_rows_choose_and_the_others_test():
    y, p = binary()
    found = said(y, p, calibration=np.arange(ROWS) < 2000)
    assert found.threshold == guarantee(y[:2000], p[:2000], precision=0.9).threshold
    precision = y[2000:][p[2000:] >= found.threshold].mean()
    assert found.on_test.observed.estimate == pytest.approx(precision)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"sample_weight": 1 + np.arange(ROWS) % 2}, "importance weights"),
        ({"cluster": np.arange(ROWS) // 3}, "not independent"),
        ({"follow_up": 1 + np.arange(ROWS) % 9, "horizon": 5}, "follow-up"),
        ({"sample_weight": 1 + np.arange(ROWS) % 2, "weights_are_counts": True}, ""),
        ({"cluster": np.arange(ROWS)}, ""),
        ({"time": DAYS}, ""),
    ],
)
def test_it_is_withheld_where_rows_are_not_like_new_ones(options, reason):
    y, p = binary()
    found = said(y.astype(int), p, **options)
    assert found.promised == (not reason)
    assert reason in found.sentence


def test_blank_outcomes_must_be_vouched_for():
    y, p = binary()
    y = np.where(np.arange(ROWS) % 5, y, np.nan)
    assert "blank" in said(y, p).sentence
    assert said(y, p, blank="missing").promised


def test_after_a_change_only_the_user_s_date_gives_a_promise():
    y, p = binary(shift=np.where(np.arange(ROWS) < 1500, 0, -1.5))
    for since in "", "all", "2025-03-01":
        assert "differ from those before" in said(y, p, since, time=DAYS).sentence
    found = said(y, p, "2025-06-10", time=DAYS)
    assert found.promised
    assert found.threshold > guarantee(y, p, precision=0.9).threshold


def test_answers_get_a_cut_and_not_a_band():
    y, p = binary()
    rule = rule_to_save(study(y, p, answers=True), Settings(guarantee="max_error=0.1"))
    assert rule.threshold == guarantee(y, p, precision=0.9).threshold
    assert not rule.predict([0.001]).any()


def test_the_setting_s_spellings():
    one = study(*binary())
    wanted = wanted_of(one, " Max-Error = 2% , confidence=0.99")
    assert (wanted.measure, wanted.target, wanted.confidence) == ("max_error", 0.02, 0.99)
    for bad in "0.9", "f1=0.9", "recall=", "recall=.9,recall=.8", "confidence=0.9", "recall=nan":
        with pytest.raises(ValueError, match=r"guarantee is one of|recall must be"):
            wanted_of(one, bad)


@pytest.mark.parametrize("by_class", [False, True])
def test_the_coverage_of_sets_is_that_of_leaving_each_row_out(by_class):
    labels, matrix = many(120)
    found = sets_of(study(labels, matrix), Settings(coverage="0.8", by_class=by_class))
    covered = np.array(
        [
            PredictionSets(0.8, by_class)
            .fit(np.delete(matrix, row, 0), np.delete(labels, row))
            .predict(matrix[[row]])[0, labels[row]]
            for row in range(120)
        ]
    )
    assert found.covered == pytest.approx(covered.mean())
    for one in found.classes:
        assert one.covered.estimate == pytest.approx(covered[labels == int(one.name)].mean())
    assert np.dot(found.sizes, np.arange(len(found.sizes))) == pytest.approx(found.mean_size)


def test_the_printed_threshold_gives_the_same_sets():
    labels, matrix = many()
    printed = sets_of(study(labels, matrix), Settings()).sentence.split()[8].rstrip(".")
    assert len(printed) < 9
    assert (
        (matrix >= float(printed)) == PredictionSets().fit(matrix, labels).predict(matrix)
    ).all()


def test_sets_name_the_rare_class_and_are_withheld_as_a_threshold_is():
    assert sets_of(study(*many()), Settings()).classes[0].name == "3"
    clustered = study(*many(), cluster=np.arange(ROWS) // 2)
    assert not sets_of(clustered, Settings()).promised
    with pytest.raises(ValueError, match="not independent"):
        sets_to_save(clustered, Settings())


@pytest.mark.parametrize("text", [f"{m}={t}" for m, t in TARGETS.items()] + ["precision=0.9999"])
@pytest.mark.parametrize("rows", [binary(), ([0] * 30, [0.5] * 30), ([1] * 99, [1.0] * 99)])
def test_the_section_says_the_sentence(text, rows):
    view = View(Analysis(array_predictions(*rows)), Settings(guarantee=text), live=True)
    found, html = promise_of(view.study, view.settings), sections_html(view, "guarantee")
    assert found.sentence[-40:] in html
    assert ("guarantee:sql" in html) == found.promised
