"""Why a run did not converge, and what would mend it."""

from collections.abc import Iterator

import numpy as np

from regstudio.feedback.digits import rounded_down
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import counted, listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.nonlinear.tangent import RowTangent
from regstudio.fitting.run import Status


def ending_notes(fit: Fit) -> Iterator[Note]:
    yield from (Note("unused-option", message) for message in _unused_options(fit))
    after = counted(fit.steps, "step")
    opening = {
        Status.DIVERGED: "The loss ran away.",
        Status.MAX_STEPS: f"The run reached its limit of {after} before the minimum.",
        Status.STALLED: f"After {after} the updates became too small to change anything.",
    }
    if fit.status is Status.STALLED and (note := _dead_end(fit)):
        yield note
    elif fit.status in opening:
        cause, remedy = _cause(fit)
        yield Note(fit.status.value, f"{opening[fit.status]} {cause}", remedy)
    elif fit.status is Status.CANCELLED:
        yield Note(fit.status.value, f"Stopped after {after}. The estimates are that step's.")
    elif fit.status is Status.NO_OPTIMUM:
        yield _why_no_optimum(fit)


def _unused_options(fit: Fit) -> Iterator[str]:
    spec = fit.spec
    if spec.learning_rate is not None and not spec.optimizer.takes_rate:
        yield "The learning rate had no effect: this method takes none."
    if not spec.by_squares and (spec.loss == "mse" or spec.method == "ols"):
        yield "This was fitted by its likelihood, not by least squares."


def _why_no_optimum(fit: Fit) -> Note:
    misfit, code = fit.problem.misfit, fit.status.value
    if fit.problem.is_unbounded(fit.point):
        return Note(
            code,
            "The model passes through every row, so the likelihood grows without limit as "
            f"{fit.problem.noise_name} shrinks to 0. The other estimates are exact.",
            Remedy("Use least squares", {"method": "ols", "loss": None}),
        )
    if isinstance(misfit, CurveMisfit) and misfit.foresight.separation:
        return misfit.foresight.separation
    ending = "so the numbers shown are only where the run stopped."
    if fit.spec.by_likelihood or not fit.sample.classes:
        gain = "likelihood keeps rising" if fit.spec.by_likelihood else "MSE keeps falling"
        opening = f"From this start the {gain} as the parameters run off,"
        return Note(code, f"{opening} {ending} Bound a parameter, or check the model.")
    return Note(
        code,
        "From this start the MSE has no minimum: it keeps falling as the curve steepens into a "
        f"step and gives up on the rows that are on the wrong side, {ending}",
        Remedy("Use the likelihood", {"loss": None, "start": {}}),
    )


def _dead_end(fit: Fit) -> Note | None:
    tangent = fit.tangent
    if not isinstance(tangent, RowTangent):
        return None
    if tangent.flat.any():
        names = listed([fit.problem.names[index] for index in np.flatnonzero(tangent.flat)])
        cause = f"The loss is flat here: a small change of {names} has no effect on the fit."
    elif tangent.is_saddle:
        cause = "The run came to rest at no minimum: on a saddle of the loss, or at its edge."
    else:
        return None
    if fit.spec.start:
        return Note(
            fit.status.value,
            f"{cause} Start elsewhere.",
            Remedy("Search for a start", {"start": {}}),
        )
    return Note(fit.status.value, f"{cause} Fix that parameter, or give a start.")


def _cause(fit: Fit) -> tuple[str, Remedy | None]:
    spec, rate = fit.spec, fit.spec.learning_rate
    automatic = Remedy("Use the automatic rate", {"learning_rate": None})
    if not spec.optimizer.takes_rate:
        if not spec.start and not spec.max_steps and not spec.is_watched:
            if fit.sample.family.variance and fit.sample.link.name != fit.sample.family.links[0]:
                usual = fit.sample.family.links[0]
                cause = "The best fit may lie where a fitted value reaches the end of its range."
                return cause, Remedy(f"Use the {usual} link", {"link": usual})
            return "The data may not determine every parameter. Fix or bound one.", None
        defaults: dict[str, object] = {"method": "auto", "max_steps": None, "start": {}}
        return "Allow more steps, or start nearer.", Remedy("Use the defaults", defaults)
    limit = fit.problem.stable_rate(fit.best)
    if rate is not None and spec.optimizer.has_stable_limit and rate >= limit * (1 - 1e-9):
        cause = (
            f"The learning rate {rate:g} is too high: descent on this data is stable "
            f"only below {rounded_down(limit, 3):g}."
        )
        modest = fit.problem.modest_rate(fit.best)
        if np.ndim(modest):
            return cause, automatic
        safe = rounded_down(float(modest), 2)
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
        return (
            f"The learning rate {rate:g} does not suit; descent is stable below {limit:.3g}.",
            automatic,
        )
    return (
        "The parameters are so strongly correlated that descent crawls along a narrow valley.",
        Remedy("Solve it directly", {"method": "auto"}),
    )
