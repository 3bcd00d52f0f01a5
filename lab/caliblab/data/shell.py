"""Commands that a message suggests, written so that they can be pasted into the user's shell."""

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")


def command_line(words: Iterable[str], platform: str = sys.platform) -> str:
    """The words as one line. To cmd.exe, single quotes are ordinary letters.

    >>> print(command_line(["--positive", ">50K"], "linux"))
    --positive '>50K'
    >>> print(command_line(["--positive", ">50K"], "win32"))
    --positive ">50K"
    """
    if platform != "win32":
        return shlex.join(words)
    return " ".join(map(_quoted_for_windows, words))


def _quoted_for_windows(word: str) -> str:
    """Inside double quotes, a quote is doubled, and so are the backslashes just before one."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
