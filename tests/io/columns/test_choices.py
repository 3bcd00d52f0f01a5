"""What the reader settles by itself, what it asks, and what it says about both."""

import io

import numpy as np
import pytest

from caliblab.io.reader import ReadError, open_table, with_calibration_rows


def lines(text):
    return text.replace(" / ", "\n") + "\n"


def notes(reading):
    return " ".join(reading.predictions.source.notes)


@pytest.mark.parametrize(
    ("text", "models", "outcome"),
    [
        ("id,age,died,a,b / 1,61.5,1,.9,.8 / 2,70.5,0,.2,.1", ["a", "b"], [1, 0]),
        ("sex,label,share,prob / 1,0,.5,.2 / 0,1,.4,.7", ["prob"], [0, 1]),
        ("y_true,y_pred,y_prob / 1,0,.4 / 0,1,.7", ["y_prob"], [1, 0]),
        ("y,model_0,model_1 / 1,.9,.8 / 0,.2,.1", ["model_0", "model_1"], [1, 0]),
        ("y,p_0,p_1 / 1,.1,.9 / 0,.8,.2", ["p_1"], [1, 0]),
        ("y,0,1 / 1,.1,.9 / 0,.8,.2 / 0,.7,.3", ["1"], [1, 0, 0]),
        ("kind,p_spam / ham,.1 / spam,.8", ["p_spam"], [0, 1]),
        ("kind,p_not_spam / not spam,.9 / spam,.2", ["p_not_spam"], [1, 0]),
        ("kind,p_fraud / none,.1 / fraud,.8", ["p_fraud"], [0, 1]),
        ("kind,p_café / cafe\u0301,.9 / tea,.2", ["p_café"], [1, 0]),
        ("y,p / 0,.1 / 0,.2", ["p"], [0, 0]),
        ("y,p / 1,1 / 0,0 / 0,1", ["p"], [1, 0, 0]),
        ("y,p / 1,.3", ["p"], [1]),
        ("Sex,died,risk / 1,0,.2 / 0,1,.7", ["risk"], [0, 1]),
        ("is_fraud,is_new,Fraud Score / 0,1,.2 / 1,0,.7", ["Fraud Score"], [0, 1]),
        ("y,p,p_value / 0,.2,.5 / 1,.7,.1", ["p"], [0, 1]),
        ("y,prob_neg,prob_pos / 0,.8,.2 / 1,.3,.7", ["prob_pos"], [0, 1]),
        ("true,pred,top1_prob / 0,0,.9 / 1,2,.4 / 2,1,.5", ["top1_prob"], [1, 0, 0]),
        ("true,pred,score / a,a,.9 / b,c,.4 / c,b,.5", ["score"], [1, 0, 0]),
        ("true,pred,confidence / 0,0,.9 / 1,0,.6 / 1,1,.5", ["confidence"], [0, 1, 1]),
    ],
)
def test_plain_columns_are_found(read, text, models, outcome):
    reading = read(lines(text))
    assert list(reading.predictions.scores) == models
    assert reading.predictions.outcome.tolist() == outcome
    again = read(lines(text), **vars(reading.choices))
    assert again.choices == reading.choices
    assert again.predictions.outcome.tolist() == outcome


@pytest.mark.parametrize(
    ("text", "field", "candidates", "answer"),
    [
        ("a,b,p / 1,0,.9 / 0,1,.2", "y_true", ("b", "a"), "a"),
        ("y,p / cat,.9 / dog,.2", "positive", ("cat", "dog"), "cat"),
        ("y,p / 2,.9 / 1,.2", "positive", ("2", "1"), "2"),
        ("y,prob_no / No,.9 / Yes,.2", "positive", ("No", "Yes"), "No"),
        ("y,p_ham,p_spam / spam,.1,.9 / ham,.8,.2", "positive", ("spam", "ham"), "spam"),
        ("y,a,b / 1,.9,.1 / 0,.2,.8", "y_prob", ("a", "b"), ("a",)),
        ("y,p / 1,.9 / 0,.2 / 0,-999", "missing", ("-999",), ("-999",)),
        ("y,p / 1,.9 / 0,.2 / -1,.5", "missing", ("-1",), ("-1",)),
        ("y,p / 1,.9 / 0,.2 / 1,pending", "missing", ("pending",), ("Pending",)),
    ],
)
def test_what_is_not_plain_is_asked(read, text, field, candidates, answer):
    with pytest.raises(ReadError) as raised:
        read(lines(text))
    assert (raised.value.fields[0], raised.value.candidates) == (field, candidates)
    assert "--" not in str(raised.value)
    assert read(lines(text), **{field: answer}).predictions.outcome[:2].tolist() == [1, 0]


def test_a_score_beside_a_predicted_label_may_be_its_confidence(read):
    with pytest.raises(ReadError, match="'score' may be the confidence in 'pred'") as raised:
        read(lines("y,pred,score / 1,1,.9 / 0,0,.8"))
    assert [each.changes["predicted"] for each in raised.value.answers] == ["pred", ""]


def test_logits_are_declared_and_never_sniffed(read):
    text = lines("y,score / 1,2.5 / 0,-1.5 / 1,40.5")
    with pytest.raises(ReadError, match="Not all values of 'score' are probabilities") as raised:
        read(text)
    assert raised.value.answers[0].changes["scale"] == "logit"
    assert read(text, logits=True).predictions.scores["score"].tolist() == [2.5, -1.5, 40.5]


@pytest.mark.parametrize(("bad", "column"), [("x,1,1.5", "p"), ("x,7,0.5", "y")])
def test_errors_name_the_line_in_the_editor(read, bad, column):
    text = (
        'Title\n\nnote,y,p\n"two\nlines",1,0.5\n\n'
        + ("x" * 400 + ",0,0.25\nx,1,0.5\n") * 4000
        + bad
    )
    with pytest.raises(ReadError, match=f"Row 8007, column '{column}'"):
        read(text)
    assert "1 row " in notes(read(text, skip_invalid=True))


def test_missing_values_are_left_out_for_each_model_and_counted(read):
    reading = read(lines("y,a,b,c / 1,.9,NA, / 0,.2,.1, / ,.5,.5, / 1,.7,.6,"), y_prob=tuple("abc"))
    assert [len(reading.predictions.table(model).score) for model in "ab"] == [3, 2]
    for sentence in ("1 row with no 'y'", "for 'b': 1 row", "no scores: 'c'"):
        assert sentence in notes(reading)


def test_a_column_called_weight_is_used_only_when_asked(read):
    text = lines("y,p,weight / 1,.9,80 / 0,.2,0.5")
    assert "Taken as features: 'weight'" in notes(read(text))
    assert read(text, weight="weight").predictions.weight.tolist() == [80, 0.5]
    assert read(text.replace("weight", "Sample Weight")).choices.weight == "Sample Weight"
    with pytest.raises(ReadError, match="Row 3, column 'weight': '-2'"):
        read(text.replace("0.5", "-2"), weight="weight")


def test_thousands_follow_the_decimal_mark_or_are_refused(read):
    assert read("y;p;w\n1;0,5;1.234\n0;0,1;2\n", weight="w").predictions.weight[0] == 1234
    assert read("y;p;w\n1;0.5;1,234\n0;0.1;2\n", weight="w").predictions.weight[0] == 1234
    with pytest.raises(ReadError, match="decimals or thousands"):
        read("y;p;w\n1;1;1,234\n0;0;2\n", weight="w")


def test_training_rows_are_neither_fitted_on_nor_judged(read):
    reading = read(lines("y,p,split / 1,.9,train / 0,.2,valid / 1,.7,test / 0,.1,test"))
    assert reading.predictions.calibration.tolist() == [True, False, False]
    assert reading.choices.calibration == "valid"
    assert "Left out: 1 row" in notes(reading)


def test_a_split_with_other_values_needs_its_calibration_value(read):
    text = lines("y,p,year / 1,.9,2022 / 0,.2,2023 / 1,.7,2024")
    with pytest.raises(ReadError) as raised:
        read(text, split="year")
    assert raised.value.candidates == ("2022", "2023", "2024")
    chosen = read(text, split="year", calibration="2022")
    assert chosen.predictions.calibration.tolist() == [True, False, False]


def test_labels_that_differ_in_case_are_merged_in_plain_view(read):
    assert "'Spam' and 'spam' are read as one" in notes(read(lines("y,p_spam / Spam,.9 / spam,.8")))


def test_groups_keep_rows_without_one(read):
    groups = read(
        lines("y,p,g / 1,.9,NA / 0,.2,EU / 1,.7, / 0,.1,EU"), group="g"
    ).predictions.groups
    assert [groups.labels[code] for code in groups.values] == ["NA", "EU", "(missing)", "EU"]


def test_a_pre_counted_table_needs_no_choices(read):
    text = lines("score,positives,rows,split,group / .1,1,10,calibration,a / .8,7,9,test,b")
    predictions = read(text).predictions
    assert (predictions.positives.tolist(), predictions.weight.tolist()) == ([1, 7], [10, 9])
    assert predictions.weights_are_counts
    assert predictions.calibration.tolist() == [True, False]
    assert predictions.groups.labels == ("a", "b")
    assert "25 rows whose score is missing" in notes(read(text + ",3,25,test,a\n"))
    with pytest.raises(ReadError, match="Row 3, column 'positives': 17 positives"):
        read(text.replace(",7,", ",17,"))


@pytest.mark.parametrize("pattern", ["{}", "p_{}", "P({})", "{} score"])
def test_classes_are_matched_by_name(read, pattern):
    header = ",".join(pattern.format(name) for name in ("low", "mid", "high", "none"))
    text = lines(f"y,{header} / low,.7,.2,.1,0 / mid,.1,.6,.3,0 / High,.2,.3,.5,0")
    predictions = read(text).predictions
    assert predictions.classes == ("low", "mid", "high", "none")
    chosen = predictions.matrix[np.arange(3), predictions.labels]
    assert -np.log(chosen).mean() == pytest.approx(0.520216, abs=1e-6)


def test_multiclass_rows_are_checked(read):
    text = lines("label,0,1,2 / 0,.8,.1,.1 / 1,.333,.333,.333 / 2,.1,.2,.7 / 2,.2,.2,.6")
    assert read(text).predictions.labels.tolist() == [0, 1, 2, 2]
    with pytest.raises(ReadError, match=r"Row 6: the probabilities sum to 0\.6,"):
        read(text + "1,.2,.2,.2\n")
    with pytest.raises(ReadError, match="Row 6, column 'label': '3' is a class with no score"):
        read(text + "3,.2,.2,.6\n")
    logits = lines("y,logit_a,logit_b,logit_c / a,2.5,-1,0.5 / b,0.5,3.5,1 / c,0,0.5,9.5")
    assert read(logits, logits=True).predictions.classes == ("a", "b", "c")


def test_a_logit_for_each_of_two_classes_is_one_softmax_model(read):
    text = lines("y,logit_0,logit_1 / 0,2.5,-1.5 / 1,0.5,3.5")
    assert read(text, logits=True).predictions.classes == ("0", "1")
    assert len(read(text.replace("logit", "model"), logits=True).predictions.scores) == 2


def test_a_second_file_gives_the_calibration_rows(read):
    text = lines("y,p,g / cat,.9,a / dog,.2,b")
    first = read(text, positive="cat", group="g")
    second = open_table(io.BytesIO(b"p,y\n.3,dog\n.6,cat\n.1,dog\n"), "other.csv")
    both = with_calibration_rows(first, second).predictions
    assert both.calibration.tolist() == [False, False, True, True, True]
    assert both.outcome.tolist() == [1, 0, 0, 1, 0]
    assert len(both.groups.values) == 5
    with pytest.raises(ReadError, match="same rows"):
        with_calibration_rows(first, open_table(io.BytesIO(text.encode())))
    with pytest.raises(ReadError, match=r"calibration file 'x'.*no column 'p'"):
        with_calibration_rows(first, open_table(io.BytesIO(b"y,q\ncat,.5\n"), "x"))
