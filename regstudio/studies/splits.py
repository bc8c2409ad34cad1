"""Divides rows into training rows and test rows, and scores a request that is fitted to the first.

Each fit starts from a table that has only its training rows, so nothing is learned from the rest.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze, analyze_until
from regstudio.fitting.inference.held_out import scorable
from regstudio.fitting.inference.scores import ScoredRows
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import frame_of
from regstudio.fitting.result import FitResult
from regstudio.fitting.solving.cross_validation import HELD_OUT_WHOLE
from regstudio.optimizers.loop import Status
from regstudio.studies.scoring import Score, score_of, training_score

MAX_ROWS = 100_000
"""The most rows that are divided. Of a larger table, a seeded choice is taken."""
MAX_FOLDS = 100
MAX_GROUPS_LISTED = 100

Measures = dict[str, float]


class Part(NamedTuple):
    """The rows that one fit is made of, and the rows that it is tested on."""

    training: Indices
    test: Indices


@dataclass(frozen=True, eq=False)
class Validated:
    """How a request fares on training rows and on test rows. Those of all the folds are pooled."""

    result: FitResult
    """The fit to the first part's training rows. It has that part's test rows, to draw."""
    status: Status
    """The status of the first run that did not converge, or else of the first run."""
    criterion: str
    """The key of the measure by which models are chosen."""
    training: Measures
    test: Measures
    std_error: float
    """The standard error of the test error, from its spread over the folds, or else NaN."""
    confusion: Floats | None
    groups: dict[str, tuple[Measures, Measures]]
    """The training and the test measures of the first groups that are fitted apart."""
    remark: str
    """What to know of the test rows, such as which could not be scored."""


@dataclass(frozen=True, eq=False)
class Division:
    """One or more parts, each with training rows from `table` and test rows from `test_table`."""

    table: Table
    test_table: Table
    parts: Sequence[Part]

    @classmethod
    def by_share(cls, result: FitResult, share: float, seed: int) -> "Division":
        """Set aside a share of the rows, which is the same share of each class and each group."""
        if not 0 < share < 1:
            raise InputError("The share of test rows must lie between 0 and 100%.")
        rows = _shuffled_by_stratum(result, seed)
        count = min(max(round(share * len(rows)), 1), len(rows) - 1)
        is_test = np.zeros(len(rows), bool)
        is_test[((np.arange(count) + 0.5) * len(rows) / max(count, 1)).astype(np.intp)] = True
        return cls.of_rows(result, rows, [is_test])

    @classmethod
    def by_folds(cls, result: FitResult, count: int, seed: int) -> "Division":
        """Deal the rows into folds, each with the same share of each class and each group."""
        rows = _shuffled_by_stratum(result, seed)
        most = min(len(rows), MAX_FOLDS)
        if not 2 <= count <= most:
            raise InputError(f"There can be from 2 to {most} folds, not {count:,}.")
        folds = np.arange(len(rows)) % count
        return cls.of_rows(result, rows, [folds == fold for fold in range(count)])

    @classmethod
    def by_file(cls, result: FitResult, table: Table) -> "Division":
        """Train on all of a result's rows, and test on another table."""
        part = Part(_requested_rows(result), np.arange(len(table)))
        return cls(result.fit.frame.table, scorable(result.fit, table), [part])

    @classmethod
    def of_rows(cls, result: FitResult, rows: Indices, tests: Sequence[Mask]) -> "Division":
        """Make a part of each mask over some rows of a result's table. It marks the test rows."""
        table = result.fit.frame.table
        parts = [Part(np.sort(rows[~is_test]), np.sort(rows[is_test])) for is_test in tests]
        return cls(table, table, parts)

    def trained(
        self, part: Part, spec: FitSpec, progress: Progress, stop: int | None = None
    ) -> FitResult:
        """Fit a request to a part's training rows, up to the step `stop` if there is one."""
        spec = replace(spec, where=None, intervals="wald", derive={})
        rows = self.table.take(part.training)
        try:
            if stop is None:
                result = analyze(rows, spec, progress=progress, with_notes=False)
            else:
                result = analyze_until(stop, rows, spec, None, (), progress)
        except InputError as error:
            reason = getattr(error, "reason", error)
            raise InputError(f"The training rows alone cannot be fitted. {reason}") from None
        progress.report(progress.label)  # a run that was cut short by cancelling is no result
        return result

    def validate(self, spec: FitSpec, progress: Progress, stop: int | None = None) -> Validated:
        """Fit a request to the training rows of each part, and score it on the part's test rows."""
        return self.scored([self.trained(part, spec, progress, stop) for part in self.parts])

    def scored(self, results: Sequence[FitResult]) -> Validated:
        """Score the fits to the training rows of the parts, in their order."""
        first = results[0]
        if any(result.fit.frame.classes != first.fit.frame.classes for result in results):
            raise InputError("A class has so few rows that the training rows of a fold have none.")
        pairs = zip(results, self.parts, strict=True)
        scores = [score_of(result, self.test_table, part.test) for result, part in pairs]
        test = Score.pooled(scores)
        training = Score.pooled([training_score(result) for result in results])
        if not len(test.outcomes.y):
            raise InputError(f"There is no test row to score. {test.remark}")
        listed = [level for level in test.by_group if level in training.by_group and level]
        statuses = (result.status for result in results if not result.converged)
        remark = test.remark
        if self.test_table is self.table and first.fit.frame.is_tabulated:
            remark = f"{remark} {HELD_OUT_WHOLE}".strip()
        return Validated(
            replace(first, test=self.test_table.take(self.parts[0].test)),
            next(statuses, first.status),
            test.outcomes.criterion,
            training.outcomes.measures(),
            test.outcomes.measures(),
            _std_error([score.outcomes for score in scores]),
            None if test.outcomes.probabilities is None else test.outcomes.confusion(),
            {
                level: (training.by_group[level].measures(), test.by_group[level].measures())
                for level in listed[:MAX_GROUPS_LISTED]
            },
            remark,
        )


def _requested_rows(result: FitResult) -> Indices:
    """Return the rows that a request chose, before its fit could drop any for not agreeing."""
    frame = result.fit.frame
    whole = frame_of(frame.table, replace(result.spec, where=None), frame.excluded)
    return whole.rows[whole.distinct_places]


def _shuffled_by_stratum(result: FitResult, seed: int) -> Indices:
    """Return a result's rows in a seeded order, with those of one class and group together.

    Rows that are taken at even steps along that order are a stratified sample.
    """
    frame = result.fit.frame
    rows = np.random.default_rng(seed).permutation(_requested_rows(result))[:MAX_ROWS]
    scope = frame.scope_for(frame.table)
    strata = [result.by.codes(scope)[rows]] if result.by else []
    if frame.classes:
        strata.append(frame.response.numbers(scope)[rows])
    return rows[np.lexsort(strata)] if strata else rows


@quietly
def _std_error(folds: Sequence[ScoredRows]) -> float:
    errors = [fold.error for fold in folds if len(fold.y)]
    if len(errors) < 2:
        return math.nan
    return float(np.std(errors, ddof=1)) / math.sqrt(len(errors))
