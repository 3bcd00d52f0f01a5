"""Show how many predictions crowd the decision boundary.

examples:
  caliblab ambiguity --data predictions.csv --y-true label --y-prob score --delta 0.05 0.1 0.2
  caliblab ambiguity --data predictions.csv --center cost --cost-fn 10 --methods isotonic --json
"""

from argparse import ArgumentParser, Namespace

from caliblab.analysis.binary.ambiguity import DEFAULT_DELTAS, ambiguity_of
from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.methods import RAW
from caliblab.analysis.models import Analysis
from caliblab.cli.reading import add_reading_flags, read_file
from caliblab.cli.settings import add_settings_flags, settings_from
from caliblab.data.predictions import Predictions
from caliblab.data.serial import to_json
from caliblab.metrics.ambiguity import RULES, check_delta
from caliblab.render.ambiguity_text import LEGEND, ambiguity_text
from caliblab.render.text import paragraph

_SETTINGS = "beta", "center", "cost_fp", "cost_fn", "methods", "seed"


def configure(parser: ArgumentParser) -> None:
    add_reading_flags(parser, "--data", without=["group", "grade", "features"])
    parser.add_argument(
        "--delta",
        nargs="+",
        type=float,
        default=DEFAULT_DELTAS,
        metavar="D",
        help="half-widths of the band, above 0 and at most 0.5 (default 0.05 to 0.3)",
    )
    parser.add_argument(
        "--rule",
        choices=RULES,
        default="exact",
        help="how to integrate; trapezoid gives the published numbers (default exact)",
    )
    parser.add_argument("--json", action="store_true", help="print only JSON")
    add_settings_flags(parser, *_SETTINGS)


def run(arguments: Namespace) -> int:
    settings, deltas, rule = settings_from(arguments), arguments.delta, arguments.rule
    for delta in deltas:
        check_delta(delta)
    predictions = read_file(arguments).predictions
    if not isinstance(predictions, Predictions):
        raise ValueError(f"ambiguity needs two classes, got {len(predictions.classes)}")
    analysis, methods = Analysis(predictions, settings.seed), (RAW, *settings.methods)
    if not analysis.has_probabilities:
        raise ValueError("ambiguity needs probabilities: fit a repair and apply it first")
    studies = [one for one in map(analysis.study, analysis.names) if isinstance(one, BinaryStudy)]
    found = {
        study.name: {m: ambiguity_of(study, m, settings, deltas, rule) for m in methods}
        for study in studies
    }
    source = predictions.source
    if arguments.json:
        models = {name: {"rows": analysis.study(name).row_count, **found[name]} for name in found}
        used = {key: getattr(settings, key) for key in _SETTINGS}
        print(to_json({"source": source, "settings": used | {"rule": rule}, "models": models}))
        return 0
    print("\n".join(map(paragraph, (source.title, *source.notes))))
    for study in studies:
        print("\n" + ambiguity_text(study, found[study.name], settings.beta))
    print("\n" + LEGEND)
    return 0
