"""The closed form: one step, from anywhere to the minimum."""

from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.step import Settings, Step, Steps, step_to


def closed_form(objective: Differentiable, start: Step, settings: Settings) -> Steps:
    """Yield the minimum as the only step."""
    yield step_to(objective, objective.solution())
