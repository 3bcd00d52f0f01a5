"""Parts of a report, for tests of one section."""

import pytest

from caliblab.render.figures import converter
from caliblab.render.sections import chapters_of


def sections_html(view, *ids):
    task = view.study.task
    every = (
        each for chapter in chapters_of(view.analysis, task) for each in chapter.sections(task)
    )
    return "".join(section.layout(view) for section in every if section.id in ids)


def need_cairo():
    try:
        converter("png")
    except ValueError as error:
        pytest.skip(str(error))
