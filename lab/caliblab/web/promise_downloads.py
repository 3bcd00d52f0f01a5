"""The files of a guaranteed threshold and of prediction sets."""

from caliblab.analysis.multiclass.sets import sets_to_save
from caliblab.analysis.promises import rule_to_save
from caliblab.io.export import LANGUAGES, calibrator_code
from caliblab.io.saving.promise_file import AnyPromise, promise_json
from caliblab.render.view import View


def promise_download(view: View, kind: str, column: str | None = None) -> tuple[str, str]:
    """The name and the text for a kind such as "guarantee:python" or "sets:json".

    `column` is the column of scores, where that is not the model's name.
    """
    what, _, form = kind.partition(":")
    save = rule_to_save if what == "guarantee" else sets_to_save
    promise: AnyPromise = save(view.study, view.settings)
    promise = promise.reading(column)
    if form == "json":
        return f"{what}.json", promise_json(promise)
    return f"{what}.{LANGUAGES[form]}", calibrator_code(promise, form)
