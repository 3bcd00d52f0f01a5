"""Files that could be read wrongly without anyone noticing."""

import json

import pytest

import caliblab as cl
from caliblab.io.reader import ReadError

THREE_CLASSES = "obs,pred,cat\ncat,cat,.9\ndog,cow,.1\ncow,dog,.2\n"


@pytest.mark.parametrize(
    ("text", "choices", "field"),
    [
        ("y,prob_0\n0,.8\n1,.3\n", {}, "positive"),
        ("y,P(no)\n0,.8\n1,.3\n", {}, "positive"),
        ("y,score,ratio\n0,12,.5\n1,80,.3\n1,64,.2\n", {}, "y_prob"),
        ("sex,days,risk\n0,12,.5\n1,80,.3\n1,64,.2\n", {}, "y_true"),
        ("died,smoker,risk\n9,1,.5\n" + "0,1,.2\n1,0,.7\n" * 20, {}, "y_true"),
        (THREE_CLASSES, {}, "missing"),
        (THREE_CLASSES.replace("pred,cat", "pred,p"), {"positive": "cat"}, "positive"),
        ("y,p\n0,12\n1,80\n", {"percent": True, "logits": True}, "scale"),
        ("y,p\n0,12.5\n1,180\n", {"percent": True}, "missing"),
    ],
)
def test_doubtful_files_are_refused(read, text, choices, field):
    with pytest.raises(ReadError) as refusal:
        read(text, **choices)
    assert refusal.value.fields[0] == field


def test_a_score_for_the_negative_label_can_be_declared(read):
    outcome = read("y,prob_0\n0,.8\n1,.3\n", positive="0").predictions.outcome
    assert outcome.tolist() == [True, False]


@pytest.mark.parametrize("cells", [("30", "0.5", "100"), ("30%", "0.5 %", "100%")])
def test_declared_percentages(read, cells):
    text = "age,died,Risk (%)\n61.5,0,{}\n70.5,0,{}\n80.5,1,{}\n".format(*cells)
    assert read(text, percent=True).predictions.scores["Risk (%)"].tolist() == [0.3, 0.005, 1]


def test_percentages_go_from_refusal_to_recalibrated_file(command, tmp_path):
    (tmp_path / "a.csv").write_text("died,risk\n" + "0,20\n1,20\n0,20\n0,20\n1,90\n0,90\n" * 20)
    status, _, errors = command("report", "a.csv")
    assert (status, "--percent" in errors) == (2, True)
    assert command("fit", "a.csv", "--percent", "--method", "isotonic", "-o", "c.json")[0] == 0
    assert command("apply", "c.json", "a.csv", "--percent", "-o", "b.csv")[0] == 0
    assert (tmp_path / "b.csv").read_text().splitlines()[1] == "0,20,0.25"


def test_a_multiclass_model_takes_the_name_of_its_file(command, tmp_path):
    (tmp_path / "net.csv").write_text("y,a,b,c\na,.7,.2,.1\nb,.1,.6,.3\nc,.2,.3,.5\n")
    assert list(json.loads(command("report", "net.csv", "--json")[1])["models"]) == ["net"]


def test_the_positive_label_picks_its_column_of_predict_proba():
    report = cl.analyze([0, 1], [[0.8, 0.2], [0.2, 0.8]], positive=0)
    assert report.models["model"].raw.brier == pytest.approx(0.04)


def test_a_column_on_another_scale_is_not_offered_to_be_thinned(read):
    with pytest.raises(ReadError) as refusal:
        read("died,risk\n0,0.4\n0,7.5\n1,31.2\n1,64\n")
    assert [each.changes["scale"] for each in refusal.value.answers] == ["percent", "score"]


def test_a_limit_in_percent_cannot_pass_unnoticed(command, tmp_path):
    (tmp_path / "a.csv").write_text("y,p\n0,.9\n1,.1\n")
    status, _, errors = command("check", "a.csv", "--max-ece", "3")
    assert (status, "from 0 to 1" in errors) == (2, True)
