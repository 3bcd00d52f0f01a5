"""What must not change a result, checked for every statistic and recalibrator."""

from dataclasses import astuple, is_dataclass
from functools import partial

import numpy as np
import pytest

import caliblab as cl
from caliblab.calibrators import CALIBRATORS
from caliblab.data.table import score_table
from caliblab.decisions.capacity import capacity_threshold
from caliblab.decisions.diagram import murphy_diagram
from caliblab.uncertainty.spiegelhalter import spiegelhalter
from support import sample

pytestmark = pytest.mark.wasm

GRID = np.linspace(0, 1, 21)


def repaired(kind, y, p, sample_weight=None):
    return kind().fit_table(score_table(y, p, sample_weight)).predict(GRID)


STATISTICS = {
    "ece": cl.ece,
    "quantile ece": partial(cl.ece, binning="quantile"),
    "mce": cl.mce,
    "reliability_table": cl.reliability_table,
    "brier_score": cl.brier_score,
    "log_loss": cl.log_loss,
    "auc": cl.auc,
    "murphy": cl.murphy,
    "corp": cl.corp,
    "corp of log loss": partial(cl.corp, score="log_loss"),
    "smooth_ece": cl.smooth_ece,
    "calibration_line": cl.calibration_line,
    "spiegelhalter": spiegelhalter,
    "decide": cl.decide,
    "net_benefit": partial(cl.net_benefit, thresholds=GRID),
    "murphy_diagram": partial(murphy_diagram, thresholds=GRID),
    "capacity_threshold": partial(capacity_threshold, share=0.2),
} | {name: partial(repaired, kind) for name, kind in CALIBRATORS.items()}
COUNT_ROWS = {
    "reliability_table",
    "spiegelhalter",
    "decide",
    "capacity_threshold",
    "venn_abers",
    "blend",
}


def numbers(name, y, p, weight=None):
    result = STATISTICS[name](y, p, sample_weight=weight)
    return np.hstack(astuple(result) if is_dataclass(result) else [result])


def assert_same(left, right):
    np.testing.assert_allclose(left, right, rtol=2e-6, atol=1e-9)


@pytest.fixture(params=[(200, 1), (1500, None)], ids=["tied", "distinct"])
def rows(request):
    return sample(3, *request.param)


@pytest.mark.parametrize("name", STATISTICS)
class TestEveryStatistic:
    def test_row_order(self, name, rows):
        y, p = rows
        for order in (np.argsort(p), np.argsort(-p)):
            assert_same(numbers(name, y[order], p[order]), numbers(name, y, p))

    def test_weights_equal_repetition_and_zero_is_absent(self, name, rows):
        y, p = rows
        weight = np.random.default_rng(0).integers(0, 4, len(y))
        expected = numbers(name, y.repeat(weight), p.repeat(weight))
        assert_same(numbers(name, [*y, 1, 0], [*p, 0, 1], [*weight, 0, 0]), expected)

    def test_float32_lists_and_strided_columns(self, name, rows):
        y, p = rows[0], rows[1].astype(np.float32)
        expected = numbers(name, y.tolist(), p.tolist())
        np.testing.assert_array_equal(numbers(name, y.astype(np.int8), p), expected)
        matrix = np.column_stack([y, p]).astype(np.float64)
        np.testing.assert_array_equal(numbers(name, matrix[:, 0], matrix[:, 1]), expected)

    def test_inputs_are_never_written_to(self, name):
        y, p = sample(4, 600)
        columns = y.astype(bool), np.sort(p), np.ones(600)
        for column in columns:
            column.flags.writeable = False
        assert_same(numbers(name, *columns), numbers(name, *columns[:2]))

    @pytest.mark.parametrize(
        ("y", "p"),
        [
            ([1], [0.3]),
            ([0, 0], [0, 0]),
            ([0, 0], [1, 1]),
            ([1, 0], [0, 1]),
            ([0, 1], [0, 1]),
            ([0, 1, 1], [0.5] * 3),
            ([1, 0, 1, 0], [0, 5e-324, 1 - 2**-53, 1]),
        ],
    )
    def test_degenerate_rows_give_numbers_or_nan(self, name, y, p):
        result = numbers(name, y, p)
        assert_same(numbers(name, y, p, np.ones(len(y))), result)
        assert not np.isinf(result).any()
        if name in CALIBRATORS:
            assert ((result >= 0) & (result <= 1)).all()


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize("scale", [1e-250, 0.1, 1e249])
def test_the_scale_of_weights(name, scale, rows):
    y, p = rows
    weight = np.random.default_rng(1).uniform(0.5, 2, len(y))
    scaled = numbers(name, y, p, weight * scale)
    if name in COUNT_ROWS:
        assert not np.isinf(scaled).any()
    else:
        assert_same(scaled, numbers(name, y, p, weight))


@pytest.mark.parametrize("name", [name for name in STATISTICS if name not in COUNT_ROWS])
def test_tables_longer_than_a_block(name):
    y, p = sample(5, 1000, decimals=3)
    assert_same(numbers(name, np.tile(y, 40), np.tile(p, 40)), numbers(name, y, p))
