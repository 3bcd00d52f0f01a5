"""From what a reader types to settings, with a plain sentence for each value that is refused."""

import re
from collections.abc import Mapping
from dataclasses import replace

from caliblab.analysis.settings import SPECS, Settings, factor_and_column
from caliblab.web.data import COSTS, Data

_BETWEEN = "\x1f"  # between the parts of a grid, as `site/controls.js` sends them
_NOT_IN_A_RULE = re.compile(r"[;\n]|->|^\s|\s$")
_DECIMAL_COMMA = re.compile(r"0?,\d+|\d+,(\d{1,2}|\d{4,})")
_NEEDS_A_FILE = "to multiply by a column, open your own file"
_FIELD_NAMES = {"cost_fp": "the false-positive cost", "cost_fn": "the false-negative cost"}


def _number(text: str, what: str) -> str:
    """The number as Python writes it."""
    if _DECIMAL_COMMA.fullmatch(text := text.strip()):
        return text.replace(",", ".")
    if re.fullmatch(r"\d+(,\d{3})+", text):
        readings = [text.replace(",", "")]
        if text.count(",") == 1:
            readings.append(text.replace(",", "."))
        raise ValueError(f"write {what} without the comma: {' or '.join(readings)}")
    try:
        float(text)
    except ValueError:
        instead = f", not “{text:.20}”" if text else ""
        raise ValueError(f"{what} must be a number{instead}") from None
    return text


def _cost_rules(grid: str) -> str:
    """The boxes of a cost matrix as rules, which name the classes and so hold in any order."""
    parts = grid.split(_BETWEEN)
    costs = {
        (true, chosen): _number(text, f"the cost of choosing {chosen} when it is {true}")
        for true, chosen, text in zip(parts[::3], parts[1::3], parts[2::3], strict=False)
    }
    if any(_NOT_IN_A_RULE.search(true) for true, _ in costs):
        return " ".join(costs.values())
    return "; ".join(
        f"{true} -> {chosen}: {cost}"
        for (true, chosen), cost in costs.items()
        if float(cost) != (0 if true == chosen else 1)
    )


def _factor_and_column(text: str) -> tuple[float, str | None]:
    return factor_and_column(re.sub(r"^(\s*0?),(?=\d+\s*\*)", r"\1.", text).strip())


def typed_columns(texts: Mapping[str, str], data: Data) -> dict[str, str]:
    """The column that each cost names, as in 0.8*amount, if the data have it."""
    named = {cost: _factor_and_column(texts.get(cost, ""))[1] for cost in COSTS}
    return {
        cost: column
        for cost, column in named.items()
        if column and (column in data.file_columns or column == data.cost_columns.get(cost))
    }


def _cost(name: str, text: str, data: Data) -> str:
    """A number, or the factor of this cost's column."""
    if column := typed_columns({name: text}, data).get(name):
        if column != data.cost_columns.get(name):
            raise ValueError(f"the column “{column:.40}” has not been read as a cost")
        return repr(_factor_and_column(text)[0])
    if "*" in text and (column := _factor_and_column(text)[1]):
        raise ValueError(f"there is no column “{column:.40}”" if data.upload else _NEEDS_A_FILE)
    if float(number := _number(text, "this")) < 0:
        raise ValueError("a cost cannot be negative")
    return number


def _cleaned(name: str, text: str, data: Data) -> str:
    if name == "cost_matrix" and _BETWEEN in text:
        return _cost_rules(text)
    if name in COSTS:
        return _cost(name, text, data)
    limits = SPECS[name].metadata.get("limits")
    if limits and limits[1] <= 1 and text.rstrip().endswith("%"):
        return f"{float(_number(text.rstrip()[:-1], 'this')) / 100:.12g}"
    numeric = type(SPECS[name].default) in (int, float) or (name == "abstain_cost" and text.strip())
    return _number(text, "this") if numeric else text


def settings_from(
    texts: Mapping[str, str], before: Settings, data: Data
) -> tuple[Settings, dict[str, str]]:
    """The settings, and by name why a value was refused. Such a setting stays as it was."""
    analysis, cleaned, problems = data.analysis, {}, {}
    for name in SPECS.keys() & texts.keys():
        try:
            cleaned[name] = _cleaned(name, texts[name], data)
        except ValueError as error:
            problems[name] = str(error)
    settings, refused = before.salvaged(cleaned, analysis.check)
    for name, problem in refused.items():
        # The box shows both what it is for and what was typed.
        problems[name] = re.sub(f"^{name} must(.*?)(, got .*)?$", r"this must\1", problem)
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
        if name == "versus":
            meanwhile = "Results use the best of the others."
        elif not in_use[name]:
            meanwhile = "Results ignore it for now."
        else:
            value = in_use[name] if len(in_use[name]) <= 20 else "the last value that worked"
            meanwhile = f"Results still use {value}."
        sentences[name] = f"{problem[0].upper()}{problem[1:]}. {meanwhile}"
    return sentences
