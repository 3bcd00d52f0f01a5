import json

from playwright.sync_api import expect

import caliblab as cl
from caliblab.metrics.ambiguity import f1_threshold
from support import ROOT


def default_model():
    artifact = json.loads((ROOT / "artifacts/adult.json").read_text())
    return artifact["test"]["labels"], artifact["test"]["probabilities"][artifact["default_model"]]


def expect_mass(page, mass, rows):
    expect(page.locator("#panel-band-table tbody tr").first).to_contain_text(f"{mass:.4f}")
    expect(page.locator("#panel-ambiguity-lead")).to_contain_text(f"{mass * rows:,.0f} of {rows:,}")


def test_dragging_delta_moves_the_band_and_its_numbers(open_lab):
    lab = open_lab("v=1&view=ambiguity")
    y, p = default_model()
    slider, band = lab.get_by_label("Band half-width"), lab.locator("#panel-band-figure .band")
    slider.scroll_into_view_if_needed()
    expect_mass(lab, cl.compute_AAMass(y, p, 0.1), len(y))
    before, box = band.bounding_box()["width"], slider.bounding_box()
    height = box["y"] + box["height"] / 2
    lab.mouse.move(box["x"] + 0.2 * box["width"], height)
    lab.mouse.down()
    lab.mouse.move(box["x"] + 0.7 * box["width"], height, steps=12)
    delta = float(slider.input_value())
    assert delta > 0.3
    # The button is still down: the page follows a drag, and not only its end.
    expect_mass(lab, cl.compute_AAMass(y, p, delta), len(y))
    lab.mouse.up()
    assert abs(band.bounding_box()["width"] / before - delta / 0.1) < 0.1
    expect(slider).to_be_focused()

    lab.get_by_label("Band centre").select_option("f1")
    expect_mass(lab, cl.compute_AAMass(y, p, delta, f1_threshold(y, p)), len(y))
    lab.get_by_label("Band centre").select_option("cost")
    expect_mass(lab, cl.compute_AAMass(y, p, delta, 1 / 6), len(y))
    lab.wait_for_url(f"**/#v=1&delta={delta}&center=cost&view=ambiguity")
