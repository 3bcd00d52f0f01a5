"""How a calibrator matches a group or a category by name. Exported code takes the same steps."""

import re

from caliblab.data.cells import trimmed

WHOLE_NUMBER = r"^(-?[0-9]+)(\.0*)?$"
# Files, frames and databases each have their own way to write these.
TRUE_AND_FALSE = ("1", "true"), ("0", "false")


def plain_name(value: object) -> str:
    """Trimmed, in lower case, and with no zeros after a whole number.

    >>> plain_name(" North"), plain_name(7.0), plain_name("007"), plain_name(None)
    ('north', '7', '007', '')
    """
    return re.sub(WHOLE_NUMBER, r"\1", "" if value is None else trimmed(str(value)).lower())
