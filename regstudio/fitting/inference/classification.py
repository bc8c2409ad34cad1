"""The probability of each class at any rows, for a fit of two classes or of more."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.data.table import Kind, Table
from regstudio.expressions.tree import names
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimability import undetermined_rows
from regstudio.fitting.inference.prediction import cannot_be_predicted, predict
from regstudio.fitting.model.frame import ModelFrame
from regstudio.models.families.classes import likeliest
from regstudio.models.predictors.row_function import RowFunction

Predicted = dict[str, NDArray[Any]]
"""Columns of predictions by name. All hold floats, but a `fit` that is a class may hold text."""


@dataclass(frozen=True, eq=False)
class ClassProbabilities:
    """A fit of classes at some rows. Each result is `[class, row]`, with NaN for a gap."""

    source: Fit
    predictor: RowFunction
    gaps: Floats
    """An offset for each row: NaN if the row has no value, and otherwise 0."""

    def given(self, theta: Floats) -> Floats:
        """Return the probabilities at any θ."""
        return self.source.model.probabilities(np.nan_to_num(theta), self.predictor) + self.gaps

    def at(self, position: float) -> Floats:
        """Return the probabilities at a position along the fit's trace."""
        return self.given(self.source.theta_at(position))

    @property
    def fit(self) -> Floats:
        """The probabilities at the fit's last step."""
        return self.at(self.source.trace.last)


@quietly
def class_probabilities(fit: Fit, table: Table) -> ClassProbabilities:
    """Return a fit of classes at the rows of a table, which need not have the response."""
    frame = fit.frame
    predictor = frame.predictors[0].over(frame.scope_for(table))
    gaps = np.where(cannot_be_predicted(frame, table), np.nan, 0.0)
    return ClassProbabilities(fit, predictor, gaps)


def predicted_columns(fit: Fit, table: Table) -> Predicted:
    """Return the mean with its intervals, or else the class with the probability of each."""
    if fit.family.has_mean:
        return predict(fit, table).columns()
    probabilities = class_probabilities(fit, table).fit
    probabilities[:, undetermined_rows(fit, table)] = np.nan
    keys = [f"p[{label}]" for label in fit.frame.classes or ()]
    return {
        "fit": class_values(fit.frame, likeliest(probabilities)),
        **dict(zip(keys, probabilities, strict=True)),
    }


def class_values(frame: ModelFrame, codes: Floats) -> NDArray[Any]:
    """Return the classes that have these numbers, as the response has them: numbers, or text."""
    classes = frame.classes or ()
    values = np.array([*classes, np.nan], object)
    sources = (frame.table.by_name[name] for name in names(frame.response.shown))
    if all(column.kind is Kind.NUMBER for column in sources):
        with suppress(ValueError):  # an expression can make text of numbers
            values = values.astype(float)
    return values[np.nan_to_num(codes, nan=len(classes)).astype(np.intp)]
