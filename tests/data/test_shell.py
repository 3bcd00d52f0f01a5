import shlex

import pytest

from caliblab.data.shell import command_line

ON_WINDOWS = {
    r"C:\data\scores.csv": r"C:\data\scores.csv",
    "my scores.csv": '"my scores.csv"',
    "<=50K": '"<=50K"',
    "R&D": '"R&D"',
    "a,b": '"a,b"',  # a list, to PowerShell
    "0.8*amount": '"0.8*amount"',
    "it's": '"it\'s"',
    "": '""',
    '12" & over': '"12"" & over"',
    "my folder\\": '"my folder\\\\"',
}


@pytest.mark.parametrize(("word", "written"), ON_WINDOWS.items())
def test_windows_gets_double_quotes(word, written):
    assert command_line(["caliblab", word], "win32") == f"caliblab {written}"


def test_a_posix_shell_reads_the_words_back():
    assert shlex.split(command_line(ON_WINDOWS, "darwin")) == list(ON_WINDOWS)
