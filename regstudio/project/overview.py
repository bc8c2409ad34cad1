"""What the data table says about its columns and rows."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.quiet import quietly
from regstudio.data.parsing.limits import limits_in
from regstudio.data.plate_layout import controls_among
from regstudio.data.scope import parse_over
from regstudio.data.table import Column, Kind
from regstudio.expressions.steps import split_off_steps
from regstudio.expressions.tree import names
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import counted, listed
from regstudio.fitting.resolve.noise import noise_columns
from regstudio.fitting.resolve.rows import excluded_rows
from regstudio.project.dataset import Dataset

MAX_SUMMARIZED = 1_000_000
"""The most rows that a column's summary reads. A longer column is sampled at even intervals."""


def column_roles(dataset: Dataset) -> dict[str, str]:
    """Return each used column's role, such as X or Y, as far as the request can be understood."""
    spec = dataset.spec
    roles = dict[str, str]()
    for role, text in (("filter", spec.where), ("weight", spec.weights), ("σ", spec.sigma)):
        if text:
            with suppress(InputError):
                roles |= dict.fromkeys(names(parse_over(text, dataset.table)), role)
    with suppress(InputError):
        roles |= dict.fromkeys(noise_columns(dataset.table, spec), "σ")
    if spec.by:
        with suppress(InputError):
            roles[dataset.table.find(spec.by).name] = "groups"
    if formula := dataset.statement:
        roles |= dict.fromkeys(formula.predictors, "X")
        roles |= dict.fromkeys(names(formula.response), "Y")
    return roles


def columns_to_plot(dataset: Dataset, most: int) -> list[Column]:
    """Return the columns to plot while there is no fit: the response first, then predictors.

    They are those that the model names, even if it is wrong. If it names fewer than two, the
    table's first columns are added, numbers before text.
    """
    table = dataset.table
    steps, last = split_off_steps(dataset.spec.model)
    words = re.findall(r"`([^`]+)`|([\w.]+)", f"{last} {steps}")
    named = [name for name in dict.fromkeys(map("".join, words)) if name in table.by_name]
    if len(named) > 1:
        return [table.by_name[name] for name in named[:most]]
    others = [column for column in table.columns if column.name not in named]
    others.sort(key=lambda column: column.kind is Kind.TEXT)
    if not named and others[1:]:  # as X usually comes before Y
        others[:2] = others[1::-1]
    return [*(table.by_name[name] for name in named), *others][:most]


def left_out(dataset: Dataset) -> Mask:
    """Return the mask of rows that are excluded by hand, or by the fit's condition if valid."""
    with suppress(InputError):
        return excluded_rows(dataset.table, dataset.spec.where, dataset.excluded)
    return dataset.excluded


def struck_out(dataset: Dataset) -> Mask:
    """Return the rows that the table shows as excluded. A plate's controls are in use."""
    rows = left_out(dataset)
    return rows & ~controls_among(dataset.table, rows & ~dataset.excluded)


def with_column_summaries(dataset: Dataset) -> Dataset:
    """Fill the caches that the column headers read, so that the window need not wait for them."""
    for column in dataset.table.columns:
        _ = column.missing_count, column.timescale
    return dataset


def limits_in_use(dataset: Dataset) -> dict[str, Collection[int]]:
    """Return the rows of the cells that the fit takes as limits, by the name of their column."""
    if not dataset.spec.censored:
        return {}
    responses = (name for name, role in column_roles(dataset).items() if role == "Y")
    return {name: limits_in(dataset.table.by_name[name]) for name in responses}


def column_caption(column: Column, limits: int = 0) -> str:
    """Return the line under a column's name: its kind, its unit and how many cells are missing.

    `limits` is the number of cells that the fit takes as limits, which are then not missing.
    """
    missing = column.missing_count - limits
    parts = ["computed" if column.formula else column.kind.value, column.unit]
    if limits:
        parts.append(counted(limits, "limit"))
    if missing:
        parts.append(f"{missing:,} missing")
    return " · ".join(filter(None, parts))


def column_summary(column: Column, limits: int = 0) -> str:
    """Describe a column in a few lines: its counts, and its levels or its range."""
    stride = len(column.values) // MAX_SUMMARIZED + 1
    missing = column.missing_count
    values = column.values[::stride]
    values = values[~np.isnan(values)]
    lines = [f"{column.name} = {column.formula}" if column.formula else column.name]
    tallies = [counted(len(column.values) - missing, "value")]
    if limits:
        tallies.append(counted(limits, "limit"))
    lines.append(", ".join([*tallies, f"{missing - limits:,} missing"]))
    if unreadable := len(column.unreadable) - limits:
        lines[-1] += f" ({unreadable:,} of them unreadable)"
    if stride > 1:
        lines.append(f"In one row of each {stride:,}:")
    if values.size and column.kind is Kind.TEXT:
        counts = np.bincount(values.astype(np.intp))
        present = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        commonest = [f"{column.levels[code]} ({counts[code]:,})" for code in present[:6]]
        lines.append(f"{counted(len(present), 'level')}: {listed(commonest, total=len(present))}")
    elif values.size:
        lines.append(f"From {column.show(values.min())} to {column.show(values.max())}")
        lines.append(
            f"Models count it in {column.timescale}" if column.timescale else _moments(values)
        )
    return "\n".join(lines)


@quietly
def _moments(values: Floats) -> str:
    spread = values.std(ddof=1) if len(values) > 1 else np.nan
    return f"Mean {short(values.mean())}, median {short(np.median(values))}, SD {short(spread)}"
