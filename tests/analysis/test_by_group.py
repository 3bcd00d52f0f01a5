"""A repair for each group."""

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.arrays import sigmoid

RNG = np.random.default_rng(0)
SITE = np.array(["high", "low", "fine"])[np.arange(9000) % 3]
P = sigmoid(RNG.normal(-0.5, 1.2, 9000)).round(2).clip(0.01, 0.99)
Y = RNG.random(9000) < sigmoid(np.log(P / (1 - P)) + 0.7 * (SITE == "low") - 0.7 * (SITE == "high"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"calibration": np.arange(9000) < 4500},
        {"cluster": np.arange(9000) // 2},
        {"sample_weight": RNG.random(9000)},
        {"sample_weight": np.ones(9000), "weights_are_counts": True},
    ],
)
def test_faulty_groups_are_mended_on_held_out_rows(options):
    report = cl.analyze(Y, P, groups=SITE, by_group=True, **options)
    found = report.models["model"].group_repair
    assert {g.before.name for g in found.groups if g.before.miscalibrated} == {"high", "low"}
    assert all(abs(group.after.gap.estimate) < 0.03 for group in found.groups)
    assert found.brier_change.high < 0
    low, unseen, high = report.calibrator().predict([0.5] * 3, ["low", "new", "high"])
    assert (low, unseen, high) == pytest.approx((0.668, 0.5, 0.332), abs=0.05)
    assert "a repair for each group lowers" in report.to_html()


def test_the_figures_after_a_split_are_those_of_the_saved_repair():
    fit = np.arange(9000) < 4500
    report = cl.analyze(Y, P, groups=SITE, by_group=True, calibration=fit)
    repaired = report.calibrator().predict(P, SITE)
    for group in report.models["model"].group_repair.groups:
        own = ~fit & (group.before.name == SITE)
        assert group.brier_after == pytest.approx(cl.brier_score(Y[own], repaired[own]))


def test_groups_are_not_repaired_apart_unasked():
    report = cl.analyze(Y, P, groups=SITE)
    assert report.models["model"].group_repair is None
    assert type(report.calibrator()) is cl.Blend


def test_identifiers_reach_no_report_and_no_calibrator(tmp_path):
    emails = np.array([f"user{k}@example.org" if k < 500 else "shop" for k in range(9000)])
    report = cl.analyze(Y, P, groups=emails, by_group=True)
    cl.save_calibrator(report.calibrator(), tmp_path / "repair.json")
    saved = (tmp_path / "repair.json").read_text()
    assert "@example" not in report.to_json() + report.to_html() + report.to_text() + saved
    assert sorted(g.rows for g in report.models["model"].groups.groups) == [500, 8500]
