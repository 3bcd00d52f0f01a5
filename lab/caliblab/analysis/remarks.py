"""Faults that the whole hides: in a class, a group or a grade, or since some date."""

from typing import NamedTuple

from caliblab.analysis.groups import sliced_by, standout_group
from caliblab.analysis.slices import Slice, slice_of
from caliblab.analysis.study import Study
from caliblab.data import spelling
from caliblab.data.memo import memo
from caliblab.uncertainty.interval import LEVEL


class Remark(NamedTuple):
    """`chapter` is where to read on, and `headline` is for a model with no fault overall.

    One that `outdates` the verdict on all rows has found that the recent ones show no fault.
    """

    chapter: str
    headline: str
    sentence: str
    matters: bool
    outdates: bool = False


def _on_slices(chapter: str, noun: str, several: str, slices: tuple[Slice, ...]) -> list[Remark]:
    """The first slice that is wrong by enough to matter, or else the first that is wrong."""
    if not (faulty := [one for one in slices if one.miscalibrated]):
        return []
    worst = next((one for one in faulty if one.matters), faulty[0])
    rates = map(spelling.percent, (worst.mean_probability, worst.observed_rate))
    evidence = "predicted {}, observed {}; ".format(*rates) if worst.direction != "off" else ""
    sentence = (
        f"For the {noun} “{worst.name}” the probabilities are {worst.finding} "
        f"({evidence}{spelling.p_value(worst.adjusted_p_value)})"
    )
    if others := len(faulty) - 1:
        sentence += (
            f", and {others:,} other {f'{noun} is' if others == 1 else f'{several} are'} off"
        )
    extent = "by enough to matter" if worst.matters else "but only slightly"
    headline = f"Miscalibrated for some {several}, {extent}."
    return [Remark(chapter, headline, sentence + ".", worst.matters)]


def _on_time(study: Study) -> list[Remark]:
    if not (study.change and study.change.found):
        return []
    from caliblab.analysis.time.changes import change_sentence

    recent = study.rows.take(study.rows.columns["time"].values >= study.change.recent)
    lately = slice_of("", 0, *recent.counts(), recent.table(study.name).pooled())
    matters = lately.p_value < LEVEL and lately.matters
    headline = (
        "Miscalibrated lately, by enough to matter." if matters else "Calibration has changed."
    )
    return [Remark("time", headline, change_sentence(study), matters, lately.p_value >= LEVEL)]


def on_late_labels(study: Study) -> tuple[list[str], bool]:
    """Sentences on outcomes that are still to come, and whether too many are for any verdict."""
    if study.filling is None and study.rows.source.labelled_share == 1:
        return [], False
    from caliblab.analysis.time.late import doubt_of, filling_sentence

    doubt = doubt_of(study)
    return list(filter(None, [filling_sentence(study), doubt.sentence])), doubt.withhold


@memo
def remarks_on(study: Study) -> tuple[Remark, ...]:
    groups, standout = sliced_by(study, "group").slices, standout_group(study)
    groups = tuple(sorted(groups, key=lambda group: group is not standout))
    return (
        *_on_slices("classes", "class", "classes", study.class_slices),
        *_on_time(study),
        *_on_slices("groups", "group", "groups", groups),
        *_on_slices("validation", "grade", "grades", sliced_by(study, "grade").slices),
    )
