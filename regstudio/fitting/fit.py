"""A finished run, with everything that follows from it computed when it is first asked for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regstudio.data.table import Floats, Mask, Table
from regstudio.feedback.progress import Progress
from regstudio.fitting.inference.covariance import Uncertainty, uncertainty_of
from regstudio.fitting.least_squares import LeastSquares, solve
from regstudio.fitting.problem import Problem, problem_of
from regstudio.fitting.run import Status, run
from regstudio.fitting.sample import Sample, draw_sample
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.trace import Trace


@dataclass(frozen=True, eq=False)
class Fit:
    spec: FitSpec
    problem: Problem
    status: Status
    trace: Trace

    @property
    def sample(self) -> Sample:
        return self.problem.sample

    @property
    def solved(self) -> LeastSquares:
        return self.problem.solved

    @property
    def converged(self) -> bool:
        return self.status is Status.CONVERGED

    @property
    def steps(self) -> int:
        return int(self.trace.steps[-1])

    @property
    def point(self) -> Floats:
        return np.asarray(self.trace.points[-1])

    @property
    def residual_df(self) -> int:
        return len(self.sample) - self.problem.rank

    @cached_property
    def path(self) -> Floats:
        """The parameters at each recorded step, in the user's units."""
        with np.errstate(all="ignore"):
            return self.problem.parameters(self.trace.points)

    @cached_property
    def displacements(self) -> Floats:
        return self.problem.displacement(self.trace.points)

    @cached_property
    def residuals(self) -> Floats:
        """y − fit, at the last step."""
        residuals = self.solved.residuals.copy()
        if self.displacements[-1].any():
            for rows, z in self.solved.orthonormal_blocks(Progress()):
                residuals[rows] -= z @ self.displacements[-1] / np.sqrt(self.sample.weights[rows])
        return residuals

    @cached_property
    def leverages(self) -> Floats:
        blocks = self.solved.orthonormal_blocks(Progress())
        return np.concatenate([np.einsum("ij,ij->i", z, z) for _, z in blocks])

    @cached_property
    def uncertainty(self) -> Uncertainty | None:
        """Only a verified minimum has one."""
        return uncertainty_of(self.solved, self.spec) if self.converged else None

    def stopped_at(self, index: int) -> "Fit":
        """The fit as it would be had it been cancelled at that entry of the trace."""
        return replace(self, status=Status.CANCELLED, trace=self.trace.until(index))


def fit_table(
    table: Table, spec: FitSpec, excluded: Mask | None = None, progress: Progress | None = None
) -> Fit:
    progress = progress or Progress()
    solved = solve(draw_sample(table, spec, excluded), progress)
    with np.errstate(over="ignore", invalid="ignore"):
        problem = problem_of(solved, spec)
    return Fit(spec, problem, *run(problem, spec, progress))
