"""The sentences on the standard errors and the confidence intervals."""

import math
from collections.abc import Iterator

from regstudio.feedback.digits import percent
from regstudio.feedback.wording import joined
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.bootstrap import RESAMPLES, draws_counts, keeps_x
from regstudio.fitting.result import FitResult


def inference_sentences(result: FitResult) -> Iterator[str]:
    """Say where the standard errors and the confidence intervals come from."""
    if not any(math.isfinite(one.std_error) for one in result.parameters):
        yield "No standard errors or confidence intervals were computed."
        return
    errors = f"Standard errors {_errors_text(result.fit)}"
    if any(math.isfinite(one.std_error) for one in result.derived):
        errors += "; those of derived quantities follow by the delta method"
    yield f"{errors}."
    yield f"The {percent(result.spec.level)} confidence intervals are {_intervals_text(result)}."


def _errors_text(fit: Fit) -> str:
    model = fit.model
    if model.has_robust_errors:
        return f"are heteroscedasticity-consistent ({model.covariance.upper()})"
    if fit.frame.known_sigmas:
        return "follow from the known standard deviations, without rescaling by the residuals"
    if model.by_likelihood:
        return "come from the observed information"
    if model.is_linear:
        return "come from the residual variance"
    return "are asymptotic, and come from the Jacobian and the residual variance"


def _intervals_text(result: FitResult) -> str:
    fit = result.fit
    if result.spec.intervals == "profile":
        return f"profile likelihood intervals, by the {'F' if fit.model.refers_to_t else 'χ²'} test"
    if result.spec.intervals == "bootstrap":
        kind = "bias-corrected percentiles" if draws_counts(fit) else "percentiles"
        return (
            f"{kind} of {RESAMPLES:,} bootstrap refits ({_resampling_text(fit)}, "
            f"seed {result.spec.seed})"
        )
    text = f"Wald intervals, from the {'t' if fit.model.refers_to_t else 'normal'} distribution"
    if positive := sorted(fit.frame.ungrouped.statement.positive - set(result.spec.fix)):
        text += f", and were transformed to stay positive for {joined(positive)}"
    return text


def _resampling_text(fit: Fit) -> str:
    if draws_counts(fit):
        return "counts drawn from the fit"
    if not keeps_x(fit):
        return "rows resampled"
    if fit.model.has_robust_errors:
        return "residuals with random signs"
    if fit.frame.known_sigmas:
        return "noise drawn from the known standard deviations"
    return "residuals resampled"
