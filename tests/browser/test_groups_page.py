"""Subgroups on the page: the generated example, and a file with a group column."""

import numpy as np
from playwright.sync_api import expect

from page_support import open_view
from support import sample


def test_the_example_is_right_overall_and_wrong_for_its_groups(lab):
    expect(lab.get_by_role("navigation")).not_to_contain_text("Groups")
    lab.get_by_role("combobox", name="Data", exact=True).select_option("subgroups")
    expect(lab.locator("#verdict")).to_contain_text("is “Partner”, the probabilities")
    lab.locator("#verdict").get_by_role("link", name="Groups").click()
    expect(lab.locator("#subgroups figure")).to_have_count(5)
    rows = lab.get_by_role("table", name="Groups, worst first").get_by_role("row")
    expect(rows.nth(1)).to_contain_text("Partner")
    expect(rows.last).to_contain_text("too small to judge")


def test_a_file_is_grouped_by_the_chosen_column(lab, tmp_path):
    y, p = sample(0, rows=8000, temperature=1)
    shop = np.arange(len(y)) % 20
    p = np.where(shop == 7, p**0.3, p)
    lines = [f"{outcome},{score:.4f},<b>{k}" for outcome, score, k in zip(y, p, shop, strict=True)]
    (tmp_path / "shops.csv").write_text("\n".join(["outcome,probability,shop", *lines]))
    lab.get_by_label("Predictions file").set_input_files(tmp_path / "shops.csv")
    lab.get_by_text("Change how the file is read").click()
    lab.get_by_label("Role of shop", exact=True).select_option("Group")
    lab.get_by_role("button", name="Analyse", exact=True).click()
    expect(lab.locator("#verdict")).to_contain_text("“<b>7”")
    open_view(lab, "Groups")
    expect(lab.locator("#subgroups")).to_contain_text("1 of the 20 groups of “shop”")
    lab.get_by_text("The other groups").click()
    expect(lab.get_by_role("table", name="The other groups").get_by_role("row")).to_have_count(9)
