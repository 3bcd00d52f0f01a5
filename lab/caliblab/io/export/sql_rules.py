"""Groups and features in SQL: their working columns, and tests of their values."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from caliblab.calibrators.by_segment import BlendBySegment
from caliblab.data.cells import SPACES
from caliblab.data.names import WHOLE_NUMBER
from caliblab.io.sql_text import DIALECTS, sql_column, sql_double, sql_number, sql_string
from caliblab.rules.conditions import Condition, label_spellings
from caliblab.rules.features import NO_LABEL


def as_name(column: str, dialect: str) -> str:
    """The user's column as text, in lower case and without spaces around it. NULL is ''."""
    syntax = DIALECTS[dialect]
    text = f"CAST({sql_column(column, dialect)} AS {syntax.text})"
    trimmed = syntax.trim.format(text=text, characters=sql_string(SPACES, dialect))
    return f"COALESCE(LOWER({trimmed}), '')"


def is_named(text: str, name: str, spellings: Sequence[str], dialect: str) -> str:
    """A test of what `as_name` gave.

    SQL can neither compose accents nor cheaply take off quotes, so each form is listed.
    """
    forms = {normalize(form, each) for each in spellings for form in ("NFC", "NFD")}
    forms = {quote + each + quote for each in forms for quote in ("", '"', "'")}
    texts = [sql_string(each, dialect) if each else "''" for each in sorted(forms)]
    if not name.isascii():  # engines differ in which letters they lower
        texts += [f"LOWER({sql_string(normalize(form, name), dialect)})" for form in ("NFC", "NFD")]
    test = f"{text} IN ({', '.join(texts)})"
    if re.match(WHOLE_NUMBER, number := spellings[0]):
        bare = DIALECTS[dialect].without_last(text, "0")
        test += f" OR {bare} = {sql_string(number + '.', dialect)}"
    return test


def _working_name(feature: str, calibrator: BlendBySegment) -> str:
    return f"caliblab_feature_{calibrator.features_used.index(feature) + 1}"


def feature_columns(calibrator: BlendBySegment, dialect: str) -> dict[str, str]:
    """A formula for each feature's working column, by its name."""
    return {
        _working_name(name, calibrator): (
            as_name(name, dialect) if name in calibrator.categories_ else _as_number(name, dialect)
        )
        for name in calibrator.features_used
    }


def _as_number(column: str, dialect: str) -> str:
    """NaN becomes NULL. Most engines rank it above every number, so it alone fails both tests."""
    number = sql_double(sql_column(column, dialect))
    return f"CASE WHEN {number} <= 0 OR -{number} <= 0 THEN {number} END"


def condition_test(condition: Condition, calibrator: BlendBySegment, dialect: str) -> str:
    """True where the condition holds, and otherwise false or NULL."""
    value = _working_name(condition.feature, calibrator)
    if condition.feature in calibrator.categories_:
        return _label_test(condition, value, dialect)
    if condition.kind == "range":
        tests = (f"{value} {sign} {sql_number(edge)}" for sign, edge in condition.comparisons)
        return " AND ".join(tests)
    if condition.values:
        listed = ", ".join(sql_number(float(each)) for each in condition.values)
        return f"{value} {condition.kind.upper()} ({listed})"
    return f"{value} IS NULL" if condition.kind == "missing" else f"{value} IS NOT NULL"


def _label_test(condition: Condition, value: str, dialect: str) -> str:
    tests = [is_named(value, str(v), label_spellings(str(v)), dialect) for v in condition.values]
    if condition.kind != "in":
        tests.append(is_named(value, "", NO_LABEL, dialect))
    either = f"({' OR '.join(tests)})"
    return either if condition.kind in ("in", "missing") else f"NOT {either}"
