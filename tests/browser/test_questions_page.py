"""A file that is not plain costs a click."""

import numpy as np
import pytest
from playwright.sync_api import expect

from page_support import csv_of, pick
from support import sample

Y, P = sample(0, 300, decimals=3)
FLAG = np.arange(300) % 2


def analyse(lab):
    lab.locator("#refusal").get_by_role("button", name="Analyse", exact=True).click()


@pytest.mark.parametrize("instead", [None, "member"])
def test_the_likeliest_answer_is_ticked(lab, instead):
    pick(lab, "churn.csv", csv_of("member,churned,prob", FLAG, Y, P))
    expect(lab.get_by_role("radio", name="churned")).to_be_checked()
    expect(lab.locator(".answers")).to_contain_text("member 0, 1, 0, 1, 0")
    if instead:
        lab.get_by_role("radio", name=instead).check()
    analyse(lab)
    expect(lab.locator("#source")).to_contain_text(f"The outcome is '{instead or 'churned'}'")


def test_outcomes_can_follow_in_a_second_file(lab):
    ids = [f"c{at}" for at in range(300)]
    pick(lab, "scores.csv", csv_of("id,prob", ids, P))
    with lab.expect_file_chooser() as chooser:
        lab.get_by_role("button", name="Add a file of outcomes").click()
    content = csv_of("id,churned", ids[::-1], Y[::-1]).encode()
    chooser.value.set_files({"name": "truth.csv", "mimeType": "text/csv", "buffer": content})
    expect(lab.locator("#source")).to_contain_text("come from 'truth.csv', joined on 'id'")


def test_dates_are_read_in_the_browser(lab):
    days = [f"01/{1 + at % 12:02}/2024" for at in range(300)]
    pick(lab, "months.csv", csv_of("date,y,p", days, Y, P))
    expect(lab.get_by_role("radio", name="Day first")).to_be_checked()
    analyse(lab)
    expect(lab.locator("#source")).to_contain_text("The time is 'date'")
