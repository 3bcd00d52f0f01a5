import json
import sqlite3
import subprocess
from contextlib import closing, suppress

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import caliblab as cl
from caliblab.calibrators import Isotonic, Temperature
from caliblab.calibrators.by_group import BlendByGroup
from caliblab.calibrators.by_segment import BlendBySegment
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.calibrators.matrix.temperature import SoftmaxTemperature
from caliblab.data.scales import Scale
from caliblab.io.export import calibrator_code
from caliblab.io.sql_text import sql_name, sql_number
from export_support import (
    AWKWARD_NAMES,
    bad_scores,
    calibrators,
    check_sql,
    hard_features,
    hard_scores,
    with_rules,
)
from multiclass_support import logit_sample, softmax
from support import sample

CASES = calibrators()
each_case = pytest.mark.parametrize("calibrator", CASES.values(), ids=CASES)


def in_python(code, function="calibrate"):
    names = {}
    exec(code, names)
    return names[function]


def in_node(jobs, call="calibrate(score)"):
    """For each pair of code and scores, the results, with the error's name for a refusal."""
    script = "".join(
        f"{{\n{code}\nconsole.log(JSON.stringify({json.dumps(scores)}.map((score) => {{"
        f"try {{ return {call}; }} catch (error) {{ return error.name; }} }})));\n}}\n"
        for code, scores in jobs
    )
    done = subprocess.run(["node"], input=script, text=True, capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def in_scripts(calibrator, rows, function="calibrate", **options):
    """What Python and JavaScript give for each row of arguments; None for a refusal."""
    call = in_python(calibrator_code(calibrator, "python", **options), function)

    def tried(row):
        with suppress(ValueError):
            return call(*row)

    code = calibrator_code(calibrator, "javascript", **options)
    (results,) = in_node([(code, rows)], f"{function}(...score)")
    return [*map(tried, rows)], [None if each == "RangeError" else each for each in results]


def everywhere(calibrator, columns, function="calibrate", **options):
    """The results of all three languages, with SQL on two engines, for columns by name."""
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    query = calibrator_code(calibrator, "sql", **options)
    duckdb.register("predictions", pa.table(columns))
    with closing(sqlite3.connect(":memory:")) as database:
        names = ", ".join(sql_name(name, "standard") for name in columns)
        database.execute(f"CREATE TABLE predictions ({names})")
        database.executemany(f"INSERT INTO predictions VALUES (?{', ?' * len(rows[0][1:])})", rows)
        found = [[row[-1] for row in each.execute(query).fetchall()] for each in (database, duckdb)]
    return [*in_scripts(calibrator, rows, function, **options), *found]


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


@pytest.mark.parametrize("name", ["platt on full", "isotonic on rounded", "blend on rounded"])
def test_percentages_are_taken_as_they_are(name):
    percents = [0, 0.85, 10, 30, 70, 99.9, 100]
    expected = [*CASES[name].predict(np.divide(percents, 100)), None, None]
    calibrator = CASES[name].reading("risk %", percent=True)
    assert calibrator.predict(percents).tolist() == expected[:-2]
    for results in everywhere(calibrator, {"risk %": [*percents, 101, -1]}):
        assert results == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("kind", [cl.Blend, cl.Beta, Isotonic])
@pytest.mark.parametrize(
    ("scale", "good", "bad"),
    [
        (Scale("log"), [0, -0.1, -3, -800, -np.inf], [0.1, 900, None]),
        (Scale("odds"), [1, 1.5, 21, 1e9], [0.5, 0, -2, None]),
        (Scale("score", 600, 50), [-1e9, 480, 600, 601.5, 850], [np.inf, None]),
        (Scale("score", -3, -0.5), [-4, -3, 0], [None]),
    ],
)
def test_every_scale_in_every_language(kind, scale, good, bad):
    y, p = sample(0)
    fitted = kind().fit(np.log(p / (1 - p)) if scale.logits else p, y, logits=scale.logits)
    expected = fitted.predict(scale.convert(good)).tolist()
    calibrator = fitted.reading("x", scale=scale)
    assert calibrator.predict(good).tolist() == expected
    for results in everywhere(calibrator, {"x": [*good, *bad]}):
        assert results == pytest.approx([*expected, *[None] * len(bad)], abs=1e-12)


@pytest.mark.parametrize("logits", [False, True])
def test_groups_stay_text_and_unseen_ones_get_the_common_curve(logits):
    names = [*AWKWARD_NAMES, "007", "7", "__proto__"]
    y, p = sample(0, 3000)
    code = np.arange(3000) % len(names)
    fitted = BlendByGroup().fit(p ** (1 + code), y, groups=np.take(names, code), logits=logits)
    groups = [*names, " 7 ", "unseen", "constructor", "", None]
    expected = fitted.predict([0.3] * len(groups), groups)
    assert len(set(expected)) == len(names) + 1
    calibrator = fitted.reading("p", group_column="order")
    for results in everywhere(calibrator, {"p": [0.3] * len(groups), "order": groups}):
        assert results == pytest.approx(expected, rel=0, abs=1e-12)
    assert in_scripts(calibrator, [[None, "7"]]) == ([None], [None])


@pytest.mark.parametrize(
    ("fitted_as", "given_as"),
    [
        (["True", "False", ""], [True, False, None]),
        (["1", "20", "(missing)"], [1.0, 20.0, None]),
        ([1.0, 0.0, np.nan], ["1.00", "0", " "]),
        (["North", "Île", None], ["north ", "Île", "NULL"]),
        (["north", "south east", "é"], ['"North"', "\xa0south east\t", "'e\u0301'"]),
        (["north\xa0", '12"', "12"], ["north", '12"', "12"]),
        (["1.1", "1.10", "E1.0"], ["1.1", "1.10", "e1.0"]),
    ],
)
def test_a_group_is_found_by_one_rule_everywhere(command, fitted_as, given_as):
    y, p = sample(0, 3000)
    fitted = BlendByGroup().fit(p ** np.resize([1, 2, 4], 3000), y, groups=fitted_as * 1000)
    expected = pytest.approx(fitted.predict([0.3] * 3, fitted_as).tolist())
    assert len({*expected.expected, *fitted.predict([0.3], ["2"])}) == 4
    assert fitted.predict([0.3] * 3, given_as).tolist() == expected
    calibrator, columns = fitted.reading("p", group_column="g"), {"p": [0.3] * 3, "g": given_as}
    assert everywhere(calibrator, columns) == [expected] * 4
    cl.save_calibrator(calibrator, "c.json")
    pd.DataFrame(columns).to_csv("new.csv", index=False)
    lines = command("apply", "c.json", "new.csv")[1].splitlines()[1:]
    assert [float(line.split(",")[-1]) for line in lines] == expected


def test_a_decision_at_one_threshold_leaves_a_tie_unflagged():
    calibrator = Isotonic().fit([0.1] + [0.4] * 6 + [0.9], [0, 1, 0, 0, 0, 0, 0, 1])
    scores = {"score": [0.1, 0.4, 0.9, None]}
    for results in everywhere(calibrator, scores, "decide", cost_fp=1, cost_fn=5):
        assert results == [False, False, True, None]


def test_a_decision_at_each_rows_costs():
    calibrator = CASES["blend on full"]
    even = 30 * (1 / calibrator.predict([0.3])[0] - 1) / 0.45
    columns = {
        "score": [0.3] * 6,
        "review": [30, 30, 0, 0, 30, -1],
        "the balance": [1.001 * even, 0.999 * even, 1, 0, None, 5],
    }
    costs = {"cost_fp": "review", "cost_fn": (0.45, "the balance")}
    for results in everywhere(calibrator, columns, "decide", **costs):
        assert results == [True, False, True, False, None, None]


@pytest.mark.parametrize("kind", MATRIX_CALIBRATORS.values())
@pytest.mark.parametrize(
    ("scale", "classes"),
    [("logit", 4), ("percent", 4), ("probability", 40), ("log", 4), ("odds", 3), ("score", 3)],
)
def test_many_classes_in_python_and_javascript(kind, scale, classes):
    labels, logits = logit_sample(0, classes=classes)
    names = np.array([*AWKWARD_NAMES, *map(str, range(40))][:classes])
    scale = Scale(scale, 50, 10) if scale == "score" else Scale(scale)
    scores = logits if scale.logits else softmax(logits).round(4)
    plain = kind().fit(scores, names[labels], classes=names, logits=scale.logits)
    scores = np.vstack([scores[:30], np.eye(classes)[0] * (2000 if scale.logits else 1)])
    with np.errstate(divide="ignore"):
        written = {"percent": 100 * scores, "score": 50 + 10 * scores, "log": np.log(abs(scores))}
    written["odds"] = 1 / (0.01 + 0.99 * scores)
    fitted, rows = plain.reading(scale=scale), written.get(scale.name, scores)
    np.testing.assert_array_equal(fitted.predict(rows), plain.predict(scale.convert(rows)))
    frame = pd.DataFrame(rows, columns=names).iloc[:, ::-1].assign(confidence=-7)
    np.testing.assert_allclose(fitted.predict(frame), fitted.predict(rows), atol=1e-12)
    bad = [[rows[0, 1:].tolist()], [[None] * classes]]
    for results in in_scripts(fitted, [[row] for row in rows.tolist()] + bad):
        np.testing.assert_allclose(results[:-2], fitted.predict(rows), rtol=0, atol=1e-12)
        assert results[-2:] == [None, None]


@pytest.mark.parametrize("language", ["python", "javascript", "sql"])
def test_code_says_where_it_came_from(language):
    calibrator = CASES["blend on full"].reading("risk", percent=True)
    top = "".join(calibrator_code(calibrator, language).splitlines()[:4])
    for fact in ("400 rows", calibrator.origin_.date, cl.__version__, "percentage", '"risk"'):
        assert fact in top


@pytest.mark.parametrize("names", [("age", "job"), AWKWARD_NAMES[2:4]])
def test_rules_in_python_and_javascript(names):
    calibrator, features = with_rules(*names), hard_features(*names)
    rows = [dict(zip(names, row, strict=True)) for row in zip(*features.values(), strict=True)]
    expected = calibrator.predict([0.3] * len(rows), features)
    assert len(set(expected)) > 20
    number, category = names
    odd = [{number: "25", category: True}, {number: np.nan, category: 7.0}]
    odd_expected = calibrator.predict([0.3] * 2, {number: [25, None], category: ["1", "7"]})
    refused = [{number: 1}, {number: "old", category: "a"}]
    for results in in_scripts(calibrator, [[0.3, row] for row in rows + odd + refused]):
        assert results[:-2] == pytest.approx([*expected, *odd_expected], rel=0, abs=1e-12)
        assert results[-2:] == [None, None]


def test_a_repair_that_found_no_rule_is_the_blend_in_every_language():
    y, p = sample(1)
    calibrator = BlendBySegment().fit(p, y, features={"same": np.ones(400)})
    expected = pytest.approx(CASES["blend on full"].predict([0.3]).tolist())
    assert in_scripts(calibrator, [[0.3, {}]]) == (expected, expected)
    assert in_sqlite(calibrator_code(calibrator, "sql"), [0.3]) == expected
