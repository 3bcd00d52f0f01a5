"""The pooling that `frame_predictions` does, as SQL to run in any warehouse."""

from collections.abc import Iterable
from typing import Self

from caliblab.io.formats.cells import TRUTH
from caliblab.io.frames.buckets import bucket_columns
from caliblab.io.sql_text import sql_column, sql_name, sql_number, sql_string

_QUERY = """\
-- Pools scores in narrow buckets. Save the result as CSV, and open that in caliblab.
-- Missing values leave a NULL, and labels that are not two clear classes give positives = -1.
WITH chosen AS (
  SELECT
    {chosen}
  FROM {table} AS predictions
),
{steps}
SELECT
  {score} AS score,
  CASE
    WHEN COUNT(label) = 0 THEN NULL
    WHEN MIN(MIN(negative)) OVER () <> MAX(MAX(negative)) OVER () THEN -1{unknown}
    ELSE COUNT(*) - COUNT(negative)
  END AS positives,
  {counted}
FROM with_bucket
GROUP BY {keys};
"""


class _Sql:
    """SQL text that answers to the part of Narwhals' expressions that `bucket_columns` uses."""

    def __init__(self, text: str, is_compound: bool = False) -> None:
        self.text = text
        self.operand = f"({text})" if is_compound else text

    @classmethod
    def of(cls, value: "_Sql | float") -> "_Sql":
        if isinstance(value, _Sql):
            return value
        return cls(str(value) if isinstance(value, int) else sql_number(value))

    def _join(self, sign: str, other: "_Sql | float") -> "_Sql":
        return _Sql(f"{self.operand} {sign} {self.of(other).operand}", is_compound=True)

    def __add__(self, other: Self | float) -> "_Sql":
        return self._join("+", other)

    def __sub__(self, other: Self | float) -> "_Sql":
        return self._join("-", other)

    def __mul__(self, other: Self | float) -> "_Sql":
        return self._join("*", other)

    def __truediv__(self, other: Self | float) -> "_Sql":
        return self._join("/", other)

    def __rsub__(self, other: float) -> "_Sql":
        return self.of(other) - self

    def __rtruediv__(self, other: float) -> "_Sql":
        return self.of(other) / self

    def clip(self, lowest: "_Sql | float", highest: "_Sql | float") -> "_Sql":
        # Not GREATEST and LEAST, which SQLite lacks and other engines let swallow a NULL.
        value, low, high = self.operand, self.of(lowest).operand, self.of(highest).operand
        return _Sql(
            f"CASE WHEN {value} < {low} THEN {low} WHEN {value} > {high} THEN {high} "
            f"ELSE {value} END"
        )

    def floor(self) -> "_Sql":
        return _Sql(f"FLOOR({self.text})")

    def ceil(self) -> "_Sql":
        return _Sql(f"CEIL({self.text})")

    def exp(self) -> "_Sql":
        return _Sql(f"EXP({self.text})")

    def log(self) -> "_Sql":
        return _Sql(f"LN({self.text})")


def aggregation_sql(
    table: str,
    y_true: str,
    y_prob: str,
    *,
    positive: str | None = None,
    split: str | None = None,
    group: str | None = None,
    logits: bool = False,
    dialect: str = "standard",
) -> str:
    """A query that gives `score`, `positives` and `rows`, and `split` and `group` if asked.

    Dots in `table` part a catalogue, a schema and a table. Every name is quoted, so case matters
    wherever the engine says so.
    """
    double, text = ("DOUBLE", "STRING") if dialect == "spark" else ("DOUBLE PRECISION", "VARCHAR")

    # SQLite has no NaN, and casts the word to 0.
    not_a_number = f"NULLIF(CAST('NaN' AS {double}), 0)"
    label = f"LOWER(TRIM(CAST({sql_column(y_true, dialect)} AS {text})))"
    extras = {
        sql_name(role, dialect): sql_column(name, dialect)
        for role, name in {"split": split, "group": group}.items()
        if name is not None
    }
    chosen = [
        f"NULLIF(CAST({sql_column(y_prob, dialect)} AS {double}), {not_a_number}) AS given",
        f"{label} AS spelling",
        *(f"{column} AS {role}" for role, column in extras.items()),
    ]
    if positive is not None:
        yes, unknown = _spellings([positive], dialect), ""
    else:
        yes = _spellings((word for word in TRUTH if TRUTH[word]), dialect)
        no = _spellings((word for word in TRUTH if not TRUTH[word]), dialect)
        unknown = f"\n    WHEN MIN(negative) NOT IN ({no}) THEN -1"
    columns = {
        "label": "CASE WHEN spelling NOT IN ('', 'na', 'n/a', 'nan', 'null') THEN spelling END",
        "negative": f"CASE WHEN label NOT IN ({yes}) THEN label END",
    } | {name: column.text for name, column in bucket_columns(_Sql, logits).items()}
    sources = ["chosen", *(f"with_{name}" for name in columns)]
    return _QUERY.format(
        chosen=",\n    ".join(chosen),
        table=".".join(sql_name(part, dialect) for part in table.split(".")),
        steps=",\n".join(
            f"with_{name} AS (\n  SELECT *, {column} AS {name} FROM {source}\n)"
            for (name, column), source in zip(columns.items(), sources, strict=False)
        ),
        # Rounding in the sum must not take the mean out of its bucket.
        score=_Sql("AVG(given)").clip(_Sql("MIN(given)"), _Sql("MAX(given)")).text,
        unknown=unknown,
        counted=",\n  ".join([f"COUNT(*) AS {sql_name('rows', dialect)}", *extras]),
        keys=", ".join(["bucket", "label IS NULL", *extras]),
    )


def _spellings(labels: Iterable[str], dialect: str) -> str:
    """A list of labels as an engine would spell them: a float column has 1.0 for 1."""
    spelled = []
    for label in labels:
        literal = sql_string(label.strip(), dialect)
        spelled.append(literal if label == label.lower() else f"LOWER({literal})")
        if label.removeprefix("-").isdecimal():
            spelled.append(sql_string(f"{label}.0", dialect))
    return ", ".join(spelled)
