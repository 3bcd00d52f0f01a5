"""A segment gets a sentence unasked, and decides the verdict only where its features were named."""

import json

import numpy as np
import pandas as pd
import pytest

import caliblab as cl
from caliblab.analysis.findings import findings_of
from caliblab.data.arrays import sigmoid


def scored(seed=0, rows=20_000, shift=0.9):
    """The model is too low for the young, and a little high for the rest to make up for it."""
    rng = np.random.default_rng(seed)
    age, logit = rng.integers(18, 78, rows), rng.normal(-1.2, 1, rows)
    young = age <= 25
    y = rng.random(rows) < sigmoid(logit + shift * (young - 1.15 * young.mean()))
    return pd.DataFrame({"y": 1 * y, "p": sigmoid(logit), "age": age, "size": rng.random(rows)})


def analyze(frame, **options):
    return cl.analyze(frame, y_true="y", y_prob="p", **options)


def test_an_unasked_search_adds_a_sentence_and_changes_nothing_else():
    frame = scored()
    verdict, without = analyze(frame).verdict, analyze(frame[["y", "p"]]).verdict
    assert verdict.sentences[0].startswith("Where age is 25 or under")
    assert "assumes that age was known" in verdict.sentences[0]
    assert (verdict.headline, verdict.matters) == (without.headline, False)
    assert "Leave it as it is" not in str(verdict)
    assert cl.check(frame, y_true="y", y_prob="p")


def test_named_features_change_the_headline_and_fail_the_gate():
    report = analyze(scored(), features=["age", "size"])
    assert report.verdict.headline == "Miscalibrated for some segments, by enough to matter."
    assert "assumes" not in str(report.verdict)
    assert report.verdict.repair == "raw"
    found = json.loads(report.to_json())["models"]["p"]
    assert found["verdict"]["findings"][0]["kind"] == "segment"
    assert found["segments"]["p_value"] < 0.01
    with pytest.raises(AssertionError, match=r"age\sis\s25\sor\sunder"):
        cl.check(report)


def test_the_search_keeps_its_share_of_the_budget_when_it_finds_nothing():
    report = analyze(scored(shift=0), features=["age", "size"])
    whole = findings_of(report.analysis.study()).all_rows
    assert whole.adjusted_p_value == pytest.approx(min(whole.p_value / 0.8, 1))
    assert cl.check(report)


def test_the_repair_by_segment_passes_the_gate_on_fresh_rows():
    repair = analyze(scored(), features=["age", "size"], by_segment=True).calibrator()
    fresh = scored(1)
    fresh["p"] = repair.predict(fresh["p"], fresh)
    assert cl.check(fresh, y_true="y", y_prob="p", features=["age", "size"])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"by_segment": True}, "only features that you name"),
        ({"by_segment": True, "features": ["size"], "by_group": True, "groups": "age"}, "both"),
        ({"feature": "height"}, "no feature called 'height'"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(options, problem):
    with pytest.raises(ValueError, match=problem):
        analyze(scored(rows=500), **options)
