"""Files as tools and people write them give the right rows, at once or by the likeliest answer."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from caliblab.io.reader import (
    Choices,
    ReadError,
    open_table,
    read_predictions,
    with_calibration_rows,
)
from support import sample

ROWS = 400
Y, P = sample(0, ROWS, decimals=6, temperature=1)
RNG = np.random.default_rng(1)
Q = (0.6 * P + 0.4 * RNG.random(ROWS)).round(6)
NOISE, FLAG = RNG.random(ROWS).round(3), RNG.integers(0, 2, ROWS)
CUT, LOW_CUT = (P > 0.5) * 1, (P > 0.3) * 1
WORDS = np.where(Y, "Yes", "No")


def table(frame, name="file"):
    return open_table(io.BytesIO(pd.DataFrame(frame).to_csv(index=False).encode()), name)


def answered(frame, labels=None, **choices):
    """The reading, and the choice that each question on the way was about."""
    choices, asked = Choices(**choices), []
    while len(asked) < 4:
        try:
            return read_predictions(table(frame), choices, labels=labels and table(labels)), asked
        except ReadError as error:
            if not error.answers:
                raise
            asked.append(error.fields[0])
            choices = replace(choices, **error.answers[0].changes)
    raise AssertionError(asked)


def notes(reading):
    return " ".join(reading.predictions.source.notes)


def confidence(label):
    return np.where(label, P, 1 - P)


FILES = {
    "a feature with two values": ({"gold_member": FLAG, "churned": Y, "prob": P}, ""),
    "a feature named as the outcome": ({"class": FLAG, "churned": Y, "prob": P}, "y_true"),
    "a feature that hints at it": ({"target_group": FLAG, "churned": Y, "prob": P}, "y_true"),
    "an outcome that hints at it": ({"member": FLAG, "churn_label": Y, "prob": P}, ""),
    "a feature named as a score": ({"y": Y, "engagement_score": NOISE, "xgb": P}, "y_prob"),
    "a useless column with the best name": ({"y": Y, "risk": NOISE, "xgb": P}, "y_prob"),
    "such a feature beside a score": ({"y": Y, "engagement_score": NOISE, "p": P}, ""),
    "a fraction among unnamed columns": ({"y": Y, "discount": NOISE, "xgb": P}, ""),
    "a constant": ({"temperature": 0.3, "y": Y, "xgb": P}, ""),
    "a negation in the name": ({"no_show": WORDS, "no_show_prob": P}, ""),
    "a prediction called Label": ({"Purchase": Y, "Label": CUT, "Score": P}, ""),
    "its confidence": ({"Purchase": Y, "Label": CUT, "Score": confidence(CUT)}, "y_true"),
    "at another cut": ({"y": Y, "prediction_label": LOW_CUT, "score": confidence(LOW_CUT)}, ""),
    "in other words": ({"y": WORDS, "pred": CUT, "confidence": confidence(CUT)}, ""),
    "H2O's columns": ({"predict": CUT, "p0": 1 - P, "p1": P, "capsule": Y}, ""),
    "a text classifier's": (
        {"label": np.where(CUT, "LABEL_1", "LABEL_0"), "score": confidence(CUT), "y_true": Y},
        "",
    ),
    "a feature that drives the score": (
        {"smoker": P + NOISE / 3 > 0.6, "died": Y, "p": P},
        "",
    ),
    "one-hot features": (
        {"churned": Y, "plan_0": 1 - FLAG, "plan_1": FLAG, "p_0": 1 - P, "p_1": P},
        "",
    ),
    "numbered flags": ({"y": Y, "x10": 1 - FLAG, "x11": FLAG, "p": P}, ""),
    "percentages": ({"y": Y, "risk": 100 * P}, "y_prob"),
    "unnamed percentages": ({"y": Y, "xgb": 100 * P}, "y_prob"),
    "one or blank": ({"churned": np.where(Y, "1", ""), "p": P}, "blank"),
    "a mark or blank": ({"churned": np.where(Y, "x", ""), "p": P}, "blank"),
    "an amount": ({"obs": Y * (0.1 + 9 * NOISE).round(1), "p_rain": P}, "above"),
    "a count": ({"obs": Y * (1 + FLAG), "p": P}, "above"),
    "decimal labels": ({"y": np.where(Y, "1.000000000", "0E-9"), "p": P}, ""),
    "two names": ({"y": np.where(Y, "bad", "good"), "p": P}, "positive"),
    "a vector": (
        {"label": Y * 1.0, "probability": [[1 - p, p] for p in P.tolist()], "prediction": CUT},
        "",
    ),
    "NumPy's vector": ({"label": Y, "p": list(np.column_stack([1 - P, P]))}, ""),
    "both sides of both": ({"p_0": 1 - P, "p_1": P, "y_0": 1 - Y, "y_1": Y}, ""),
}


@pytest.mark.parametrize("case", FILES)
def test_the_right_rows(case):
    frame, question = FILES[case]
    reading, asked = answered(frame)
    assert asked == [question] * bool(question)
    assert reading.predictions.outcome.tolist() == Y.tolist()
    (scores,) = reading.predictions.scores.values()
    np.testing.assert_allclose(scores, P, atol=1e-8)
    assert reading.from_confidence == bool(reading.choices.predicted)
    assert read_predictions(table(frame), reading.choices).choices == reading.choices


def test_a_hint_among_other_words_does_not_settle_the_outcome():
    frame = {"prior_event": np.where(NOISE < 0.8, Y, FLAG), "bad_loan": Y, "prob": P}
    with pytest.raises(ReadError, match="may be 'bad_loan' or 'prior_event'"):
        read_predictions(table(frame))


def test_a_weak_model_of_an_unusual_outcome_gets_its_reading_as_a_question():
    frame = {"member": FLAG, "age": 100 * NOISE, "sepsis": Y, "prob": RNG.permutation(P)}
    reading, asked = answered(frame)
    assert (asked, reading.choices.y_true) == (["y_true"], "sepsis")


@pytest.mark.parametrize("name", ["relapsed", "Signed Up", "wasRefunded"])
def test_a_past_event_is_offered_before_a_feature_that_the_scores_follow_as_well(name):
    twin = RNG.random(ROWS) < P
    reading, asked = answered({name: Y, "age": 100 * NOISE, "urban": twin, "site": "a", "prob": P})
    assert (asked, reading.choices.y_true) == (["y_true"], name)


def test_a_past_event_is_no_reason_to_go_ahead_unasked():
    frame = {"married": RNG.random(ROWS) < P, "age": 100 * NOISE, "prob": P}
    with pytest.raises(ReadError, match="may be 'married', but that is not plain"):
        read_predictions(table(frame))


def test_a_score_of_something_else_is_not_offered_for_the_last_feature():
    with pytest.raises(ReadError, match="add a file of outcomes"):
        answered({"age": 100 * NOISE, "has_partner": FLAG, "churn_probability": 0.8 * P})


def test_a_rescaled_feature_that_drives_the_score_is_no_model():
    age = (Q - Q.min()) / np.ptp(Q)
    assert answered({"age": age, "died": Y, "prob": P})[0].predictions.models == ("prob",)


def test_a_feature_called_class_that_the_scores_only_go_with_is_a_question():
    frame = {"age": 100 * NOISE, "class": (P + NOISE / 2 > 1.1) * 1, "prob": P}
    with pytest.raises(ReadError, match="may be 'class', but that is not plain"):
        read_predictions(table(frame))
    assert answered(frame | {"class": Y})[1] == []


def test_a_few_rows_do_not_make_a_feature_the_outcome():
    frame = {"age": 100 * NOISE[:20], "member": FLAG[:20], "prob": P[:20]}
    with pytest.raises(ReadError, match="may be 'member', but that is not plain"):
        read_predictions(table(frame))


def test_a_model_that_reaches_0_and_1_is_no_rescaled_feature():
    y, p = sample(0, 2000, decimals=3, temperature=1)
    sharp = (p**4 / (p**4 + (1 - p) ** 4)).round(3)
    assert (sharp.min(), sharp.max()) == (0, 1)
    assert answered({"ours": sharp, "y": y, "xgb": p})[0].predictions.models == ("ours", "xgb")


def test_a_confidence_that_is_never_under_a_half_casts_doubt_on_a_column_called_label():
    frame = {"sepsis": FLAG, "Label": CUT, "confidence": confidence(CUT)}
    with pytest.raises(ReadError, match="may be 'Label' or 'sepsis'"):
        read_predictions(table(frame))


def test_scores_that_all_lie_at_a_half_are_judged():
    scores = 0.5 + (NOISE - 0.9) / 10_000
    assert answered({"y": Y, "p": scores})[0].predictions.models == ("p",)


def test_a_blank_first_row_does_not_make_two_columns_one():
    frame = {"target_group": [None, *FLAG], "sepsis": [None, *Y * 1], "prob": [0.5, *P]}
    assert answered(frame)[0].choices.y_true == "sepsis"


def test_numbered_forecasters_are_all_judged_however_poor():
    reading, asked = answered({"y": Y, "X01": P, "X02": Q, "X03": NOISE})
    assert (asked, reading.predictions.models) == ([], ("X01", "X02", "X03"))


def test_both_sides_of_two_models():
    reading, _ = answered({"y": Y, "a_p0": 1 - P, "a_p1": P, "b_p0": 1 - Q, "b_p1": Q})
    assert reading.predictions.models == ("a_p1", "b_p1")


def test_a_ranking_worse_than_chance_is_a_question():
    reading, asked = answered({"truth": Y, "score": 1 - P})
    assert (asked, reading.choices.positive) == (["positive"], "0")
    assert answered({"truth": Y, "score": 1 - P}, positive="1")[1] == []
    assert answered({"y": Y, "p_a": P, "p_b": 1 - Q})[0].predictions.models == ("p_a",)


def test_a_prediction_alone_is_no_outcome():
    with pytest.raises(ReadError, match="'Label' equals the score cut at a threshold"):
        answered({"Label": CUT, "Score": P})


@pytest.mark.parametrize(
    ("column", "reason"),
    [(0.0, "constant"), (np.nan, "empty"), (100 * Q, "from 0 to 1"), (CUT, "whole numbers")],
)
def test_a_broken_model_is_passed_over_in_plain_view(column, reason):
    reading, _ = answered({"y": Y, "p_old": P, "p_new": column})
    assert reason in reading.passed_over["p_new"]
    assert f"{reason}: 'p_new'" in notes(reading)


def test_a_stray_label_does_not_turn_two_classes_into_many():
    frame = {"y": ["unknown", *Y[1:]], "pred": CUT, "confidence": confidence(CUT)}
    reading, asked = answered(frame)
    assert (asked, reading.predictions.outcome.tolist()) == (["missing"], Y[1:].tolist())


def test_rounding_errors_are_forgiven():
    scores = np.append([1.0000000000000002, -1e-12], P[2:])
    assert answered({"y": Y, "p": scores})[0].predictions.scores["p"][:2].tolist() == [1, 0]


def test_an_outcome_column_for_each_class():
    true, matrix = RNG.integers(0, 3, ROWS), RNG.dirichlet([1, 1, 1], ROWS)
    frame = {f"p_{name}": matrix[:, at] for at, name in enumerate(["cat", "cow", "cub"])}
    frame |= {f"is_{name}": true == at for at, name in [(2, "cub"), (0, "cat"), (1, "cow")]}
    predictions = answered(frame)[0].predictions
    assert (predictions.classes, predictions.labels.tolist()) == (
        ("cat", "cow", "cub"),
        true.tolist(),
    )
    frame["is_cat"] = frame["is_cat"] | (np.arange(ROWS) == np.argmax(true == 1))
    with pytest.raises(ReadError, match="must be 1, and the others 0"):
        read_predictions(table(frame))


@pytest.mark.parametrize(
    ("name", "values", "judged", "fitted"),
    [
        ("split", ["train", "val"], 1, None),
        ("dataset", ["Train set", "Test set"], 1, None),
        ("phase", ["train", "valid", "test", "test"], 2, 1),
        ("sample", ["training", "calibration", "other", "validation"], 3, 1),
        ("is_train", [1, 0], 1, None),
    ],
)
def test_a_split_is_known_by_its_values(name, values, judged, fitted):
    part = np.resize(values, ROWS)
    predictions = answered({"y": Y, "p": P, name: part})[0].predictions
    for_fitting = np.zeros(len(predictions), bool) if fitted is None else predictions.calibration
    assert (predictions.calibration is None) == (fitted is None)
    wanted = np.isin(part, values[judged:])
    assert predictions.scores["p"][~for_fitting].tolist() == P[wanted].tolist()


@pytest.mark.parametrize("names", [["1", "2", "3"], ["cat", "dog", "fox"]])
def test_classes_go_by_order_only_when_asked(names):
    true = np.arange(ROWS) % 3
    frame = {"label": np.take(names, true), "probs": RNG.dirichlet([1, 1, 1], ROWS).tolist()}
    reading, asked = answered(frame)
    assert (asked, reading.predictions.labels.tolist()) == (["y_prob"], true.tolist())
    with pytest.raises(ReadError, match="is a class with no score column"):
        read_predictions(table(frame), Choices(classes=(*names[:2], "other")))


@pytest.mark.parametrize("named", [None, "sample"])
@pytest.mark.parametrize(
    "values",
    [
        ["development", "validation"],
        ["derivation", "External validation"],
        ["in-sample", "out-of-sample"],
        ["analysis", "assessment"],
        ["dev", "oot"],
        ["dev", "val"],
        ["dev", "prod", "test"],
    ],
)
def test_rows_whose_part_is_not_certain_are_asked_about(values, named):
    frame = {"y": Y, "p": P, "sample": (part := np.resize(values, ROWS))}
    reading, asked = answered(frame, split=named)
    assert (asked, reading.predictions.calibration) == (["calibration"], None)
    assert reading.predictions.scores["p"].tolist() == P[part == values[-1]].tolist()
    assert len(read_predictions(table(frame), reading.choices).predictions) == ROWS // len(values)
    fitted = answered(frame, calibration=values[0])[0].predictions
    assert fitted.scores["p"][fitted.calibration].tolist() == P[part == values[0]].tolist()


def test_two_columns_of_counts_are_offered():
    frame = {"grade": [*"ABCD"], "pd": [0.001, 0.005, 0.02, 0.1]}
    frame |= {"obligors": [2000, 1500, 900, 300], "defaults": [9, 8, 17, 25]}
    choices = answered(frame)[0].choices
    assert (choices.positives, choices.rows, choices.grade) == ("defaults", "obligors", "grade")


def test_training_rows_are_used_only_when_asked():
    frame = {"y": Y, "p": P, "split": np.resize(["train", "test"], ROWS)}
    assert answered(frame, calibration="train")[0].predictions.calibration.sum() == ROWS / 2
    assert answered(frame | {"split": "train"})[1] == ["split"]
    assert (
        len(answered({"y": Y, "p": P, "arm": np.resize(["test", "control"], ROWS)})[0].predictions)
        == ROWS
    )


def test_calibration_rows_that_repeat_the_test_rows():
    frame = pd.DataFrame({"y": Y, "p": P})
    first = read_predictions(table(frame[:200]))
    for rows in frame[:200][::-1], frame.sample(frac=1, random_state=0):
        with pytest.raises(ReadError, match="same rows"):
            with_calibration_rows(first, table(rows))
    with pytest.raises(ReadError, match="same rows"):
        answered(pd.concat([frame.assign(split="cal"), frame[::-1].assign(split="test")]))
    assert with_calibration_rows(first, table(frame[200:])).predictions.calibration.sum() == 200


def test_outcomes_in_a_second_file():
    ids = np.array([f"c{at}" for at in range(ROWS)])
    order = np.append(RNG.permutation(ROWS - 3), 0)
    labels = {"ID": np.append(ids[order], "other"), "Churn": np.append(WORDS[order], "No")}
    reading, asked = answered({"id": ids, "Label": CUT, "p": P}, labels)
    assert (asked, reading.predictions.outcome.tolist()) == ([], Y[:-3].tolist())
    for count in "no match in 'file': 3", "no prediction: 1", "repeat an earlier one: 1":
        assert count in notes(reading)
    labels["Churn"][-2] = "Yes" if WORDS[0] == "No" else "No"
    with pytest.raises(ReadError, match="the key 'c0' has rows that differ"):
        answered({"id": ids, "p": P}, labels)


def test_two_files_with_no_key_are_joined_only_when_asked():
    reading, asked = answered({"p": P}, {"y": Y})
    assert (asked, reading.predictions.outcome.tolist()) == (["id"], Y.tolist())
    with pytest.raises(ReadError, match="400 rows of predictions to the 399"):
        answered({"p": P}, {"y": Y[1:]})


@pytest.mark.parametrize(
    "choice",
    [{"calibration": "a"}, {"weights_are_counts": True}, {"date_order": "dmy"}],
)
def test_a_choice_with_no_effect_is_an_error(choice):
    with pytest.raises(ReadError, match="has no effect"):
        answered({"y": Y, "p": P}, **choice)


FEATURES = {
    "fractions": "engagement_score credit_risk discount_rate problem_rate share p_value weight",
    "flags": "gold_member class label is_active target_group event smoker test valid no_claims",
    "wholes": "age credit_score rank customer_id index event_count class_size true_age year",
    "words": "region set sample status prediction_note source",
}


@pytest.mark.parametrize("seed", range(60))
def test_row_order_and_features_change_no_result_in_silence(seed):
    rng = np.random.default_rng(seed)
    y, p = sample(seed, 1500, decimals=4)
    outcome, score = rng.choice(["y", "churned", "target"]), rng.choice(["p", "xgb", "churn_score"])
    frame = pd.DataFrame({outcome: y, score: p})
    values = {
        "fractions": lambda: rng.random(1500).round(3),
        "flags": lambda: rng.integers(0, 2, 1500),
        "wholes": lambda: rng.integers(0, rng.choice([5, 90, 800]), 1500),
        "words": lambda: rng.choice(["north", "south", "west"][: rng.integers(2, 4)], 1500),
    }
    for kind in rng.choice(list(FEATURES), 4):
        frame[rng.choice(FEATURES[kind].split())] = values[kind]()
    frame = frame[rng.permutation(frame.columns)]
    by_each = (frame.sort_values(name) for name in (outcome, score, frame.columns[0]))
    seen = []
    for rows in frame, *by_each:
        reading, asked = answered(rows)
        seen.append((asked, reading.choices))
        assert reading.predictions.outcome.tolist() == rows[outcome].tolist()
        assert {m: s.tolist() for m, s in reading.predictions.scores.items()} == {
            score: rows[score].tolist()
        }
    assert seen == seen[:1] * 4
