"""A repair that reads features: the blend, plus a few additive rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from caliblab.calibrators.blend import Blend, row_weight
from caliblab.calibrators.maps import LARGEST_STORED
from caliblab.data import spelling
from caliblab.data.arrays import Floats, Indices, ranks, sigmoid
from caliblab.data.checks import check_range
from caliblab.data.column import Column
from caliblab.data.predictions import Predictions
from caliblab.data.steps import Steps, Work
from caliblab.data.table import ScoreTable
from caliblab.rules.boosting import FOLDS, LEAST_SLOPE, Examples, boost
from caliblab.rules.conditions import Rule, features_for
from caliblab.rules.features import as_features, check_features
from caliblab.rules.rows import binary_rows, clusters_of, scored_rows, table_of
from caliblab.rules.screening import screened, set_aside_notes
from caliblab.variance.sample_size import MIN_EVENTS, effective_events, too_few

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_TOO_FEW = f"needs {MIN_EVENTS} rows of each class to be judged"
_DATED = "holds dates, which new rows will not share: give a number, such as an age in days"
_NEEDS_FEATURES = "a repair by segment needs each row's features: pass a frame or a dict of columns"


@dataclass(frozen=True)
class Adjustment:
    """Where the `rule` holds, the `shift` is added to the log-odds."""

    rule: Rule
    shift: float

    @property
    def signed_shift(self) -> str:
        return f"{'+' if self.shift >= 0 else '−'}{spelling.fixed(abs(self.shift), 2)}"

    def __str__(self) -> str:
        return f"{self.signed_shift} where {self.rule}"


class BlendBySegment(Blend):
    """The blend, plus rules of up to three conditions that each move the log-odds.

    The new log-odds are `intercept_ + slope_ * blend + the shift of each rule that holds`. The
    rules are shrunk, and where cross-validation finds no use for any, this is the blend itself.
    Law or policy may limit which features can change a score, so pass only those that may.

    Attributes
    ----------
    rules_ : tuple of Adjustment
        Each has a `rule` and a `shift`. The largest shift comes first.
    intercept_, slope_ : float
        The line on the blend's log-odds.
    categories_ : tuple of str
        Which of the rules' features are categories. The others are numbers.
    set_aside_ : dict
        The features that were not used, such as identifiers, and why.

    References
    ----------
    Friedman and Popescu (2008), "Predictive learning via rule ensembles".
    Krogh and Vedelsby (1995), "Neural network ensembles, cross validation, and active learning".

    Examples
    --------
    >>> features = {"plan": ["a"] * 400 + ["b"] * 1200}
    >>> outcomes = [0, 1, 1, 1] * 100 + [0, 0, 0, 1] * 300
    >>> fitted = BlendBySegment().fit([0.4] * 1600, outcomes, features=features)
    >>> print(fitted.rules_[0].rule)
    plan is a
    >>> fitted.predict([0.4, 0.4], {"plan": ["a", "b"]}).round(1)
    array([0.7, 0.3])
    """

    name: ClassVar[str] = "blend_by_segment"
    label = "Blend by segment"
    about = (
        "adds rules on up to three features to the blend, each of which moves the log-odds. "
        "Cross-validation chooses how many, so it changes little where there is nothing to find."
    )
    rules_: tuple[Adjustment, ...]
    intercept_: float
    slope_: float
    categories_: tuple[str, ...]
    set_aside_: dict[str, str]

    def fit(
        self,
        y_prob: ArrayLike,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        logits: bool = False,
        weights_are_counts: bool = False,
        features: Any = None,
        cluster: ArrayLike | None = None,
    ) -> Self:
        """Fit the blend, and then the rules.

        Parameters
        ----------
        y_prob : array-like
            Probabilities of the outcome 1. The repair does not take many classes.
        y_true : array-like
            Outcomes, 0 or 1.
        sample_weight : array-like, optional
            Each row's importance.
        logits : bool, default False
            Whether `fit` and `predict` take logits.
        weights_are_counts : bool, default False
            Whether a weight instead says how many rows there are like this one.
        features : data frame or dict of columns
            The numbers and categories that rules may use. Values may be missing.
        cluster : array-like, optional
            An identifier that related rows share, which keeps them in one fold.

        Returns
        -------
        BlendBySegment
            This calibrator, fitted.
        """
        if features is None:
            raise ValueError(_NEEDS_FEATURES)
        rows = binary_rows(y_true, y_prob, sample_weight, weights_are_counts, cluster, logits)
        return Work(self.fit_rows(rows, as_features(features))).result()

    def fit_table(self, table: ScoreTable) -> Self:
        """Fit the blend and no rules, since a table has no features.

        Parameters
        ----------
        table : ScoreTable
            The calibration rows.

        Returns
        -------
        BlendBySegment
            This calibrator, fitted.
        """
        self._drop_rules()
        return super().fit_table(table)

    def _drop_rules(self) -> None:
        self.rules_, self.intercept_, self.slope_ = (), 0.0, 1.0
        self.categories_, self.set_aside_ = (), {}

    def unchanged(self) -> Self:
        """A repair that leaves the scores as they are, to ship where none is needed.

        Returns
        -------
        BlendBySegment
            A copy that has no rules, and gives each score's own probability.
        """
        same = super().unchanged()
        same._drop_rules()
        return same

    @property
    def features_used(self) -> tuple[str, ...]:
        """The features that the rules name, which are all that `predict` needs."""
        conditions = (one for each in self.rules_ for one in each.rule.conditions)
        return tuple(dict.fromkeys(one.feature for one in conditions))

    def fit_rows(self, rows: Predictions, features: Sequence[Column]) -> Steps[Self]:
        """Fit on rows that are already checked, in steps between which the page can answer.

        Parameters
        ----------
        rows : Predictions
            Those of one model.
        features : sequence of Column
            Each has a value for every row.

        Returns
        -------
        generator
            When it ends, it returns this calibrator, fitted.
        """
        rows, features = scored_rows(rows, features)
        table, counts = table_of(rows), rows.row_counts()[0]
        logit = self.fit_table(table).map_.log_odds(table.given, self.logits_)
        if too_few(*effective_events(table)):
            self.set_aside_ = dict.fromkeys((feature.name for feature in features), _TOO_FEW)
            return self
        undated = [feature for feature in features if not feature.dated]
        usable, self.set_aside_ = yield from screened(undated, table, sigmoid(logit), counts)
        self.set_aside_ |= {feature.name: _DATED for feature in features if feature.dated}
        if usable:
            rng = np.random.default_rng(0)
            source, examples = _in_folds(table, logit, counts, clusters_of(rows), rng)
            self.intercept_, self.slope_, shifts = yield from boost(
                examples, [bins.take(source) for bins in usable], rng
            )
            largest_first = sorted(shifts, key=lambda rule: -abs(shifts[rule]))
            self.rules_ = tuple(Adjustment(rule, shifts[rule]) for rule in largest_first)
            labelled = {feature.name for feature in features if feature.labels}
            self.categories_ = tuple(name for name in self.features_used if name in labelled)
        return self

    def predict(self, y_prob: ArrayLike, features: Any = None) -> Floats:
        """The recalibrated probability of each row.

        Parameters
        ----------
        y_prob : array-like
            Scores, on the scale that `fit` took.
        features : data frame or dict of columns
            It must hold the features that the rules name. A missing value meets no condition but
            "is missing", and a label that the fit never saw meets only "is not".

        Returns
        -------
        ndarray
        """
        given = self._checked(y_prob)
        if features is None:
            raise ValueError(_NEEDS_FEATURES)
        columns = features_for([each.rule for each in self.rules_], features, self.categories_)
        if columns:
            check_features(columns.values(), len(given))
        logit = self.intercept_ + self.slope_ * self.map_.log_odds(given, self.logits_)
        for each in self.rules_:
            logit[each.rule.mask(columns)] += each.shift
        return sigmoid(logit)

    def parameters(self) -> dict[str, float]:
        """The numbers of knots and of rules."""
        return super().parameters() | {"rules": len(self.rules_)}

    def caveat(self) -> str:
        """Sentences on anything that is amiss with the fit, and on features that were not used."""
        return " ".join([super().caveat(), *set_aside_notes(self.set_aside_)]).strip()

    def check_loaded(self) -> None:
        """Refuse numbers, read from a file, that no fit could have given."""
        check_range(self.slope_, "the slope", LEAST_SLOPE / 2, LARGEST_STORED)
        for shift in (self.intercept_, *(each.shift for each in self.rules_)):
            check_range(shift, "a shift", -LARGEST_STORED, LARGEST_STORED)
        for one in (one for each in self.rules_ for one in each.rule.conditions):
            tests_values = one.kind not in ("missing", "present")
            if one.on_dates or (
                tests_values and one.on_labels != (one.feature in self.categories_)
            ):
                raise ValueError(f"the condition {str(one)!r} does not suit its feature's kind")


def _in_folds(
    table: ScoreTable,
    logit: Floats,
    counts: Floats,
    cluster: Indices | None,
    rng: np.random.Generator,
) -> tuple[Indices, Examples]:
    """The table's row behind each example, and the examples. A cluster stays in one fold."""
    source, positive, total = np.arange(len(table)), table.positive, table.total
    if cluster is None and counts.max() > 1:  # each counted row is shared among the folds
        sizes = np.ceil([positive, table.negative]).clip(1, 1e6).astype(np.intp)
        shares = rng.multinomial(sizes, np.full(FOLDS, 1 / FOLDS)) / sizes[:, :, None]
        positive = (positive[:, None] * shares[0]).ravel()
        counts = total = positive + (table.negative[:, None] * shares[1]).ravel()
        source, fold = source.repeat(FOLDS), np.tile(np.arange(FOLDS), len(table))
    else:
        unit = source if cluster is None else ranks(cluster)
        fold = rng.permutation(unit.max() + 1)[unit] % FOLDS
    one_row = row_weight(table)
    return source, Examples(logit[source], positive / one_row, total / one_row, counts, fold)
