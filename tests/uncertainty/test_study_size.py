"""How many rows a study needs."""

import math

import numpy as np
import pytest
from scipy import stats

import caliblab as cl
from caliblab.analysis.findings.finding import small_gap
from caliblab.analysis.more_data import more_data_sentence, rows_to_settle
from caliblab.data.table import PooledTable, score_table
from caliblab.metrics.scores import auc_of
from caliblab.uncertainty.size import miscalibration_size
from caliblab.uncertainty.study_size import study_size
from support import sample


def study(y, p, **options):
    return cl.analyze(y, p, **options).analysis.study()


def test_the_sizes_are_those_of_pmvalsampsize():
    """Its example has scores from Beta(1.33, 1.75), and needs 510 and 2,136 rows."""
    p = stats.beta.ppf((np.arange(20_000) + 0.5) / 20_000, 1.33, 1.75)
    found = study_size(PooledTable(p, p, np.ones(len(p))))
    assert found.oe_ratio.rows == pytest.approx(510, rel=0.01)
    assert found.calibration_slope.rows == pytest.approx(2136, rel=0.01)


def test_the_size_for_the_auc_is_that_of_pmvalsampsize():
    """An AUC of 0.8 at a prevalence of 0.43 needs 308 rows."""
    positive, negative = np.array([86.0, 344.0]), np.array([456.0, 114.0])
    table = PooledTable(np.array([0.2, 0.7]), positive, positive + negative)
    assert auc_of(table) == pytest.approx(0.8)
    assert (study_size(table).auc.rows, study_size(table).auc.events) == (308, 133)


def test_what_cannot_be_estimated_needs_no_number():
    assert math.isnan(study_size(study([0, 1] * 50, [0.5] * 100).raw).calibration_slope.rows)
    assert math.isnan(study_size(study([0] * 50, [0.0] * 50).raw).oe_ratio.rows)
    assert more_data_sentence(study([0] * 50, [0.0] * 50)) == ""


@pytest.mark.parametrize(("rows", "shift"), [(500, -0.5), (100, -5)])
def test_the_rows_that_are_asked_for_mostly_settle_it_and_half_as_many_do_not(rows, shift):
    def settled(rows):
        tables = (score_table(*draw(seed, rows)).pooled() for seed in range(1, 41))
        return np.mean([miscalibration_size(t).high < small_gap(t.prevalence) for t in tables])

    def draw(seed, rows):
        return sample(seed, rows, temperature=1, prevalence_shift=shift)

    needed = int(rows_to_settle(study(*draw(0, rows))))
    assert settled(needed) >= 0.6
    assert settled(needed // 2) <= 0.4


def test_copies_of_each_row_raise_the_rows_needed_in_proportion():
    y, p = sample(0, 400, temperature=1)
    copies = study(y.repeat(5), p.repeat(5), cluster=np.arange(400).repeat(5))
    assert rows_to_settle(copies) == pytest.approx(5 * rows_to_settle(study(y, p)), rel=0.15)
    assert "more clusters" in more_data_sentence(copies)
