"""How near a fit's predictions come to what was observed, by the measures that suit it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.fitting.inference.statistics import ratio
from regstudio.models.families.classes import confusion_counts
from regstudio.models.families.roc import area_under_roc


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """What was observed and what was predicted at some rows. What has no meaning is None."""

    y: Floats
    frequencies: Floats
    precisions: Floats | None
    """The weights of a fit by least squares."""
    mean: Floats | None
    """The prediction, if its squared error means something."""
    log_likelihoods: Floats | None
    probabilities: Floats | None
    """The probability of each class, as `[class, row]`. Then y is the number of a row's class."""
    is_by_likelihood: bool
    """Whether the fit's own loss is the log loss, and not a sum of squares."""

    @classmethod
    def pooled(cls, parts: Sequence["ScoredRows"]) -> "ScoredRows":
        """Join the outcomes of several groups or folds, under one request."""
        arrays: dict[str, Any] = {
            one.name: np.concatenate([getattr(part, one.name) for part in parts], axis=-1)
            for one in fields(cls)
            if isinstance(getattr(parts[0], one.name), np.ndarray)
        }
        return replace(parts[0], **arrays)

    @property
    def criterion(self) -> str:
        """The key of the measure that the fit minimizes, by which models are therefore chosen."""
        if self.is_by_likelihood:
            return "log_loss"
        return "mse" if self.precisions is None else "weighted_mse"

    @property
    def error(self) -> float:
        """The value of the `criterion`."""
        if self.is_by_likelihood:
            return self._log_loss()
        return self._mse(self.frequencies if self.precisions is None else self.precisions)

    @quietly
    def measures(self) -> dict[str, float]:
        """Return the number of rows, and each measure that applies."""
        measures: dict[str, float] = {"n": len(self.y)}
        if self.mean is not None:
            center = self._average(self.frequencies * self.y)
            variance = self._average(self.frequencies * (self.y - center) ** 2)
            measures["mse"] = self._mse(self.frequencies)
            is_varied = len(self.y) and np.ptp(self.y) > 0
            measures["r_squared"] = 1 - ratio(measures["mse"], variance) if is_varied else math.nan
            if self.precisions is not None:
                measures["weighted_mse"] = self._mse(self.precisions)
        if self.log_likelihoods is not None:
            measures["log_loss"] = self._log_loss()
        if self.probabilities is not None:
            measures["accuracy"] = self._average(np.diag(self.confusion()))
            measures["auc"] = self._auc(self.probabilities)
        return measures

    def confusion(self) -> Floats:
        """Count the observations as `[class, likeliest class]`. A tie predicts the later class."""
        assert self.probabilities is not None
        return confusion_counts(self.y, self.probabilities, self.frequencies)

    def _average(self, terms: Floats) -> float:
        """Return a sum, divided by the number of observations."""
        return ratio(float(terms.sum()), float(self.frequencies.sum()))

    def _mse(self, weights: Floats) -> float:
        assert self.mean is not None
        return self._average(weights * (self.y - self.mean) ** 2)

    def _log_loss(self) -> float:
        assert self.log_likelihoods is not None
        return -self._average(self.log_likelihoods)

    def _auc(self, probabilities: Floats) -> float:
        """Return the AUC. Of more than two classes, it is the mean of each against the rest."""
        present = np.unique(self.y).astype(np.intp)
        if len(present) < 2:
            return math.nan
        areas = [
            area_under_roc(
                (self.y == code).astype(np.float64), probabilities[code], self.frequencies
            )
            for code in (present[1:] if len(probabilities) == 2 else present)
        ]
        return float(np.mean(areas))
