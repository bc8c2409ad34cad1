"""Descents from many starts that take their steps together.

All walk on one loss, so that a learning rate means the same for each as it does for the fit.
Plain gradient descent moves them as a stack, in which one numpy call serves every start. Any other
optimizer keeps a state for each start, so its runs take turns.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.feedback.progress import Progress
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.objective.rates import rate_between
from regstudio.fitting.objective.stack import ModelStack, can_stack, stack_size
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.solving.run import Run
from regstudio.optimizers.line_search import MAX_HALVINGS
from regstudio.optimizers.loop import RUNAWAY, Status
from regstudio.optimizers.step import ROUNDING
from regstudio.optimizers.trace import Trace
from regstudio.studies.lockstep import in_lockstep

MAX_STACK_SIZES = 10
"""How far the starts may exceed a stack that stays in the cache, before single runs are better."""


class Descents(NamedTuple):
    """The θ that each descent has passed through so far, and whether it has diverged."""

    paths: list[Floats]
    diverged: list[bool]


def descents(loss: Loss, spec: FitSpec, starts: Floats, progress: Progress) -> Iterator[Descents]:
    """Descend from each θ at which the loss is defined. Yield them all, again as they advance."""
    with np.errstate(all="ignore"):
        points = np.array([loss.confined(loss.point_of(theta)) for theta in starts])
        losses = np.array([loss.value(point) for point in points])
    is_defined = np.isfinite(losses)
    points = points[is_defined]
    if not len(points):
        return
    stack = stack_of_copies(loss, len(points))
    if stack and spec.method == "gd" and loss.sigma_name is None:
        yield from _StackedDescent(loss, stack, points).run(spec, progress)
    else:
        yield from _in_turns(loss, spec, points, losses[is_defined], progress)


def stack_of_copies(loss: Loss, count: int) -> ModelStack | None:
    """Return so many copies of the model with all its rows, if a stack of them is worth it."""
    model = loss.objective.bounded_model
    rows = len(model.frame)
    # A closed form is as quick alone, and keeps more digits.
    if model.has_closed_form or not can_stack(model, rows):
        return None
    if count > MAX_STACK_SIZES * stack_size(model, rows):
        return None
    return ModelStack.of(model, [np.arange(rows)] * count)


def _in_turns(
    loss: Loss, spec: FitSpec, points: Floats, losses: Floats, progress: Progress
) -> Iterator[Descents]:
    runs = [
        Run(loss, spec, earlier=Trace(np.zeros(1, np.intp), point[None], value[None]))
        for point, value in zip(points, losses, strict=True)
    ]

    def so_far() -> Descents:
        paths = [loss.theta_at(run.recorder.so_far().points) for run in runs]
        return Descents(paths, [run.status is Status.DIVERGED for run in runs])

    for _ in in_lockstep(runs, progress):
        yield so_far()
    yield so_far()


class _StackedDescent:
    """The steps of `optimizers.gradient_descent`, for a stack of points."""

    def __init__(self, loss: Loss, stack: ModelStack, points: Floats) -> None:
        self._loss = loss
        self._stack = stack
        self._free = np.flatnonzero(stack.free)
        self._unscale = loss.objective.coordinates.unscale[np.ix_(self._free, self._free)]
        self._scale = float(loss.given(np.ones(())) - loss.given(np.zeros(())))
        """The factor that turns a change of the objective into one of the loss."""
        self._points = points.copy()
        self._losses, self._gradients, self._curvatures = self._at(points, np.arange(len(points)))

    def run(self, spec: FitSpec, progress: Progress) -> Iterator[Descents]:
        """Take up to the request's maximum steps, and yield the descents before and after each."""
        assert spec.max_steps
        count = len(self._points)
        theta = np.empty((count, spec.max_steps + 1, self._points.shape[1]))
        theta[:, 0] = self._loss.theta_at(self._points)
        lengths = np.ones(count, np.intp)
        ceilings = self._losses + RUNAWAY * np.abs(self._losses)
        has_diverged = np.zeros(count, bool)

        def so_far() -> Descents:
            paths = [path[:length] for path, length in zip(theta, lengths.tolist(), strict=True)]
            return Descents(paths, has_diverged.tolist())

        yield so_far()
        active = np.arange(count)
        for step in range(1, spec.max_steps + 1):
            progress.report(f"Step {step:,}")
            before = self._losses.copy()
            self._step(active, spec.learning_rate)
            is_defined = np.isfinite(self._losses)
            has_diverged = ~is_defined | (self._losses > ceilings)
            has_changed = np.abs(self._losses - before) > ROUNDING * np.abs(before)
            theta[:, step] = self._loss.theta_at(self._points)
            lengths += has_changed & is_defined
            active = np.flatnonzero(has_changed & ~has_diverged)
            yield so_far()
            if not active.size:
                return

    @quietly
    def _step(self, members: Indices, rate: float | None) -> None:
        """Move some members downhill. At the automatic rate, a step that would rise is halved."""
        rates = np.full(len(members), rate) if rate else self._modest_rates(members)
        moves = np.zeros_like(self._points[members])
        moves[:, self._free] = -rates[:, None] * self._gradients[members]
        for _ in range(MAX_HALVINGS):
            points = self._loss.confined(self._points[members] + moves)
            losses, gradients, curvatures = self._at(points, members)
            before = self._losses[members]
            is_taken = (losses <= before + ROUNDING * np.abs(before)) | bool(rate)
            taken = members[is_taken]
            self._points[taken] = points[is_taken]
            self._losses[taken] = losses[is_taken]
            self._gradients[taken] = gradients[is_taken]
            self._curvatures[taken] = curvatures[is_taken]
            members = members[~is_taken]
            moves = moves[~is_taken] / 2
            if not members.size:
                return

    def _modest_rates(self, members: Indices) -> Floats:
        """Return each member's automatic rate. A downward curvature counts as an upward one."""
        curvatures = np.nan_to_num(self._curvatures[members])
        sizes = np.sort(np.abs(np.linalg.eigvalsh(curvatures)))
        # A coordinate that a bound holds has no curvature, and no say in the rate.
        held_counts = np.count_nonzero(~curvatures.any(axis=1), axis=1)
        flattest = sizes[np.arange(len(sizes)), np.minimum(held_counts, sizes.shape[1] - 1)]
        return np.array(list(map(rate_between, flattest.tolist(), sizes[:, -1].tolist())))

    @quietly
    def _at(self, points: Floats, members: Indices) -> tuple[Floats, Floats, Floats]:
        """Return the losses of some members, with their derivatives in the free coordinates."""
        stack = self._stack
        theta = self._loss.objective.coordinates.theta_at(points)
        here = stack.normal_equations(stack.coordinates.points_of(theta), members)
        gradients = self._scale * here.gradient @ self._unscale
        curvatures = self._scale * self._unscale.T @ here.curvature @ self._unscale
        return self._loss.given(here.values), gradients, curvatures
