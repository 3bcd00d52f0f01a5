"""`apply` takes the column, scale and groups that the calibrator was fitted on, or stops."""

import io
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import caliblab as cl
from caliblab.data.scales import Scale
from export_support import hard_features, with_rules
from support import sample

Y, P = sample(1, 800, temperature=2)
LOGITS = np.log(P / (1 - P))
PLATT = cl.Platt().fit(P, Y).reading("p")
ON_LOGITS = cl.Platt().fit(LOGITS, Y, logits=True).reading("p")
ON_PERCENT = PLATT.reading(percent=True)


@pytest.fixture
def applied(command):
    """The new column, or the message with which the command stopped."""

    def run(calibrator, flags="", **columns):
        cl.save_calibrator(calibrator, "c.json")
        pd.DataFrame(columns).to_csv("new.csv", index=False)
        status, output, errors = command("apply", "c.json", "new.csv", *flags.split())
        if status:
            assert (status, output) == (2, "")
            return errors
        return pytest.approx(pd.read_csv(io.StringIO(output)).iloc[:, -1].to_numpy(), nan_ok=True)

    return run


@pytest.mark.parametrize("other", ["discount_rate", "p_0", "score"])
def test_another_column_is_never_taken_for_the_fitted_one(applied, other):
    assert "fitted on the column 'p'" in applied(PLATT, **{other: P})
    assert PLATT.predict(P) == applied(PLATT, f"--y-prob {other}", **{other: P})
    assert PLATT.predict(P) == applied(PLATT, **{other: 1 - P, "P": P})


def test_a_calibrator_that_knows_no_column_takes_the_only_one_with_scores(applied):
    assert PLATT.predict(P) == applied(PLATT.reading(""), id=range(len(P)), score=P)


@pytest.mark.parametrize(
    ("calibrator", "scores", "flag"),
    [(ON_LOGITS, LOGITS, "--logits"), (ON_PERCENT, 100 * P, "--percent")],
)
def test_the_scale_is_the_files_and_probabilities_do_not_pass_for_it(
    applied, command, calibrator, scores, flag
):
    assert calibrator.predict(scores) == applied(calibrator, p=scores)
    assert flag in applied(calibrator, p=P)
    assert calibrator.predict(P) == applied(calibrator, flag, p=P)

    np.save("p.npy", P)
    assert command("apply", "c.json", "p.npy", "-o", "out.npy")[0] == 2
    np.save("p.npy", scores)
    assert command("apply", "c.json", "p.npy", "-o", "out.npy")[0] == 0
    np.testing.assert_array_equal(np.load("out.npy"), calibrator.predict(scores))


def test_the_last_row_can_confirm_logits(applied):
    scores = np.append(np.full(300_000, 0.5), -2)
    assert not isinstance(applied(ON_LOGITS, p=scores), str)


def test_a_repair_by_group_takes_its_column_however_a_group_is_spelled(applied):
    groups = np.where(Y, "North", np.where(np.arange(len(Y)) % 2, "7", "(missing)"))
    fitted = cl.BlendByGroup().fit(P, Y, groups=groups).reading("p", group_column="site")
    expected = fitted.predict([0.3] * 4, ["North", "7", "(missing)", "new"])
    assert len(set(expected)) == 4
    new = {"p": [0.3] * 4 + [None]}
    sites = [" north", "7.0", None, "unseen", "North"]
    assert np.append(expected, np.nan) == applied(fitted, **new, site=sites)
    assert "fitted on the column 'site'" in applied(fitted, **new, place=sites)
    assert np.append(expected, np.nan) == applied(fitted, "--group place", **new, place=sites)


def test_columns_that_do_not_bear_the_classes_names_are_told_them(applied):
    matrix = np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    fitted = cl.SoftmaxTemperature().fit(matrix, list("abc") * 10, classes=list("abc"))
    columns = {"x": matrix[:, 2], "y": matrix[:, 0], "z": matrix[:, 1]}
    assert "--classes" in applied(fitted, **columns)
    assert fitted.predict(matrix)[:, 2] == applied(fitted, "--classes c a b", **columns)


@pytest.mark.parametrize(
    ("scale", "written"),
    [
        (Scale(), lambda p: p),
        (Scale("percent"), lambda p: 100 * p),
        (Scale("log"), np.log),
        (Scale("odds"), lambda p: 1 / (0.02 + 0.98 * p)),
        (Scale("score", 3, 2), lambda p: 1 + 4 * p),
    ],
)
def test_each_scale_with_two_classes_and_among_other_columns_with_many(applied, scale, written):
    scores = written(P)
    fitted = cl.Blend().fit(scale.convert(scores), Y, logits=scale.logits).reading("p", scale=scale)
    assert fitted.predict(scores) == applied(fitted, p=scores)

    matrix, labels = written(np.random.default_rng(0).dirichlet([1, 1, 1], 30)), list("abc") * 10
    many = cl.SoftmaxTemperature().fit(
        scale.convert(matrix), labels, classes=list("abc"), logits=scale.logits
    )
    columns = {"confidence": P[:30]} | {f"is_{name}": np.equal(labels, name) * 1 for name in "abc"}
    columns |= {f"P({name})": matrix[:, "abc".index(name)] for name in "cab"}
    many = many.reading(scale=scale)
    assert many.predict(matrix)[:, 2] == applied(many, **columns)


def test_flags_with_no_effect_are_refused(applied, command):
    assert "no effect" in applied(PLATT, "--group g", p=P, g=Y)
    assert "from 0 to 1" in applied(PLATT, "--percent", p=P)
    assert PLATT.predict(P) == applied(PLATT, "--percent", p=100 * P)
    assert "not logits" in applied(PLATT, "--logits", p=P)
    np.save("p.npy", P)
    for flags in ("--name new", "--y-prob p", "--skip-invalid"):
        assert "no effect" in command("apply", "c.json", "p.npy", "-o", "o.npy", *flags.split())[2]


@pytest.mark.parametrize(
    "text",
    [
        'id,p\na,0.1\n"b,0.2\nc,0.3\nd",0.4\n' + "e,0.5\n" * 9,
        "id,p,note\n" + "a,0.1,x\n" * 9 + "b,1,0.3,\n",
    ],
    ids=["stray quote", "one cell too many"],
)
def test_a_broken_line_never_gets_the_value_of_another(command, text):
    cl.save_calibrator(PLATT, "c.json")
    Path("new.csv").write_text(text)
    assert command("apply", "c.json", "new.csv", "-o", "out.csv")[0] == 2
    assert not Path("out.csv").exists()


def test_a_repair_by_segment_reads_each_feature_as_the_kind_that_it_was(applied):
    calibrator, features = with_rules(), hard_features()
    scores = [0.3] * len(features["age"])
    assert applied(calibrator, p=scores, **features) == calibrator.predict(scores, features)
    # Labels that all look like numbers are still labels, and a row with no score is not read.
    expected = calibrator.predict([0.3] * 2, {"age": [None, 30], "job": ["007", "7"]})
    given = {"p": [0.3, None, 0.3], "AGE": ["-9", "old", "30"], "job": ["007", "1", "7"]}
    assert applied(calibrator, "--missing=-9", **given) == np.insert(expected, 1, np.nan)


def test_a_feature_that_is_absent_or_holds_a_word_stops_it(applied):
    assert "rules read the column 'job'" in applied(with_rules(), p=[0.3], age=[1])
    message = applied(with_rules(), "--output out.csv", p=[0.3] * 2, age=[1, "old"], job=["a", "b"])
    assert "Row 3, column 'age': 'old' is not a number" in message


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "jsonl"])
def test_a_repair_by_segment_in_other_formats(command, ending):
    frame = pd.DataFrame({"p": 0.3, "age": [0.1, None, 26], "job": [True, None, False]})
    write, read = {
        "parquet": (frame.astype({"age": "float32"}).to_parquet, pd.read_parquet),
        "xlsx": (partial(frame.to_excel, index=False), pd.read_excel),
        "jsonl": (
            partial(frame.to_json, orient="records", lines=True),
            partial(pd.read_json, lines=True),
        ),
    }[ending]
    write(f"new.{ending}")
    cl.save_calibrator(with_rules(), "c.json")
    assert command("apply", "c.json", f"new.{ending}", "--output", f"out.{ending}")[0] == 0
    expected = with_rules().predict(frame.p, frame)
    assert read(f"out.{ending}").p_calibrated.to_numpy() == pytest.approx(expected)
