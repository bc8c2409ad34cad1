"""The bias and the variance of a model's curve, over data sets drawn from a known truth."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_reweighting
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import (
    continuous_predictors,
    fitted_range,
    predict,
    varied,
)
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import frame_of, statement_of
from regstudio.fitting.rout import without_outliers
from regstudio.models.editing import with_left_side
from regstudio.studies.simulation.plan import SimulationPlan
from regstudio.studies.simulation.process import DataGeneratingProcess

DRAWS = 20
GRID_POINTS = 200


@dataclass(frozen=True, eq=False)
class Repeats:
    """A true curve along one predictor, and a model's curve for each data set drawn from it."""

    predictor: str
    x: Floats
    truth: Floats
    curves: Floats
    """The fitted curves, as `[data set, x]`."""

    @property
    def variance(self) -> float:
        """The variance of the fitted curves, averaged along the predictor."""
        return float(self.curves.var(axis=0, ddof=1).mean())

    @property
    def squared_bias(self) -> float:
        """The mean squared gap from the truth to the mean curve, less what chance gives it."""
        gap = float(((self.curves.mean(axis=0) - self.truth) ** 2).mean())
        return max(gap - self.variance / len(self.curves), 0.0)


def can_repeat(fit: Fit) -> bool:
    """Say whether a fit is one curve along one numeric predictor, which can be simulated."""
    frame = fit.frame
    is_a_curve = len(continuous_predictors(fit)) == len(frame.statement.predictors) == 1
    is_one_model = not (frame.within or frame.joint or frame.network)
    return fit.family.has_mean and fit.converged and is_a_curve and is_one_model


def repeats_of(truth: Fit, spec: FitSpec, seed: int, progress: Progress) -> Repeats:
    """Fit a request to data sets that a fit gives. A seed gives every request the same ones."""
    process = DataGeneratingProcess(truth, SimulationPlan())
    (name,) = continuous_predictors(truth)
    x = np.linspace(*fitted_range(truth, name), GRID_POINTS)
    grid = varied(truth, {name: x})
    curves = []
    for y in process.draw(DRAWS, np.random.default_rng(seed)):
        progress.report(progress.label)
        table, own = process.document_of(y)
        model = with_left_side(spec.model, statement_of(table, own).response)
        request = replace(
            spec,
            model=model,
            event=own.event,
            weights=own.weights,
            censored=own.censored,
            where=None,
        )
        with suppress(InputError):  # a data set may have only one class
            frame = without_outliers(frame_of(table, request), request, progress.nested())
            curves.append(predict(fit_reweighting(frame, request, progress.nested()), grid).fit)
    if len(curves) < 2:
        raise InputError("The data sets that were drawn cannot be fitted.")
    return Repeats(name, x, predict(truth, grid).fit, np.array(curves))
