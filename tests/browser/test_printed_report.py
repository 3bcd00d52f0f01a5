"""The stand-alone report on paper."""

import numpy as np

import caliblab as cl

A4_LESS_MARGINS_PX = 688  # 182 mm


def test_nothing_runs_off_a_sheet_of_a4(new_page, tmp_path):
    rng = np.random.default_rng(0)
    grade = rng.integers(0, 18, 9000)
    p = 0.01 * 1.2**grade
    report = cl.analyze(
        rng.random(9000) < p,
        {"current model": p, "a challenger with a long name": p**0.9},
        grades=grade,
        groups=rng.choice(["North", "The Greater Metropolitan Area"], 9000),
        time=np.datetime64("2024-01-01") + rng.integers(0, 180, 9000),
        chapters="all",
    )
    (tmp_path / "report.html").write_text(report.to_html(), "utf-8")
    page = new_page(viewport={"width": A4_LESS_MARGINS_PX, "height": 1000})
    page.emulate_media(media="print", color_scheme="dark")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("details:visible").count() == 0
    page.locator("details").evaluate_all("all => all.forEach((each) => { each.open = true; })")
    assert page.locator("thead th:nth-child(19)").count()  # the grades, by period
    too_wide = """all => all
        .filter((each) => each.offsetWidth > each.parentElement.offsetWidth + 1)
        .map((each) => each.ariaLabel)"""
    assert page.locator("table").evaluate_all(too_wide) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_LESS_MARGINS_PX
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
