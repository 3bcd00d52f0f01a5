"""A column's groups as a report shows them."""

from dataclasses import dataclass

from caliblab.analysis.findings import findings_of
from caliblab.analysis.findings.columns import parts_of
from caliblab.analysis.findings.finding import Finding, Kind, with_ece
from caliblab.analysis.study import Study


@dataclass(frozen=True)
class GroupStudy:
    """`groups` run from worst to best, then those too small. `standout` is worse than the whole."""

    column: str
    groups: tuple[Finding, ...]
    standout: Finding | None


def groups_of(study: Study, key: str = "group") -> tuple[Finding, ...]:
    """The findings on the column under this key of `Rows.columns`, without ECE."""
    return findings_of(study).about(Kind.GROUP, study.rows.columns[key].name)


def group_study(
    study: Study,
    bins: int = 10,
    binning: str = "uniform",
    most: int | None = None,
    key: str = "group",
) -> GroupStudy | None:
    """That column's groups, or the `most` worst of them; None without the column."""
    if (column := study.rows.columns.get(key)) is None:
        return None
    standout = findings_of(study).standout(Kind.GROUP, column.name)

    def binned(group: Finding) -> Finding:
        return with_ece(group, parts_of(study, key)[group.name].table, bins, binning)

    groups = tuple(map(binned, groups_of(study, key)[:most]))
    return GroupStudy(column.name, groups, standout and binned(standout))
