"""Everything that is reported about a fit, as plain values."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.fitting.diagnosis.ending import ending_notes
from regstudio.fitting.diagnosis.family import family_notes
from regstudio.fitting.diagnosis.residuals import residual_notes
from regstudio.fitting.diagnosis.structure import structure_notes
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.parameters import Parameter, estimates_of, variance_inflation
from regstudio.fitting.inference.statistics import statistics_of
from regstudio.fitting.inference.tests import TermTest, term_tests

ALWAYS_LISTED = ("mse", "rss", "residual_sd", "r_squared", "log_likelihood", "aic")


@dataclass(frozen=True, eq=False)
class Summary:
    fit: Fit
    parameters: list[Parameter]
    derived: list[Parameter]
    statistics: dict[str, float]
    terms: list[TermTest]
    notes: list[Note]

    @property
    def determined(self) -> list[str]:
        """The parameters that the covariance is of."""
        return [self.fit.problem.names[index] for index in self.fit.tangent.kept]

    @property
    def inflation(self) -> dict[str, float]:
        factors = variance_inflation(self.fit.linear).tolist() if self.fit.linear else []
        return dict(zip(self.determined, factors, strict=False))

    def to_dict(self) -> dict[str, Any]:
        fit, uncertainty = self.fit, self.fit.uncertainty
        covariance = uncertainty and {
            "parameters": self.determined,
            "matrix": uncertainty.covariance.tolist(),
            "correlation": uncertainty.correlation.tolist(),
        }
        content = {
            "model": fit.spec.model,
            "columns": fit.sample.columns,
            "method": fit.spec.optimizer_name,
            "loss": "likelihood" if fit.spec.by_likelihood else "mse",
            "family": None if fit.spec.is_density else fit.spec.family,
            "link": None if fit.spec.is_density else fit.spec.link_name,
            "event": fit.sample.classes and fit.sample.classes[1],
            "status": fit.status.value,
            "steps": fit.steps,
            "n": len(fit.sample),
            "weights": fit.spec.weights,
            "sigma": fit.spec.sigma,
            "level": float(fit.spec.level),
            "std_errors": fit.spec.errors,
            "parameters": [asdict(parameter) for parameter in self.parameters],
            "intervals": fit.spec.intervals,
            "derived": [asdict(quantity) for quantity in self.derived],
            "statistics": dict.fromkeys(ALWAYS_LISTED) | self.statistics,
            "terms": [asdict(test) for test in self.terms],
            "variance_inflation": self.inflation,
            "covariance": covariance,
            "notes": [{"code": note.code, "message": note.message} for note in self.notes],
        }
        return {key: with_nulls(value) for key, value in content.items()}


def summarize(
    fit: Fit, reading_notes: Sequence[Note] = (), progress: Progress | None = None
) -> Summary:
    with np.errstate(all="ignore"):
        notes = [
            *ending_notes(fit),
            *structure_notes(fit),
            *fit.problem.misfit.notes,
            *residual_notes(fit),
            *family_notes(fit),
            *fit.sample.notes,
            *reading_notes,
        ]
        parameters, derived = estimates_of(fit, progress or Progress())
        return Summary(fit, parameters, derived, statistics_of(fit), term_tests(fit), notes)


def with_nulls(value: object) -> object:
    if isinstance(value, dict):
        return {key: with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_nulls(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
