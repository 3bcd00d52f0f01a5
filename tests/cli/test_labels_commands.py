"""Many labels through the library, report, fit, apply and check."""

import json
from pathlib import Path

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.arrays import sigmoid
from page_support import csv_of

TAGS = "cat", "dog", "owl"


def tagged(seed, labels=3, rows=3000):
    """The last label's scores are too low."""
    rng = np.random.default_rng(seed)
    logit = rng.normal(-1.5, 1.2, (rows, labels))
    outcomes = rng.random(logit.shape) < sigmoid(logit + (np.arange(labels) == labels - 1))
    return 1 * outcomes, sigmoid(logit).round(5)


def write(name, seed):
    outcomes, scores = tagged(seed)
    header = ",".join(f"{kind}_{tag}" for kind in "yp" for tag in TAGS)
    Path(name).write_text(csv_of(header, *outcomes.T, *scores.T))
    return outcomes, scores


def test_one_verdict_one_calibrator_and_a_gate(command):
    outcomes, scores = write("tags.csv", 0)
    write("fresh.csv", 1)
    report = json.loads(command("report", "tags.csv", "--multilabel", "--json")[1])
    assert report["verdict"]["headline"].startswith("Miscalibrated for some labels")
    assert (next(iter(report["models"])), report["ranking"]) == ("p_owl", None)
    brier = ((scores - outcomes) ** 2).mean(axis=0)
    assert [report["models"][f"p_{tag}"]["raw"]["brier"] for tag in TAGS] == pytest.approx(brier)
    assert command("check", "fresh.csv", "--multilabel")[0] == 1
    assert command("fit", "tags.csv", "--multilabel", "--output", "all.json")[0] == 0
    assert command("apply", "all.json", "fresh.csv", "--output", "out.csv")[0] == 0
    repaired = Path("out.csv").read_text().partition("\n")[0].split(",")[-3:]
    pairs = "--class-outcomes", *(f"y_{tag}" for tag in TAGS), "--y-prob", *repaired
    assert command("check", "out.csv", "--multilabel", *pairs)[::2] == (0, "")


def test_limits_hold_for_each_label():
    with pytest.raises(AssertionError) as failure:
        cl.check(*tagged(0), multilabel=True, max_oe_ratio=1.3)
    assert str(failure.value).count("FAILED") == 1


def test_of_many_labels_only_the_chosen_one_has_a_whole_report():
    outcomes, scores = tagged(0, labels=21, rows=300)
    names = list(cl.analyze(outcomes, scores, multilabel=True).models)
    report = cl.analyze(outcomes, scores, multilabel=True, model=names[3])
    models = report.to_dict()["models"]
    assert [name for name in models if "validation" in models[name]] == [names[3]]
    assert all("brier" in each["raw"] for each in models.values())
    assert "All labels" in report.to_html()


@pytest.mark.parametrize(
    "options",
    [
        {"features": {"age": np.arange(3000)}},
        {"groups": np.arange(3000) % 2, "by_group": True},
        {"guarantee": "precision=0.5"},
    ],
)
def test_what_is_for_one_label_says_so(options):
    with pytest.raises(ValueError, match="one label"):
        cl.analyze(*tagged(0), multilabel=True, **options)


def test_a_group_is_not_blamed_for_a_fault_that_its_whole_label_has():
    verdict = cl.analyze(*tagged(0), multilabel=True, groups=np.arange(3000) % 2).verdict
    assert verdict.findings[0].kind == "all rows"


def test_a_fault_is_waved_away_only_if_its_whole_interval_is_small():
    rng = np.random.default_rng(3)
    scores = rng.uniform(0.2, 0.6, (20_000, 3))
    outcomes = rng.random(scores.shape) < scores + np.array([0, 0, 0.018])
    verdict = cl.analyze(outcomes, scores, multilabel=True).verdict
    assert verdict.headline == "Miscalibrated for some labels, perhaps by enough to matter."


@pytest.mark.parametrize("options", [{"cost_fn": 10}, {"chapters": "validation"}])
def test_what_is_about_one_label_is_shown_for_one(options):
    assert "Validation of" not in cl.analyze(*tagged(0), multilabel=True).to_text()
    text = cl.analyze(*tagged(0), multilabel=True, **options).to_text()
    assert "Validation of" in text
    assert "--model chooses another" in text
