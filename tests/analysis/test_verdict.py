"""The verdict agrees with itself and with the tables, and hides no fault."""

import numpy as np
import pytest

import caliblab as cl
from caliblab.cli import main
from caliblab.data.arrays import sigmoid
from multiclass_support import matrix_sample
from support import sample, shared_file

FAULTS = [
    lambda x: x,
    lambda x: 1.1 * x,
    lambda x: 1.8 * x,
    lambda x: 0.7 * x,
    lambda x: x + 0.1,
    lambda x: x - 0.6,
    lambda x: x + 0.6 * np.sin(2 * x),
    lambda x: np.minimum(x, 0.5),
]


def simulated(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([40, 300, 2000, 12_000]))
    truth = rng.normal(rng.choice([0, -1, -3.5]), rng.choice([0.6, 1.5, 3]), rows)
    groups = rng.integers(0, 3, rows) if seed % 3 == 0 else None
    lean = 0 if groups is None else (groups - 1) * rng.choice([0, 0.4])
    y = rng.random(rows) < sigmoid(truth + lean)
    p = sigmoid(FAULTS[seed % len(FAULTS)](truth)).round(rng.choice([2, 12]))
    split = np.arange(rows) % 2 == 0 if seed % 5 == 0 else None
    return cl.analyze(y, p, groups=groups, calibration=split, cost_fn=[None, 3][seed % 2])


@pytest.mark.parametrize("seed", range(120))
def test_the_verdict_never_contradicts_itself_or_the_tables(seed):
    report = simulated(seed)
    model = report.models["model"]
    verdict, finding, words = model.verdict, model.verdict.finding, str(model.verdict)
    changes = model.methods["blend"].deltas if "blend" in model.methods else {}
    changes = [changes[score] for score in ("brier", "log_loss") if changes]
    faulty = [
        group for group in (model.groups.groups if model.groups else ()) if group.miscalibrated
    ]

    assert model.recommendation.method == verdict.repair
    assert verdict.matters == ("enough to matter" in verdict.headline)
    assert ("recommended" in words) == (verdict.repair == "blend") == (verdict.saving is not None)
    assert ("your costs" in words) == (verdict.repair == "blend" and seed % 2 == 1)
    if verdict.repair == "blend":
        assert verdict.matters
        assert min(change.estimate for change in changes) < 0
        assert not any(change.low > 0 for change in changes)
        assert "Leave it" not in words
    if verdict.status in ("well_calibrated", "no_evidence"):
        assert finding.p_value >= (0.04 if model.groups else 0.05)
    if verdict.status in ("well_calibrated", "slightly_miscalibrated"):
        assert finding.size.high < finding.small_gap
        bins = model.raw.reliability
        mean_error = np.nansum(bins.count * (bins.observed_rate - bins.mean_probability))
        assert abs(mean_error) / model.rows < finding.small_gap
    if faulty:
        assert "iscalibrated" in verdict.headline
    if faulty and (model.groups.standout or not verdict.status.endswith("miscalibrated")):
        assert any(f"“{group.name}”" in words for group in faulty)


def test_a_few_rows_that_are_far_out_are_a_fault():
    y, p = sample(1, 20_000, temperature=1)
    y[:50], p[:50] = 0, 0.99
    verdict = cl.analyze(y, p).verdict
    assert verdict.status == "miscalibrated"
    assert verdict.finding.far_out.highest == 0.99
    assert "far out" in verdict.sentences[0]


def test_a_gap_whose_interval_passes_the_bar_is_not_waved_away():
    p = np.full(10_000, 0.5)
    verdict = cl.analyze(np.arange(10_000) < 5150, p).verdict
    assert verdict.finding.size.estimate < 0.02 < verdict.finding.size.high
    assert verdict.headline == "Miscalibrated, perhaps by enough to matter."


def test_costs_are_spoken_of_only_once_the_user_has_given_some():
    y, p = sample(2, 8000, temperature=2)
    assumed, given = (str(cl.analyze(y, p, **costs).verdict) for costs in ({}, {"cost_fn": 5}))
    assert "cost" not in assumed
    assert "At your costs" in given


def test_a_class_that_is_too_high_is_named_and_repaired():
    labels, matrix = matrix_sample(3, rows=4000, temperature=1)
    matrix[:, 2] *= 3
    report = cl.analyze(labels, matrix / matrix.sum(axis=1, keepdims=True))
    assert "the class “2”, the probabilities are too high" in str(report.verdict)
    assert report.verdict.repair == "blend"


def test_a_ranking_that_runs_backwards_is_not_repaired():
    y, p = sample(5, 2000)
    report = cl.analyze(y, 1 - p)
    assert report.verdict.repair == "raw"
    with pytest.raises(ValueError, match="other class"):
        report.calibrator()


def test_a_fault_that_has_ended_needs_no_repair():
    y, p = sample(6, 12_000, temperature=1)
    day = np.arange(12_000) // 20
    verdict = cl.analyze(y, np.where(day < 300, p**2, p), time=day).verdict
    assert (verdict.headline, verdict.repair) == (
        "Miscalibrated in the past, by enough to matter.",
        "raw",
    )


def test_identifiers_are_no_grades():
    with pytest.raises(ValueError, match="too many for grades"):
        cl.analyze(*sample(7, 80), grades=np.arange(80))


def test_a_good_model_still_gets_the_blend():
    for seed in range(40):
        report = cl.analyze(*sample(seed, [60, 150, 600, 3000][seed % 4], temperature=1))
        assert report.calibrator().name == "blend"


@pytest.mark.parametrize("by_group", [False, True])
@pytest.mark.parametrize("objection", ["does harm", "for the other class"])
def test_a_blend_that_the_verdict_objects_to_is_refused_unless_it_is_named(objection, by_group):
    y, p = sample(4, 4000, temperature=1)
    fit, groups = np.arange(4000) < 2000, np.arange(4000) % 2
    scores = np.where(fit, p**3, p) if objection == "does harm" else 1 - p
    report = cl.analyze(y, scores, calibration=fit, groups=groups, by_group=by_group)
    assert report.verdict.repair == "raw"
    assert objection in str(report.verdict)
    with pytest.raises(ValueError, match=objection):
        report.calibrator()
    assert report.calibrator("blend").name == "blend" + "_by_group" * by_group


def test_a_repair_by_group_is_judged_by_its_own_harm():
    # The one site that is far too low is common among the calibration rows, and rare elsewhere.
    y, p = sample(4, 8000, temperature=1)
    fit = np.arange(8000) < 4000
    faulty = np.arange(8000) % 20 < np.where(fit, 16, 1)
    given = {"y_prob": np.where(faulty, p**4, p), "calibration": fit, "groups": faulty}
    with pytest.raises(ValueError, match="does harm"):
        cl.analyze(y, **given).calibrator()
    assert cl.analyze(y, **given, by_group=True).calibrator().name == "blend_by_group"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("nearest_neighbours", "The blend is the recommended repair"),
        ("one_class_inflated", "class “bird”, the probabilities are too high"),
        ("one_class_inflated", "The blend is the recommended repair"),
        ("absent_class", "The blend is the recommended repair"),
        ("timid", "Miscalibrated, by enough to matter"),
        ("grades", "“A”, the probabilities are too low"),
        ("repeated_rows", "No evidence of miscalibration"),
    ],
)
def test_advice_on_the_shared_files(name, words, capsys):
    assert main(["report", str(shared_file(f"../inputs/{name}.csv"))]) == 0
    assert words in " ".join(capsys.readouterr().out.split())
