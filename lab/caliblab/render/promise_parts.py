"""What the views of a guaranteed threshold and of prediction sets share."""

from caliblab.render.controls import download_button
from caliblab.render.html import Html, tag
from caliblab.render.view import View


def downloads(view: View, what: str, title: str, *, sql: bool = False) -> Html:
    """Buttons whose kinds are `what:json`, `what:python` and so on, for `web/downloads.py`."""
    if not view.live:
        return Html()
    forms = {"json": "JSON", "python": "Python", "javascript": "JavaScript"}
    if sql:
        forms["sql"] = "SQL"
    buttons = (download_button(label, f"{what}:{form}") for form, label in forms.items())
    return tag(
        "div", tag("h3", title), *buttons, class_="downloads", role="group", aria_label=title
    )
