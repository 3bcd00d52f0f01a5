"""Find a measure's properties, the threshold that it wants, and the costs that it implies.

A formula holds tp, fp, fn, tn, their sum n, names such as recall and mcc,
+ - * / ^ and sqrt, log, log2, exp, abs, min, max.

examples:
  caliblab measure "2*tp/(2*tp+fp+fn)"
  caliblab measure "fp + 5*fn" --json
  caliblab measure mcc --data predictions.csv
  caliblab measure -- "-fp - 5*fn"
"""

import argparse
from dataclasses import fields

from caliblab.analysis.binary.measures import Tuning, tuning_of
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import label_of
from caliblab.analysis.models import Analysis
from caliblab.cli.reading import add_reading_flags, given_flags, read_file
from caliblab.cli.settings import add_settings_flags, settings_from
from caliblab.data.predictions import Predictions
from caliblab.data.serial import to_json
from caliblab.measures.measure import BinaryMeasure, Properties
from caliblab.measures.registry import get_measure
from caliblab.measures.thresholds import bayes_rule
from caliblab.render import measure_words as words
from caliblab.render.text import columns, paragraph


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="FORMULA", help="a built-in measure, or a formula")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    unused = "group", "grade", "features", "cost_fp_column", "cost_fn_column"
    add_reading_flags(parser, "--data", required=False, without=unused)
    add_settings_flags(parser, "methods", "seed")


def run(arguments: argparse.Namespace) -> int:
    measure, settings = get_measure(arguments.formula), settings_from(arguments)
    flags = [*given_flags(arguments), *map("--{}".format, settings.given)]
    if flags and arguments.file is None:
        raise ValueError(f"{min(flags)} has no effect without --data")
    parts, tunings = _properties_text(measure), {}
    if arguments.file is not None and measure.flaw not in words.FLAWS:
        predictions = read_file(arguments).predictions
        if not isinstance(predictions, Predictions):
            raise ValueError("a threshold needs two classes; for more, see report --formula")
        parts.append(
            "\n".join(map(paragraph, (predictions.source.title, *predictions.source.notes)))
        )
        analysis = Analysis(predictions, settings.seed)
        for name in analysis.names:
            study = analysis.study(name)
            assert isinstance(study, BinaryStudy)
            tunings[name] = tuning_of(study, measure, study.shown(settings.methods))
            parts += _model_text(name, measure, tunings[name], study)
            how = words.how_tuned(tunings[name], study)
        parts.append(paragraph(how))
    else:
        parts.append(paragraph(words.bayes(measure, bayes_rule(measure))))
    print(_json(measure, tunings) if arguments.json else "\n\n".join(filter(None, parts)))
    return 0


def _json(measure: BinaryMeasure, tunings: dict[str, Tuning]) -> str:
    names = ["name", "decomposable", *(field.name for field in fields(Properties))]
    properties = {name: getattr(measure, name) for name in names}
    fraction = measure.linear and words.fraction(measure.linear)
    return to_json(
        properties | {"fraction": fraction, "bayes": bayes_rule(measure), "models": tunings}
    )


def _properties_text(measure: BinaryMeasure) -> list[str]:
    title = paragraph(measure.name + words.about(measure))
    if measure.flaw in words.FLAWS:
        return [title, paragraph(words.FLAWS[measure.flaw])]
    lines = (
        paragraph(f"{name}: {formula}. {meaning}" if formula else f"{name}. {meaning}")
        for name, meaning, formula in words.properties(measure)
    )
    return [title, *lines]


def _model_text(name: str, measure: BinaryMeasure, tuning: Tuning, study: BinaryStudy) -> list[str]:
    header, cells = words.tuning_table(tuning, study)
    answer = f"{name}: {words.best(tuning, study)} {words.tuned_bayes(measure, tuning, study)}"
    rows = [[label_of(method), *row] for method, row in cells.items()]
    return [paragraph(answer), columns([header, *rows])]
