"""Guarantees and prediction sets through report, fit and check."""

import json
from pathlib import Path

import numpy as np
import pytest

import caliblab as cl
from multiclass_support import matrix_sample
from page_support import csv_of


def answers(name, seed, errors=1.0):
    rng = np.random.default_rng(seed)
    confidence = (1 - rng.beta(0.4, 4, 4000)).round(5)
    right = rng.random(4000) >= errors * (1 - confidence)
    Path(name).write_text(csv_of("correct,confidence", 1 * right, confidence))
    return right, confidence


def test_a_rule_is_reported_saved_and_tested_on_fresh_rows(command):
    right, confidence = answers("old.csv", 0)
    answers("new.csv", 1)
    answers("worse.csv", 2, errors=3)
    wanted = "--guarantee", "max_error=0.02"
    promise = json.loads(command("report", "old.csv", *wanted, "--json")[1])["models"]["confidence"]
    for _ in range(2):  # it may replace its own file
        assert command("fit", "old.csv", *wanted, "--output", "rule.json")[0] == 0
    rule = cl.load_calibrator("rule.json")
    assert rule.threshold == promise["guarantee"]["threshold"]
    report = cl.analyze(right, confidence, answers=True, guarantee={"max_error": 0.02})
    assert report.guarantee().threshold == rule.threshold
    assert f"Answer from {rule.threshold:g}" in command("report", "old.csv", *wanted)[1]
    assert command("check", "new.csv", "--rule", "rule.json")[0] == 0
    status, output, _ = command("check", "worse.csv", "--rule", "rule.json")
    assert (status, "breaks the promise" in " ".join(output.split())) == (1, True)


def test_sets_are_reported_and_saved(command):
    labels, matrix = matrix_sample(0, rows=900, classes=3)
    Path("many.csv").write_text(csv_of("label,p_0,p_1,p_2", labels, *matrix.T))
    assert "Covered worst" in command("report", "many.csv", "--coverage", "0.9")[1]
    assert command("fit", "many.csv", "--coverage", "0.9", "--output", "sets.json")[0] == 0
    own = cl.analyze(labels, matrix, coverage=0.9).prediction_sets()
    assert (cl.load_calibrator("sets.json").predict(matrix) == own.predict(matrix)).all()


@pytest.mark.parametrize("flags", [["--method", "platt"], ["--cost-fn", 3], ["--coverage", 0.9]])
def test_a_promise_does_not_go_with_what_shapes_a_repair(command, flags):
    wanted = "--guarantee", "max_error=0.02", "--output", "rule.json"
    status, _, errors = command("fit", "any.csv", *wanted, *flags)
    assert (status, f"{flags[0]} does not go with --guarantee" in errors) == (2, True)


def test_a_calibrator_is_no_rule(command):
    answers("old.csv", 0)
    command("fit", "old.csv", "--output", "repair.json")
    assert "only a guaranteed threshold" in command("check", "old.csv", "--rule", "repair.json")[2]


@pytest.mark.parametrize(
    ("costs", "threshold"), [({}, 5 / 6), ({"cost_fp": 9}, 0.9), ({"cost_fn": 5}, 0.5)]
)
def test_by_default_a_wrong_answer_is_the_graver_mistake(command, costs, threshold):
    report = cl.analyze(*answers("old.csv", 0, errors=2), answers=True, **costs)
    assert report.models["model"].raw.decision.threshold == pytest.approx(threshold)
    assert ("At your costs" in str(report.verdict)) == bool(costs)


def test_a_rule_is_not_tested_in_groups_in_silence(command):
    right, confidence = answers("old.csv", 0)
    rule = cl.guarantee(right, confidence, max_error=0.02, answers=True)
    with pytest.raises(ValueError, match="groups have no effect"):
        cl.check(right, confidence, rule=rule, groups=np.arange(4000) % 2)
