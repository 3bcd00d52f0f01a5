"""The form sends back what it shows, and a question costs one click."""

import io
import json
import shlex
from html.parser import HTMLParser

import numpy as np
import pytest

import caliblab as cl
from caliblab.io.reader import ReadError
from caliblab.io.saving.rewrite import with_recalibrated_column
from caliblab.web.upload import Upload
from page_support import csv_of
from support import sample, shared_file


class Form(HTMLParser):
    """The values that a browser would send."""

    def __init__(self, html):
        super().__init__()
        self.sent, self.radios = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if given.get("type") == "radio":
            self.radios.append(given)
        if tag == "select":
            self._menu = given["name"]
        elif tag == "option" and "selected" in given:
            self.sent.append((self._menu, given["value"]))
        elif given.get("type") in ("text", "hidden") or "checked" in given:
            self.sent.append((given["name"], given.get("value") or ""))

    def with_(self, **roles):
        """With another role for each of these columns."""
        changes = {f"role {column}": role for column, role in roles.items()}
        return [(name, changes.get(name, value)) for name, value in self.sent]


def opened(folder, text, form=(), labels=None):
    """Press Analyse until the file is read. Gives the upload and the number of presses."""
    (folder / "0").write_text(text)
    (folder / "2").write_text(labels or "")
    for presses in range(4):
        upload = Upload(folder, ["mine.csv", "", "labels.csv" * bool(labels)], list(form))
        try:
            upload.read(lambda *_: None)
        except ReadError as error:
            form = Form(upload.refusal(error)).sent
        else:
            return upload, presses
    raise AssertionError(form)


PETS = "truth,other,score\ncat,a,.9\ndog,b,.2\ncat,b,.7\ndog,a,not known\n"


def test_the_form_keeps_the_answers(tmp_path):
    upload, presses = opened(tmp_path, PETS)
    assert (presses, upload.reading.choices.missing) == (1, ("not known",))
    again, presses = opened(tmp_path, PETS, Form(upload.summary()).with_(other="group"))
    assert (presses, again.reading.choices.positive) == (0, "cat")
    assert again.reading.predictions.groups.labels == ("a", "b")


def test_a_label_does_not_outlive_its_column(tmp_path):
    form = Form(opened(tmp_path, PETS)[0].summary()).with_(truth="", other="y_true")
    assert opened(tmp_path, PETS, form)[0].reading.choices.positive == "a"


def every_answer(folder, text, labels=None):
    """The form as a browser sends it, with each answer ticked in turn, and what that changes."""
    (folder / "0").write_text(text)
    (folder / "2").write_text(labels or "")
    names = ["mine.csv", "", "labels.csv" * bool(labels)]
    upload = Upload(folder, names, [])
    with pytest.raises(ReadError) as asked:
        upload.read(lambda *_: None)
    form = Form(upload.refusal(asked.value))
    for radio in form.radios:
        sent = dict(form.sent) | json.loads(radio["data-sets"]) | {radio["name"]: radio["value"]}
        yield [each for each in sent.items() if each[1] is not False], json.loads(radio["value"])


Y, P = sample(0, 400, decimals=4)
Y, AT = Y * 1, np.arange(400)
DAYS, WORDS = [f"{1 + at % 12:02}/01/2024" for at in AT], np.where(Y, "gone", "kept")
DOUBTFUL = {
    "scale, label, dates": [csv_of("date,status,risk", DAYS, WORDS, 100 * P)],
    "labels, dates": [csv_of("date,y_cat,y_dog,p_cat,p_dog", DAYS, Y, Y[::-1], P, P[::-1])],
    "outcome, dates": [csv_of("date,a,b,p", DAYS, WORDS, AT % 2, P)],
    "follow-up, dates": [csv_of("date,days,status,risk_30d", DAYS, 1 + AT % 90, Y, P)],
    "join, scale": [
        csv_of("id,email,risk", AT, [f"e{at}" for at in AT], 100 * P),
        csv_of("id,email,y", AT, [f"e{at}" for at in AT[::-1]], Y[::-1]),
    ],
    "two keys, label": [
        csv_of("id,month,p", AT // 2, AT % 2, P),
        csv_of("id,month,y", AT // 2, AT % 2, WORDS),
    ],
}


@pytest.mark.parametrize("case", DOUBTFUL)
def test_every_answer_leads_to_its_own_reading(tmp_path, case):
    text, *labels = DOUBTFUL[case]
    for form, changes in list(every_answer(tmp_path, text, *labels)):
        choices = opened(tmp_path, text, form, *labels)[0].reading.choices
        given = {name: value for name, value in changes.items() if value}
        assert json.loads(json.dumps({name: getattr(choices, name) for name in given})) == given


def test_percentages_that_are_vouched_for_stay_so(tmp_path):
    text = csv_of("y,p_old,p_new", Y, 100 * P, P)
    form = Form(opened(tmp_path, text)[0].summary()).with_(
        p_old="y_prob percent", p_new="y_prob percent"
    )
    vouched = ("doubt 0", json.dumps({"y_prob": ["p_old", "p_new"], "scale": ["percent"] * 2}))
    assert opened(tmp_path, text, form)[1] == 1
    upload, presses = opened(tmp_path, text, [*form, vouched])
    assert (presses, opened(tmp_path, text, Form(upload.summary()).sent)[1]) == (0, 0)


def test_many_columns_get_a_filter(tmp_path):
    wide = "y,p" + "".join(f",x{at}" for at in range(300)) + "\n1,.9" + ",7" * 300 + "\n"
    assert "data-filter" in opened(tmp_path, wide)[0].summary()
    assert "data-filter" not in opened(tmp_path, PETS)[0].summary()


@pytest.mark.parametrize(
    ("name", "brier", "auc"),
    [
        ("feature_named_like_outcome", 0.1856, 0.7821),
        ("feature_named_like_score", 0.1856, 0.7821),
        ("both_sides_two_models", 0.1856, 0.7821),
        ("no_show", 0.1856, 0.7821),
        ("score_of_class_0", 0.1925, 0.7781),
        ("label_is_prediction", 0.1925, 0.7781),
        ("label_and_confidence", 0.1925, 0.7781),
        ("confidence_under_half", 0.1925, 0.7781),
        ("answers_with_confidence", 0.1587, 0.7189),
        ("one_or_blank", 0.1856, 0.7821),
        ("train_and_val", 0.1856, 0.7821),
        ("train_and_test", 0.1856, 0.7821),
        ("join_predictions", 0.2236, 0.6659),
        ("vector_cells", 0.1925, 0.7781),
        ("rain_amount", 0.1684, 0.8329),
        ("one_ulp_over", 0.1925, 0.7781),
        ("percent_scores", 0.1856, 0.7821),
    ],
)
def test_awkward_files_take_one_answer_at_most(tmp_path, command, name, brier, auc):
    path = shared_file(f"../inputs/{name}.csv")
    labels = path.with_name("join_labels.csv") if name == "join_predictions" else None
    upload, presses = opened(tmp_path, path.read_text(), labels=labels and labels.read_text())
    predictions = upload.reading.predictions
    y, p = predictions.outcome, predictions.scores[predictions.models[0]]
    assert presses <= 1
    assert np.round([cl.brier_score(y, p), cl.auc(y, p)], 4).tolist() == [brier, auc]

    words = ["check", path, "--max-brier", "1", *(["--labels", labels] if labels else [])]
    if presses:
        words = shlex.split(command(*words)[2].splitlines()[2])[1:]
    assert f"{cl.brier_score(y, p):.8g}" in command(*words)[1]


def first_command(errors):
    return shlex.split(next(line for line in errors.splitlines() if "  caliblab " in line))[1:]


@pytest.mark.parametrize(
    ("name", "outcomes", "questions", "briers"),
    [
        ("features_beside_models.csv", None, 1, [0.1790, 0.1722]),
        ("wide_forecasters.csv", None, 1, [0.2427, 0.2268, 0.2263, 0.2348]),
        ("confidence_beside_probs.csv", None, 0, [0.1872]),
        ("mixed_questions.csv", None, 1, [0.2120]),
        ("keyed_predictions.csv", "keyed_outcomes.csv", 1, [0.1722]),
        ("join_bets.csv", "join_markets.csv", 1, [0.2038]),
        ("log_probabilities.jsonl", None, 1, [0.1722]),
        ("decimal_odds.csv", None, 1, [0.6324]),
        ("year_first_dates.csv", None, 1, [0.1722]),
        ("weka_dist.csv", None, 1, [0.1960]),
        ("early_blanks.csv", None, 0, [0.1865]),
        ("outcome_per_class.csv", None, 0, [0.6223]),
    ],
)
def test_files_that_were_misread(tmp_path, command, name, outcomes, questions, briers):
    path = shared_file(f"../inputs/{name}")
    labels = outcomes and path.with_name(outcomes)
    upload, presses = opened(tmp_path, path.read_text(), labels=labels and labels.read_text())
    words = [
        "report",
        path,
        "--json",
        *(["--labels", labels] if labels else []),
    ]
    if questions:
        words = first_command(command(*words)[2])
    report = json.loads(command(*words)[1])
    found = [model["raw"]["brier"] for model in report["models"].values()]
    assert (presses, np.round(found, 4).tolist()) == (questions, briers)
    notes = upload.reading.predictions.source.notes
    assert notes[0] == report["source"]["notes"][0]


def test_a_button_in_the_results_adds_its_answer_to_the_form(tmp_path):
    text = "y,p,shop\n" + "1,.9,a\n0,.2,b\n,.5,a\n" * 9
    form = Form(opened(tmp_path, text)[0].summary()).with_(shop="group")
    upload, _ = opened(tmp_path, text, [*form, ("answer", '{"blank": "missing"}')])
    again, _ = opened(tmp_path, text, Form(upload.summary()).sent)
    for rows in upload.reading.predictions, again.reading.predictions:
        assert (rows.blank, rows.groups.name) == ("missing", "shop")


def test_features_and_follow_up_are_roles(tmp_path):
    text = "y,p,age,shop,seen\n" + "1,.9,30,a,4\n0,.2,40,b,9\n" * 9
    form = Form(opened(tmp_path, text)[0].summary()).with_(age="features", seen="follow_up")
    upload = Upload(tmp_path, ["mine.csv"], form)
    with pytest.raises(ReadError) as asked:
        upload.read(lambda *_: None)
    rows = opened(tmp_path, text, [*Form(upload.refusal(asked.value)).sent, ("horizon", "5")])
    rows = rows[0].reading.predictions
    assert (list(rows.features), rows.features_named, rows.horizon) == (["age"], True, 5)


def test_a_column_of_the_outcomes_file_is_numbered_past_those_of_the_first(tmp_path):
    y, p = sample(0, 300)
    old = np.arange(300) % 2
    first = csv_of("id,y,y (2),p", range(300), old, 1 - old, p)
    upload, _ = opened(tmp_path, first, labels=csv_of("id,y", range(300), 1 * y))
    form = Form(upload.summary())
    assert ("role y (3)", "y_true") in form.sent
    again, presses = opened(tmp_path, first, form.sent, (tmp_path / "2").read_text())
    assert (presses, again.reading.predictions.outcome.tolist()) == (0, y.tolist())


def test_a_group_from_the_outcomes_file_reaches_the_recalibrated_file(tmp_path):
    y, p = sample(0, 400, decimals=4)
    scores = csv_of("id,p", range(400), p)
    outcomes = csv_of("id,y,shop", range(400), y, ["a", "b"] * 200)
    form = Form(opened(tmp_path, scores, labels=outcomes)[0].summary()).with_(shop="group")
    table, choices = opened(tmp_path, scores, form, outcomes)[0].to_rewrite("p")
    calibrator = cl.analyze(y, p).calibrator("platt").reading("p")
    with_recalibrated_column(table, output := io.BytesIO(), calibrator, choices)
    assert output.getvalue().startswith(b"id,p,p_calibrated")
