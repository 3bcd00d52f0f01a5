import json
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from caliblab.calibrators import Isotonic, Temperature
from caliblab.calibrators.matrix.temperature import SoftmaxTemperature
from caliblab.io.export import calibrator_code
from caliblab.io.sql_text import sql_number
from export_support import AWKWARD_NAMES, bad_scores, calibrators, check_sql, hard_scores

CASES = calibrators()
each_case = pytest.mark.parametrize("calibrator", CASES.values(), ids=CASES)


def in_python(code):
    names = {}
    exec(code, names)
    return names["calibrate"]


def in_node(jobs):
    """For each pair of code and scores, the results, with the error's name for a refusal."""
    script = "".join(
        f"{{\n{code}\nconsole.log(JSON.stringify({json.dumps(scores)}.map((score) => {{"
        "try { return calibrate(score); } catch (error) { return error.name; } })));\n}\n"
        for code, scores in jobs
    )
    done = subprocess.run(["node"], input=script, text=True, capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def in_sqlite(query, values, column="score"):
    with closing(sqlite3.connect(":memory:")) as database:
        name = column.replace('"', '""')
        database.execute(f'CREATE TABLE predictions ("{name}")')
        database.executemany("INSERT INTO predictions VALUES (?)", [(value,) for value in values])
        return [row[-1] for row in database.execute(query)]


def in_duckdb(query, values, column="score"):
    duckdb.register("predictions", pa.table({column: values}))
    return [row[-1] for row in duckdb.execute(query).fetchall()]


@each_case
def test_python_equals_predict(calibrator):
    calibrate, scores = in_python(calibrator_code(calibrator, "python")), hard_scores(calibrator)
    results = [calibrate(score) for score in scores]
    np.testing.assert_allclose(results, calibrator.predict(scores), rtol=0, atol=1e-12)
    for score in bad_scores(calibrator):
        with pytest.raises(ValueError, match="the score must be a"):
            calibrate(score)


def test_javascript_equals_predict():
    jobs = [
        (calibrator_code(case, "javascript"), [*hard_scores(case), *bad_scores(case), "", "0.5"])
        for case in CASES.values()
    ]
    for (name, case), results in zip(CASES.items(), in_node(jobs), strict=True):
        expected = case.predict(hard_scores(case))
        assert results[: len(expected)] == pytest.approx(expected, rel=0, abs=1e-12), name
        assert set(results[len(expected) :]) == {"RangeError"}, name


@each_case
@pytest.mark.parametrize("engine", [in_sqlite, in_duckdb])
def test_sql_equals_predict(calibrator, engine):
    check_sql(calibrator, lambda values: engine(calibrator_code(calibrator, "sql"), values))


@pytest.mark.parametrize("engine", [in_sqlite, in_duckdb])
def test_sql_numbers_are_read_back_exactly(engine):
    rng = np.random.default_rng(0)
    values = [*rng.random(3000), *(10.0 ** rng.uniform(-323, 308, 3000)), *2.0 ** -np.arange(999)]
    rows = ", ".join(f"({sql_number(value)})" for value in values)
    assert engine(f"VALUES {rows}", [0.0]) == values


def test_sql_takes_other_numeric_types_and_no_words():
    calibrator = Isotonic().fit([0.1, 0.3, 0.7], [0, 1, 1])
    query = calibrator_code(calibrator, "sql")
    assert in_sqlite(query, [0, 1, "0.3", "", "NA"]) == [0, 1, 1, None, None]
    assert in_duckdb(query, pa.array(["0.29", "0.30"]).cast(pa.decimal128(4, 2))) == [0, 1]


@pytest.mark.parametrize("column", AWKWARD_NAMES)
def test_a_column_name_stays_text(column):
    calibrator = CASES["temperature on full"]
    expected = pytest.approx(calibrator.predict([0.2]).tolist())
    javascript, query = (
        calibrator_code(calibrator, kind, column) for kind in ("javascript", "sql")
    )
    assert [in_python(calibrator_code(calibrator, "python", column))(0.2)] == expected
    assert "</" not in javascript
    assert in_node([(javascript, [0.2])])[0] == expected
    assert in_sqlite(query, [0.2], column) == expected
    assert in_duckdb(query, [0.2], column) == expected


def test_sqlite_does_not_take_an_absent_column_for_text():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(calibrator_code(CASES["flat"], "sql", "0.5"), [0.2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SoftmaxTemperature().fit(np.eye(3), [0, 1, 2]), "sql"), "many classes as JSON"),
        ((Temperature(), "python"), "must be fitted"),
        ((CASES["flat"], "cobol"), "language must be one of python, javascript, sql"),
        ((CASES["flat"], "sql", "a\0b"), "can be quoted"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        calibrator_code(*arguments)
