from urllib.parse import urlencode

from playwright.sync_api import expect

from caliblab.measures.thresholds import best_threshold
from page_support import open_view
from support import sample


def box(page):
    return page.get_by_label("Formula", exact=True)


def test_a_formula_goes_from_typing_to_the_decision_study(lab):
    open_view(lab, "Measures")
    section, picker = lab.locator("#measures"), lab.get_by_label("Built-in measure")
    expect(section).to_contain_text("2·tp / (2·tp + fp + fn)")

    picker.select_option("recall")
    expect(box(lab)).to_have_value("recall")
    expect(section).to_contain_text("at its best when every row is flagged")
    expect(section.get_by_role("button", name="Use these")).to_have_count(0)

    picker.select_option("mcc")
    expect(section).to_contain_text("Not decomposable")
    expect(section.locator("svg.plot")).to_be_visible()

    box(lab).clear()
    box(lab).press_sequentially("(2*fp + 18*fn)/n")
    expect(section).to_contain_text("Bayes threshold is 0.1000")
    expect(section).to_contain_text("Lower is better")
    expect(box(lab)).to_be_focused()

    section.get_by_role("button", name="Use these costs").click()
    expect(lab.get_by_label("False-negative cost")).to_have_value("9")
    expect(lab.locator("#decision .lead")).to_contain_text("0.1000")


def test_a_bad_formula_in_a_link_is_shown_in_place_and_breaks_nothing(open_lab):
    page = open_lab(urlencode({"formula": "tp/<img src=x>", "bins": 7, "view": "measures"}))
    section = page.locator("#measures")
    expect(section.locator("mark")).to_have_text("<")
    expect(section.locator("img, table")).to_have_count(0)
    expect(page.get_by_label("Bins", exact=True)).to_have_value("7")

    box(page).fill("for + f0.5 - precison")
    expect(section.locator("mark")).to_have_text("precison")
    box(page).fill("1 - for")
    expect(section).to_contain_text("tn / (fn + tn)")
    expect(section.locator("mark")).to_have_count(0)


def test_the_threshold_for_a_users_file_is_the_librarys(open_lab, tmp_path):
    y, p = sample(0, rows=2000, decimals=2)
    path = tmp_path / "scores.csv"
    path.write_text("label,score\n" + "".join(f"{a},{b}\n" for a, b in zip(y, p, strict=True)))
    page = open_lab("formula=mcc")
    page.get_by_label("Predictions file").set_input_files(path)
    expect(page.locator("#source")).to_contain_text("scores.csv")
    open_view(page, "Measures")
    threshold = best_threshold(y, p, "mcc").threshold
    expect(page.locator("#measures .lead")).to_contain_text(f"above {threshold:.4f}. On held-out")
