"""Why a run did not converge, and what would mend it."""

import math
from collections.abc import Iterator

import numpy as np

from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import counted
from regstudio.fitting.fit import Fit
from regstudio.fitting.run import Status


def ending_notes(fit: Fit) -> Iterator[Note]:
    if fit.spec.learning_rate is not None and not fit.spec.optimizer.first_order:
        yield Note(
            "unused-option", "The learning rate had no effect: only the method gd takes one."
        )
    after = counted(fit.steps, "step")
    opening = {
        Status.DIVERGED: "The loss ran away.",
        Status.MAX_STEPS: f"The run reached its limit of {after} before the minimum.",
        Status.STALLED: f"After {after} the updates became too small to change anything.",
    }
    if fit.status in opening:
        cause, remedy = _cause(fit)
        yield Note(fit.status.value, f"{opening[fit.status]} {cause}", remedy)
    elif fit.status is Status.CANCELLED:
        yield Note(fit.status.value, f"Stopped after {after}. The estimates are that step's.")
    elif fit.status is Status.NO_OPTIMUM:
        yield Note(
            fit.status.value,
            "The model passes through every row, so the likelihood grows without limit as "
            f"{fit.problem.noise_name} shrinks to 0. The other estimates are exact.",
            Remedy("Use least squares", {"method": "ols", "loss": None}),
        )


def _cause(fit: Fit) -> tuple[str, Remedy]:
    spec, rate = fit.spec, fit.spec.learning_rate
    automatic = Remedy("Use the automatic rate", {"learning_rate": None})
    if not spec.optimizer.first_order:
        defaults: dict[str, object] = {"max_steps": None, "start": {}}
        return "Allow more steps, or start nearer.", Remedy("Use the defaults", defaults)
    limit = fit.problem.stable_rate
    if rate is not None and rate >= limit * (1 - 1e-9):
        cause = (
            f"The learning rate {rate:g} is too high: descent on this data is stable "
            f"only below {_rounded_down(limit, 3):g}."
        )
        modest = fit.problem.modest_rate(fit.problem.solution())
        if np.ndim(modest):
            return cause, automatic
        safe = _rounded_down(float(modest), 2)
        return cause, Remedy(f"Use the rate {safe:g}", {"learning_rate": safe})
    if fit.status is Status.DIVERGED:
        return f"The loss is too steep here for the learning rate {rate:g}.", automatic
    timid = rate is not None and rate < limit / 100
    if fit.status is Status.MAX_STEPS and fit.steps < spec.optimizer.max_steps and not timid:
        return "Allow more steps.", Remedy("Run to the end", {"max_steps": None})
    if not spec.standardize:
        return (
            "In the columns' own units the loss is a narrow valley, which descent crosses slowly.",
            Remedy("Standardize", {"standardize": True, "learning_rate": None}),
        )
    if rate is not None:
        return f"The rate is {rate:g}, and anything below {limit:.3g} is stable.", automatic
    return (
        "The terms are so strongly correlated that descent crawls along a narrow valley.",
        Remedy("Solve it directly", {"method": "auto"}),
    )


def _rounded_down(value: float, digits: int) -> float:
    unit = 10.0 ** (math.floor(math.log10(value) + 1e-9) - digits + 1)
    return float(f"{math.floor(value / unit + 1e-6) * unit:.{digits}g}")
