"""The pooling that `frame_predictions` does, as SQL to run in any warehouse."""

from collections.abc import Iterable
from typing import Self

from caliblab.data.cells import TRUTH
from caliblab.data.dates import UNIX_SECONDS, UNIX_UNITS
from caliblab.io.frames.buckets import DAILY, FINE, bucket_columns
from caliblab.io.sql_text import DIALECTS, Dialect, sql_column, sql_name, sql_number, sql_string

_QUERY = """\
-- Pools scores in narrow buckets. Save the result as CSV, and open that in caliblab.
-- Missing values leave a NULL. Labels that are not two clear classes, and scores that are not
-- numbers, give positives = -1.
WITH chosen AS (
  SELECT
    {chosen}
  FROM {table} AS predictions
),
{steps}
SELECT
  {score} AS score,
  CASE
    WHEN COUNT(CASE WHEN word NOT IN ({missing}, 'none') THEN 1 END) > 0 THEN -1
    WHEN COUNT(label) = 0 THEN NULL
    WHEN MIN(MIN(negative)) OVER () <> MAX(MAX(negative)) OVER () THEN -1{unknown}
    ELSE COUNT(*) - COUNT(negative)
  END AS positives,
  {counted}
FROM with_bucket
GROUP BY {keys};
"""
_MISSING = "'', 'na', 'n/a', 'nan', 'null'"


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
    logits: bool = False,
    dialect: str = "standard",
    split: str | None = None,
    group: str | None = None,
    grade: str | None = None,
    time: str | None = None,
) -> str:
    """A query that gives `score`, `positives` and `rows`, and each other role that is asked for.

    Dots in `table` part a catalogue, a schema and a table.
    """
    score, syntax = sql_column(y_prob, dialect), DIALECTS[dialect]

    as_text, trimmed = syntax.as_text, syntax.without_last
    roles = {"split": split, "group": group, "grade": grade, "time": time}
    kept = {role: sql_column(name, dialect) for role, name in roles.items() if name is not None}
    if time is not None:
        kept["time"] = _day_of(as_text(kept["time"]), syntax)
    kept = {sql_name(role, dialect): column for role, column in kept.items()}
    chosen = [
        f"{score} AS as_stored",
        f"LOWER({as_text(sql_column(y_true, dialect))}) AS spelling",
        *(f"{column} AS {role}" for role, column in kept.items()),
    ]
    if positive is not None:
        yes, unknown = _spellings([positive], dialect), ""
    else:
        yes = _spellings((word for word in TRUTH if TRUTH[word]), dialect)
        no = _spellings((word for word in TRUTH if not TRUTH[word]), dialect)
        unknown = f"\n    WHEN MIN(negative) NOT IN ({no}) THEN -1"
    nan, written = f"CAST('NaN' AS {syntax.double})", as_text("as_stored")
    columns = {
        # SQLite alone casts a word or a blank to 0. Other engines skip this slow look at the text.
        "word": f"CASE WHEN {nan} = 0 AND ({written} = '' OR "
        f"{trimmed(written, '0123456789.eE+-')} <> '') THEN LOWER({written}) END",
        "given": f"CASE WHEN word IS NULL THEN NULLIF(CAST(as_stored AS {syntax.double}), "
        f"NULLIF({nan}, 0)) END",
        # A decimal type spells 1 as 1.00, and on Spark 0 as 0E-9.
        "label": f"CASE WHEN spelling LIKE '0e-%' THEN '0' "
        f"WHEN spelling LIKE '%.%0' THEN {trimmed(trimmed('spelling', '0'), '.')} "
        f"WHEN spelling NOT IN ({_MISSING}) THEN spelling END",
        "negative": f"CASE WHEN label NOT IN ({yes}) THEN label END",
    }
    size = FINE if time is None else DAILY
    columns |= {name: column.text for name, column in bucket_columns(_Sql, logits, size).items()}
    if not logits:
        columns["bucket"] += f" + {_beyond_0_and_1(size.steps)}"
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
        missing=_MISSING,
        unknown=unknown,
        counted=",\n  ".join([f"COUNT(*) AS {sql_name('rows', dialect)}", *kept]),
        keys=", ".join(["bucket", "label IS NULL", *kept]),
    )


def _beyond_0_and_1(steps: int) -> str:
    """Further buckets for scores on another scale, such as percentages, which `report` can read.

    Each spans 1/`steps` of a score's size.
    """
    above, below = _Sql("given").clip(1, 1e300), (1 - _Sql("given")).clip(1, 1e300)
    bucket = ((above.log() - below.log()) * steps).floor()
    return f"CASE WHEN given BETWEEN 0 AND 1 THEN 0 ELSE {bucket.text} END"


def _day_of(time: str, syntax: Dialect) -> str:
    """The day of a time that is given as text. A season or the like stays as it is.

    SQL has no date function that all engines share, and the column may be of any type.
    """
    number, day = syntax.as_double(time), f"SUBSTR({time}, 1, 10)"
    year = f"SUBSTR(LTRIM(SUBSTR({time}, 12), '0123456789:.'), 1, 5)"
    # 2024011513 is an hour of a day, and not a second of Unix time.
    spells_date = f"{time} >= '19' AND {time} < '21' AND SUBSTR({time}, 5, 2) BETWEEN '01' AND '12'"
    unix_days = " ".join(
        f"WHEN {number} BETWEEN {sql_number(UNIX_SECONDS[0] * unit)} "
        f"AND {sql_number(UNIX_SECONDS[1] * unit)} THEN "
        + syntax.as_text(f"CAST(FLOOR({number} / {sql_number(86_400 * unit)}) AS BIGINT) * 86400")
        for unit in UNIX_UNITS
    )
    cases = [f"WHEN {time} LIKE '____-__-__%' OR {time} LIKE '__________ __:__%' THEN {day}"]
    if syntax == DIALECTS["standard"]:
        # PostgreSQL's traditional style ends in the year: Wed Jan 31 10:00:00 2024.
        cases.insert(0, f"WHEN {time} LIKE '___ ______ __:__:__% ____%' THEN {day} || {year}")
    cases.append(
        f"WHEN {syntax.is_number(time, '.eE+')} AND {time} NOT LIKE '%.%.%' "
        f"AND NOT ({spells_date}) THEN CASE {unix_days} ELSE {time} END"
    )
    return "CASE\n      " + "\n      ".join([*cases, f"ELSE {time}"]) + "\n    END"


def _spellings(labels: Iterable[str], dialect: str) -> str:
    """A list of labels as the query spells them: in lower case, with no trailing decimal zeros."""
    spelled = []
    for label in map(str.strip, labels):
        is_padded = "." in label and label.endswith("0")
        literal = sql_string(label.rstrip("0").rstrip(".") if is_padded else label, dialect)
        spelled.append(literal if label == label.lower() else f"LOWER({literal})")
    return ", ".join(spelled)
