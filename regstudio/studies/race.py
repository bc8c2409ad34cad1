"""Several optimizers, or several learning rates, from one start."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from regstudio.compute.arrays import Floats, Indices
from regstudio.feedback.digits import short
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.request.engines import WATCHABLE
from regstudio.fitting.resolve.model import model_of
from regstudio.fitting.solving.prepare import prepare
from regstudio.fitting.solving.run import Run
from regstudio.optimizers.registry import OPTIMIZERS
from regstudio.studies.lockstep import in_lockstep

MAX_STEPS = 5000


class RaceEntry(NamedTuple):
    """An optimizer, with a learning rate unless it takes the automatic one."""

    method: str
    rate: float | None = None
    is_known_by_rate: bool = False
    """Whether all the entries are of one optimizer, so that the label need not name it."""

    @property
    def label(self) -> str:
        """What the legend and the table call it."""
        title = WATCHABLE[self.method]
        if not self.rate:
            return title
        rate = f"α = {short(self.rate, 3)}"
        return rate if self.is_known_by_rate else f"{title}, {rate}"


def optimizer_entries(fit: Fit, methods: Iterable[str]) -> list[RaceEntry]:
    """Return an entry for each optimizer. Those that take a learning rate take the fit's own."""
    rate = fit.spec.learning_rate
    return [RaceEntry(name, rate if OPTIMIZERS[name].takes_rate else None) for name in methods]


def rate_entries(rates: Iterable[float]) -> list[RaceEntry]:
    """Return an entry for plain descent at each learning rate."""
    return [RaceEntry("gd", rate, is_known_by_rate=True) for rate in rates]


class Runner(NamedTuple):
    """An entry's run so far, and how often it has asked for each thing."""

    entry: RaceEntry
    fit: Fit
    losses: int
    gradients: int
    curvatures: int
    """The number of Hessians and Jacobians."""


def race(fit: Fit, entries: Sequence[RaceEntry], progress: Progress) -> Iterator[list[Runner]]:
    """Run the entries together, from where gradient descent on this model would start.

    This yields all the runners again and again as they advance, and last when all have ended.
    """
    descent = prepare(model_of(fit.frame, fit.spec.run_by("gd")), progress)
    start = fit.start_at(descent.theta_at(descent.start))
    limit = fit.spec.max_steps or MAX_STEPS
    runs = []
    counters = []
    for entry in entries:
        spec = fit.spec.run_by(entry.method, learning_rate=entry.rate, start=start, max_steps=limit)
        loss = prepare(model_of(fit.frame, spec), progress)
        counters.append(_CountingLoss(loss))
        runs.append(Run(loss, spec, counters[-1]))

    def runners() -> list[Runner]:
        return [
            Runner(entry, Fit.of(run), counter.losses, counter.gradients, counter.curvatures)
            for entry, run, counter in zip(entries, runs, counters, strict=True)
        ]

    for _ in in_lockstep(runs, progress):
        yield runners()
    yield runners()


class _CountingLoss:
    """A loss that counts what the optimizer asks of it."""

    def __init__(self, loss: Loss) -> None:
        self._loss = loss
        self.count = loss.count
        self.confined = loss.confined
        self.allowed = loss.allowed
        self.l1_part = loss.l1_part
        self.solution = loss.solution
        self.modest_rate = loss.modest_rate
        self.losses = self.gradients = self.curvatures = 0

    def value(self, point: Floats) -> float:
        self.losses += 1
        return self._loss.value(point)

    def gradient(self, point: Floats) -> Floats:
        self.gradients += 1
        return self._loss.gradient(point)

    def batch_gradient(self, point: Floats, rows: Indices) -> Floats:
        self.gradients += 1
        return self._loss.batch_gradient(point, rows)

    def hessian(self, point: Floats) -> Floats:
        self.curvatures += 1
        return self._loss.hessian(point)

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        self.curvatures += 1
        return self._loss.linearized(point)
