"""From what a reader types to settings, with a plain sentence for each value that is refused."""

import re
from collections.abc import Mapping
from dataclasses import replace

from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import SPECS, Settings

_NEXT_BOX = "\x1f"  # between the boxes of a grid, as `site/controls.js` sends them
_DECIMAL_COMMA = re.compile(r"0?,\d+|\d+,(\d{1,2}|\d{4,})")
_FIELD_NAMES = {"cost_fp": "the false-positive cost", "cost_fn": "the false-negative cost"}


def _number(text: str, what: str) -> str:
    """The number as Python writes it."""
    if _DECIMAL_COMMA.fullmatch(text := text.strip()):
        return text.replace(",", ".")
    if re.fullmatch(r"\d+(,\d{3})+", text):
        either = f"{text.replace(',', '')}" + f" or {text.replace(',', '.')}" * (len(text) < 8)
        raise ValueError(f"write {what} without the comma: {either}")
    try:
        float(text)
    except ValueError:
        raise ValueError(f"{what} must be a number" + f", not “{text:.20}”" * bool(text)) from None
    return text


def _cleaned(name: str, text: str) -> str:
    if name == "cost_matrix" and _NEXT_BOX in text:
        boxes = text.split(_NEXT_BOX)
        places = (divmod(index, round(len(boxes) ** 0.5)) for index in range(len(boxes)))
        wheres = (f"the cost in row {row + 1}, column {column + 1}" for row, column in places)
        return " ".join(map(_number, boxes, wheres))
    numeric = type(SPECS[name].default) in (int, float) or (name == "abstain_cost" and text.strip())
    return _number(text, "this") if numeric else text


def settings_from(
    texts: Mapping[str, str], before: Settings, analysis: Analysis
) -> tuple[Settings, dict[str, str]]:
    """The settings, and by name why a value was refused. Such a setting stays as it was."""
    cleaned, problems = {}, {}
    for name in SPECS.keys() & texts.keys():
        try:
            cleaned[name] = _cleaned(name, texts[name])
        except ValueError as error:
            problems[name] = str(error)
    settings, refused = before.salvaged(cleaned, analysis.check)
    for name, problem in refused.items():
        problems[name] = re.sub(f"^{name} must", "this must", problem)
        for field_name, words in _FIELD_NAMES.items():
            problems[name] = problems[name].replace(field_name, words)
    model = analysis.study(settings.model).name
    if settings.versus == model:
        problems["versus"] = "a model cannot be compared with itself"
        settings = replace(settings, versus="")
    return replace(settings, model=model), problems


def explained(problems: Mapping[str, str], settings: Settings) -> dict[str, str]:
    """Each problem as it stands under its control."""
    in_use, sentences = settings.texts(), {}
    for name, problem in problems.items():
        still = in_use[name] if 0 < len(in_use[name]) <= 20 else "the last value that was usable"
        used = "use the best of the others" if name == "versus" else f"still use {still}"
        sentences[name] = f"{problem[0].upper()}{problem[1:]}. Results {used}."
    return sentences
