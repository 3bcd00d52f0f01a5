"""From a reader's file to what they take away."""

import io
import json
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

import caliblab as cl
from page_support import csv_of, download, number, open_view, pick, ready, table_rows
from support import sample, shared_file

NAME = "p <img src=x onerror=alert(1)> 'a'"


def test_from_a_dropped_file_to_a_calibrator(lab, tmp_path):
    y, p = sample(0, 3000, decimals=5)
    expect(lab.get_by_text("Recalibrated file")).to_be_hidden()
    requests = []
    lab.context.on("request", lambda request: requests.append(request))
    transfer = lab.evaluate_handle(
        "text => { const held = new DataTransfer();"
        "held.items.add(new File([text], 'private.csv')); return held; }",
        csv_of(f"outcome,{NAME}", y, p),
    )
    lab.dispatch_event("body", "drop", {"dataTransfer": transfer})
    expect(lab.locator("#verdict")).to_contain_text(f"{NAME}: Miscalibrated")
    expect(lab.locator("#scores")).to_contain_text("cross-fitted")
    assert lab.locator("img").count() == 0

    native = cl.analyze(y, p)
    expected = native.calibrator().predict(p)
    (tmp_path / "saved.json").write_bytes(download(lab, "JSON"))
    assert cl.load_calibrator(tmp_path / "saved.json").predict(p) == pytest.approx(
        expected, abs=1e-6
    )
    code = {}
    exec(download(lab, "Python"), code)
    assert code["calibrate"](p[0]) == pytest.approx(expected[0], abs=1e-6)
    table = np.loadtxt(io.BytesIO(download(lab, "Recalibrated file")), delimiter=",", skiprows=1)
    assert table == pytest.approx(np.column_stack([y, p, expected]), abs=1e-6)
    results = json.loads(download(lab, "Results (JSON)"))["models"][NAME]
    assert results["blend"]["brier"] == pytest.approx(native.models["model"].methods["blend"].brier)
    assert (
        "decision-curve.svg"
        in zipfile.ZipFile(io.BytesIO(download(lab, "Figures (SVG)"))).namelist()
    )
    report = download(lab, "Report (HTML)").decode()
    assert "&lt;img" in report
    assert "<script" not in report

    assert requests
    for request in requests:
        assert (request.method, request.post_data) == ("GET", None)
        assert request.url.startswith("blob:") or request.url.endswith(
            (".pack", "adult-features.json")
        )
    assert "#" not in lab.url


def test_a_bad_file_leaves_the_analysis_and_asks(lab):
    y, p = sample(1, 200, decimals=3)
    pick(lab, "pets.csv", csv_of("truth,score", np.where(y, "cat", "dog"), p))
    expect(lab.locator("#refusal")).to_contain_text("pets.csv")
    expect(lab.locator("#verdict")).to_contain_text("Naive Bayes")
    lab.get_by_role("button", name="Analyse", exact=True).click()
    expect(lab.locator("#source")).to_contain_text("pets.csv")
    lab.keyboard.press("Tab")
    expect(lab.get_by_text("Change how the file is read")).to_be_focused()
    assert number(table_rows(lab, "Scores")["AUC"][0]) == pytest.approx(cl.auc(y, p), abs=0.000051)

    lab.get_by_text("Change how the file is read").click()
    lab.get_by_label("Positive label").fill("dog")
    lab.get_by_role("button", name="Analyse", exact=True).click()
    ready(lab)
    assert number(table_rows(lab, "Scores")["AUC"][0]) == pytest.approx(
        1 - cl.auc(y, p), abs=0.000051
    )


def test_pasted_rows_and_a_calibration_file(lab):
    (y, p), (fit_y, fit_p) = sample(2, 300, decimals=3), sample(3, 300, decimals=3)
    lab.get_by_role("button", name="Open your predictions").click()
    lab.get_by_label("Or paste rows").fill(csv_of("y,p", y, p).replace(",", "\t"))
    second = {
        "name": "fit.csv",
        "mimeType": "text/csv",
        "buffer": csv_of("y,p", fit_y, fit_p).encode(),
    }
    lab.get_by_label("Calibration rows").set_input_files(second)
    lab.get_by_role("button", name="Analyse pasted rows").click()
    fitted = cl.Blend().fit(fit_p, fit_y)
    expect(lab.locator("#source")).to_contain_text("fit.csv")
    expected = cl.brier_score(y, fitted.predict(p))
    assert number(table_rows(lab, "Scores")["Brier"][1]) == pytest.approx(expected, abs=0.000051)


def test_too_large_a_file_is_refused_unread(lab, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(251_000_000)
    lab.get_by_label("Predictions file").set_input_files(tmp_path / "huge.csv")
    expect(lab.locator("#notice")).to_contain_text("caliblab report FILE")


def test_published_values(lab):
    def open_(name, questions=0):
        lab.get_by_label("Predictions file").set_input_files(shared_file(f"forecasts/{name}"))
        for _ in range(questions):  # The likeliest answer is ticked.
            expect(lab.locator("#refusal")).to_contain_text(name)
            ready(lab)
            lab.locator("#refusal").get_by_role("button", name="Analyse").click()
        expect(lab.locator("#source")).to_contain_text(name)

    def raw(*names, model=None, bins=None):
        if model:
            lab.get_by_label("Model", exact=True).select_option(model)
        if bins:
            lab.get_by_label("Bins", exact=True).fill(str(bins))
        ready(lab)
        return [number(table_rows(lab, "Scores")[name][0]) for name in names]

    open_("two_class_example.csv")
    assert raw("Brier", "Log loss") == [0.1056, 0.3283]
    open_("triptych_simulated.csv")
    assert raw("Brier", "MCB", "DSC", "UNC") == pytest.approx(
        [0.0827, 0.0047, 0.172, 0.25], abs=6e-4
    )
    open_("imagenet_resnet34.csv")
    assert raw("ECE") == [0.0779]
    open_("cifar100_densenet40.csv")
    assert raw("ECE") == [0.2116]
    open_("calzone_subgroups.csv")
    assert raw("ECE") == pytest.approx([0.042], abs=5e-4)
    open_("dcurves_cancer.csv")
    expect(lab.locator("#verdict")).to_contain_text("cancerpredmarker")
    open_("nfl_games.csv", questions=1)
    expect(lab.locator("#source")).to_contain_text("7 rows")
    open_("solar_flares_c1.csv", questions=1)
    assert raw("MCB", "DSC", "UNC", model="NOAA") == pytest.approx([0.005, 0.071, 0.191], abs=6e-4)
    assert raw("ECE", model="DAFFS", bins=15) == pytest.approx([0.075], abs=5e-4)


def test_weights_are_not_called_rows_and_a_balance_has_no_direction(lab):
    y, p = sample(4, 2000, decimals=3)
    pick(lab, "weighted.csv", csv_of("y,p,sample_weight", y, p, 0.5 + 20 * p))
    expect(lab.locator("#verdict")).to_contain_text("2,000 rows")
    expect(lab.locator("#decision")).to_contain_text("sums of weights")
    open_view(lab, "Ambiguity")
    expect(lab.locator("#panel-ambiguity-lead")).to_contain_text("% of the weight")
    open_view(lab, "Measures")
    lab.get_by_label("Formula", exact=True).fill("abs(fp-fn)")
    expect(lab.locator("#measures")).to_contain_text("No clear direction")
