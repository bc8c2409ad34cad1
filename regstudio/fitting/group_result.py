"""What is reported about one of the groups of a request."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from regstudio.compute.passes import lazy
from regstudio.feedback.notes import Note
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.tests import TermTest
from regstudio.fitting.uncertainty.covariance import Uncertainty
from regstudio.optimizers.loop import Status

Numbers = Mapping[str, Sequence[float]]
"""The fields of some estimates after the name, by that name."""


class Summary(NamedTuple):
    """What is reported about a group that was fitted by itself, under its own plain names."""

    parameters: Numbers
    derived: Numbers
    terms: list[TermTest]
    notes: list[Note]
    steps: int
    observations: float
    estimated_count: int
    estimable: list[str]
    """The parameters that `uncertainty` and `inflation` are of."""
    uncertainty: Uncertainty | None
    inflation: list[float]


@dataclass(eq=False)
class GroupResult:
    """How one group fared."""

    level: str
    rows: int
    status: Status
    statistics: dict[str, float]
    summary: Summary | None = None
    """Its own numbers, if it was fitted by itself."""
    make_fit: Callable[[], Fit] | None = None
    error: str = ""
    """Why it could not be fitted, if it could not."""

    @lazy
    def fit(self) -> Fit:
        """The group's own fit. Of many groups few are ever drawn, so it is made on demand."""
        assert self.make_fit
        return self.make_fit()
