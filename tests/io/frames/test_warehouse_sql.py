import json
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from caliblab import brier_score, ece, load_calibrator
from caliblab.cli import main
from caliblab.io.export import calibrator_code
from caliblab.io.frames.reading import frame_predictions
from caliblab.io.frames.sql import aggregation_sql
from export_support import AWKWARD_NAMES, calibrators, check_sql
from frames_support import COLUMNS, TABLE

CALIBRATORS = calibrators()


def in_duckdb(table, query):
    duckdb.register("predictions", table)
    return duckdb.execute(query).fetchall()


def in_sqlite(table, query):
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in table.column_names)
    marks = ", ".join("?" * table.num_columns)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE predictions ({names})")
        rows = zip(*table.to_pydict().values(), strict=True)
        database.executemany(f"INSERT INTO predictions VALUES ({marks})", rows)
        return database.execute(query).fetchall()


def in_spark(spark, table, query):
    spark.createDataFrame(table).createOrReplaceTempView("predictions")
    return [tuple(row) for row in spark.sql(query).collect()]


@pytest.fixture(params=["duckdb", "sqlite", pytest.param("spark", marks=pytest.mark.spark)])
def pool(request):
    """Runs the aggregation over an Arrow table."""

    def run(table, y_true="y", y_prob="p", **options):
        dialect = "spark" if request.param == "spark" else "standard"
        query = aggregation_sql("predictions", y_true, y_prob, dialect=dialect, **options)
        if request.param == "spark":
            return in_spark(request.getfixturevalue("spark"), table, query)
        return {"duckdb": in_duckdb, "sqlite": in_sqlite}[request.param](table, query)

    return run


@pytest.mark.parametrize("score", ["p", "decimals", "logit"])
def test_the_query_gives_the_buckets_that_a_frame_gives(pool, score):
    logits = score == "logit"
    expected = frame_predictions(TABLE.to_pandas(), "y", score, logits=logits).table(score).pooled()
    scores, positives, rows = np.array(sorted(pool(TABLE, "y", score, logits=logits))).T
    np.testing.assert_allclose(scores, expected.given, rtol=0 if score == "decimals" else 1e-13)
    np.testing.assert_array_equal([positives, rows], [expected.positive, expected.total])


@pytest.mark.parametrize(
    ("labels", "positive", "positives"),
    [
        ([True, False, True], None, 2),
        ([1.0, -1.0, -1.0], None, 1),
        (["Yes", " no", "NO"], None, 1),
        ([2.0, 1.0, 2.0], "2", 2),
        (["It's \\", "ok", "ok"], "It's \\", 1),
        ([0, 1, 2], None, -1),
        ([0, 1, -1], None, -1),
        ([2, 1, 2], None, -1),
        (["cat", "dog", "dog"], "cow", -1),
    ],
)
def test_labels(pool, labels, positive, positives):
    table = pa.table({"y": labels, "p": [0.5] * 3})
    assert pool(table, positive=positive) == [(0.5, positives, 3)]


def test_missing_and_invalid_values_stay_in_view(pool):
    table = pa.table({"y": [1, 0, 1, None, 1, 0, 0], "p": [None, np.nan, 1, 1, 1.5, -1e-9, 0]})
    expected = {(None, 1, 2), (1, 1, 1), (1, None, 1), (1.5, 1, 1), (-1e-9, 0, 1), (0, 0, 1)}
    assert set(pool(table)) == expected


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text(pool, name):
    table = pa.table({f"{name} y": [1], name: [0.5], "group": ["a"], f"{name} s": ["test"]})
    found = pool(table, f"{name} y", name, split=f"{name} s", group="group")
    assert found == [(0.5, 1, 1, "test", "a")]


def test_a_table_name_stays_text(capsys):
    assert main(["sql", 'sales.x"; DROP', "--y-true", "y", "--y-prob", "p"]) == 0
    assert 'FROM "sales"."x""; DROP" AS' in capsys.readouterr().out
    assert main(["sql", "${env:A}", "--y-true", "y", "--y-prob", "p", "--dialect", "spark"]) == 2


def test_from_a_warehouse_to_a_report_and_back(tmp_path, capsys):
    pooled, saved = str(tmp_path / "pooled.csv"), str(tmp_path / "calibrator.json")
    duckdb.register("predictions", TABLE)
    main(["sql", "predictions", "--y-true=y", "--y-prob=p", "--split=split", "--group=group"])
    duckdb.sql(capsys.readouterr().out).write_csv(pooled)

    assert main(["report", pooled, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)["models"]["score"]
    test = COLUMNS["split"] == "test"
    y, p = COLUMNS["y"][test], COLUMNS["p"][test]
    assert report["rows"] == len(y)
    assert report["raw"]["ece"] == pytest.approx(ece(y, p), abs=1e-12)

    assert main(["fit", pooled, "--method", "temperature", "--output", saved]) == 0
    query = calibrator_code(load_calibrator(saved), "sql", "p")
    repaired = np.array([row[-1] for row in in_duckdb(TABLE, query)])[test]
    assert brier_score(y, repaired) == pytest.approx(report["temperature"]["brier"], abs=1e-4)
    assert ece(y, repaired) < ece(y, p) / 5


@pytest.mark.spark
@pytest.mark.parametrize("calibrator", CALIBRATORS.values(), ids=CALIBRATORS)
def test_the_exported_calibrator_runs_unchanged_on_spark(spark, calibrator):
    query = calibrator_code(calibrator, "sql")
    check_sql(
        calibrator,
        lambda values: [row[-1] for row in in_spark(spark, pa.table({"score": values}), query)],
    )
