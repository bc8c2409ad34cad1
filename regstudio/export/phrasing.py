"""How a result is put into words, for the terminal and the window alike."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.tree import Name, Node, Number, Operation, Parameter, label_of, rewrite
from regstudio.feedback.digits import (
    NEAR_ZERO,
    UNDEFINED,
    following,
    p_value_text,
    short,
    significant,
    without_rounding_error,
)
from regstudio.feedback.wording import counted, listed
from regstudio.fitting.diagnosis.severity import is_doubt
from regstudio.fitting.fit import Fit
from regstudio.fitting.group_result import GroupResult
from regstudio.fitting.inference.estimates import Estimate
from regstudio.fitting.inference.nested import NestedTest
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.request.penalty import ELASTIC_NET
from regstudio.fitting.result import FitResult
from regstudio.models.density import LOG_LIKELIHOOD
from regstudio.models.design_matrix import INTERCEPT
from regstudio.models.grouped import in_group
from regstudio.models.predictors.network import Architecture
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

STATISTICS = {
    "deviance": ("Deviance", "Twice the log-likelihood lost against a fit through every row."),
    "accuracy": ("Accuracy", "The share of the rows whose own class is the most probable one."),
    "log_loss": ("Log loss", "The mean of −log p, where p is the probability of a row's class."),
    "mse": ("MSE", "Mean squared error: the residual sum of squares divided by N."),
    "r_squared": ("R²", "The share of the variation in Y that the model explains."),
    "log_likelihood": (
        "Log-likelihood",
        "With its constants. Higher is better.",
    ),
    "aic": ("AIC", "Fit against size, for models of the same rows. Lower is better."),
    "strength": ("λ", "The strength of the penalty."),
    "effective_df": (
        "Effective df",
        "How many free coefficients the shrunken ones are worth. The AIC counts these.",
    ),
    "chi_squared": ("χ²", "The sum of the squared residuals, each in units of its σ."),
    "reduced_chi_squared": ("Reduced χ²", "χ² per degree of freedom: near 1 if all is well."),
    "chi_squared_p_value": ("p of χ²", "How often a right model, with these σ, fits this badly."),
    "adjusted_r_squared": ("Adjusted R²", "R² with a penalty for each parameter."),
    "residual_sd": ("Residual SD", "The typical size of a residual: √(RSS / residual df)."),
    "rss": ("RSS", "The residual sum of squares."),
    "residual_df": ("Residual df", "The observations less the coefficients."),
    "f_statistic": ("F", "Tests all the terms together against a model with none."),
    "f_p_value": ("p of F", "How often F would be this large if no term mattered."),
    "lack_of_fit_f": (
        "Lack-of-fit F",
        "How far the replicates' means lie from the fit, against their own scatter.",
    ),
    "lack_of_fit_df": ("Lack-of-fit df", "The sets of replicates less the coefficients."),
    "pure_error_df": ("Pure error df", "The observations less the sets of replicates."),
    "lack_of_fit_p_value": (
        "p of lack of fit",
        "How often a right model misses the replicates' means by this much.",
    ),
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
    "censored_rows": ("Censored rows", "The rows that are known only to lie between limits."),
    "dispersion": (
        "Dispersion",
        "The variance of the counts over what the noise allows: near 1 if it suits.",
    ),
    "aicc": ("AICc", "AIC corrected for a small number of rows."),
    "bic": ("BIC", "Like AIC, with a heavier penalty for each parameter."),
    "test_n": ("Test rows", "The rows of the test file that were scored. None of them is fitted."),
    "test_mse": ("Test MSE", "The mean squared error on the test file, without weights."),
    "test_r_squared": ("Test R²", "R² on the test file. Below 0, its own mean would do better."),
    "test_weighted_mse": ("Test weighted MSE", "The MSE on the test file, with its own weights."),
    "test_log_loss": ("Test log loss", "Minus the mean log-likelihood of the test file's rows."),
    "test_accuracy": ("Test accuracy", "The share of the test rows whose class is the likeliest."),
    "test_auc": ("Test AUC", "The AUC on the test file."),
}
"""The label and the meaning of each statistic, in the order of display."""
DIGITS_ON_THE_WAY = 5
"""The digits of a coefficient that is not yet, or never became, the estimate."""
ROUNDING_SHARE = 1e-14
"""The share of the largest term below which another is only rounding error."""


def statistic_label(fit: Fit, key: str) -> str:
    """Return a statistic's label, marked as weighted where the weights change its meaning."""
    label = STATISTICS[key][0]
    if fit.frame.weighting and key in ("mse", "rss", "residual_sd"):
        return f"{label} (weighted)"
    return label


def statistic_text(key: str, value: float) -> str:
    """Format a statistic's value with the digits that suit its kind."""
    if math.isnan(value):
        return UNDEFINED
    if key.endswith("p_value"):
        return p_value_text(value)
    if key.endswith(("_df", "_rows", "_n")):
        return f"{round(value, 2):,}".removesuffix(".0")
    if key == "strength":
        return short(value, 6)
    if key.endswith("r_squared"):
        value = without_rounding_error(value, 1)
    if key.endswith("r_squared") and 0.999 < value < 1 - 1e-12:
        return following(value, 1 - value)  # enough digits to tell it from 1
    is_on_log_scale = key in ("log_likelihood", "aic", "aicc", "bic", "deviance", "null_deviance")
    if is_on_log_scale and abs(value) < 1e9:
        return f"{value:.2f}".replace("-", "−")  # only their differences mean anything
    return significant(value)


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
        kind = "known σ" if weighting.known else "trials" if weighting.are_trials else "weights"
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
    ending = _ending_text(result)
    return f"{ending}, with doubts" if result.converged and result.is_doubtful else ending


def group_status_text(group: GroupResult) -> str:
    """Say in a word how one group fared."""
    notes = group.summary.notes if group.summary else []
    is_doubtful = group.status.is_success and any(map(is_doubt, notes))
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


def _answered(question: str, test: NestedTest, level: float) -> str:
    if math.isnan(test.p_value):
        verdict = ""
    elif test.p_value < 1 - level:
        verdict = "Yes: "
    else:
        verdict = "No sign of it: "
    return f"{question} {verdict}{nested_text(test)}"


def equations(result: FitResult, most: int = 24) -> list[str]:
    """Return the fitted equation of each group, up to `most`, and then a count of the rest."""
    lines = (line for fit in result.fits for line in equations_at(fit, fit.path[-1]))
    count = sum(bool(group.rows) for group in result.groups)
    noun = "more group"
    if result.fit.frame.has_terms and (scored := result.fit.frame.scored_classes):
        count = max(count, 1) * len(scored)
        noun = "more equation"
    shown = list(islice(lines, most))
    if count > most:
        shown.append(f"and {counted(count - most, noun)}")
    return shown


def equations_at(fit: Fit, parameters: Floats) -> Iterator[str]:
    """Yield a fit's equation with these values of the parameters, once for each group or class.

    Each coefficient has the digits needed to reproduce the fit when all are rounded, which can be
    many more than its standard error suggests. In mid-run there is no fit to reproduce.
    """
    linearization = fit.linearization
    frame = fit.frame
    noise = math.sqrt(fit.least_rss / len(fit.frame)) if fit.model.by_squares else 1.0
    if linearization.is_perfect or fit.status is Status.NO_OPTIMUM:
        noise *= 0.0  # a product, so that an undefined noise stays undefined
    has_estimates = fit.status not in (Status.RUNNING, Status.DIVERGED)
    is_the_fit = has_estimates and np.array_equal(parameters, fit.path[-1], equal_nan=True)
    if is_the_fit:
        parameters = cleaned_of_rounding(fit)
    places = dict(zip(frame.coefficient_names, range(len(parameters)), strict=False))

    def numbers_of(keys: Mapping[str, str]) -> dict[str, tuple[bool, str]]:
        """Format only the parameters of one equation, since a joint fit may have thousands."""
        numbers = {}
        for name, key in keys.items():
            value = float(parameters[places[key]]) if key in places else math.nan
            if not math.isnan(value):
                size = float(linearization.sizes[places[key]])
                tolerance = noise / size if size else 0.0
                text = following(abs(value), tolerance, at_least=3)
                if not is_the_fit:
                    text = min(text, short(abs(value), DIGITS_ON_THE_WAY), key=len)
                numbers[name] = (value < 0, text)
        return numbers

    if frame.sharing:
        for level in frame.sharing.groups.levels:
            own = {name: frame.sharing.name_of(name, level) for name in frame.sharing.parameters}
            yield f"{level}: {_equation(fit.model, numbers_of(own))}"
        return
    prefix = f"{frame.within.label}: " if frame.within else ""
    if frame.scored_classes and frame.has_terms:
        yield from (prefix + line for line in _class_equations(frame, numbers_of))
    else:
        yield prefix + _equation(fit.model, numbers_of({name: name for name in places}))


def _class_equations(
    frame: ModelFrame, numbers_of: Callable[[Mapping[str, str]], dict[str, tuple[bool, str]]]
) -> Iterator[str]:
    """Yield each class's score, which is its log-odds against a first class that has none."""
    first, *_ = frame.classes or ()
    for label in frame.scored_classes:
        own = {name: in_group(name, label) for name in frame.matrix.design.names}
        left = f"score({label})" if first in frame.scored_classes else f"log P({label})/P({first})"
        yield f"{left} = {_summed(numbers_of(own))}"


def cleaned_of_rounding(fit: Fit) -> Floats:
    """Return a fit's parameters, with 0 for each term that is only rounding error.

    That is what becomes of the intercept of centered data, or of a line through the origin.
    """
    theta = np.array(fit.path[-1])
    if fit.frame.has_terms and fit.converged:
        sizes = fit.linearization.sizes[: len(fit.frame.coefficient_names)]
        terms = np.abs(np.nan_to_num(theta[: len(sizes)] * sizes))
        is_rounding = (terms > 0) & (terms < ROUNDING_SHARE * terms.max(initial=0))
        is_rounding &= np.abs(theta[: len(sizes)]) < NEAR_ZERO
        theta[is_rounding.nonzero()] = 0.0
    return theta


def _equation(model: Model, numbers: dict[str, tuple[bool, str]]) -> str:
    """Write one equation, given whether each parameter is negative and the text of its size."""
    if distribution := model.family.distribution:
        values = []
        for name, (negative, number) in numbers.items():
            sign = "−" if negative else ""
            values.append(f"{name} = {sign}{number}")
        name = distribution.call.partition("(")[0]
        return f"{model.frame.response.label} ~ {name}({', '.join(values)})"
    if model.frame.network:
        return _network_equations(model, model.frame.network.architecture, numbers)
    statement = model.frame.ungrouped.statement
    steps = "".join(f"{name.name} = {_filled(tree, numbers)}; " for name, tree in statement.steps)
    expression = statement.after_steps
    right = _filled(expression, numbers) if expression else _summed(numbers)
    for offset in statement.offsets:
        right += f" + {_filled(offset, {})}".replace("+ −", "− ")
    left = model.linked_outcome if model.family.has_mean else LOG_LIKELIHOOD
    return f"{steps}{left} = {right}"


def _network_equations(
    model: Model, architecture: Architecture, numbers: dict[str, tuple[bool, str]]
) -> str:
    """Write the outputs of a network, and then the hidden units that they are made of."""
    sums = {}
    for unit, sources, names in architecture.each_unit():
        own = [numbers.get(name, (False, UNDEFINED)) for name in names]
        sums[unit] = _summed(dict(zip([INTERCEPT, *sources], own, strict=True)))
    lefts = [f"score({label})" for label in architecture.classes] or [model.linked_outcome]
    pairs = zip(lefts, architecture.units[-1], strict=True)
    outputs = [f"{left} = {sums.pop(unit)}" for left, unit in pairs]
    activation = architecture.network.activation
    hidden = [f"{unit} = {activation}({text})" for unit, text in sums.items()]
    return f"{'; '.join(outputs)}, where {'; '.join(hidden)}"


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
            case Parameter(name) if name in numbers:
                negative, number = numbers[name]
                return Operation("-", (Name(number),)) if negative else Name(number)
            case Number(math.pi):
                return Name("π")
            case Operation("-", (Operation("-", (inner,)),)):
                return inner
        return node

    text = label_of(rewrite(tree, fill)).replace("+ -", "- ").replace("- -", "+ ")
    return re.sub(r"(?:^|(?<=[ (]))-", "−", text.replace("*", "·").replace(" - ", " − "))
