import re
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from caliblab import BlendByGroup, Isotonic, PriorShift
from caliblab.calibrators.by_segment import Adjustment
from caliblab.data.cells import numbers_less
from caliblab.data.scales import Scale
from caliblab.io.export import calibrator_code
from caliblab.rules import boosting
from caliblab.rules.conditions import Condition, Rule
from export_support import calibrators, check_sql, hard_features, with_rules
from frames_support import COLUMNS
from warehouse_support import DECIMALS, in_duckdb, in_postgres, in_spark, in_sqlite

CALIBRATORS = calibrators()


@pytest.mark.parametrize("warehouse", ["postgres", "bigquery", "snowflake"], indirect=True)
@pytest.mark.parametrize("calibrator", CALIBRATORS.values(), ids=CALIBRATORS)
def test_an_exported_calibrator_gives_what_it_predicts(warehouse, calibrator):
    dialect, run = warehouse
    query = calibrator_code(calibrator, "sql", dialect=dialect)

    def calibrated(values):
        results = (row[-1] for row in run(pa.table({"score": values}), query))
        return [None if result is None else float(result) for result in results]

    check_sql(calibrator, calibrated)


def test_a_repair_by_group_of_percentages_and_a_decision_at_each_rows_cost(warehouse):
    dialect, run = warehouse
    names, y, p = ["north", "It's \\ \n"], COLUMNS["y"][8:3008], COLUMNS["p"][8:3008]
    fitted = BlendByGroup().fit(p ** np.resize([1, 3], 3000), y, groups=np.resize(names, 3000))
    fitted = fitted.reading("risk", percent=True, group_column="group")
    rows = {"risk": [20] * 4, "group": [*names, "unseen", None], "loss": [1e3, 1.0, None, 1e3]}
    query = calibrator_code(fitted, "sql", dialect=dialect, cost_fp=30, cost_fn=(0.5, "loss"))
    *_, calibrated, flagged = zip(*run(pa.table(rows), query), strict=True)
    expected = fitted.predict(rows["risk"], rows["group"])
    assert len(set(expected)) == 3
    assert list(map(float, calibrated)) == pytest.approx(expected, abs=1e-12)
    assert flagged == (1, 0, None, 1)


HALVING = PriorShift(0.5, 1 / 3)  # halves the odds


@pytest.mark.parametrize(
    ("scale", "column", "probabilities"),
    [
        (Scale(percent_sign=True), ["50%", " 12.5 %", "0.8", "NA", "101%"], [0.5, 0.125, 0.8]),
        (Scale(percent_sign=True), [0.5, 1e-20, None], [0.5, 0]),
        (Scale("percent", percent_sign=True), ["50%", "80", "", "%"], [0.5, 0.8]),
        (Scale("odds"), [2, 1.25, 0], [0.5, 0.8]),
        (Scale("log"), [0, -2000, 2000], [1, 0]),
    ],
)
def test_an_exported_calibrator_takes_its_column_as_written(
    warehouse, scale, column, probabilities
):
    dialect, run = warehouse
    query = calibrator_code(HALVING.reading("p", scale=scale), "sql", dialect=dialect)
    expected = [p / (2 - p) for p in probabilities] + [None] * (len(column) - len(probabilities))
    assert [row[-1] for row in run(pa.table({"p": column}), query)] == pytest.approx(expected)


@pytest.mark.parametrize("scale", ["probability", "percent"])
def test_sql_reads_percentages_as_a_file_is_read(warehouse, scale):
    figures = ["49.52", "49,52", "0,5", ",5", "5.", "+5", "−0", "−5", "1,5E-1", "100", "101"]
    signs = ["", "%", " %", "\xa0%", "\u202f%", "\u2009%", "\t%", "%%"]
    cells = [q + f + sign + q for f in figures for sign in signs for q in ("", "\xa0", '"')]
    cells += ["1,234.5%", "1.2.3", "2024-01-31", "1e1e1", "1e-+1", "1e1.0", "high", "5%0", "%0.5"]
    cells += map("".join, product("1.e-% ", repeat=4))
    repair = HALVING.reading("p", scale=Scale(scale, percent_sign=True))
    values = numbers_less(cells, ".", (), scale == "percent") / (100 if scale == "percent" else 1)
    expected = [p / (2 - p) if 0 <= p <= 1 else None for p in values.tolist()]
    dialect, run = warehouse
    rows = run(pa.table({"p": cells}), calibrator_code(repair, "sql", dialect=dialect))
    found = dict(row[-2:] for row in rows)
    assert found == pytest.approx(dict(zip(cells, expected, strict=True)))


@pytest.mark.parametrize(("positives", "rows"), [(1, 6), (1, 3), (2, 7), (1, 10), (5, 6)])
def test_a_row_on_the_threshold_is_not_flagged(warehouse, positives, rows):
    dialect, run = warehouse
    fitted = Isotonic().fit([0.5] * rows, np.arange(rows) < positives)
    costs = {"cost_fp": positives, "cost_fn": rows - positives}
    query = calibrator_code(fitted, "sql", dialect=dialect, **costs)
    assert [row[-2:] for row in run(pa.table({"score": [0.5]}), query)] == [(positives / rows, 0)]


@pytest.mark.parametrize("warehouse", ["duckdb", "sqlite", "postgres"], indirect=True)
def test_an_old_column_calibrated_decides_nothing(warehouse):
    query = calibrator_code(HALVING, "sql", cost_fp=1, cost_fn=1)
    table = pa.table({"score": [0.1, 0.9], "calibrated": [0.9, 0.1]})
    assert [row[-1] for row in warehouse[1](table, query)] == [0, 1]


@pytest.mark.parametrize("run", [in_duckdb, in_sqlite])
def test_nor_do_the_working_columns_of_an_earlier_run(run):
    query = calibrator_code(HALVING, "sql", cost_fp=1, cost_fn=1)
    stale = {name: [0.0] for name in re.findall(r"AS (caliblab_[a-z_]+)", query)}
    assert run(pa.table({"score": [0.8]} | stale), query)[0][-2:] == pytest.approx((2 / 3, 1))


@pytest.mark.spark
@pytest.mark.parametrize("calibrator", CALIBRATORS.values(), ids=CALIBRATORS)
def test_the_exported_calibrator_runs_unchanged_on_spark(spark, calibrator):
    query = calibrator_code(calibrator, "sql")
    check_sql(
        calibrator,
        lambda values: [row[-1] for row in in_spark(spark, pa.table({"score": values}), query)],
    )


def test_a_repair_by_segment_and_its_decision(warehouse):
    dialect, run = warehouse
    calibrator, features = with_rules("order", "the job"), hard_features("order", "the job")
    features["order"] += [np.nan, np.inf, -np.inf]
    features["the job"] += ["new"] * 3
    expected = calibrator.predict(scores := [0.3] * len(features["order"]), features)
    query = calibrator_code(calibrator, "sql", dialect=dialect, cost_fp=1, cost_fn=1)
    found = [row[-2:] for row in run(pa.table({"p": scores} | features), query)]
    np.testing.assert_allclose(found, np.c_[expected, expected > 0.5], rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("numbers", "labels"),
    [([0, 26, None], [True, False, None]), (DECIMALS, [7, 8, None]), ([0.1] * 3, [7.0, 1.0, 0.5])],
)
def test_features_of_other_types(warehouse, numbers, labels):
    dialect, run = warehouse
    table, calibrator = pa.table({"p": [0.3] * 3, "age": numbers, "job": labels}), with_rules()
    found = [row[-1] for row in run(table, calibrator_code(calibrator, "sql", dialect=dialect))]
    assert found == pytest.approx(calibrator.predict([0.3] * 3, table))


@pytest.mark.parametrize(
    "warehouse",
    ["duckdb", "sqlite", "postgres", pytest.param("spark", marks=pytest.mark.spark)],
    indirect=True,
)
def test_the_most_rules_that_a_fit_can_give(warehouse):
    dialect, run = warehouse
    calibrator, others = with_rules(), (Condition("job", "present"), Condition("debt", "missing"))
    calibrator.rules_ = tuple(
        Adjustment(Rule((Condition("age", "range", up_to=limit), *others)), 0.003)
        for limit in range(boosting.FOLDS * boosting._MOST_ROUNDS)
    )
    features = {"age": [0, 100, 100], "job": ["a"] * 3, "debt": [None, None, 1.0]}
    table = pa.table({"p": [0.3] * 3} | features)
    found = [row[-1] for row in run(table, calibrator_code(calibrator, "sql", dialect=dialect))]
    assert len(set(found)) == 3
    assert found == pytest.approx(calibrator.predict([0.3] * 3, features))


@pytest.mark.parametrize("kind", ["by group", "by segment"])
def test_postgresql_does_not_copy_a_formula_into_each_use(postgres, kind):
    y, p, groups = COLUMNS["y"][8:3008], COLUMNS["p"][8:3008], np.arange(3000) % 5
    by_group = BlendByGroup().fit(p ** (1 + groups), y, groups=groups).reading("p")
    calibrator = {"by group": by_group, "by segment": with_rules()}[kind]
    table = pa.table({"p": [0.3], "group": ["1"], "age": [20], "job": ["a"]})
    query = calibrator_code(calibrator, "sql", cost_fp=1, cost_fn=1)
    plan = str(in_postgres(postgres, table, f"EXPLAIN VERBOSE {query}")).lower()
    for function in ("ln(", "trim("):
        assert plan.count(function) == query.lower().count(function)
