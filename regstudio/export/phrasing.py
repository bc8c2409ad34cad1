"""How a result is put into words, for the terminal and the window alike."""

import math
import re
from collections.abc import Iterator
from itertools import islice

from regstudio.compute.arrays import Floats
from regstudio.expressions.tree import Name, Node, Number, Operation, label_of, rewrite
from regstudio.expressions.tree import Parameter as Symbol
from regstudio.feedback.digits import UNDEFINED, following, p_value_text, significant
from regstudio.feedback.wording import counted, listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.nested import NestedTest
from regstudio.fitting.inference.parameters import Parameter
from regstudio.fitting.run import Status
from regstudio.fitting.sample import Sample
from regstudio.fitting.summary import Summary
from regstudio.models.density import LOG_LIKELIHOOD, Density
from regstudio.models.design_matrix import INTERCEPT
from regstudio.models.equation import Equation
from regstudio.models.families import GAUSSIAN

STATUS_WORDS = {
    Status.CONVERGED: "Converged",
    Status.MAX_STEPS: "Not converged",
    Status.CANCELLED: "Stopped",
    Status.DIVERGED: "Diverged",
    Status.STALLED: "Stalled",
    Status.NO_OPTIMUM: "No optimum",
    Status.FAILED: "Not fitted",
}
"""The words that the user sees for each way in which a run can end."""

STATISTICS = {
    "deviance": ("Deviance", "Twice the log-likelihood lost against a fit through every row."),
    "mse": ("MSE", "Mean squared error: the residual sum of squares divided by N."),
    "r_squared": ("R²", "The share of the variation in Y that the model explains."),
    "log_likelihood": (
        "Log-likelihood",
        "With its constants. Higher is better.",
    ),
    "aic": ("AIC", "Fit against size, for models of the same rows. Lower is better."),
    "chi_squared": ("χ²", "The sum of the squared residuals, each in units of its σ."),
    "reduced_chi_squared": ("Reduced χ²", "χ² per degree of freedom: near 1 if all is well."),
    "chi_squared_p_value": ("p of χ²", "How often a right model, with these σ, fits this badly."),
    "adjusted_r_squared": ("Adjusted R²", "R² with a penalty for each parameter."),
    "residual_sd": ("Residual SD", "The typical size of a residual: √(RSS / residual df)."),
    "rss": ("RSS", "The residual sum of squares."),
    "residual_df": ("Residual df", "The observations less the coefficients."),
    "f_statistic": ("F", "Tests all the terms together against a model with none."),
    "f_p_value": ("p of F", "How often F would be this large if no term mattered."),
    "null_deviance": ("Null deviance", "The deviance of a model with no terms."),
    "lr_statistic": (
        "Likelihood ratio χ²",
        "Tests all the terms together: the deviance they save.",
    ),
    "lr_p_value": (
        "p of likelihood ratio",
        "How often it would be this large if no term mattered.",
    ),
    "auc": ("AUC", "How often an event gets a higher probability than a row that is none."),
    "dispersion": (
        "Dispersion",
        "The variance of the counts over the Poisson's: near 1 if it suits.",
    ),
    "aicc": ("AICc", "AIC corrected for a small number of rows."),
    "bic": ("BIC", "Like AIC, with a heavier penalty for each parameter."),
}
"""The label and the meaning of each statistic, in the order of display."""


def statistic_label(fit: Fit, key: str) -> str:
    """Return a statistic's label, marked as weighted where the weights change its meaning."""
    label = STATISTICS[key][0]
    if fit.sample.weighting and key in ("mse", "rss", "residual_sd"):
        return f"{label} (weighted)"
    return label


def statistic_text(key: str, value: float) -> str:
    """Format a statistic's value with the digits that suit its kind."""
    if math.isnan(value):
        return UNDEFINED
    if key.endswith("p_value"):
        return p_value_text(value)
    if key.endswith("_df"):
        return f"{value:,}"
    if key.endswith("r_squared") and 0.999 < value < 1 - 1e-12:
        return following(value, 1 - value)  # enough digits to tell it from 1
    is_on_log_scale = key in ("log_likelihood", "aic", "aicc", "bic", "deviance", "null_deviance")
    if is_on_log_scale and abs(value) < 1e12:
        return f"{value:.2f}".replace("-", "−")  # only their differences mean anything
    return significant(value)


def method_text(fit: Fit) -> str:
    """Say what a fit optimized, and with which optimizer."""
    goal = "Maximum likelihood" if fit.spec.by_likelihood else "Least squares"
    if fit.sample.family is not GAUSSIAN:
        goal = f"{fit.sample.family.title}, {goal.lower()}"
        if fit.spec.has_uneven_noise:
            goal += " (MSE)"
    if not fit.spec.optimizer.iterative:
        return f"{goal}, in {fit.spec.optimizer.title}"
    return f"{goal}, by {fit.spec.optimizer.title}"


def sample_text(summary: Summary) -> str:
    """Describe a result's rows, groups and weights, and any unusual errors or intervals."""
    fit = summary.fit
    parts = [counted(summary.rows, "row")]
    if summary.by:
        sharing = f"{listed(summary.spec.shared)} shared" if summary.spec.shared else "each apart"
        parts += [f"by {summary.by.label}", sharing]
    if weighting := fit.sample.weighting:
        kind = "known σ" if weighting.known else "weights"
        parts.append(f"{kind} = {weighting.quantity.label}")
    if fit.spec.is_robust:
        parts.append(f"{fit.spec.errors.upper().replace('HC0', 'sandwich')} errors")
    if fit.spec.intervals != "wald":
        parts.append(f"{fit.spec.intervals} intervals")
    return ", ".join(parts)


def status_text(fit: Fit) -> str:
    """Say how a run ended, with its number of steps where that is of interest."""
    if fit.converged and not fit.spec.is_watched and not fit.linear:
        return STATUS_WORDS[fit.status]
    if not fit.spec.optimizer.iterative or fit.status is Status.NO_OPTIMUM:
        return "Solved" if fit.converged else STATUS_WORDS[fit.status]
    joint = "in" if fit.converged else "after"
    return f"{STATUS_WORDS[fit.status]} {joint} {counted(fit.steps, 'step')}"


def statistic_letter(fit: Fit) -> str:
    """Return the letter of the parameters' test statistic, t or z."""
    return "t" if fit.spec.is_gaussian and fit.problem.noise(fit.point) is None else "z"


def estimate_text(parameter: Parameter) -> str:
    """Format an estimate, with ± its standard error if it has one."""
    text = following(parameter.estimate, parameter.std_error)
    if math.isfinite(parameter.std_error):
        text += f" ± {significant(parameter.std_error, 2)}"
    return text


def interval_text(parameter: Parameter, digits: int = 2) -> str:
    """Format a parameter's confidence interval as "low to high"."""
    ends = [
        following(end, parameter.std_error, digits) for end in (parameter.ci_low, parameter.ci_high)
    ]
    return UNDEFINED if UNDEFINED in ends else " to ".join(ends)


def outcome_text(summary: Summary) -> str:
    """Say how a whole result ended: its run's status, or how many separate groups converged."""
    if summary.whole is None:
        return status_text(summary.fit)
    count = sum(group.status is Status.CONVERGED for group in summary.groups)
    verb = "Solved" if summary.fit.linear and not summary.spec.is_watched else "Converged"
    groups = counted(len(summary.groups), "group")
    if summary.converged:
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
    if math.isnan(test.p_value):
        verdict = ""
    elif test.p_value < 1 - level:
        verdict = "Yes: "
    else:
        verdict = "No sign of it: "
    return f"Does {name} differ? {verdict}{nested_text(test)}"


def equations(summary: Summary, most: int = 24) -> list[str]:
    """Return the fitted equation of each group, up to `most`, and then a count of the rest."""
    lines = (line for fit in summary.fits for line in equations_at(fit, fit.path[-1]))
    count = sum(bool(group.rows) for group in summary.groups)
    shown = list(islice(lines, most))
    if count > most:
        shown.append(f"and {counted(count - most, 'more group')}")
    return shown


def equations_at(fit: Fit, parameters: Floats) -> Iterator[str]:
    """Yield a fit's equation with these values of the parameters, once for each of its groups.

    Each coefficient has the digits needed to reproduce the fit when all are rounded, which can be
    many more than its standard error suggests.
    """
    tangent = fit.tangent
    sample = fit.sample
    noise = math.sqrt(tangent.rss / len(fit.sample)) if fit.spec.by_squares else 1.0
    if tangent.is_perfect or fit.status is Status.NO_OPTIMUM:
        noise *= 0.0  # a product, so that an undefined noise stays undefined
    numbers = {}
    triples = zip(sample.parameters, parameters.tolist(), tangent.sizes.tolist(), strict=False)
    for name, value, size in triples:
        if not math.isnan(value):
            tolerance = noise / size if size else 0.0
            numbers[name] = (value < 0, following(abs(value), tolerance, at_least=3))
    if sample.sharing and sample.single:
        for level in sample.sharing.groups.levels:
            own = {name: sample.sharing.name_of(name, level) for name in sample.sharing.parameters}
            shown = {name: numbers[key] for name, key in own.items() if key in numbers}
            yield f"{level}: {_equation(sample.single, shown)}"
    else:
        prefix = f"{sample.within.label}: " if sample.within else ""
        yield prefix + _equation(sample, numbers)


def _equation(sample: Sample, numbers: dict[str, tuple[bool, str]]) -> str:
    """Write one equation, given whether each parameter is negative and the text of its size."""
    model = sample.model
    if distribution := sample.distribution:
        values = []
        for name, (negative, number) in numbers.items():
            sign = "−" if negative else ""
            values.append(f"{name} = {sign}{number}")
        name = distribution.call.partition("(")[0]
        return f"{sample.response.label} ~ {name}({', '.join(values)})"
    right = _filled(model.tree, numbers) if isinstance(model, Equation) else _summed(numbers)
    left = LOG_LIKELIHOOD if isinstance(model, Density) else sample.linked_outcome
    return f"{left} = {right}"


def _summed(numbers: dict[str, tuple[bool, str]]) -> str:
    """Write a model of terms as a sum, with each term after its coefficient."""
    text = ""
    for name, (negative, number) in numbers.items():
        if text:
            text += " − " if negative else " + "
        elif negative:
            text = "−"
        text += number
        if name != INTERCEPT:
            factor = f"({name})" if " + " in name or " - " in name else name
            text += f"·{factor}"
    return text


def _filled(tree: Node, numbers: dict[str, tuple[bool, str]]) -> str:
    """Write an equation's right side with numbers in place of its parameters."""

    def fill(node: Node) -> Node:
        match node:
            case Symbol(name) if name in numbers:
                negative, number = numbers[name]
                return Operation("-", (Name(number),)) if negative else Name(number)
            case Number(math.pi):
                return Name("π")
            case Operation("-", (Operation("-", (inner,)),)):
                return inner
        return node

    text = label_of(rewrite(tree, fill)).replace("+ -", "- ").replace("- -", "+ ")
    return re.sub(r"(?:^|(?<=[ (]))-", "−", text.replace("*", "·"))
