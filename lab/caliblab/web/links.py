"""The view and the settings in a link. The browser turns these fields into the URL's fragment."""

from collections.abc import Mapping
from typing import NamedTuple

from caliblab.analysis.settings import SPECS, Settings
from caliblab.render.sections import CHAPTERS, OVERVIEW
from caliblab.web.data import Data
from caliblab.web.examples import DEFAULT_EXAMPLE, EXAMPLES

VERSION = "1"
# A link may also be a bare anchor, such as #decision.
_ANCHORS = {chapter.id: chapter.id for chapter in CHAPTERS} | {
    **dict.fromkeys(("verdict", "reliability", "scores", "decision", "take-away"), OVERVIEW.id),
    "subgroups": "groups",
    "data": "method",
    "limitations": "method",
}


class Link(NamedTuple):
    """`complaints` say what had to be left out."""

    example: str
    texts: dict[str, str]
    complaints: list[str]


def link_fields(data: Data, settings: Settings, chapter: str) -> dict[str, str]:
    """What differs from how the data start. For a user's file, nothing about its contents."""
    changed, private = data.changed(settings), data.private
    fields = {name: text for name, text in changed.items() if name not in private}
    if not data.upload and data.id != DEFAULT_EXAMPLE:
        fields["data"] = data.id
    if chapter != OVERVIEW.id:
        fields["view"] = chapter
    return {"v": VERSION, **fields} if fields else {}


def read_link(fields: Mapping[str, str]) -> Link:
    rest = dict(fields)
    if (version := rest.pop("v", VERSION)) != VERSION:
        return Link(
            DEFAULT_EXAMPLE,
            {},
            [f"it is of version {version!r:.40}, and this page reads version {VERSION}"],
        )
    for anchor in [name for name in _ANCHORS if rest.get(name) == ""]:
        del rest[anchor]
        rest.setdefault("view", _ANCHORS[anchor])
    complaints = []
    if (example := rest.pop("data", DEFAULT_EXAMPLE)) not in EXAMPLES:
        complaints.append(f"there is no example called {example!r:.40}")
        example = DEFAULT_EXAMPLE
    if unknown := [name for name in rest if name not in (*SPECS, "view")]:
        complaints.append(f"there is no setting called {unknown[0]!r:.40}")
    return Link(example, {name: rest[name] for name in rest if name not in unknown}, complaints)
