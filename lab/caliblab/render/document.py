"""Whole documents: the sections in order, the stylesheet, and the stand-alone report."""

import re
from pathlib import Path

from caliblab.render.html import Html, join, tag
from caliblab.render.sections import sections_of
from caliblab.render.view import View

_GENERAL = "colours", "figures", "article"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_FIGURE = re.compile(r'<svg data-figure="([^"]*)"(.*?>)(.*?</svg>)', re.DOTALL)


def lay_out(view: View) -> tuple[Html, dict[str, str]]:
    """The sections that apply, and their titles by id."""
    parts, titles = [], {}
    for section in sections_of(view.study.kind):
        if content := section.layout(view):
            parts.append(tag("section", tag("h2", section.title), content, id=section.id))
            titles[section.id] = section.title
    return join(parts), titles


def stylesheet(*names: str) -> str:
    """The named files of `styles/`; by default all of them, the general ones first."""
    folder = Path(__file__).with_name("styles")
    names = names or (*_GENERAL, *sorted({path.stem for path in folder.iterdir()} - {*_GENERAL}))
    return "".join((folder / f"{name}.css").read_text("utf-8") for name in names)


def document(title: str, policy: str, head: str, body: str, **attributes: str) -> str:
    """An HTML file under a Content-Security-Policy."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        head,
    )
    return "<!doctype html>\n" + tag("html", head, tag("body", body), lang="en", **attributes)


def article(title: str, header: str, sections: str) -> str:
    """A file that needs nothing else, and may load and run nothing."""
    body = tag("div", header, tag("main", sections), class_="report")
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    return document(title, policy, tag("style", Html(stylesheet())), body)


def report_html(view: View) -> str:
    title = view.analysis.predictions.source.title
    sections = Html(lay_out(view)[0].replace("<details>", "<details open>"))
    note = tag("small", f"Binned figures use {view.settings.bins} {view.settings.binning} bins.")
    header = tag("header", tag("h1", "Calibration report"), tag("p", title, note))
    return article(f"Calibration report: {title}", header, sections)


def figures_of(view: View) -> dict[str, str]:
    """Every figure of the report as an SVG file, by a name that is safe on any disk."""
    style = f"<style>{stylesheet('colours', 'figures')}</style>"
    figures: dict[str, str] = {}
    for name, attributes, content in _FIGURE.findall(lay_out(view)[0]):
        safe = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-")
        safe += f"-{len(figures)}" if f"{safe}.svg" in figures else ""
        opening = f'<svg xmlns="http://www.w3.org/2000/svg"{attributes}'
        figures[f"{safe}.svg"] = _NOT_XML.sub("\ufffd", opening + style + content)
    return figures
