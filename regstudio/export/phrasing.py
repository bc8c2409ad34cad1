"""How a result is put into words, for the terminal and the window alike."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, compress

from regstudio.feedback.digits import (
    UNDEFINED,
    following,
    p_value_text,
    short,
    significant,
    without_rounding_error,
)
from regstudio.feedback.wording import counted, listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.group_result import GroupResult
from regstudio.fitting.inference.estimability import undetermined_parameters
from regstudio.fitting.inference.estimates import Estimate
from regstudio.fitting.inference.nested import NestedTest
from regstudio.fitting.request.penalty import ELASTIC_NET
from regstudio.fitting.result import FitResult, names_in_result
from regstudio.optimizers.loop import Status

STATUS_WORDS = {
    Status.RUNNING: "Running",
    Status.CONVERGED: "Converged",
    Status.TRAINED: "Trained",
    Status.MAX_STEPS: "Not converged",
    Status.CANCELLED: "Stopped",
    Status.DIVERGED: "Diverged",
    Status.STALLED: "Stalled",
    Status.NO_OPTIMUM: "No optimum",
    Status.FAILED: "Not fitted",
}
"""The words that the user sees for each way in which a run can end."""


def method_text(fit: Fit) -> str:
    """Say what a fit optimized, and with which optimizer."""
    goal = "Maximum likelihood" if fit.model.by_likelihood else "Least squares"
    if fit.model.has_x_errors:
        goal = "Orthogonal distance regression"
    if fit.model.is_penalized:
        goal = f"Penalized {goal.lower()}"
    if fit.family.is_regression and not fit.family.reduces_to_squares:
        goal = f"{fit.family.title}, {goal.lower()}"
        if not fit.model.has_likelihood:
            goal += " (MSE)"
    if not fit.model.optimizer.iterative:
        return f"{goal}, in {fit.model.optimizer.title}"
    return f"{goal}, by {fit.model.optimizer.title}"


def sample_text(result: FitResult) -> str:
    """Describe a result's rows, groups, weights and penalty, and any unusual inference."""
    fit = result.fit
    parts = [counted(result.rows, "row")]
    if fit.frame.is_summarized:
        parts = [f"{counted(result.rows, 'value')}, from their means and SDs"]
    if fit.family.is_censored:
        parts.append(f"{result.statistics['censored_rows']:,} censored")
    if result.by:
        sharing = f"{listed(result.spec.shared)} shared" if result.spec.shared else "each apart"
        parts += [f"by {result.by.label}", sharing]
    parts += _noise_texts(fit)
    if result.spec.outliers:
        parts.append(f"{counted(len(result.outliers), 'outlier')} removed by ROUT")
    return ", ".join([*parts, *_inference_parts(result)])


def _inference_parts(result: FitResult) -> Iterator[str]:
    """Name a result's penalty, or else any unusual errors or intervals."""
    fit = result.fit
    if fit.model.is_penalized:
        yield penalty_text(result)
    elif fit.model.has_robust_errors:
        yield f"{fit.model.covariance.upper().replace('HC0', 'sandwich')} errors"
    if fit.spec.intervals != "wald":
        yield f"{fit.spec.intervals} intervals"


def _noise_texts(fit: Fit) -> list[str]:
    """Describe the weights, the errors in X and the spread, where there are any."""
    parts = []
    if weighting := fit.frame.weighting:
        kind = "trials" if weighting.are_trials else "weights"
        if weighting.known:
            kind = "known σ"
        parts.append(f"{kind} = {weighting.quantity.label}")
    if errors := fit.frame.x_errors:
        parts += [f"σ of {name} = {sd.label}" for name, sd in errors.quantities.items()]
    if spread := fit.frame.spread:
        parts.append(f"spread = {spread.text(fit.model.noise_names)}")
    return parts


def penalty_text(result: FitResult) -> str:
    """Name a result's penalty and its λ, and say how that was chosen."""
    model = result.fit.model
    name = str(result.spec.penalty).replace("-", " ")
    if result.spec.penalty == ELASTIC_NET:
        name += f" (ρ = {model.l1_ratio:g})"
    if result.strength is None:
        return f"{name} with each group's λ by cross-validation"
    chosen = model.cross_validation
    how = f"by {chosen.folds}-fold cross-validation" if chosen else "as given"
    return f"{name} with λ = {short(result.strength, 6)} {how}"


def status_text(fit: Fit) -> str:
    """Say how a run ended, with its number of steps where that is of interest."""
    if fit.converged and not fit.model.is_watched and not fit.closed_form:
        return STATUS_WORDS[fit.status]
    if not fit.model.optimizer.iterative or fit.status is Status.NO_OPTIMUM:
        return "Solved" if fit.converged else STATUS_WORDS[fit.status]
    joint = "in" if fit.converged else "after"
    return f"{STATUS_WORDS[fit.status]} {joint} {counted(fit.steps, 'step')}"


def statistic_letter(fit: Fit) -> str:
    """Return the letter of the parameters' test statistic, t or z."""
    return "t" if fit.model.refers_to_t else "z"


def estimate_text(parameter: Estimate) -> str:
    """Format an estimate, with ± its standard error if it has one."""
    value = without_rounding_error(parameter.estimate, parameter.std_error)
    text = following(value, parameter.std_error)
    if math.isfinite(parameter.std_error):
        text += f" ± {significant(parameter.std_error, 2)}"
    return text


def interval_text(parameter: Estimate, digits: int = 2) -> str:
    """Format a parameter's confidence interval as "low to high"."""
    ends = [
        following(end, parameter.std_error, digits) for end in (parameter.ci_low, parameter.ci_high)
    ]
    return UNDEFINED if UNDEFINED in ends else " to ".join(ends)


def outcome_text(result: FitResult) -> str:
    """Say how a whole result ended, and whether a note puts a converged one in doubt."""
    screening = result.screening
    if screening and screening.is_screen and result.whole and screening.flagged:
        return f"{counted(len(result.groups), 'group')}: {screening.tally}"
    ending = _ending_text(result)
    return f"{ending}, with doubts" if result.converged and result.is_doubtful else ending


def group_status_text(group: GroupResult) -> str:
    """Say in a word how one group's run ended, and whether a note puts it in doubt."""
    is_doubtful = group.status.is_success and group.doubt_codes
    return "Doubtful" if is_doubtful else STATUS_WORDS[group.status]


def _ending_text(result: FitResult) -> str:
    """Return the status of a result's run, or how many separate groups converged."""
    if result.whole is None:
        return status_text(result.fit)
    count = sum(group.status.is_success for group in result.groups)
    verb = "Solved" if result.fit.closed_form and not result.fit.model.is_watched else "Converged"
    if result.fit.frame.network:
        verb = STATUS_WORDS[Status.TRAINED]
    groups = counted(len(result.groups), "group")
    if result.converged:
        return f"{verb} in {groups}"
    return f"{verb} in {count} of {groups}"


def nested_text(test: NestedTest) -> str:
    """Format a test of nested models as its statistic, degrees of freedom and p-value."""
    if math.isnan(test.p_value):
        return UNDEFINED
    degrees = f"F({test.df}, {test.residual_df:.10g})" if test.test == "F" else f"χ²({test.df})"
    p_value = p_value_text(test.p_value)
    if not p_value.startswith("<"):
        p_value = f"= {p_value}"
    return f"{degrees} = {significant(test.statistic, 3)}, p {p_value}"


def difference_text(name: str, test: NestedTest, level: float) -> str:
    """Say whether a parameter differs between groups, by a test at a confidence level."""
    return _answered(f"Does {name} differ?", test, level)


def lack_of_fit_text(statistics: Mapping[str, float], level: float) -> str:
    """Say whether a fit misses the means of its replicates, or nothing if that was not tested."""
    keys = ("lack_of_fit_df", "pure_error_df", "lack_of_fit_f", "lack_of_fit_p_value")
    if keys[0] not in statistics:
        return ""
    df, *others = (statistics[key] for key in keys)
    return _answered("Lack of fit?", NestedTest("F", int(df), *others), level)


def outliers_text(result: FitResult) -> str:
    """Name every row that was removed as an outlier, or nothing if none was."""
    rows = ", ".join(str(row + 1) for row in result.outliers.tolist())
    return f"Rows of the data that ROUT removed as outliers: {rows}." if rows else ""


def undetermined_names(fits: Iterable[Fit]) -> str:
    """List the parameters that the data leave open, each quoted so that it is safe in code."""
    names = (compress(names_in_result(fit), undetermined_parameters(fit)) for fit in fits)
    return listed([*map(repr, chain.from_iterable(names))])


def undetermined_text(result: FitResult) -> str:
    """Warn that an exported function also answers where `predict` declines to, if it does."""
    if not (names := undetermined_names(result.fits)):
        return ""
    return (
        f"The data do not determine {names}. For a row that depends on that, regstudio predicts "
        "nothing, but the exported model gives an arbitrary number."
    )


def _answered(question: str, test: NestedTest, level: float) -> str:
    if math.isnan(test.p_value):
        verdict = ""
    elif test.p_value < 1 - level:
        verdict = "Yes: "
    else:
        verdict = "No sign of it: "
    return f"{question} {verdict}{nested_text(test)}"
