"""What a column's name proposes, and what all of its cells confirm."""

from functools import cached_property

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.data.cells import TRUTH, alike, trimmed
from caliblab.data.labels import Labels
from caliblab.io.columns import vocabulary
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.collecting import PERCENT, score_rule
from caliblab.io.columns.contents import Contents, NumberContents
from caliblab.io.columns.vocabulary import words
from caliblab.io.formats.tables import Table

# A column of scores may hold so many different invalid values, and still be known for one.
MOST_STRAYS = 50
# An outcome or a split that no name points to has at most so many different cells.
FEW_LABELS = 12


class Name:
    def __init__(self, name: str) -> None:
        self.name = name
        self.words = frozenset(word for word in words(name) if not word.isdigit())
        text = name.casefold()
        marked = self.words & vocabulary.SCORE or "pred" in text or "prob" in text
        # As `engagement_score` does, which may well be a feature.
        self.hints_score = (
            bool(marked) and "outcome" not in self.words and self.words != {"p", "value"}
        )
        self.says_score = self.hints_score and bool(
            self.words & vocabulary.FORECAST
            or self.words <= vocabulary.SCORE | vocabulary.UNITS | {"y", "model"}
        )
        self.hints_outcome = bool(self.words & vocabulary.OUTCOME) and not self.hints_score
        self.says_truth = self.hints_outcome and bool(self.words & vocabulary.TRUTHFUL)
        self.says_outcome = self.says_truth or (
            self.hints_outcome and self.words <= vocabulary.OUTCOME
        )
        self.hints_prediction = bool(self.words & (vocabulary.PREDICTED | {"label"}))

    def is_about(self, outcome: "Name") -> bool:
        """As `fraud_score` is about `is_fraud`."""
        subject, own = (
            "".join(filter(str.isalnum, name.casefold().removeprefix("is_")))
            for name in (outcome.name, self.name)
        )
        return self.hints_score and len(subject) > 3 and subject in own


class Profile(Name):
    def __init__(self, contents: Contents, choices: Choices) -> None:
        super().__init__(contents.name)
        self.contents = contents
        self._rule = score_rule(choices.logits, choices.percent)

    @property
    def values(self) -> Floats:
        """As probabilities or logits, if it holds scores."""
        values = self.contents.numbers()
        return values / 100 if self._rule is PERCENT else values

    @property
    def labels(self) -> Labels:
        return self.contents.labels

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The least and the greatest, if most of its cells that are not missing are numbers."""
        values = self.contents.numbers()
        finite = values[np.isfinite(values)]
        if len(finite) <= np.count_nonzero(np.isinf(values)):
            return None
        return float(finite.min()), float(finite.max())

    @cached_property
    def is_empty(self) -> bool:
        return self.span is None and bool(np.isnan(self.contents.numbers()).all())

    @property
    def varies(self) -> bool:
        return self.span is not None and self.span[0] < self.span[1]

    @cached_property
    def in_range(self) -> bool:
        """A few bad values must lead to an error, and not to the column being passed over."""
        if self.span is None:
            return False
        values = self.contents.numbers()
        strays, given = values[self._rule.strays(values)], np.count_nonzero(~np.isnan(values))
        few = len(np.unique(strays)) <= max(1, min(MOST_STRAYS, int(given) // 20))
        return bool(few and len(strays) < given)

    @cached_property
    def graded(self) -> bool:
        """Whether it holds degrees, as a score does, and not labels."""
        if self.span is None:
            return False
        values = self.contents.numbers()
        finite = values[np.isfinite(values)]
        between = finite[(finite != 0) & (finite != 1)]
        if self.hints_score and not self.hints_prediction:  # whole percentages are scores too
            return bool((between != between.round()).any() or (between.size and between.max() > 10))
        ties = 20 * len(between) <= len(finite) and (between == 0.5).all()
        return bool((between != between.round()).any() and not ties)

    @cached_property
    def sides(self) -> list[str]:
        """Its two label keys, if a few strays aside it has two. Blank may be one of them."""
        if not self.contents.has_at_most(FEW_LABELS):
            return []
        counts = self.labels.counts
        keys = list(counts)
        if len(keys) == 1:
            blanks = counts[keys[0]] < len(self.labels.codes)
            return ["", keys[0]] if blanks and TRUTH.get(keys[0]) else []
        if {TRUTH.get(key) for key in keys} == {True, False}:
            return sorted(next(k for k in keys if TRUTH[k] is side) for side in (True, False))
        return [] if self.labels.are_many else sorted(keys[:2])

    def indicator(self) -> Floats:
        """1 and 0 for its two sides, and NaN for anything else."""
        side = {
            k: at for at, key in enumerate(self.sides) for k in self.labels.keys if alike(k, key)
        }
        side |= {"": 0} if "" in self.sides else {}
        by_code = [side.get(key, side.get("", np.nan)) for key in self.labels.keys]
        return np.array(by_code, np.float64)[self.labels.codes]

    def first_values(self) -> str:
        cells = (trimmed(self.contents.cell(row))[:12] for row in range(min(5, len(self.contents))))
        return ", ".join(repr(cell)[1:-1] or "(blank)" for cell in cells)


def sampled(table: Table, choices: Choices) -> list[Profile]:
    """Every column, as far as the first rows show it."""
    columns = [NumberContents(name, table.decimal, choices) for name in table.columns]
    for at, contents in enumerate(columns):
        contents.add([row[at] for row in table.sample])
    return [Profile(contents, choices) for contents in columns]
