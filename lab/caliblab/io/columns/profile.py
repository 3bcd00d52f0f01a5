"""A first look at a column, from which its role is judged."""

from collections import Counter
from functools import cached_property

import numpy as np

from caliblab.io.columns import vocabulary
from caliblab.io.columns.choices import Choices
from caliblab.io.columns.collecting import score_rule
from caliblab.io.columns.vocabulary import words
from caliblab.io.formats.cells import MISSING, label_key, number, numbers
from caliblab.io.formats.tables import Table


class Profile:
    """What a column's name and first rows show."""

    def __init__(self, table: Table, position: int, choices: Choices) -> None:
        self.name = table.columns[position]
        self.words = words(self.name)
        self._cells = [row[position] for row in table.sample]
        self._missing = MISSING.union(map(label_key, choices.missing))
        self.values = numbers(self._cells, table.decimal)
        for code in choices.missing:
            self.values[self.values == number(code, table.decimal)] = np.nan
        given, finite = int(np.count_nonzero(~np.isnan(self.values))), np.isfinite(self.values)
        self.numeric = 2 * int(np.count_nonzero(finite)) > given
        self.fractional = self.numeric and bool((self.values[finite] % 1).any())
        # A few bad values must lead to an error, and not to the column being passed over.
        rule = score_rule(choices.logits, choices.percent)
        inside = (self.values >= rule.low) & (self.values <= rule.high)
        strays = set(self.values[~inside & ~np.isnan(self.values)].tolist())
        self.in_range = self.numeric and bool(inside.any()) and len(strays) <= max(1, given // 20)
        if choices.percent:  # whole percentages are scores too, unlike a column of 0 and 1
            self.fractional |= self.names_score and self.numeric and len(self.labels) > 2
            self.values /= 100

    @cached_property
    def labels(self) -> set[str]:
        return set(map(label_key, set(self._cells))) - self._missing

    @property
    def two_valued(self) -> bool:
        """A few stray labels must lead to an error, and not to another column being chosen."""
        counts = Counter(key for key in map(label_key, self._cells) if key in self.labels)
        return sum(count for _, count in counts.most_common(2)) >= 0.95 * counts.total()

    @property
    def names_score(self) -> bool:
        marked = self.words & vocabulary.SCORE or "pred" in self.name or "prob" in self.name
        return bool(marked) and "outcome" not in self.words

    @property
    def names_outcome(self) -> bool:
        return bool(self.words & vocabulary.OUTCOME) and not self.names_score

    @property
    def holds_labels(self) -> bool:
        """Beside 0 and 1 there may be a stray value, such as 0.5 for a tie."""
        return bool(self.labels) and (not self.fractional or len(self.labels - {"0", "1"}) == 1)
