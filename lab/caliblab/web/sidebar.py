"""The controls that change everything, and the links to the sections."""

from caliblab.render.html import Html, join, tag
from caliblab.render.view import View
from caliblab.web.links import EXAMPLES


def sidebar(view: View, example: str | None, titles: dict[str, str]) -> Html:
    analysis, control = view.analysis, view.control
    sources = EXAMPLES if example else {"": analysis.predictions.source.title} | EXAMPLES
    options = (
        tag("option", text, value=key, selected=key == example) for key, text in sources.items()
    )
    data = tag("label", "Data", for_="example"), tag("select", *options, id="example")
    about = tag("small", analysis.predictions.source.notes[0]) if example else ""
    models = {name: name for name in analysis.names}
    controls = (
        control.select("model", "Model", models),
        control.slider("bins", "Bins", 1, 100, 1),
        control.select("binning", "Binning", {"uniform": "Uniform", "quantile": "Quantile"}),
    )
    links = (tag("li", tag("a", title, href=f"#{key}")) for key, title in titles.items())
    return join(
        [
            tag("div", *data, about, class_="field"),
            tag("div", *controls, id="main-controls"),
            tag("nav", tag("ul", *links), aria_label="Sections"),
        ]
    )
