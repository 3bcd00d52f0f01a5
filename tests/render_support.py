"""Parts of a report, for tests of one section."""

from caliblab.render.sections import chapters_of


def sections_html(view, *ids):
    task = view.study.task
    every = (
        each for chapter in chapters_of(view.analysis, task) for each in chapter.sections(task)
    )
    return "".join(section.layout(view) for section in every if section.id in ids)
