"""Several optimizers, or several learning rates, from one start."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from regstudio.compute.arrays import Floats, Indices
from regstudio.feedback.digits import short
from regstudio.feedback.progress import Progress
from regstudio.fitting.engines import WATCHABLE
from regstudio.fitting.fit import Fit, problem_for
from regstudio.fitting.problem import Problem
from regstudio.fitting.run import run

MOST_STEPS = 5000


class Entry(NamedTuple):
    method: str
    rate: float | None = None

    @property
    def label(self) -> str:
        return f"α = {short(self.rate, 3)}" if self.rate else WATCHABLE[self.method]


class Runner(NamedTuple):
    entry: Entry
    fit: Fit
    losses: int
    gradients: int
    curvatures: int
    """How often it asked for each. A Hessian or a Jacobian is a curvature."""


def race(fit: Fit, entries: Sequence[Entry], progress: Progress) -> Iterator[Runner]:
    """They start where gradient descent on this model would."""
    descent = problem_for(fit.sample, fit.spec.run_by("gd"), progress)
    start = fit.start_at(descent.parameters(descent.start[None])[0])
    limit = fit.spec.max_steps or MOST_STEPS
    for entry in entries:
        spec = fit.spec.run_by(entry.method, learning_rate=entry.rate, start=start, max_steps=limit)
        problem = problem_for(fit.sample, spec, progress)
        meter = _Meter(problem)
        finished = Fit(spec, problem, *run(problem, spec, progress, meter))
        progress.report("Racing")
        yield Runner(entry, finished, meter.losses, meter.gradients, meter.curvatures)


class _Meter:
    """The problem, counting what the optimizer asks of it."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.count = problem, problem.count
        self.confined, self.solution = problem.confined, problem.solution
        self.losses = self.gradients = self.curvatures = 0

    def loss(self, point: Floats) -> float:
        self.losses += 1
        return self._problem.loss(point)

    def gradient(self, point: Floats) -> Floats:
        self.gradients += 1
        return self._problem.gradient(point)

    def batch_gradient(self, point: Floats, rows: Indices) -> Floats:
        self.gradients += 1
        return self._problem.batch_gradient(point, rows)

    def hessian(self, point: Floats) -> Floats:
        self.curvatures += 1
        return self._problem.hessian(point)

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        self.curvatures += 1
        return self._problem.linearized(point)

    def modest_rate(self, point: Floats) -> Floats | float:
        return self._problem.modest_rate(point)
