"""The roles of the columns that stay with the rows, and the one parser of each.

Arrays, frames and files all turn such a column into `Cells`, and call `parse`.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from itertools import count
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from caliblab.data.arrays import Bools, Floats, Indices
from caliblab.data.cells import MISSING, label_key, number, numbers
from caliblab.data.checks import quoted, refuse
from caliblab.data.column import Column
from caliblab.data.labels import Labels

NO_GROUP = "(missing)"
# An identifier with fewer values than this names models or sites, which are better seen as groups.
FEWEST_CLUSTERS = 20
MAX_AMOUNT = 1e100  # sums and squares of such amounts stay finite
# Excel counts days from 1900. Its day 25,569 is the first of Unix time, and 33,000 is in 1990.
_EXCEL_1970, _EXCEL_DAYS = 25_569, (33_000, 60_000)


class Role(NamedTuple):
    """What a column is for. `holds` picks its parser, and `keyword` is its name in `analyze`."""

    label: str
    about: str
    holds: Literal["labels", "clusters", "identifiers", "times", "amounts", "flags"]
    keyword: str
    # Whether several columns may have it. Their keys are then "group", "group 2" and so on.
    repeats: bool = False


def _role(label: str, about: str, holds: Any, keyword: str, repeats: bool = False) -> Any:
    return field(default=None, metadata={"role": Role(label, about, holds, keyword, repeats)})


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The table of roles. Each field holds the name of the column that has that role.

    From a field follow its flag, its menu on the page, and its entry in `Rows.columns`, where the
    key is the field's name less any "_column".
    """

    group: str | tuple[str, ...] | None = _role(
        "Group", "also judge each value by itself; may be repeated", "labels", "groups", True
    )
    time: str | None = _role("Time", "when each prediction was made", "times", "time")
    cluster: str | None = _role(
        "Cluster", "an identifier that related rows share", "clusters", "cluster"
    )
    grade: str | None = _role("Grade", "rating grades, to back-test", "labels", "grades")
    cost_fp_column: str | None = _role(
        "False-positive cost", "each row's cost of a false positive", "amounts", "cost_fp_column"
    )
    cost_fn_column: str | None = _role(
        "False-negative cost", "each row's cost of a false negative", "amounts", "cost_fn_column"
    )
    follow_up: str | None = _role(
        "Follow-up", "how long each row was followed; needs a horizon", "amounts", "follow_up"
    )
    id: str | None = _role(
        "Key", "identifies each row, and joins a second file's outcomes", "identifiers", "id"
    )


TIMEDELTAS = (
    "holds timedeltas: give numbers in the unit of the horizon, as by dividing it by one day"
)
ROLES: dict[str, Role] = {each.name: each.metadata["role"] for each in fields(Roles)}
# Of each row that left follow-up without any event. It is worked out, and no column is chosen.
_CENSORED = Role("Censored", "left without any event", "flags", "")


def key_of(role: str, place: int = 0) -> str:
    """The key in `Rows.columns` of a role's first column, or of a later one.

    >>> key_of("cost_fp_column"), key_of("group", 1)
    ('cost_fp', 'group 2')
    """
    return f"{role} {place + 1}" if place else role.removesuffix("_column")


def role_of(key: str) -> Role:
    """The role of an entry in `Rows.columns`."""
    if key == "censored":
        return _CENSORED
    return next(ROLES[name] for name in ROLES if key_of(name) == key.partition(" ")[0])


class Cells(NamedTuple):
    """A column as it was given: numbers or dates in `values`, or else `texts[values[i]]` in row i.

    `missing` has the user's codes for a missing value, and `date_order` their order of dates.
    """

    name: str
    values: NDArray[Any]
    texts: Sequence[str] | None = None
    missing: tuple[str, ...] = ()
    decimal: str = "."
    date_order: str | None = None

    def as_text(self) -> tuple[Sequence[str], Indices]:
        """The different cells as a file would hold them, and which of them each row has."""
        if self.texts is not None:
            return self.texts, self.values
        distinct, codes = np.unique(self.values, return_inverse=True)
        return list(map(spelled, distinct.tolist())), codes

    def take(self, rows: Bools) -> "Cells":
        """The chosen rows, less any text that only the others hold."""
        if self.texts is None or rows.all():
            return self._replace(values=self.values[rows])
        used, codes = np.unique(self.values[rows], return_inverse=True)
        return self._replace(values=codes, texts=[self.texts[at] for at in used])

    def blanked(self, rows: Bools) -> "Cells":
        """With no text in these rows."""
        if self.texts is None or not rows.any():
            return self
        used, codes = np.unique(np.where(rows, -1, self.values), return_inverse=True)
        return self._replace(values=codes, texts=["", *(self.texts[at] for at in used[1:])])

    def labels(self) -> Labels:
        return Labels(self.name, *self.as_text(), self.missing)


def spelled(value: object) -> str:
    """A value as a file would hold it: a missing one is blank, and 7.0 is 7."""
    if isinstance(value, str):
        return value
    text = str(value)
    if text in ("None", "nan", "<NA>", "NaT"):
        return ""
    return text.removesuffix(".0") if isinstance(value, float | np.floating) else text


def spelled_each(labels: Any) -> tuple[str, ...]:
    """One label or several. An empty list is one empty label, which is not the same as None."""
    if labels is None:
        return ()
    return tuple(map(spelled, np.atleast_1d(np.array(labels, object)))) or ("",)


def cells_of(values: Any, name: str) -> Cells:
    """The cells of a list, an array, or a column of a data frame."""
    if hasattr(values, "factorize") and values.dtype.name in ("str", "string", "category"):
        rows, distinct = values.factorize(use_na_sentinel=False)  # pandas is ten times as quick
        cells = cells_of(np.asarray(distinct), name)
        return cells._replace(values=cells.values[rows])
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, got shape {array.shape}")
    if isinstance(values, np.ndarray) and np.any(getattr(values, "_mask", False)):
        array = np.array(values.tolist(), object)  # a masked entry becomes None
    if array.dtype.kind in "biufM":
        return Cells(name, array)
    texts = array.tolist()
    if set(map(type, texts)) != {str}:
        texts = list(map(spelled, texts))
    codes: dict[str, int] = defaultdict(count().__next__)
    return Cells(name, np.fromiter(map(codes.__getitem__, texts), np.intp, len(texts)), list(codes))


def parse(role: str, cells: Cells) -> Column:
    """The column for a role. A missing time is NaT or NaN, and a missing amount is NaN."""
    return _PARSERS[ROLES[role].holds](cells)


def as_clusters(values: Any) -> Indices | None:
    """The codes of a caller's `cluster`, if one is given."""
    return None if values is None else parse("cluster", cells_of(values, "cluster")).values


def _labels(cells: Cells) -> Column:
    """Numbers in their order, then names in theirs. "NA" is a label: it may well be a region."""
    labels = cells.labels()
    blank = {"", "nan", "null", *labels.declared_missing}

    def name_of(key: str) -> str:
        if key in blank:
            return NO_GROUP
        return key if key.isascii() and key.lstrip("-").isdigit() else labels.spelled(key)

    def order(name: str) -> tuple[float, str]:
        return math.inf if math.isnan(value := number(name)) else value, name

    names = list(map(name_of, labels.keys))
    return _coded(cells.name, names, labels.codes, sorted(set(names), key=order))


def _identifiers(cells: Cells) -> Column:
    """Each identifier as text that is the same in any file, and "" where a row has none."""
    texts, codes = cells.as_text()
    absent = MISSING.union(map(str.casefold, cells.missing))
    names = ["" if name.casefold() in absent else name for name in map(identifier, texts)]
    return _coded(cells.name, names, codes, sorted(set(names)))


def identifier(cell: str) -> str:
    """Letter case tells identifiers apart. Whole numbers with a gap among them are saved as 7.0."""
    text = cell.strip()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def _coded(name: str, names: Sequence[str], codes: Indices, ordered: Sequence[str]) -> Column:
    position = {label: at for at, label in enumerate(ordered)}
    return Column(name, np.array([position[each] for each in names], np.intp)[codes], (*ordered,))


def _clusters(cells: Cells) -> Column:
    """Codes from 0, in the order of the identifiers. A row with none is a cluster by itself."""
    keys = cells.values
    if cells.texts is not None:
        named = _identifiers(cells)
        rank = np.arange(len(named.labels), dtype=np.float64)
        if all(label.isascii() and label.isdigit() for label in named.labels if label):
            rank[np.argsort(list(map(len, named.labels)), kind="stable")] = rank.copy()  # 9, 10
        if "" in named.labels[:1]:
            rank[0] = np.nan
        keys = rank[named.values]
    return Column(cells.name, np.unique(keys, return_inverse=True, equal_nan=False)[1])


def _times(cells: Cells) -> Column:
    from caliblab.data.dates import as_times, times_of_texts

    if cells.texts is None:
        values, (first, last) = cells.values, _EXCEL_DAYS
        dated = "date" in cells.name.casefold() and values.dtype.kind != "M"
        if dated and not ((values < first) | (values > last)).any():
            values = (values.astype(np.float64) - _EXCEL_1970) * 86_400
        return Column(cells.name, as_times(values, cells.date_order))
    absent = set(map(label_key, cells.missing))
    texts = ["" if absent and label_key(text) in absent else text for text in cells.texts]
    return Column(cells.name, times_of_texts(texts, cells.date_order, cells.decimal)[cells.values])


def numbers_in(cells: Cells) -> Floats:
    """A new array of the cells as numbers, with NaN where one is missing."""
    if cells.texts is None:
        if cells.values.dtype.kind == "M":
            raise ValueError(f"{cells.name} must hold numbers, got dates")
        return cells.values.astype(np.float64)
    values = numbers(cells.texts, cells.decimal)
    if np.isinf(values).any():
        text = cells.texts[int(np.isinf(values).argmax())]
        raise ValueError(f"{cells.name} must hold finite numbers, got {quoted(text)}")
    return values.take(cells.values)


def _amounts(cells: Cells) -> Column:
    values = numbers_in(cells)
    if (invalid := (values < 0) | (values > MAX_AMOUNT)).any():
        refuse(values, ~invalid, f"{cells.name} must not be negative or huge")
    return Column(cells.name, values)


_PARSERS: dict[str, Callable[[Cells], Column]] = {
    "labels": _labels,
    "clusters": _clusters,
    "identifiers": _identifiers,
    "times": _times,
    "amounts": _amounts,
}
