"""What every recalibrator offers."""

import math
import pickle

import numpy as np
import pytest

import caliblab as cl
from caliblab.calibrators import CALIBRATORS
from caliblab.data.table import score_table
from support import sample

pytestmark = pytest.mark.wasm


@pytest.mark.parametrize("kind", CALIBRATORS.values())
class TestEveryCalibrator:
    def test_it_repairs_new_rows_without_reversing_any(self, kind):
        (y, p), (new_y, new_p) = sample(0, 3000, temperature=3), sample(1, 3000, temperature=3)
        fitted = kind().fit(p**0.5, y)
        assert cl.brier_score(new_y, fitted.predict(new_p**0.5)) < cl.brier_score(new_y, new_p**0.5)
        assert (np.diff(fitted.predict(np.linspace(0, 1, 500))) >= 0).all()
        assert fitted.caveat() == ""

    def test_it_must_be_fitted_first(self, kind):
        with pytest.raises(ValueError, match=f"{kind.__name__} must be fitted"):
            kind().predict([0.5])
        with pytest.raises(ValueError, match="must be fitted"):
            kind().raw_threshold(0.5)

    def test_predict_checks_its_scores(self, kind):
        fitted = kind().fit([0.2, 0.8], [0, 1])
        assert fitted.predict([]).shape == (0,)
        with pytest.raises(ValueError, match=r"between 0 and 1, got 2\.0"):
            fitted.predict([2.0])

    def test_a_second_fit_forgets_the_first(self, kind):
        y, p = sample(2)
        refitted = kind().fit([-5, 5], [0, 0], logits=True).fit(p, y)
        assert refitted.predict(p).tolist() == kind().fit(p, y).predict(p).tolist()
        assert refitted.caveat() == ""

    def test_tables_give_what_columns_give(self, kind):
        y, p = sample(3, 3000, decimals=3)
        table = score_table(y, p).pooled()
        rescored = kind().fit_table(table).rescore(table)
        assert rescored.score == pytest.approx(kind().fit(p, y).predict(table.score), abs=1e-6)

    def test_pickling(self, kind):
        y, p = sample(4)
        fitted = kind().fit(p, y)
        assert pickle.loads(pickle.dumps(fitted)).predict(p).tolist() == fitted.predict(p).tolist()

    @pytest.mark.parametrize("logits", [False, True])
    def test_the_raw_threshold_is_the_first_float_flagged(self, kind, logits):
        y, p = sample(5, decimals=2)
        raw = 8 * p - 4 if logits else p
        fitted = kind().fit(raw, y, logits=logits)
        for threshold in (0.2, 0.5, float(fitted.predict(np.sort(raw))[200])):
            cut = fitted.raw_threshold(threshold)
            before, at = fitted.predict([np.nextafter(cut, -np.inf), cut])
            assert before <= threshold < at
        assert math.isnan(fitted.raw_threshold(1))


def test_raw_thresholds_that_flag_everything_or_nothing():
    y = [0, 1, 0, 1]
    flat = cl.Isotonic().fit([0.2, 0.2, 0.8, 0.8], y)
    assert flat.raw_threshold(0.4) == 0
    assert math.isnan(flat.raw_threshold(0.5))
    assert cl.Isotonic().fit([1, 1, 2, 2], y, logits=True).raw_threshold(0.4) == -math.inf


def test_a_decreasing_map_has_no_raw_threshold():
    y, p = sample(6)
    assert math.isnan(cl.Platt().fit(1 - p, y).raw_threshold(0.5))


def test_raw_threshold_inverts_a_prior_shift():
    assert cl.PriorShift(source=0.5, target=0.1).raw_threshold(0.5) == pytest.approx(0.9)


def test_parameters_can_be_read_and_set():
    shift = cl.PriorShift(source=0.5)
    assert (repr(shift), repr(cl.Beta())) == ("PriorShift(source=0.5)", "Beta()")
    assert shift.set_params(target=0.1).get_params() == {"source": 0.5, "target": 0.1}
    assert shift.predict([0.5]) == pytest.approx([0.1])
    with pytest.raises(ValueError, match="PriorShift has no parameter 'prior'"):
        shift.set_params(prior=0.2)
