"""A blend keeps its curve and takes its level from other rows."""

import numpy as np
import pytest

import caliblab as cl
from caliblab.data.arrays import sigmoid
from caliblab.data.table import score_table
from caliblab.multiclass.inputs import multiclass_predictions
from multiclass_support import softmax


def logit(p):
    return np.log(p / (1 - p))


def rows(seed, shift, slope=0.6, size=6000):
    rng = np.random.default_rng(seed)
    z = rng.normal(-1, 1.5, size)
    return sigmoid(z), rng.random(size) < sigmoid(shift + slope * z)


def reloaded(fitted, folder):
    cl.save_calibrator(fitted, folder / "c.json")
    return cl.load_calibrator(folder / "c.json")


def test_only_the_level_moves_and_it_meets_the_new_prevalence(tmp_path):
    fitted, (p, y) = cl.Blend().fit(*rows(0, 0)), rows(1, -1.2)
    weight = np.where(y, 1, 3)
    moved = reloaded(fitted.relevel_table(score_table(y, p, weight, importance=True)), tmp_path)
    assert np.ptp(logit(moved.predict(p)) - logit(fitted.predict(p))) < 1e-9
    assert weight @ moved.predict(p) == pytest.approx(weight @ y, rel=0.003)


def test_rows_without_events_give_a_finite_level():
    fitted = cl.Blend().fit(*rows(0, 0))
    moved = fitted.relevel_table(score_table([0] * 30, [0.2] * 30))
    assert 0.005 < moved.predict([0.2])[0] < 0.1


def test_all_groups_move_alike(tmp_path):
    groups = np.repeat(["a", "b"], 6000)
    p, y = np.hstack([rows(0, 1, 0.3), rows(1, -1, 1)])
    fitted, (p, y) = cl.BlendByGroup().fit(p, y, groups=groups), rows(2, 2, 0.3)
    moved = reloaded(fitted.relevel_groups({"a": score_table(y, p)}), tmp_path)
    for name in ("a", "b", "new"):
        before, after = (logit(each.for_group(name).predict(p)) for each in (fitted, moved))
        assert after - before == pytest.approx(1, abs=0.12)
    with pytest.raises(ValueError, match="relevel_groups"):
        fitted.relevel_table(score_table(y, p))


@pytest.mark.parametrize("shifts", [[1, -1], [1.5, 0, 0], [2, 1, 0, -1, -2], [1, -1] * 20])
def test_each_class_meets_its_new_share(shifts, tmp_path):
    rng = np.random.default_rng(0)
    z = rng.normal(0, 2, (8000, len(shifts)))
    old, new = ((z / 2 + each + rng.gumbel(size=z.shape)).argmax(axis=1) for each in (0, shifts))
    fitted = cl.MatrixBlend().fit(softmax(z), old)
    moved = reloaded(fitted.relevel_predictions(multiclass_predictions(new, softmax(z))), tmp_path)
    found = moved.predict(softmax(z))
    assert found.mean(axis=0) == pytest.approx(np.bincount(new) / len(new), abs=0.01)
    assert np.ptp(np.log(found / fitted.predict(softmax(z))) @ np.diff(np.eye(len(shifts))), 0) == (
        pytest.approx(0, abs=1e-9)
    )
