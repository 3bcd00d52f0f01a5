"""Parts of a report, for tests of one section."""

from caliblab.render.sections import chapters_of


def sections_html(view, *ids):
    kind = view.study.kind
    every = (
        each for chapter in chapters_of(view.analysis, kind) for each in chapter.sections(kind)
    )
    return "".join(section.layout(view) for section in every if section.id in ids)
