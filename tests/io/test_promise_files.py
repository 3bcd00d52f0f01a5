"""A guaranteed threshold and prediction sets decide alike in a file, in `apply` and as code."""

import json
import sqlite3
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import caliblab as cl
from caliblab.data.arrays import sigmoid
from caliblab.data.scales import Scale
from caliblab.data.table import score_table
from caliblab.guarantees.rule import Guarantee
from caliblab.guarantees.sets import PredictionSets
from caliblab.guarantees.threshold import guarantee, guarantee_of

FIXTURES = Path(__file__).parents[1] / "fixtures" / "promises_v1"
CLASSES = ["cat", "</script>", "dog"]


def one_column(measure, target, name):
    rng = np.random.default_rng(0)
    p = sigmoid(logit := rng.normal(0, 3, 800))
    scores = {"percent": 100 * p, "logit": logit, "log": np.log(p), "odds": 1 / p}.get(name, p)
    scale = Scale(name)
    table = score_table(rng.random(800) < p, scale.convert(scores), logits=scale.logits).pooled()
    rule = guarantee_of(table, Guarantee(measure, target), scale).reading("the score")
    ends = [end for end in (rule.threshold, rule.negative_threshold) if not np.isnan(end)]
    return rule, np.concatenate([scores, ends, np.nextafter(ends, -9), np.nextafter(ends, 999)])


def many_columns(kind, logits):
    rng = np.random.default_rng(0)
    matrix = rng.dirichlet([0.2] * 3, 800)
    labels = np.array(CLASSES)[(matrix.cumsum(axis=1) < rng.random((800, 1))).sum(axis=1)]
    matrix = np.log(matrix) + 2 if logits else matrix
    options = {"classes": CLASSES, "logits": logits}
    if kind == "rule":
        return guarantee(labels[:600], matrix[:600], max_error=0.1, **options), matrix[600:]
    return PredictionSets(0.9, True).fit(matrix[:600], labels[:600], **options), matrix[600:]


ONE = [one_column("max_error", 0.08, name) for name in ("probability", "logit", "odds")]
ONE += [one_column("precision", 0.9, "log"), one_column("recall", 0.9, "percent")]
MANY = [many_columns(kind, logits) for kind in ("rule", "sets") for logits in (False, True)]


@pytest.mark.parametrize(("promise", "scores"), ONE + MANY)
def test_the_file_and_apply(promise, scores, command):
    cl.save_calibrator(promise, "rule.json")
    wanted = promise.predict(scores)
    assert 0 < wanted.mean() < 1
    assert (cl.load_calibrator("rule.json").predict(scores) == wanted).all()
    frame = pd.DataFrame(scores, columns=promise.classes_ or ["the score"]).iloc[:, ::-1]
    frame.loc[len(frame)] = np.nan
    frame.assign(row="x").to_csv("new.csv", index=False)
    assert command("apply", "rule.json", "new.csv", "--output", "out.csv")[0] == 0
    added = pd.read_csv("out.csv").iloc[:, frame.shape[1] + 1 :].to_numpy()
    assert (added[:-1] == wanted.reshape(len(scores), -1)).all()
    assert np.isnan(added[-1]).all()
    np.save("new.npy", scores)
    assert command("apply", "rule.json", "new.npy", "--output", "out.npy")[0] == 0
    assert (np.load("out.npy") == wanted).all()


@pytest.mark.parametrize(("promise", "scores"), ONE + MANY)
def test_python_and_javascript(promise, scores):
    name, wanted = getattr(promise, "verb", "prediction_set"), promise.predict(scores).tolist()
    if isinstance(promise, PredictionSets):
        wanted = [np.array(CLASSES)[row].tolist() for row in wanted]
    exec(cl.calibrator_code(promise, "python"), names := {})
    assert [names[name](row) for row in scores.tolist()] == wanted
    with pytest.raises(ValueError, match="the score must be"):
        names[name]([np.nan] * 3 if promise.classes_ else np.nan)
    script = cl.calibrator_code(promise, "javascript")
    assert "</script>" not in script
    script += f"console.log(JSON.stringify({scores.tolist()}.map((row) => {name}(row))))"
    done = subprocess.run(["node"], input=script, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == wanted


@pytest.mark.parametrize(("rule", "scores"), ONE)
def test_sql(rule, scores):
    database = sqlite3.connect(":memory:")
    pd.DataFrame({"the score": [*scores, None, np.inf]}).to_sql("predictions", database)
    found = pd.read_sql(cl.calibrator_code(rule, "sql"), database)[rule.verb]
    database.close()
    assert (found[:-2] == rule.predict(scores)).all()
    assert found[-2:].isna().all()


def test_a_rule_without_a_promise_is_kept_with_its_reason_and_never_deployed(command):
    rule = guarantee([0, 1], [0.2, 0.8], precision=0.99)
    cl.save_calibrator(rule, "rule.json")
    assert str(cl.load_calibrator("rule.json")) == rule.reason
    with pytest.raises(ValueError, match="no rule to export"):
        cl.calibrator_code(rule, "python")
    Path("new.csv").write_text("p\n0.5\n")
    assert "no rule to apply" in command("apply", "rule.json", "new.csv", "--output", "o.csv")[2]


def test_what_cannot_be_done_is_refused(command):
    with pytest.raises(ValueError, match="one column of scores"):
        cl.calibrator_code(MANY[2][0], "sql")
    with pytest.raises(ValueError, match="costs have no effect"):
        cl.calibrator_code(ONE[0][0], "sql", cost_fp=1, cost_fn=2)
    cl.save_calibrator(ONE[0][0], "rule.json", "p")
    Path("new.csv").write_text("p\n50\n")
    failed = command("apply", "rule.json", "new.csv", "--percent", "--output", "o.csv")
    assert "takes probabilities" in failed[2]


def test_version_1_still_opens():
    band, sets = (cl.load_calibrator(FIXTURES / name) for name in ("band.json", "sets.json"))
    assert band.origin_.column == "risk"
    assert band.predict([0.01, 0.5, 0.99]).tolist() == [True, False, True]
    assert sets.classes_ == ("cat", "cow", "dog")
    assert sets.predict([[0.5, 0.49, 0.01]]).tolist() == [[True, True, False]]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("band", {"version": 2}, "upgrade caliblab"),
        ("band", {"threshold": 1.5}, "threshold must be a number from 0 to 1"),
        ("band", {"threshold": "0.5"}, "threshold must be a finite number"),
        ("band", {"negative_threshold": None}, "two ends"),
        ("band", {"measure": "f1"}, "measure must be one of"),
        ("band", {"more": 1}, "must have the keys"),
        ("sets", {"thresholds": [0.1]}, "one threshold"),
        ("sets", {"classes": ["a", "a", "b"]}, "named once"),
        ("sets", {"coverage": 90}, "coverage must be"),
    ],
)
def test_a_damaged_file_is_refused(name, change, message, tmp_path):
    document = json.loads((FIXTURES / f"{name}.json").read_text()) | change
    (path := tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=message):
        cl.load_calibrator(path)
