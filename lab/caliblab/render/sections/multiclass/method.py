"""How many classes are judged."""

from caliblab.analysis.multiclass.classes import OVERTURNING_LEVEL
from caliblab.analysis.multiclass.models import MulticlassAnalysis
from caliblab.analysis.verdict import LEVEL, SMALL_GAP, WORTHWHILE_SHARE
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.render.html import bullets, details, join, tag
from caliblab.render.sections import about
from caliblab.render.view import View

_VERDICT = (
    "The top label is calibrated if, of the rows whose most probable class has 80%, four in five "
    f"are of that class. The verdict tests that with Kuiper's statistic at the {LEVEL:.0%} level. "
    f"A fault matters if the average gap reaches {100 * SMALL_GAP:g} points (less, where mistakes "
    f"are rare), or if the repair removes {WORTHWHILE_SHARE:.0%} of the Brier score or of your "
    "cost. Each class is also tested against the rest. One whose gap matters, and that fails at "
    f"the {OVERTURNING_LEVEL:.0%} level after Holm's adjustment, overturns a clean verdict."
)
_SCORES = (
    "The Brier score is summed over classes, and runs from 0 to 2. Its parts are summed too: "
    "Brier = MCB − DSC + UNC (CORP: Dimitriadis, Gneiting and Jordan, 2021). Rounded rows are "
    "scored as they are. Of classes that tie, the one whose column comes first is chosen."
)
_SCIKIT_LEARN = (
    "Isotonic regression predicts in steps, where scikit-learn interpolates between them.",
    "Temperature scaling takes rounded rows as probabilities; scikit-learn reads rows that do not "
    "sum to 1 as logits.",
    "Columns are matched to classes by name; scikit-learn takes them in sorted order.",
    "Quantile edges are scores that occur, and log loss clips at a stated eps.",
)


def _layout(_: View[MulticlassAnalysis]) -> str:
    kinds = MATRIX_CALIBRATORS.values()
    repairs = bullets(join([tag("strong", kind.label), " ", kind.about]) for kind in kinds)
    differences = details("Where the numbers differ from scikit-learn's", bullets(_SCIKIT_LEARN))
    return join(
        [tag("p", _VERDICT), tag("p", _SCORES), details("The repairs", repairs), differences]
    )


SECTION = about.METHOD._replace(layout=_layout)
