"""A model as a flow from its inputs to its output, as plain data."""

from dataclasses import dataclass

from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import short
from regstudio.fitting.fit import Fit
from regstudio.models.design_matrix import INTERCEPT
from regstudio.models.forms import Form
from regstudio.models.links import IDENTITY

MAX_INPUTS = 7


@dataclass(frozen=True)
class Diagram:
    """The inputs, stages and output of a model, as text for a flow diagram."""

    inputs: list[tuple[str, str]]
    """The name of each input, with the weight on its arrow if it has one."""
    stages: list[str]
    output: str


def diagram_of(fit: Fit, theta: Floats) -> Diagram:
    """Describe a fit's model at the parameters `theta` as a flow diagram."""
    sample = fit.sample
    values = [short(value, 4) for value in theta]
    pairs = list(zip(sample.parameters, values, strict=False))
    if fit.spec.form is Form.TERMS:
        inputs = [("1" if name == INTERCEPT else name, f"× {value}") for name, value in pairs]
        stages = ["Σ"]
    else:
        inputs = [(name, "") for name in sample.model.predictors or sample.model.columns]
        lines = [f"{name} = {value}" for name, value in pairs]
        title = sample.distribution.title if sample.distribution else "f(x; θ)"
        if len(lines) > MAX_INPUTS:
            lines[MAX_INPUTS:] = ["…"]
        stages = ["\n".join([title, *lines])]
    if len(inputs) > MAX_INPUTS:
        inputs[MAX_INPUTS - 1 :] = [(f"{len(inputs) - MAX_INPUTS + 1} more", "")]
    if sample.link is not IDENTITY:
        stages.append(sample.link.formula)
    return Diagram(inputs, stages, "log p" if fit.spec.is_density else sample.outcome)
