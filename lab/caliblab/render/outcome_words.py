"""What outcomes and mistakes are called: events and misses, or answers and errors."""

from typing import NamedTuple

from caliblab.analysis.study import Study


class Words(NamedTuple):
    """The two mistakes in a sentence, as labels of their costs, and as heads of columns."""

    false_positive: str
    false_negative: str
    cost_fp: str
    cost_fn: str
    flagged: str
    false_positives: str
    false_negatives: str
    flag: str
    positive: str
    positives: str


EVENTS = Words(
    false_positive="a false alarm",
    false_negative="a miss",
    cost_fp="False-positive cost",
    cost_fn="False-negative cost",
    flagged="Predicted positives",
    false_positives="False positives",
    false_negatives="False negatives",
    flag="flag a row",
    positive="positive",
    positives="positives",
)
ANSWERS = Words(
    false_positive="a wrong answer",
    false_negative="withholding a right one",
    cost_fp="Cost of a wrong answer",
    cost_fn="Cost of withholding a right answer",
    flagged="Answered",
    false_positives="Wrong answers",
    false_negatives="Right answers withheld",
    flag="give an answer",
    positive="right",
    positives="right answers",
)


def words_for(study: Study) -> Words:
    return ANSWERS if study.rows.answers else EVENTS
