"""The columns that stay with the rows: groups, grades, clusters and times."""

import re
from collections.abc import Sequence

import numpy as np

from caliblab.data.arrays import Floats, ranks
from caliblab.data.checks import counted, listed, quoted
from caliblab.data.dates import DateError, Times
from caliblab.data.predictions import Column
from caliblab.data.roles import parse
from caliblab.io.columns.candidates import TIME_NAMES
from caliblab.io.columns.choices import Answer, ReadError, question
from caliblab.io.columns.collecting import Scan, as_missing
from caliblab.io.columns.contents import TimestampContents
from caliblab.io.columns.evidence import design_effect
from caliblab.io.columns.profile import Profile
from caliblab.io.columns.vocabulary import is_identifier
from caliblab.io.formats.tables import Table

# Fewer values than this name models or sites, which are better seen as groups.
_FEWEST_CLUSTERS = 20
_DATE = re.compile(r"\s*(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-./](\d\d?|[A-Za-z]{3})[-./]\d{2,4})(?!\d)")


def cluster_column(scan: Scan, free: Sequence[Profile], residual: Floats) -> str | None:
    """Of the identifiers whose rows move together, the one that matters most."""
    rows, effects = scan.kept & ~np.isnan(residual), {}
    for column in free:
        if is_identifier(column.name) and column.contents.has_at_most(len(rows) - 10):
            codes = ranks(parse("cluster", column.contents.cells()).values[rows])
            if codes.size and codes.max() + 1 >= _FEWEST_CLUSTERS:
                effects[column.name] = design_effect(residual[rows], codes)
    return max(
        (name for name in effects if effects[name] > 1), key=effects.__getitem__, default=None
    )


def cluster_note(cluster: Column) -> str:
    clusters = counted(int(cluster.values.max()) + 1, "cluster")
    return f"Rows that share a {quoted(cluster.name)} are not taken as independent ({clusters})."


def times_of(scan: Scan, name: str, role: str = "time") -> Times:
    contents, choices = scan.contents[name], scan.choices
    cells = contents.cells()
    spellings, codes = cells.texts or (), cells.values
    try:
        times = parse(role, cells).values
    except DateError as error:
        if error.orders:
            raise _which_order(name, error) from None
        if error.cell not in spellings:
            raise ReadError(f"Column {quoted(name)}: {error}.", ["time"]) from None
        rows = codes == spellings.index(error.cell)
        # Where it is no date at all, taking one cell after another as missing leads nowhere.
        answers = [as_missing([error.cell], choices)] * any(map(_DATE.match, spellings[:50]))
        raise question(
            f"{scan.place(int(rows.argmax()), name)}: {error}.", answers, "time"
        ) from None
    if isinstance(contents, TimestampContents):
        read = np.concatenate(contents.read)
        return read if np.isnan(times).all() else np.where(np.isnan(read), times, read)
    return times


def _which_order(name: str, error: DateError) -> ReadError:
    meanings = {
        "dmy": "Day first, as in 31/12",
        "mdy": "Month first, as in 12/31",
        "ymd": "Year first, as in 99/12/31",
    }
    orders = [Answer(meanings[order], {"date_order": order}) for order in error.orders]
    none = Answer("Do without a time column", {"time": ""})
    return question(f"In column {quoted(name)}, {error}. Which is it?", [*orders, none])


def unasked_times(scan: Scan, free: Sequence[Profile]) -> tuple[str, Times] | None:
    """A column called just `date` or `timestamp`, if taking it costs no rows."""
    named = [column.name for column in free if column.name.casefold() in TIME_NAMES]
    for name in sorted(named, key=str.casefold)[:1]:
        try:
            times = times_of(scan, name)
        except ReadError as error:
            if "date_order" in error.fields:
                raise
            scan.notes.append(f"{quoted(name)} is not taken as the time. {error}")
            continue
        known = times[scan.kept]
        if absent := scan.count(np.isnan(times)):
            scan.notes.append(
                f"{quoted(name)} is not taken as the time: {counted(absent)} would be lost."
            )
        elif known.size and known.min() < known.max():
            return name, times
    return None


def time_offer(table: Table, unused: Sequence[str]) -> list[str]:
    """Any other date may be one of birth, so it is only offered."""
    cells = {
        name: [row[table.position(name, "time")] for row in table.sample[:20]] for name in unused
    }
    dated = [
        n for n in unused if n.casefold() not in TIME_NAMES and any(map(_DATE.match, cells[n]))
    ]
    return [f"To follow calibration over time, choose a time column: {listed(dated)}."] * bool(
        dated
    )
