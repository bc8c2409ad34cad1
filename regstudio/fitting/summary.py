"""Everything that is reported about a fit, as plain values."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from regstudio.feedback.notes import Note
from regstudio.fitting.diagnosis.ending import ending_notes
from regstudio.fitting.diagnosis.residuals import residual_notes
from regstudio.fitting.diagnosis.structure import structure_notes
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.parameters import Parameter, parameters_of, variance_inflation
from regstudio.fitting.inference.statistics import statistics_of
from regstudio.fitting.inference.tests import TermTest, term_tests


@dataclass(frozen=True, eq=False)
class Summary:
    fit: Fit
    parameters: list[Parameter]
    statistics: dict[str, float]
    terms: list[TermTest]
    inflation: dict[str, float]
    """For the columns that are kept, which are also those of the covariance."""
    notes: list[Note]

    def to_dict(self) -> dict[str, Any]:
        fit, uncertainty = self.fit, self.fit.uncertainty
        covariance = uncertainty and {
            "parameters": list(self.inflation),
            "matrix": uncertainty.covariance.tolist(),
            "correlation": uncertainty.correlation.tolist(),
        }
        content = {
            "model": fit.spec.model,
            "columns": fit.sample.columns,
            "method": fit.spec.optimizer_name,
            "loss": "likelihood" if fit.spec.by_likelihood else "mse",
            "status": fit.status.value,
            "steps": fit.steps,
            "n": len(fit.sample),
            "weights": fit.spec.weights,
            "sigma": fit.spec.sigma,
            "level": float(fit.spec.level),
            "std_errors": fit.spec.covariance.replace("auto", "classical"),
            "parameters": [asdict(parameter) for parameter in self.parameters],
            "statistics": self.statistics,
            "terms": [asdict(test) for test in self.terms],
            "variance_inflation": self.inflation,
            "covariance": covariance,
            "notes": [{"code": note.code, "message": note.message} for note in self.notes],
        }
        return {key: _with_nulls(value) for key, value in content.items()}


def summarize(fit: Fit, reading_notes: Sequence[Note] = ()) -> Summary:
    kept = [fit.problem.names[index] for index in fit.solved.kept]
    notes = [
        *ending_notes(fit),
        *structure_notes(fit),
        *residual_notes(fit),
        *fit.sample.notes,
        *reading_notes,
    ]
    inflation = dict(zip(kept, map(float, variance_inflation(fit)), strict=True))
    return Summary(fit, parameters_of(fit), statistics_of(fit), term_tests(fit), inflation, notes)


def _with_nulls(value: object) -> object:
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
