"""The data that the page shows, and which settings belong to them."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from caliblab.analysis.models import Analysis
from caliblab.analysis.settings import SPECS, Settings
from caliblab.web.examples import EXAMPLES

if TYPE_CHECKING:
    from caliblab.web.upload import Upload

COSTS = "cost_fp", "cost_fn"
NAMING = tuple(name for name, spec in SPECS.items() if spec.metadata.get("names_data"))
# These say how to look at any data. Every other setting says something about the data at hand.
_WAYS_OF_LOOKING = (
    *("bins", "binning", "methods", "diagram", "axis"),
    *("delta", "center", "beta", "formula", "seed"),
)
_DEFAULTS = Settings()
_LONGEST_NAME = 50


def carried_settings(starting: Collection[str]) -> tuple[str, ...]:
    """Those that data share with other data, given the settings that start otherwise on them.

    The two costs go together or not at all.
    """
    has_own_costs = any(cost in starting for cost in COSTS)
    return _WAYS_OF_LOOKING if has_own_costs else (*_WAYS_OF_LOOKING, *COSTS)


class Data(NamedTuple):
    """`id` is an example's name, or the shell's name for one reading of a file."""

    id: str
    analysis: Analysis
    upload: "Upload | None" = None

    @property
    def file_columns(self) -> Sequence[str]:
        return self.upload.table.columns if self.upload and self.upload.table else ()

    @property
    def cost_columns(self) -> dict[str, str]:
        columns = self.analysis.predictions.columns
        return {cost: columns[cost].name for cost in COSTS if cost in columns}

    @property
    def starting(self) -> dict[str, str]:
        """The settings that start otherwise on these data. Beside a column, a cost is a factor."""
        suited = self.analysis.with_default_costs(_DEFAULTS).texts()
        starting = dict(suited.items() - _DEFAULTS.texts().items())
        starting |= dict.fromkeys(self.cost_columns, "1")
        return starting if self.upload else starting | dict(EXAMPLES[self.id].texts)

    def changed(self, settings: Settings) -> dict[str, str]:
        """The texts of the settings that are not as they start."""
        start = _DEFAULTS.texts() | self.starting | {"model": self.analysis.study().name}
        return {name: text for name, text in settings.texts().items() if text != start[name]}

    @property
    def carried(self) -> tuple[str, ...]:
        return carried_settings(self.starting)

    @property
    def private(self) -> tuple[str, ...]:
        """The settings that a link leaves out, since they speak of the reader's file."""
        return (*NAMING, *self.cost_columns) if self.upload else ()

    @property
    def name(self) -> str:
        return PurePath(self.upload.names[0].removesuffix(".gz")).stem if self.upload else self.id

    def model_part(self, model: str) -> str:
        """What tells a model's downloads from those of the others, such as "naive-bayes-"."""
        names = self.analysis.names
        if len(names) == 1:
            return ""
        parts = [re.sub(r"\W+", "-", name.lower())[:_LONGEST_NAME].strip("-") for name in names]
        place = names.index(model)
        return (
            f"{parts[place]}-" if len(set(parts)) == len(names) else f"{parts[place]}-{place + 1}-"
        )
