"""Each class against the rest: which of them have miscalibrated raw probabilities?"""

import math
from dataclasses import dataclass, replace

import numpy as np

from caliblab import spelling
from caliblab.analysis.groups import can_be_judged, holm
from caliblab.analysis.methods import RAW
from caliblab.analysis.multiclass.study import MatrixStudy
from caliblab.analysis.verdict import LEVEL, SMALL_GAP, SMALL_SHARE_OF_RATE
from caliblab.checks import listed
from caliblab.memo import memo
from caliblab.multiclass.rows import class_tables
from caliblab.table import PooledTable
from caliblab.uncertainty.kuiper import calibration_test_of
from caliblab.uncertainty.size import miscalibration_size

# The top label is tested too, so a class must pass a stricter level to overturn the verdict.
OVERTURNING_LEVEL = 0.01


@dataclass(frozen=True)
class ClassFinding:
    """`size` is the mean gap between the class's probability and its true rate, over all rows.

    A class that is `too_small` is not tested. `miscalibrated` allows for testing every class.
    """

    name: str
    position: int
    rows: float
    mean_probability: float
    observed_rate: float
    too_small: bool = True
    miscalibrated: bool = False
    size: float = math.nan
    p_value: float = math.nan
    adjusted_p_value: float = math.nan

    @property
    def fault(self) -> str:
        """How a miscalibrated class's probabilities are wrong, in words."""
        bias = self.mean_probability - self.observed_rate
        direction = "off" if abs(bias) <= self.size / 2 else "too high" if bias > 0 else "too low"
        return f"{direction} by {spelling.points(self.size)} points" if self.size else direction


def _tested(name: str, position: int, rows: float, table: PooledTable) -> ClassFinding:
    mean = float(table.expected_below[-1]) / table.weight
    found = ClassFinding(name, position, rows, mean, table.prevalence)
    if not can_be_judged(table):
        return found
    size, test = miscalibration_size(table), calibration_test_of(table, None)
    return replace(found, too_small=False, size=size.estimate, p_value=test.p_value)


def _severity(found: ClassFinding) -> tuple[int, float, str]:
    if found.too_small:
        return 2, -found.observed_rate, found.name
    return (0, -found.size, found.name) if found.miscalibrated else (1, found.p_value, found.name)


@memo
def class_findings(study: MatrixStudy) -> tuple[ClassFinding, ...]:
    """From worst to best, then those too small to judge."""
    counts = study.weight if study.test.weights_are_counts else None
    rows = np.bincount(study.test.labels, counts, len(study.classes)).tolist()
    named = zip(study.classes, class_tables(study.predictions(RAW)), strict=True)
    found = [_tested(name, k, rows[k], table.pooled()) for k, (name, table) in enumerate(named)]
    tested = [one for one in found if not one.too_small]
    adjusted = holm(np.array([one.p_value for one in tested]), len(found))
    for one, p_value in zip(tested, adjusted.tolist(), strict=True):
        found[one.position] = replace(one, adjusted_p_value=p_value, miscalibrated=p_value < LEVEL)
    return tuple(sorted(found, key=_severity))


def class_named(study: MatrixStudy, name: str) -> ClassFinding:
    """The named class, or without a name the worst."""
    for found in class_findings(study):
        if name in ("", found.name):
            return found
    raise ValueError(f"class_name must be one of {listed(study.classes)}, got {name!r:.40}")


def class_fault(study: MatrixStudy) -> str:
    """A sentence on the worst class that is wrong beyond doubt and by enough to matter, or ""."""
    for found in class_findings(study):
        rate = min(found.observed_rate, 1 - found.observed_rate)
        matters = found.size >= min(SMALL_GAP, SMALL_SHARE_OF_RATE * rate)
        if matters and found.adjusted_p_value < OVERTURNING_LEVEL:
            return (
                f"But the probabilities of “{found.name}” are {found.fault} on average "
                f"({spelling.p_value(found.adjusted_p_value)})."
            )
    return ""
