"""The formulas of the course, each with a fit's own numbers at any step of its run.

The text is LaTeX that matplotlib's mathtext can set, with a newline between lines.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.latex import latex_of
from regstudio.expressions.tree import Name, Node, Number, Parameter, rewrite
from regstudio.feedback.digits import significant
from regstudio.fitting.fit import Fit
from regstudio.fitting.model.frame import MANY_ROWS, ModelFrame
from regstudio.models.design_matrix import INTERCEPT
from regstudio.models.network import Network
from regstudio.optimizers.loop import Status

MAX_SHOWN = 3
"""The most parameters that are written out."""
LONGEST_LINE = 14
"""The most characters of a term's name that may share a line with the term before it."""


class RunStep(NamedTuple):
    """One recorded step of a fit's run."""

    fit: Fit
    place: int
    """Its index in the trace."""
    rate: float
    """The learning rate, or NaN if the optimizer takes none."""
    stable_limit: float

    @property
    def point(self) -> Floats:
        """The step, in the coordinates that the optimizer walks in."""
        return np.asarray(self.fit.latest_trace.points[self.place])

    @property
    def theta(self) -> Floats:
        """The parameters there."""
        return self.fit.theta_at(self.place)


class CourseFormula(NamedTuple):
    """A formula in symbols, and what it comes to at a step."""

    title: str
    symbols: str
    numbers: Callable[[RunStep], str] = lambda step: ""
    suits: Callable[[Fit], object] = lambda fit: True


def number(value: float, digits: int = 4) -> str:
    """Write a number to some significant digits."""
    if not math.isfinite(value):
        return "?" if math.isnan(value) else r"-\infty" if value < 0 else r"\infty"
    mantissa, _, exponent = significant(value, digits).replace("−", "-").partition("e")
    return rf"{mantissa}\times 10^{{{exponent}}}" if exponent else mantissa


def _vector(values: Iterable[float], digits: int = 3) -> str:
    texts = [number(value, digits) for value in values]
    shown = texts[:MAX_SHOWN] + [r"\ldots"] * (len(texts) > MAX_SHOWN)
    return "(" + r",\ ".join(shown) + ")"


def _coefficients(frame: ModelFrame, theta: Floats) -> dict[str, float]:
    """Return the coefficients by name. A network's are those of its output, by hidden unit."""
    if frame.network:
        architecture = frame.network.architecture
        output = theta[architecture.places[-1][0]].tolist()
        return dict(zip([INTERCEPT, *architecture.units[-2]], output, strict=True))
    return dict(zip(frame.coefficient_names, theta.tolist(), strict=False))


def _right_side(step: RunStep) -> str:
    """Write the model's right side with the step's numbers in it."""
    frame = step.fit.frame.ungrouped
    values = _coefficients(frame, step.theta)
    if step.fit.frame.joint:
        return r"\ldots"
    if expression := frame.statement.after_steps:

        def fill(node: Node) -> Node:
            if isinstance(node, Parameter) and math.isfinite(values[node.name]):
                return Number(float(f"{values[node.name]:.3g}"))
            return node

        lines = [latex_of(rewrite(expression, fill))]
        for named in frame.statement.steps:
            lines.append(f"{latex_of(named.name)} = {latex_of(rewrite(named.tree, fill))}")
        return "\n".join(lines).replace("+ -", "- ")

    text = ""
    known = [(name, value) for name, value in values.items() if not math.isnan(value)]
    for count, (name, value) in enumerate(known[:MAX_SHOWN]):
        if count > 1 or (count and len(name) > LONGEST_LINE):
            text += "\n" + r"\qquad "
        text += ("-" if value < 0 else "+" if count else "") + number(abs(value), 3)
        if name != INTERCEPT:
            text += rf"\,{latex_of(Name(name))}"
    if len(known) > MAX_SHOWN:
        return rf"{text}+\ldots"
    return "+".join([text, *map(latex_of, frame.statement.offsets)])


def _model(step: RunStep) -> str:
    link = step.fit.link
    left = "f" if link.is_identity else rf"\mathrm{{{link.name}}}\,f"
    return f"{left} = {_right_side(step)}"


def _loss_name(fit: Fit) -> str:
    return r"-\ell/N" if fit.model.by_likelihood else latex_of(Name(fit.loss.name))


def _loss(step: RunStep) -> str:
    return f"{_loss_name(step.fit)} = {number(float(step.fit.latest_trace.losses[step.place]))}"


def _shrunken(step: RunStep) -> str:
    net = step.fit.model.elastic_net
    assert net
    beta = (step.theta * net.scales)[net.scales > 0]
    return rf"\lambda = {number(net.strength, 2)}" + "\n" + rf"\beta = {_vector(beta)}"


def _log_likelihood(step: RunStep) -> str:
    if not step.fit.model.has_likelihood or len(step.fit.frame) > MANY_ROWS:
        return _loss(step)
    return rf"\ell = {number(step.fit.loss.log_likelihood(step.point), 5)}"


def _gradient_at(step: RunStep) -> Floats | None:
    """Return the gradient, unless it takes a long pass over the rows. At a minimum it is 0."""
    if step.fit.status is Status.CONVERGED and step.fit.ends_at(step.place):
        return np.zeros(len(step.point))
    is_quick = step.fit.closed_form or len(step.fit.frame) <= MANY_ROWS
    return step.fit.loss.gradient(step.point) if is_quick else None


def _gradient(step: RunStep) -> str:
    """Write the gradient in the coordinates that the optimizer walks in."""
    gradient = _gradient_at(step)
    if gradient is None:
        return _loss(step)
    name = _loss_name(step.fit)
    if step.fit.model.by_likelihood:
        name = f"({name})"
    return rf"\nabla {name} = {_vector(gradient, 2)}"


def _update(step: RunStep) -> str:
    """Write θ − α∇ for each of the first coordinates."""
    gradient = _gradient_at(step)
    if gradient is None or not math.isfinite(step.rate):
        return _loss(step)
    lines = []
    for index, (value, slope) in enumerate(zip(step.point[:MAX_SHOWN], gradient, strict=False)):
        factor = f"({number(slope, 2)})" if slope < 0 else number(slope, 2)
        change = rf"{number(step.rate, 2)}\cdot {factor}"
        lines.append(rf"\theta_{index} \leftarrow {number(value, 3)} - {change}")
    return "\n".join(lines)


def _stability(step: RunStep) -> str:
    if not (math.isfinite(step.rate) and math.isfinite(step.stable_limit)):
        return ""
    sign = "<" if step.rate < step.stable_limit else r"\geq"
    limit = number(step.stable_limit, 3)
    return rf"\alpha = {number(step.rate, 3)} {sign} 2/\lambda = {limit}" + f"\n{_loss(step)}"


def _solution(step: RunStep) -> str:
    return rf"\theta = {_vector(step.fit.best_theta, 4)}"


def _rank(step: RunStep) -> str:
    rank = step.fit.linearization.rank
    columns = len(step.fit.frame.coefficient_names)
    return rf"\mathrm{{rank}}\,X = {rank} {'<' if rank < columns else '='} {columns}"


def _probabilities(step: RunStep) -> str:
    """Write the score, and the range of the fitted probabilities."""
    fit = step.fit
    lines = [f"{'f' if fit.link.is_identity else 'z'} = {_right_side(step)}"]
    if len(fit.frame) <= MANY_ROWS:
        fitted = fit.fitted_at(step.point)
        lines.append(rf"{fitted.min():.2f} \leq f \leq {fitted.max():.2f}")
    return "\n".join(lines)


def _moments(step: RunStep) -> str:
    """Write a Gaussian's parameters beside the sample's mean, and its SD with the divisor N."""
    mean, sd = step.fit.frame.data.moments()
    fitted_mean, fitted_sd = step.theta[:2]
    return (
        rf"\mu = {number(fitted_mean, 5)} \qquad \bar{{x}} = {number(mean, 5)}"
        "\n"
        rf"\sigma = {number(fitted_sd, 5)} \qquad s_N = {number(sd, 5)}"
    )


def _both_losses(step: RunStep) -> str:
    if len(step.fit.frame) > MANY_ROWS:
        return _loss(step)
    mse = step.fit.objective.data_value(step.point) / len(step.fit.frame)
    return rf"\mathrm{{MSE}} = {number(mse)}" + f"\n{_log_likelihood(step)}"


def _joined(*parts: Callable[[RunStep], str]) -> Callable[[RunStep], str]:
    return lambda step: "\n".join(part(step) for part in parts)


def _is_a_regression(fit: Fit) -> bool:
    return fit.family.has_mean


def _is_by_squares(fit: Fit) -> bool:
    return fit.model.by_squares and not fit.model.has_x_errors


def _is_ols(fit: Fit) -> object:
    return fit.closed_form


def _has_classes(fit: Fit) -> object:
    return fit.frame.event


def _is_one_tanh_layer(fit: Fit) -> bool:
    network = fit.frame.statement
    return isinstance(network, Network) and (network.layers, network.activation) == (1, "tanh")


def _is_a_gaussian(fit: Fit) -> bool:
    distribution = fit.family.distribution
    return bool(distribution and distribution.call == "normal()" and not fit.family.is_censored)


_MSE = r"\mathrm{MSE}"
_SUM = r"\frac{1}{N}\sum"
_GRADIENT = rf"\nabla{_MSE} = -\frac{{2}}{{N}}\sum\,(y_i - f_i)\,"
FORMULAS = {
    "model": CourseFormula(
        "The fitted model", r"y \approx f(x;\,\theta)", _model, _is_a_regression
    ),
    "mse": CourseFormula(
        "The mean squared error",
        rf"{_MSE} = {_SUM}\,(y_i - f(x_i;\,\theta))^2",
        _joined(_model, _loss),
        _is_by_squares,
    ),
    "normal-equations": CourseFormula(
        "The normal equations", r"X^{\mathsf{T}}X\,\theta = X^{\mathsf{T}}Y", _solution, _is_ols
    ),
    "rank": CourseFormula(
        "The rank of X", r"Xv = 0 \ \Rightarrow\ X(\theta + v) = X\theta", _rank, _is_ols
    ),
    "bias": CourseFormula(
        "No bias", r"y = X\beta + e \ \Rightarrow\ \mathrm{E}[\theta] = \beta", suits=_is_ols
    ),
    "covariance": CourseFormula(
        "The covariance of the estimates",
        r"\mathrm{Cov}(\theta) = \sigma^2\,(X^{\mathsf{T}}X)^{-1}",
        suits=_is_ols,
    ),
    "interval": CourseFormula("A confidence interval", r"\theta_j \pm t\cdot\mathrm{SE}(\theta_j)"),
    "bias-variance": CourseFormula(
        "Bias and variance",
        r"\mathrm{test\ MSE} = \mathrm{bias}^2 + \mathrm{variance} + \sigma^2",
        suits=_is_by_squares,
    ),
    "gradient": CourseFormula(
        "The gradient of the MSE",
        _GRADIENT + r"\frac{\partial f_i}{\partial\theta}",
        _joined(_model, _gradient),
        _is_by_squares,
    ),
    "update": CourseFormula(
        "A step of descent", r"\theta \leftarrow \theta - \alpha\,\nabla L", _update
    ),
    "stability": CourseFormula(
        "The stable rate", r"\mathrm{stable\ while}\ \ \alpha < 2/\lambda", _stability
    ),
    "newton": CourseFormula(
        "Descent and Newton's method",
        r"\mathrm{descent{:}}\ \ \theta \leftarrow \theta - \alpha\,\nabla L"
        "\n"
        r"\mathrm{Newton{:}}\ \ \theta \leftarrow \theta - H^{-1}\nabla L",
    ),
    "minimum": CourseFormula("A minimum", r"\nabla L(\theta) = 0"),
    "probability": CourseFormula(
        "A probability", r"0 \leq f = P(y = 1 \mid x) \leq 1", _probabilities, _has_classes
    ),
    "sigmoid": CourseFormula(
        "The sigmoid", r"f = g(z) = \frac{1}{1 + e^{-z}}", _probabilities, _has_classes
    ),
    "sigmoid-gradient": CourseFormula(
        "The gradient of a sigmoid's MSE",
        _GRADIENT + r"g^\prime(z_i)\,x_i",
        _joined(_loss, _gradient),
        _has_classes,
    ),
    "bernoulli": CourseFormula(
        "The Bernoulli likelihood",
        r"\ell = \sum\,[\,y_i \log f_i" "\n" r"\qquad + (1 - y_i)\log(1 - f_i)\,]",
        _log_likelihood,
        _has_classes,
    ),
    "network": CourseFormula(
        "A hidden layer",
        r"h_j = \tanh\,(b_j + w_j \cdot x)" "\n" r"z = c + \sum\,v_j\,h_j",
        _loss,
        _is_one_tanh_layer,
    ),
    "penalty": CourseFormula(
        "Ridge and lasso",
        rf"\mathrm{{ridge{{:}}}}\ {_MSE}/2 + \lambda\,\Sigma\,\beta^2/2"
        "\n"
        rf"\mathrm{{lasso{{:}}}}\ {_MSE}/2 + \lambda\,\Sigma\,|\beta|",
        _shrunken,
        lambda fit: fit.model.is_penalized and fit.model.by_squares and fit.frame.has_terms,
    ),
    "softmax": CourseFormula(
        "The softmax",
        r"p_k = e^{z_k} \,/\, \Sigma_j\, e^{z_j} \qquad \ell = \Sigma_i \log p_{y_i}",
        _log_likelihood,
        lambda fit: fit.frame.scored_classes,
    ),
    "likelihood": CourseFormula(
        "The log-likelihood", r"\ell = \sum\,\log p(x_i \mid \theta)", _log_likelihood
    ),
    "gaussian": CourseFormula(
        "The Gaussian's maximum",
        rf"\mu = \bar{{x}} \qquad \sigma^2 = {_SUM}\,(x_i - \mu)^2",
        _moments,
        _is_a_gaussian,
    ),
    "equivalence": CourseFormula(
        "The likelihood and the MSE",
        rf"\ell = -\frac{{N}}{{2}}\left(\log 2\pi\sigma^2 + \frac{{{_MSE}}}{{\sigma^2}}\right)",
        _both_losses,
        lambda fit: fit.family.reduces_to_squares and not fit.model.has_x_errors,
    ),
}
"""Every formula that a lesson can show, by its key."""
