import numpy as np
import pytest

from caliblab.decisions.cost import decide
from caliblab.multiclass.costs import as_costs, as_text
from caliblab.multiclass.decisions import multiclass_decide
from multiclass_support import matrix_sample

pytestmark = pytest.mark.wasm

CLASSES = ["well", "ill", "grave"]


@pytest.mark.parametrize("abstain_cost", [None, 0.0, 0.8])
def test_decisions_match_a_loop_over_rows(abstain_cost):
    labels, matrix = matrix_sample(0, rows=200)
    rng = np.random.default_rng(0)
    costs, weight = rng.uniform(0, 5, (4, 4)), rng.uniform(0, 2, 200)
    expected = observed = abstained = 0
    for label, row, share in zip(labels, matrix, weight, strict=True):
        risk, chosen = min((sum(row * costs[:, option]), option) for option in range(4))
        passes = abstain_cost is not None and abstain_cost < risk
        abstained += share * passes
        expected += share * (abstain_cost if passes else risk)
        observed += share * (abstain_cost if passes else costs[label, chosen])
    found = multiclass_decide(
        labels, matrix, costs=costs, abstain_cost=abstain_cost, sample_weight=weight
    )
    assert found.expected_cost == pytest.approx(100 * expected / weight.sum())
    assert found.observed_cost == pytest.approx(100 * observed / weight.sum())
    assert found.abstained == pytest.approx(abstained)
    assert found.chosen.sum() == pytest.approx(weight.sum() - abstained)
    assert np.isnan(found.accuracy) == (abstain_cost == 0)


def test_two_classes_decide_as_the_binary_rule_does_even_at_its_threshold():
    labels, matrix = matrix_sample(1, classes=2)
    positive = matrix[:, 1].round(1)
    binary = decide(labels, positive, cost_fp=1, cost_fn=4)
    found = multiclass_decide(labels, np.c_[1 - positive, positive], costs=[[0, 1], [4, 0]])
    assert found.chosen[1] == binary.predicted_positive
    assert found.observed_cost == pytest.approx(binary.observed_cost)
    assert found.expected_cost == pytest.approx(binary.expected_cost)


@pytest.mark.parametrize("costs", [None, 1 - np.eye(3)])
def test_a_tie_with_abstaining_is_decided(costs):
    rows = [[0.7, 0.2, 0.1], [0.69, 0.21, 0.1]]
    assert multiclass_decide([0, 0], rows, costs=costs, abstain_cost=0.3).abstained == 1


@pytest.mark.parametrize(
    "costs",
    [
        "0 1 1; 1 0 1; 9 4 0",
        "0 1 1 1 0 1 9 4 0",
        np.array([[0, 1, 1], [1, 0, 1], [9, 4, 0]]),
        "0, 1, 1\r\n1,0,1\n\n9\t4\t0\n",
        "grave -> *: 4\ngrave->well : 9",
        {("grave", "well"): 9, ("grave", "ill"): 4},
    ],
)
def test_every_way_to_give_costs(costs):
    for given in costs, as_text(costs):
        assert as_costs(given, CLASSES).tolist() == [[0, 1, 1], [1, 0, 1], [9, 4, 0]]


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ("0 1; 1 0", "3 rows of 3 numbers.*a row of 2"),
        ("0 1 1; 1 0 1", "got 2 by 3"),
        ("0 1 x", "got 'x'"),
        ("ill -> well", "true -> chosen: cost"),
        ("ill -> fine: 2", "got 'fine'"),
        ("ill -> well: -2", "each cost.*got -2"),
        ("ill -> well: nan", "each cost.*got nan"),
        ("* -> *: 0", "above 0"),
        ({"ill": 2}, "must be a pair"),
        ([[0, 1], [1]], "a square of numbers"),
    ],
)
def test_bad_costs_are_refused(costs, message):
    with pytest.raises(ValueError, match=message):
        as_costs(costs, CLASSES)
