"""Whatever a reader has done, and however fast, the link reopens what is shown."""

import random

import pytest
from playwright.sync_api import expect

from page_support import settled

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
TYPED = {"cost_fp": ["2", "0,5"], "cost_fn": ["3", "20"], "bins": ["4", "15"], "beta": ["2"]}
CONTROLS = """() => [...document.querySelectorAll("#example, [data-setting]")].map((each) => [
    each.dataset.setting, each.type === "checkbox" ? each.checked : each.value.replace("0,5", "0.5")
])"""


def shown(page):
    settled(page)
    problems = page.locator(".problem:not(:empty), .fault").all_inner_texts()
    return {
        "view": page.locator("nav [aria-current]").inner_text(),
        "controls": page.evaluate(CONTROLS),
        "headings": page.locator("main :is(h2, .headline, .lead)").all_inner_texts(),
        "tables": page.locator("main table").all_inner_texts(),
        "problems": problems,
    }


def copied_link(page):
    page.bring_to_front()
    page.evaluate("navigator.clipboard.writeText('nothing yet')")
    page.locator("#copy-link").click()
    for _ in range(600):
        if (text := page.evaluate("navigator.clipboard.readText()")) != "nothing yet":
            return text
        page.wait_for_timeout(50)
    raise AssertionError("no link was copied")


class Walk:
    """Each step acts at once on what is there, without waiting for the answer to the last."""

    def __init__(self, page, seed):
        self.page, self.rng, self.done = page, random.Random(seed), []

    def steps(self, count):
        kinds = [self.example, self.menu, self.type, self.view, self.view, self.back, self.forward]
        for _ in range(count):
            kind = self.rng.choice(kinds)
            self.done.append((kind.__name__, kind()))

    def _one_of(self, selector, script):
        """Choose and act in one go, since an answer may replace the control in between."""
        script = f"(all, [a, b]) => all.length && ({script})(all[Math.floor(a * all.length)], b)"
        return self.page.locator(selector).evaluate_all(script, [self.rng.random() for _ in "ab"])

    def _pick(self, selector):
        script = """(menu, chance) => {
            menu.selectedIndex = Math.floor(chance * menu.length);
            menu.dispatchEvent(new Event("input", {bubbles: true}));
            return [menu.id, menu.value];
        }"""
        return self._one_of(selector, script)

    def example(self):
        return self._pick("#example")

    def menu(self):
        return self._pick("select[data-setting]:not(#set-versus)")

    def type(self):
        name = self.rng.choice(list(TYPED))
        script = f"""(box) => {{
            box.value = {self.rng.choice(TYPED[name])!r};
            box.dispatchEvent(new Event("input", {{bubbles: true}}));
            box.dispatchEvent(new Event("focusout", {{bubbles: true}}));
            return [box.dataset.setting, box.value];
        }}"""
        return self._one_of(f"[type=text][data-setting={name}]", script)

    def view(self):
        return self._one_of("nav a", "(link) => (link.click(), link.textContent)")

    def back(self):
        self.page.evaluate("navigation.canGoBack && navigation.back().finished.then(() => {})")

    def forward(self):
        self.page.evaluate(
            "navigation.canGoForward && navigation.forward().finished.then(() => {})"
        )


@pytest.mark.parametrize("seed", range(2))
def test_the_link_reopens_what_is_shown(while_loading, open_lab, site_url, seed):
    with while_loading(**CLIPBOARD) as page:
        walk = Walk(page, seed)
        walk.steps(6)
        link = copied_link(page)
    page.context.unroute("**/start.pack")
    other = open_lab()
    for _ in range(8):
        other.goto(f"{site_url}#{link.partition('#')[2] or 'v=1'}")
        assert shown(other) == shown(page), (link, walk.done)
        assert other.url == page.url, walk.done
        walk.steps(5)
        link = copied_link(page)
    before = shown(page)
    page.reload()
    assert shown(page) == before, walk.done


def test_back_from_another_site_draws_the_controls_from_the_address(lab, site_url):
    lab.get_by_label("Data", exact=True).select_option("subgroups")
    expect(lab.locator("#verdict")).to_contain_text("Churn model")
    lab.get_by_label("Repair to ship").select_option("isotonic")
    before = shown(lab)
    lab.goto(f"{site_url}caliblab-offline.js")
    lab.go_back()
    assert shown(lab) == before


def test_quick_changes_of_view_are_each_one_step_back(while_loading):
    with while_loading() as page:
        for title in ("Models", "Models", "Overview", "Method"):
            page.get_by_role("navigation").get_by_role("link", name=title).click()
    for title in ("Method", "Overview", "Models"):
        assert shown(page)["view"] == title
        page.go_back()
    assert shown(page)["view"] == "Overview"
    assert "#" not in page.url


def test_copied_does_not_stick(open_lab):
    page = open_lab("v=1&view=method", **CLIPBOARD)
    assert copied_link(page) == copied_link(page) == page.url
    expect(page.locator("#copy-link")).to_have_text("Copied")
    expect(page.locator("#copy-link")).to_have_text("Copy link")
