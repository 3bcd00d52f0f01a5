import hashlib
import json
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

import caliblab as cl
from caliblab.analysis.pipeline import study_of, verdict_of
from caliblab.analysis.segments import segment_search
from caliblab.analysis.settings import Settings
from caliblab.io.formats.artifact import read_artifact, with_features
from caliblab.training import adult
from caliblab.training.models import CALIBRATION_SHARE, SEED
from support import ROOT, shared_file

ROW = "40, Private, 1000, HS-grad, 9, Divorced, Sales, Unmarried, Other, Female, 0, 0, 40, ?, "
FILES = {
    "adult.data": f"{ROW}<=50K\n{ROW}>50K\n\n",
    "adult.test": f"|A comment\n{ROW}>50K.\n{ROW}<=50K.\n{ROW}>50K.\n",
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The address of a loopback server that holds two tiny stand-ins for the files."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, text in FILES.items():
        (tmp_path / name).write_bytes(text.encode())
        monkeypatch.setitem(adult.SHA256, name, hashlib.sha256(text.encode()).hexdigest())
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_download_shows_progress_and_reads_both_dialects(mirror, capsys):
    development, test = adult.load_adult(url=mirror)
    assert development.outcome.tolist() == [False, True]
    assert test.outcome.tolist() == [True, False, True]
    assert test.features.shape == (3, 14)
    assert "adult.test: 100%" in capsys.readouterr().err


def test_a_changed_file_is_refused_wherever_it_came_from(mirror, tmp_path):
    (tmp_path / "adult.test").write_text(FILES["adult.data"])
    for folder in None, tmp_path:
        with pytest.raises(ValueError, match=r"adult\.test must have the sha256"):
            adult.load_adult(folder, mirror)


def test_an_oversized_download_is_stopped(mirror, monkeypatch):
    monkeypatch.setattr(adult, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="under 100 bytes"):
        adult.load_adult(url=mirror)


def test_a_failed_download_suggests_a_folder(mirror, tmp_path):
    (tmp_path / "adult.data").unlink()
    with pytest.raises(OSError, match=r"404.*--data-dir"):
        adult.load_adult(url=mirror)


@pytest.fixture(scope="module")
def committed():
    return json.loads((ROOT / "artifacts/adult.json").read_text())


def test_the_committed_models_are_as_good_as_plain_models_get(committed):
    test = committed["test"]
    aucs = {name: cl.auc(test["labels"], p) for name, p in test["probabilities"].items()}
    expected = {
        "Logistic regression": 0.905,
        "Random forest": 0.904,
        "Gradient boosting": 0.926,
        "Naive Bayes": 0.89,
    }
    assert aucs == pytest.approx(expected, abs=0.005)
    assert read_artifact(committed).source.default_model == "Naive Bayes"


def test_the_committed_splits_hold_no_features(committed):
    for split in "calibration", "test":
        assert set(committed[split]) == {"labels", "probabilities"}


def test_the_test_split_is_adult_test_untouched(committed):
    development, test = adult.load_adult(shared_file("adult"))
    assert committed["test"]["labels"] == test.outcome.tolist()
    rows = committed["provenance"]["rows"]
    assert rows["training"] + rows["calibration"] == len(development) == 32_561


def test_the_committed_features_are_those_of_the_artifacts_rows(committed):
    development, test = adult.load_adult(shared_file("adult"))
    text = (ROOT / "artifacts/adult-features.json").read_text()
    assert text == adult.adult_features_json(development, test)
    calibration = development.split(CALIBRATION_SHARE, SEED)[1]
    assert committed["calibration"]["labels"] == calibration.outcome.tolist()
    ages = with_features(read_artifact(committed), lambda: text).features["age"].values
    assert ages.tolist() == [*calibration.features["age"], *test.features["age"]]


def test_the_features_are_loaded_once_and_only_when_wanted(committed):
    loads = []

    def load():
        loads.append(1)
        return (ROOT / "artifacts/adult-features.json").read_text()

    study = study_of(with_features(read_artifact(committed), load), "Naive Bayes")
    verdict_of(study, study.costs(Settings()))
    assert not loads
    assert segment_search(study).segments
    assert len(loads) == 1
