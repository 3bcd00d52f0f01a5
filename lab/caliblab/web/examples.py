"""The data that the page offers by itself."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import NamedTuple

from caliblab.data.predictions import Predictions


class Example(NamedTuple):
    """`maker` names a function, which is imported when it is wanted. `texts` suit its data."""

    title: str
    maker: str = ""
    texts: Mapping[str, str] = {}

    def made(self) -> Predictions:
        predictions: Predictions = resolve_name(f"caliblab.analysis.{self.maker}")()
        return predictions


DEFAULT_EXAMPLE = "adult"
EXAMPLES = {
    DEFAULT_EXAMPLE: Example("UCI Adult"),
    "subgroups": Example("Subgroup example", "examples:subgroup_example"),
    "drift": Example("Drift example", "time.example:drift_example"),
    "row_costs": Example("Fraud example", "examples:row_cost_example", {"cost_fp": "10"}),
}
