"""The choices that shape a report: one dataclass for the flags, the page's controls and its URL."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from inspect import cleandoc
from textwrap import wrap
from typing import Any, NamedTuple, TypeVar

from caliblab.analysis.probability_lists import PROBABILITY_LISTS, probabilities_in
from caliblab.calibrators import CALIBRATORS
from caliblab.data.checks import check_choice, check_count, check_range
from caliblab.decisions.cost import MAX_COST, cost_threshold
from caliblab.metrics.binned import BINNINGS

T = TypeVar("T")
MAX_TEXT = 20_000
# What a setting `needs` of the data in order to have any effect.
TWO_CLASSES, MANY_CLASSES = "two classes", "many classes"
PAIRS = "several models, row by row and not pooled"
GROUPS, TIME = "two classes and one group column", "a time column"
FEATURES = "columns to search for segments"
# In reading order.
WRITTEN_CHAPTERS = (
    *("overview", "labels", "classes", "models", "validation", "groups", "segments", "time"),
    *("scores", "decision", "thresholds", "sets", "ambiguity", "measures", "method"),
)
ALL_CHAPTERS = "all"
_COST = {"limits": (0, MAX_COST), "needs": TWO_CLASSES}
# Where a positive row is a right answer, giving a wrong one is the graver mistake.
ANSWER_COSTS = {"cost_fp": 5.0, "cost_fn": 1.0}
_AMBIGUITY = {"needs": TWO_CLASSES, "chapter": "ambiguity"}


class SettingError(ValueError):
    """A value that the setting `name` cannot take."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Report any `ValueError` as an error in this setting."""
    try:
        yield
    except ValueError as error:
        raise SettingError(name, str(error)) from None


class Costs(NamedTuple):
    """The settings that price decisions: two for two classes, and two texts for many.

    `assumed` means that the user has given none.
    """

    fp: float
    fn: float
    matrix: str = ""
    abstain: str = ""
    assumed: bool = False

    @property
    def threshold(self) -> float:
        return cost_threshold(self.fp, self.fn)


def _setting(default: T, about: str, **rules: object) -> T:
    """`limits` or `choices` bound the value, and `needs` says what the data must have for it.

    `names_data` keeps it out of links to users' files. Changing it brings its `chapter` into a
    written report.
    """
    return field(default=default, metadata={"about": about, **rules})


@dataclass(frozen=True)
class Settings:
    """The choices that shape a report. `analyze` takes each as a keyword, and makes one of these.

    Parameters
    ----------
    {settings}
    given : frozenset of str
        The settings that a caller spelled out. One of those that can have no effect is an error.

    Examples
    --------
    >>> Settings(cost_fn=3.0).costs.threshold
    0.25
    """

    model: str = _setting("", "the model to show in detail", names_data=True)
    versus: str = _setting("", "the model to compare it with", names_data=True, needs=PAIRS)
    chapters: tuple[str, ...] = _setting(
        (),
        "the chapters to write, if not those that the columns and settings call for",
        choices=(ALL_CHAPTERS, *WRITTEN_CHAPTERS),
    )
    bins: int = _setting(10, "the number of bins in a reliability diagram", limits=(1, 100))
    binning: str = _setting("uniform", "bins of equal width or equal count", choices=BINNINGS)
    methods: tuple[str, ...] = _setting(
        (),
        "further repairs to show beside the blend",
        choices=tuple(CALIBRATORS),
        needs=TWO_CLASSES,
        chapter="scores",
    )
    ship: str = _setting("", "the repair that the page downloads", choices=("", *CALIBRATORS))
    diagram: str = _setting(
        "binned", "the kind of reliability diagram", choices=("binned", "corp", "smooth")
    )
    axis: str = _setting("full", "the diagram's axes", choices=("full", "zoom", "logit"))
    cost_fp: float = _setting(1.0, "the cost of a false positive", **_COST)
    cost_fn: float = _setting(5.0, "the cost of a false negative", **_COST)
    capacity: float = _setting(
        0.05,
        "the share of rows that you can review",
        limits=(0, 1),
        needs=TWO_CLASSES,
        chapter="thresholds",
    )
    delta: float = _setting(
        0.1, "half the width of the ambiguous band", limits=(0.001, 0.5), **_AMBIGUITY
    )
    center: str = _setting(
        "half", "the centre of the ambiguous band", choices=("half", "f1", "cost"), **_AMBIGUITY
    )
    beta: float = _setting(
        1.0, "the weight of recall in the F-score", limits=(0.01, 100), **_AMBIGUITY
    )
    formula: str = _setting(
        "f1", "a measure, by name or as a formula of tp, fp, fn and tn", chapter="measures"
    )
    class_name: str = _setting(
        "", "the class to show in detail", names_data=True, needs=MANY_CLASSES
    )
    cost_matrix: str = _setting(
        "", "the cost of each mistake", names_data=True, needs=MANY_CLASSES, chapter="decision"
    )
    abstain_cost: str = _setting(
        "", "the cost of not deciding", needs=MANY_CLASSES, chapter="decision"
    )
    by_group: bool = _setting(False, "repair each group by itself", needs=GROUPS)
    by_segment: bool = _setting(False, "repair the faulty segments of the named features")
    feature: str = _setting(
        "", "the feature to draw calibration along", names_data=True, needs=FEATURES
    )
    guarantee: str = _setting(
        "",
        "a promise for a threshold to keep, such as precision=0.98 or max_error=0.02",
        chapter="thresholds",
    )
    coverage: str = _setting(
        "",
        "how often a prediction set must hold the true class, such as 0.9",
        needs=MANY_CLASSES,
        chapter="sets",
    )
    by_class: bool = _setting(
        False, "keep that coverage within each class", needs=MANY_CLASSES, chapter="sets"
    )
    period: str = _setting(
        "auto",
        "the length of a period: hour, day, week, month, quarter, year, or a number",
        needs=TIME,
    )
    since: str = _setting(
        "",
        "the date from which the rows fit the repair, or all; by default, that of any change",
        names_data=True,
        needs=TIME,
    )
    grade_edges: str = _setting(
        "", "the probabilities at which grades end, such as 0.001,0.01,0.1", needs=TWO_CLASSES
    )
    risk_threshold: str = _setting(
        "", "the threshold of the validation table, if not that of the costs", needs=TWO_CLASSES
    )
    risk_range: str = _setting(
        "", "the ends of the decision curve, such as 0.05,0.35", needs=TWO_CLASSES
    )
    seed: int = _setting(0, "the seed of the folds and simulations", limits=(0, 2**31 - 1))
    given: frozenset[str] = field(default=frozenset(), repr=False)

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            with blaming(name):
                _check(name, getattr(self, name), spec.default, spec.metadata)
        for name in PROBABILITY_LISTS:
            with blaming(name):
                probabilities_in(getattr(self, name), name)
        with blaming("cost_fn"):
            cost_threshold(self.cost_fp, self.cost_fn)

    @property
    def costs(self) -> Costs:
        """As they were typed: beside a column of costs, a factor. See `Study.costs`."""
        costs = self.cost_fp, self.cost_fn, self.cost_matrix.strip(), self.abstain_cost.strip()
        untouched = costs == (Settings.cost_fp, Settings.cost_fn, "", "")
        return Costs(*costs, untouched and not self.given & {"cost_fp", "cost_fn"})

    def texts(self) -> dict[str, str]:
        """Every setting as a control or a link spells it."""
        return {name: _spell(getattr(self, name)) for name in SPECS}

    def updated(self, texts: Mapping[str, str]) -> Settings:
        """These settings, with some of them read from text.

        Parameters
        ----------
        texts : dict of str to str
            New values by name, as a control or a link spells them.
        """
        return replace(self, **{name: _read(name, text) for name, text in texts.items()})

    def salvaged(
        self, texts: Mapping[str, str], check: Callable[[Settings], None] = lambda _: None
    ) -> tuple[Settings, dict[str, str]]:
        """Like `updated`, but a bad value is not taken, and comes back with its problem.

        Parameters
        ----------
        texts : dict of str to str
            New values by name, as a control or a link spells them.
        check : callable, optional
            Raises a `SettingError` for settings that the data cannot take.
        """
        wanted = dict(texts)
        problems: dict[str, str] = {}
        while True:
            try:
                check(settings := self.updated(wanted))
                return settings, problems
            except SettingError as error:
                # Only the two costs can be wrong together; if one is not to blame, the other is.
                name = error.name if error.name in wanted else "cost_fp"
                problems[name] = str(error)
                del wanted[name]


SPECS = {spec.name: spec for spec in fields(Settings) if spec.metadata}


def documenting_settings(documented: T) -> T:
    """Put each setting's description in place of `{settings}` in a docstring."""
    lines = []
    for name, spec in SPECS.items():
        about, choices = spec.metadata["about"], spec.metadata.get("choices", ())
        among = f" Choose from {', '.join(map(repr, choices))}." if choices else ""
        lines += [f"{name} : {spec.type}, default {spec.default!r}"]
        text = f"{about[0].upper()}{about[1:]}.{among}"
        lines += wrap(text, 88, initial_indent="    ", subsequent_indent="    ")
    documented.__doc__ = cleandoc(documented.__doc__ or "").replace("{settings}", "\n".join(lines))
    return documented


documenting_settings(Settings)


def factor_and_column(cost: str) -> tuple[float, str | None]:
    """A cost as it is typed: a number, a column's name, or a number times a column.

    >>> factor_and_column("5"), factor_and_column("amount"), factor_and_column("0.45 * balance")
    ((5.0, None), (1.0, 'amount'), (0.45, 'balance'))
    """
    left, _, right = map(str.strip, cost.partition("*"))
    for factor, column in (left, right), (right, left):
        with suppress(ValueError):
            return float(factor), column or None
    return 1.0, cost


def _check(name: str, value: Any, default: object, rules: Mapping[str, Any]) -> None:
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise ValueError(f"{name} must be True or False, got {value!r:.40}")
    elif isinstance(default, int):
        check_count(value, name, *rules["limits"])
    elif isinstance(default, float):
        check_range(value, name, *rules["limits"])
    elif "choices" in rules:
        if isinstance(default, tuple) and not isinstance(value, tuple):
            raise ValueError(f"{name} must be a tuple of names, got {value!r}")
        for item in value if isinstance(default, tuple) else [value]:
            check_choice(item, name, rules["choices"])
    elif not isinstance(value, str) or len(value) > MAX_TEXT:
        got = f"{value!r:.40}"
        raise ValueError(f"{name} must be text of at most {MAX_TEXT:,} characters, got {got}")


def _spell(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    if isinstance(value, bool):
        return "yes" if value else ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _read(name: str, text: str) -> Any:
    if name not in SPECS:
        raise SettingError(name, f"there is no setting called {name!r:.40}")
    default = SPECS[name].default
    if isinstance(default, tuple):
        return tuple(item for item in text.split(",") if item)
    if isinstance(default, bool):
        return {"": False, "yes": True}.get(text, text)
    if not isinstance(default, int | float):
        return text
    try:
        return type(default)(text)
    except ValueError:
        kind = "a whole number" if isinstance(default, int) else "a number"
        raise SettingError(name, f"{name} must be {kind}, got {text!r:.40}") from None
