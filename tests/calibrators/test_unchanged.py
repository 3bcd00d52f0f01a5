"""A blend that leaves the scores as they are is stored and exported like any other."""

import numpy as np
import pytest

import caliblab as cl
from multiclass_support import matrix_sample
from support import sample

SCORES = [0, 1e-9, 0.2, 0.5, 0.97, 1]


def stored_and_exported(fitted, folder):
    cl.save_calibrator(fitted, folder / "c.json")
    exec(cl.calibrator_code(fitted, "python"), code := {})
    return cl.load_calibrator(folder / "c.json"), code["calibrate"]


def test_two_classes_keep_their_input(tmp_path):
    fitted = cl.Blend().fit(*sample(0)[::-1]).reading("risk", percent=True)
    loaded, calibrate = stored_and_exported(fitted.unchanged(), tmp_path)
    percent = 100 * np.array(SCORES)
    assert loaded.origin_ == fitted.origin_
    assert loaded.predict(percent) == pytest.approx(SCORES, rel=1e-11)
    assert [*map(calibrate, percent)] == pytest.approx(SCORES, rel=1e-11)
    assert fitted.predict(percent) != pytest.approx(SCORES, abs=0.01)


def test_groups(tmp_path):
    y, p = sample(0)
    fitted = cl.BlendByGroup().fit(p, y, groups=y)
    loaded, calibrate = stored_and_exported(fitted.unchanged(), tmp_path)
    assert loaded.predict(SCORES, [0, 1, 2] * 2) == pytest.approx(SCORES, rel=1e-11)
    assert calibrate(0.2, 1) == pytest.approx(0.2)


def test_many_classes(tmp_path):
    y, p = matrix_sample(0)
    loaded, calibrate = stored_and_exported(cl.MatrixBlend().fit(p, y).unchanged(), tmp_path)
    assert loaded.predict(p) == pytest.approx(p, abs=1e-11)
    assert calibrate(p[0].tolist()) == pytest.approx(p[0], abs=1e-11)
