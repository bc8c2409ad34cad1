"""Scores and predicts a whole result on other rows, each row by its own group's fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regstudio.compute.arrays import Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.classification import Predicted
from regstudio.fitting.inference.estimability import UNDETERMINED, undetermined_rows
from regstudio.fitting.inference.held_out import HeldOut, grouping_of, predictor_faults, scorable
from regstudio.fitting.inference.new_rows import (
    Fault,
    first_reasons,
    matched,
    reasons_text,
    units_remark,
    without_a_reason,
)
from regstudio.fitting.inference.prediction import check_predicts, extrapolates
from regstudio.fitting.inference.scores import ScoredRows
from regstudio.fitting.result import FitResult
from regstudio.models.grouped import members_of
from regstudio.studies.unlike_rows import remarks_on_unlike_rows

TEST = "test_"
"""The prefix of a result's statistics that are of its test file."""
NOT_SCORED = "not-scored"
"""The code of the note which says that a test file could not be scored at all."""


@dataclass(frozen=True, eq=False)
class Score:
    """A result's outcomes on some rows."""

    by_group: dict[str, ScoredRows]
    """The outcomes of each group that was fitted apart, or else of the one fit, under ""."""
    unscored: dict[str, Mask]
    """The rows of the table that could not be scored, by the reason."""

    @classmethod
    def pooled(cls, folds: Sequence["Score"]) -> "Score":
        """Join the scores of several fits, each on other rows of one table."""
        parts: dict[str, list[ScoredRows]] = {}
        unscored: dict[str, Mask] = {}
        for fold in folds:
            for level, outcomes in fold.by_group.items():
                parts.setdefault(level, []).append(outcomes)
            for reason, rows in fold.unscored.items():
                unscored[reason] = rows | unscored.get(reason, False)
        return cls({level: ScoredRows.pooled(own) for level, own in parts.items()}, unscored)

    @cached_property
    def outcomes(self) -> ScoredRows:
        """The outcomes of all the groups together."""
        return ScoredRows.pooled(list(self.by_group.values()))

    @property
    def remark(self) -> str:
        """The sentence that counts and names the unscored rows, if there are any."""
        return reasons_text(self.unscored, "could not be scored")


@dataclass(frozen=True, eq=False)
class Predictions:
    """A result's predictions at the rows of a table."""

    columns: Predicted
    unpredicted: dict[str, Mask]
    """The rows that have no prediction, by the reason."""
    outside: Mask
    """Whether each row has a predictor outside the range that was fitted."""
    remark: str
    """The sentence on the columns that are in other units, if there are any."""


def score_of(result: FitResult, table: Table, rows: Indices | None = None) -> Score:
    """Score a result on some rows of its own table, or on a table that `scorable` has returned."""
    rows = np.arange(len(table)) if rows is None else rows
    some = Table(tuple(table.by_name[name] for name in result.columns if name in table.by_name))
    by_group = {}
    faults: list[tuple[str, Indices]] = []
    for level, fit, own in _shares(result, some, rows):
        held_out = HeldOut.of(fit, some.take(own))
        by_group[level] = held_out.outcomes()
        faults += [(reason, own[mask]) for reason, mask in held_out.unscored.items()]
    if result.whole:
        faults += _without_a_fit(result, some, rows)
    return Score(by_group, _by_reason(faults, len(table)))


def training_score(result: FitResult) -> Score:
    """Score a result on the rows that it was fitted to."""
    levels = (fit.frame.within.label if fit.frame.within else "" for fit in result.fits)
    outcomes = (HeldOut.training(fit).outcomes() for fit in result.fits)
    return Score(dict(zip(levels, outcomes, strict=True)), {})


def checked_score(result: FitResult, table: Table) -> tuple[Score, list[str]]:
    """Score a result on a user's table, with remarks. Refuse one that has no row to score."""
    score = score_of(result, scorable(result.fit, table))
    if not len(score.outcomes.y):
        raise InputError(f"There is no row to score. {score.remark}".strip())
    is_scored = without_a_reason(score.unscored, len(table))
    remarks = [score.remark, *remarks_on_unlike_rows(result, table, is_scored)]
    return score, list(filter(None, remarks))


def with_test(result: FitResult, name: str, table: Table) -> FitResult:
    """Return a result with its scores on a test file among its statistics, and notes on them."""
    try:
        score, remarks = checked_score(result, table)
    except InputError as error:
        return replace(result, notes=[*result.notes, Note(NOT_SCORED, f"{name}: {error}")])
    measures = {TEST + key: value for key, value in score.outcomes.measures().items()}
    notes = [Note("test-rows", f"In {name}, {remark}") for remark in remarks]
    return replace(
        result, statistics=result.statistics | measures, notes=[*result.notes, *notes], test=table
    )


@quietly
def predictions_of(result: FitResult, table: Table) -> Predictions:
    """Predict every row of a user's table that can be predicted, and say why the others cannot."""
    lead = result.fit
    check_predicts(lead)
    needed = [*lead.frame.statement.predictors, *(one.label for one in grouping_of(lead))]
    table = matched(lead.frame, table, needed, lead.frame.weighting_columns)
    rows = np.arange(len(table))
    columns = result.predicted(table)
    outside = np.zeros(len(table), bool)
    faults = _without_a_fit(result, table, rows) if result.whole else []
    for _, fit, own in _shares(result, table, rows):
        part = table.take(own)
        outside[own] = extrapolates(fit, part)
        faults += [(reason, own[mask]) for reason, mask in predictor_faults(fit, part)]
        faults.append((UNDETERMINED, own[undetermined_rows(fit, part)]))
    values = next(one for one in columns.values() if one.dtype != object)  # a class may be text
    faults.append(("the model is undefined there", rows[np.isnan(values)]))
    unpredicted = _by_reason(faults, len(table))
    return Predictions(columns, unpredicted, outside, units_remark(lead.frame, table))


def _shares(result: FitResult, table: Table, rows: Indices) -> Iterator[tuple[str, Fit, Indices]]:
    """Yield the level, the fit and the rows of each group that has some. The first always comes."""
    if result.whole is None or result.by is None:
        yield "", result.fit, rows
        return
    codes = result.by.codes(result.fit.frame.scope_for(table))[rows]
    is_first = True
    for group, places in zip(result.groups, members_of(codes, len(result.groups)), strict=True):
        if group.summary and (places.size or is_first):
            is_first = False
            yield group.level, group.fit, rows[places]


def _without_a_fit(result: FitResult, table: Table, rows: Indices) -> list[tuple[str, Indices]]:
    """Return those of some rows that no fitted group takes, with the reasons."""
    assert result.by
    codes = result.by.codes(result.fit.frame.scope_for(table))[rows]
    fitted = [code for code, group in enumerate(result.groups) if group.summary]
    others = rows[~np.isin(codes, fitted)]
    failed = rows[(codes >= 0) & ~np.isin(codes, fitted)]
    faults = predictor_faults(result.fit, table.take(others))
    return [("its group has no fit", failed), *((reason, others[mask]) for reason, mask in faults)]


def _by_reason(faults: list[tuple[str, Indices]], count: int) -> dict[str, Mask]:
    def masks() -> Iterator[Fault]:
        for reason, rows in faults:
            if rows.size:
                mask = np.zeros(count, bool)
                mask[rows] = True
                yield reason, mask

    return first_reasons(masks(), count)
