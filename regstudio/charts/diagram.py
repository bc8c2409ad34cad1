"""A model as a flow from its inputs to its output, as plain data."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.tree import label_of
from regstudio.feedback.digits import short
from regstudio.fitting.fit import Fit
from regstudio.models.design_matrix import INTERCEPT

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
    frame = fit.frame
    values = [short(value, 4) for value in np.nan_to_num(theta)]  # NaN is a redundant 0
    pairs = list(zip(frame.coefficient_names, values, strict=False))
    if frame.scored_classes and frame.has_terms:
        columns = frame.matrix.design.names
        inputs = [("1" if name == INTERCEPT else name, "") for name in columns]
        stages = [f"Σ for each of\n{len(frame.scored_classes)} classes"]
    elif fit.frame.has_terms:
        inputs = [("1" if name == INTERCEPT else name, f"× {value}") for name, value in pairs]
        inputs += [(label_of(offset), "") for offset in frame.ungrouped.statement.offsets]
        stages = ["Σ"]
    else:
        inputs = [(name, "") for name in frame.statement.predictors or frame.statement.columns]
        lines = [f"{name} = {value}" for name, value in pairs]
        title = fit.family.title if fit.family.distribution else "f(x; θ)"
        if len(lines) > MAX_INPUTS:
            lines[MAX_INPUTS:] = ["…"]
        stages = ["\n".join([title, *lines])]
    if len(inputs) > MAX_INPUTS:
        inputs[MAX_INPUTS - 1 :] = [(f"{len(inputs) - MAX_INPUTS + 1} more", "")]
    if not fit.link.is_identity:
        stages.append(fit.link.formula)
    if frame.scored_classes:
        return Diagram(inputs, [*stages, "softmax"], f"P({frame.outcome})")
    return Diagram(inputs, stages, fit.model.outcome if fit.family.has_mean else "log p")
