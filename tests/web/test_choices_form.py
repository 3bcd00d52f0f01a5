"""The form sends back what it shows, and a question costs one click."""

import shlex
from html.parser import HTMLParser

import numpy as np
import pytest

import caliblab as cl
from caliblab.io.reader import ReadError
from caliblab.web.upload import Upload
from support import shared_file


class Form(HTMLParser):
    """The values that a browser would send."""

    def __init__(self, html):
        super().__init__()
        self.sent = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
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
