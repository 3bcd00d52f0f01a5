"""The monitor refuses rows that it would misjudge."""

import numpy as np
import pytest

import caliblab as cl
from caliblab.io.inputs import predictions_from
from support import sample

Y, P = sample(0)


@pytest.mark.parametrize(
    ("outcomes", "scores", "options", "problem"),
    [
        (Y, P, {"follow_up": np.arange(len(Y)) + 1, "horizon": 200}, "follow-up"),
        (np.c_[Y, 1 - Y], np.c_[P, P / 2], {"multilabel": True}, "each label"),
        (Y, np.ceil(5 * P), {"scale": "score"}, "needs probabilities"),
    ],
)
def test_it_names_what_it_cannot_follow(outcomes, scores, options, problem):
    with pytest.raises(ValueError, match=problem):
        cl.Monitor().update_with(predictions_from(outcomes, None, scores, **options))
