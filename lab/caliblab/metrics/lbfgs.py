"""Minimise a smooth function by L-BFGS (Nocedal and Wright, 2006, algorithms 7.4 and 7.5)."""

from collections.abc import Callable

import numpy as np

from caliblab.data.arrays import Floats

_MOST_STEPS = 60  # set by hand, to bound the time of a fit
_TOLERANCE = 1e-3  # on the gain that a further step promises; costs are log-likelihoods


def minimise(
    cost: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    precondition: Callable[[Floats], Floats],
) -> Floats:
    """`cost` gives a value and its gradient; `precondition` applies a rough inverse Hessian."""
    point, (value, gradient) = start, cost(start)
    history: list[tuple[Floats, Floats]] = []
    for _ in range(_MOST_STEPS):
        step = -_inverse_hessian_times(gradient, history, precondition)
        if -np.vdot(step, gradient) < _TOLERANCE:
            break
        while not (tried := cost(point + step))[0] <= value:
            step /= 4
        if np.vdot(step, change := tried[1] - gradient) > 0:
            history.append((step, change))
        point, (value, gradient) = point + step, tried
    return point


def _inverse_hessian_times(
    vector: Floats,
    history: list[tuple[Floats, Floats]],
    precondition: Callable[[Floats], Floats],
) -> Floats:
    if not history:
        return precondition(vector)
    *earlier, (step, change) = history
    rho = 1 / float(np.vdot(step, change))
    alpha = rho * float(np.vdot(step, vector))
    rest = _inverse_hessian_times(vector - alpha * change, earlier, precondition)
    return rest + (alpha - rho * float(np.vdot(change, rest))) * step
