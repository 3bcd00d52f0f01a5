"""The repair that a user leaves with, and what stands against it."""

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import BLEND
from caliblab.analysis.recommend import objection_to_blend
from caliblab.analysis.settings import Settings
from caliblab.analysis.study import Study
from caliblab.calibrators.base import Recalibrator


def objection_to_default(study: Study, settings: Settings) -> str:
    """Why no repair is given unless one is named, or ""."""
    if settings.by_group and isinstance(study, BinaryStudy):
        from caliblab.analysis.binary.by_group import group_repair  # not on the page's way to start

        if grouped := group_repair(study):
            return objection_to_blend(study, {"brier": grouped.brier_change})
    return objection_to_blend(study)


def shipped(study: Study, settings: Settings, method: str | None) -> Recalibrator:
    if method is None and (objection := objection_to_default(study, settings)):
        raise ValueError(f"{objection} To fit a repair all the same, name its method.")
    if settings.by_group and isinstance(study, BinaryStudy) and (groups := study.rows.groups):
        from caliblab.analysis.binary.by_group import group_calibrator

        if method not in (None, BLEND):
            raise ValueError(f"a repair by group is a blend, got the method {method!r}")
        return group_calibrator(study).reading(column=study.name, group_column=groups.name)
    calibrator: Recalibrator = study.calibrator(method or BLEND)
    return calibrator
