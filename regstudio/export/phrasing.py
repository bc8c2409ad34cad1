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
    weighted = fit.sample.weighting and key in ("mse", "rss", "residual_sd")
    return STATISTICS[key][0] + " (weighted)" * bool(weighted)


def statistic_text(key: str, value: float) -> str:
    if math.isnan(value):
        return UNDEFINED
    if key.endswith("p_value"):
        return p_value_text(value)
    if key.endswith("_df"):
        return f"{value:,}"
    if key.endswith("r_squared") and 0.999 < value < 1 - 1e-12:
        return following(value, 1 - value)
    if (
        key in ("log_likelihood", "aic", "aicc", "bic", "deviance", "null_deviance")
        and abs(value) < 1e12
    ):
        return f"{value:.2f}".replace("-", "−")  # only their differences mean anything
    return significant(value)


def method_text(fit: Fit) -> str:
    goal = "Maximum likelihood" if fit.spec.by_likelihood else "Least squares"
    if fit.sample.family is not GAUSSIAN:
        goal = f"{fit.sample.family.title}, {goal.lower()}" + " (MSE)" * fit.spec.has_uneven_noise
    if not fit.spec.optimizer.iterative:
        return f"{goal}, in {fit.spec.optimizer.title}"
    return f"{goal}, by {fit.spec.optimizer.title}"


def sample_text(summary: Summary) -> str:
    fit, parts = summary.fit, [counted(summary.rows, "row")]
    if summary.by:
        sharing = f"{listed(summary.spec.shared)} shared" if summary.spec.shared else "each apart"
        parts += [f"by {summary.by.label}", sharing]
    if weighting := fit.sample.weighting:
        parts.append(f"{'known σ' if weighting.known else 'weights'} = {weighting.quantity.label}")
    if fit.spec.is_robust:
        parts.append(f"{fit.spec.errors.upper().replace('HC0', 'sandwich')} errors")
    if fit.spec.intervals != "wald":
        parts.append(f"{fit.spec.intervals} intervals")
    return ", ".join(parts)


def status_text(fit: Fit) -> str:
    if fit.converged and not fit.spec.is_watched and not fit.linear:
        return STATUS_WORDS[fit.status]
    if not fit.spec.optimizer.iterative or fit.status is Status.NO_OPTIMUM:
        return "Solved" if fit.converged else STATUS_WORDS[fit.status]
    joint = "in" if fit.converged else "after"
    return f"{STATUS_WORDS[fit.status]} {joint} {counted(fit.steps, 'step')}"


def statistic_letter(fit: Fit) -> str:
    return "t" if fit.spec.is_gaussian and fit.problem.noise(fit.point) is None else "z"


def estimate_text(parameter: Parameter) -> str:
    error = f" ± {significant(parameter.std_error, 2)}" * math.isfinite(parameter.std_error)
    return following(parameter.estimate, parameter.std_error) + error


def interval_text(parameter: Parameter, digits: int = 2) -> str:
    ends = [
        following(end, parameter.std_error, digits) for end in (parameter.ci_low, parameter.ci_high)
    ]
    return UNDEFINED if UNDEFINED in ends else " to ".join(ends)


def outcome_text(summary: Summary) -> str:
    """`status_text` for a whole result."""
    if summary.whole is None:
        return status_text(summary.fit)
    count = sum(group.status is Status.CONVERGED for group in summary.groups)
    verb = "Solved" if summary.fit.linear and not summary.spec.is_watched else "Converged"
    share = f"{count} of " * (not summary.converged)
    return f"{verb} in {share}{counted(len(summary.groups), 'group')}"


def nested_text(test: NestedTest) -> str:
    if math.isnan(test.p_value):
        return UNDEFINED
    degrees = f"F({test.df}, {test.residual_df:.10g})" if test.test == "F" else f"χ²({test.df})"
    p_value = p_value_text(test.p_value)
    return f"{degrees} = {significant(test.statistic, 3)}, p {'= ' * (p_value[0] != '<')}{p_value}"


def difference_text(name: str, test: NestedTest, level: float) -> str:
    verdict = (
        ""
        if math.isnan(test.p_value)
        else "Yes: "
        if test.p_value < 1 - level
        else "No sign of it: "
    )
    return f"Does {name} differ? {verdict}{nested_text(test)}"


def equations(summary: Summary, most: int = 24) -> list[str]:
    """One for each group."""
    lines = (line for fit in summary.fits for line in equations_at(fit, fit.path[-1]))
    count = sum(bool(group.rows) for group in summary.groups)
    return [*islice(lines, most), *[f"and {counted(count - most, 'more group')}"] * (count > most)]


def equations_at(fit: Fit, parameters: Floats) -> Iterator[str]:
    """Each coefficient has the digits needed to reproduce the fit when all are rounded, which
    can be many more than its standard error suggests."""
    tangent, sample = fit.tangent, fit.sample
    noise = math.sqrt(tangent.rss / len(fit.sample)) if fit.spec.by_squares else 1.0
    noise *= not tangent.is_perfect and fit.status is not Status.NO_OPTIMUM
    numbers = {
        name: (value < 0, following(abs(value), noise / size if size else 0.0, at_least=3))
        for name, value, size in zip(
            fit.sample.parameters, parameters.tolist(), tangent.sizes.tolist(), strict=False
        )
        if not math.isnan(value)
    }
    if sample.sharing and sample.single:
        for level in sample.sharing.groups.levels:
            own = {name: sample.sharing.name_of(name, level) for name in sample.sharing.parameters}
            shown = {name: numbers[key] for name, key in own.items() if key in numbers}
            yield f"{level}: {_equation(sample.single, shown)}"
    else:
        yield (f"{sample.within.label}: " if sample.within else "") + _equation(sample, numbers)


def _equation(sample: Sample, numbers: dict[str, tuple[bool, str]]) -> str:
    model = sample.model
    if distribution := sample.distribution:
        values = [f"{name} = {'−' * minus}{number}" for name, (minus, number) in numbers.items()]
        name = distribution.call.partition("(")[0]
        return f"{sample.response.label} ~ {name}({', '.join(values)})"
    right = _filled(model.tree, numbers) if isinstance(model, Equation) else _summed(numbers)
    return f"{LOG_LIKELIHOOD if isinstance(model, Density) else sample.linked_outcome} = {right}"


def _summed(numbers: dict[str, tuple[bool, str]]) -> str:
    text = ""
    for name, (negative, number) in numbers.items():
        sign = (" − " if text else "−") if negative else (" + " if text else "")
        factor = f"({name})" if " + " in name or " - " in name else name
        text += sign + number + f"·{factor}" * (name != INTERCEPT)
    return text


def _filled(tree: Node, numbers: dict[str, tuple[bool, str]]) -> str:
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
