"""Which column is which: the order in which the open choices are settled."""

from dataclasses import replace
from typing import Any

from caliblab.data.cells import label_key
from caliblab.data.checks import listed
from caliblab.data.labels import Labels
from caliblab.io.columns import outcomes, scores
from caliblab.io.columns.choices import Answer, ReadError, question
from caliblab.io.columns.classes import (
    ClassColumns,
    ask_if_unnamed,
    class_models,
    class_outcomes,
    declared_model,
    one_hot_labels,
)
from caliblab.io.columns.collecting import Scan, score_rule
from caliblab.io.columns.confidence import predicted_column
from caliblab.io.columns.contents import MAX_LABELS
from caliblab.io.columns.profile import Profile
from caliblab.io.columns.roles import outcome_column
from caliblab.io.columns.splits import split_column
from caliblab.io.columns.vocabulary import side_named

_OF_LABELS = ("y_true", "positive", "above", "blank", "predicted", "class_outcomes", "classes")


class Layout:
    """`choices` with the split, the outcome and the scores filled in, or an error that asks.

    `scores` has a column for each model, unless `classes` gives each its class in one model.
    `labels` is the outcome, which a pre-counted table lacks.
    """

    def __init__(self, scan: Scan) -> None:
        self._scan, self.choices = scan, scan.choices
        asked, table = scan.choices, scan.table
        self._columns = {name: Profile(each, asked) for name, each in scan.contents.items()}
        self.classes: list[str] = []
        self.labels: Labels | None = None
        self._unnamed: list[str] = []
        if asked.split is None:
            self._settle(split=split_column(self.free, bool(asked.rows)))
        own = [column for column in self.free if column.name not in table.joined]
        self._possible = [] if asked.y_prob else scores.possible_scores(own)
        self.scores = [self._columns[name] for name in asked.y_prob]
        self.scores = self._proposed = self.scores or scores.proposed_scores(self._possible)
        if not self.scores:
            raise scores.no_scores(table, asked)
        if asked.rows:
            asked.refuse((*_OF_LABELS, "weight"), "counts stand for labels and weights")
            self._settle(y_prob=tuple(column.name for column in self.scores))
        else:
            self._with_outcome()
        self.passed_over = self._passed_over()

    def _passed_over(self) -> dict[str, str]:
        named = self.classes or any(column.hints_score for column in self.scores)
        free, proposed = set(self.free), set(self._proposed)
        meant = [c for c in self._possible if c in free and (c.hints_score or not named)]
        found = {c.name: why for c in meant if (why := scores.why_passed_over(c, c in proposed))}
        unnamed = (c.name for c in self.free if c.name in self._unnamed)
        return dict.fromkeys(unnamed, "it predicts like a model but is not chosen as one") | found

    @property
    def free(self) -> list[Profile]:
        """The columns that were read, and have no role."""
        taken = replace(self.choices, id=None).named()  # the key may also be the cluster
        return [column for name, column in self._columns.items() if name not in taken]

    def _settle(self, **changes: Any) -> None:
        self.choices = replace(self.choices, **changes)

    def _with_outcome(self) -> None:
        scan, asked = self._scan, self._scan.choices
        outcome = self._outcome()
        if outcome is None:
            asked.refuse(["y_true", "above", "blank"], "each class has its own outcome column")
            self.labels = one_hot_labels(scan, self.choices.class_outcomes)
        elif asked.above or outcome.contents.has_at_most(MAX_LABELS):
            self.labels = outcomes.outcome_labels(scan, outcome)
        usable = self.scores if asked.y_prob else [c for c in self._possible if c.in_range]
        usable = [column for column in usable if column is not outcome]
        models = class_models(usable, self.labels.present(), asked) if self.labels else []
        if self.labels and asked.classes:
            models = [declared_model(self.scores, self.labels, asked)]
        elif self.labels:
            ask_if_unnamed(self.scores, self.labels, models)
        if models and (asked.logits or len(models[0]) > 2):
            self._many_classes(models)
        elif outcome is None:
            names = listed(self.choices.class_outcomes)
            raise ReadError(
                f"Each of {names} needs a score column named for its class.", ["y_prob"]
            )
        else:
            self._two_classes(outcome, models)

    def _outcome(self) -> Profile | None:
        """None if each class has its own column."""
        asked, joined = self._scan.choices, self._scan.table.joined
        if asked.class_outcomes or asked.y_true:
            return None if asked.class_outcomes else self._columns[str(asked.y_true)]
        others = [c for c in self.free if c not in self.scores and not c.hints_score]
        others = [column for column in others if column.name in joined or not joined]
        each = class_outcomes(others, self.scores)
        if len(each) > 2:
            self._settle(class_outcomes=tuple(column.name for column in each))
            return None
        if each:  # one side is the mirror image of the other
            side = int(bool(side_named(self.scores[1].name)))
            outcome, self.scores, self._possible = each[side], [self.scores[side]], []
        else:
            outcome = outcome_column(others, self.scores, self._possible or self.scores, self._scan)
        self._settle(y_true=outcome.name)
        return outcome

    def _many_classes(self, models: list[ClassColumns]) -> None:
        names = [tuple(column.name for column in model) for model in models]
        if len(models) > 1:
            answers = [Answer(listed(each, 3), {"y_prob": each}) for each in names]
            message = "With many classes, one model is judged at a time. Which one?"
            raise question(message, answers * (not self._scan.choices.y_prob), "y_prob")
        if extra := [name for name in self._scan.choices.y_prob if name not in names[0]]:
            raise ReadError(
                f"{listed(extra)} is not among one model's {listed(names[0])}.", ["y_prob"]
            )
        self.scores, self.classes, self._proposed = list(models[0]), list(models[0].values()), []
        self._settle(y_prob=names[0])

    def _two_classes(self, outcome: Profile, pairs: list[ClassColumns]) -> None:
        scan, asked = self._scan, self._scan.choices
        paired = [column for pair in pairs for column in pair]
        other_sides = self._other_sides(pairs)
        chosen = [c for c in dict.fromkeys(self.scores + paired) if c not in other_sides]
        if not asked.y_prob:
            proposed = scores.one_side(chosen, outcome, asked)
            unused = [c for c in self._possible if c not in (*chosen, *paired, outcome)]
            chosen = scores.confirmed_scores(proposed, unused, outcome, paired, scan.sizes)
            self._proposed = proposed
        self.scores = chosen
        self._settle(y_prob=tuple(column.name for column in chosen + other_sides))
        alone = len(chosen) == 1 and not pairs
        if asked.predicted is None and alone and self.labels and not asked.above:
            scan.numbers(chosen[0].name, score_rule(asked.logits, asked.percent))  # its scale first
            self._settle(predicted=predicted_column(self.free, outcome, chosen[0], scan))
        if not (asked.y_prob or asked.logits):
            own = [column for column in self.free if column.name not in scan.table.joined]
            self._unnamed = scores.unnamed_models(own, chosen, outcome, scan.sizes)
        if not self.choices.predicted:
            outcomes.ask_if_amount(outcome, asked)
        self.labels = self.labels or outcome.labels

    def _other_sides(self, pairs: list[ClassColumns]) -> list[Profile]:
        """Of models with a column for each of two classes, the columns of the negative one."""
        if not (pairs and self.labels):
            return []
        positive = outcomes.positive_of(self.labels, self.choices.positive)
        self._settle(positive=positive)
        others = [
            c for pair in pairs for c, k in pair.items() if label_key(k) != label_key(positive)
        ]
        names = listed([column.name for column in others])
        self._scan.notes.append(f"The same scores for the other class are in {names}.")
        return others
