"""Stata and Parquet files, which pandas reads. Their columns have names and types already."""

import io
import re
import struct
from dataclasses import replace

import numpy as np
import pandas as pd

from regstudio.data import limits
from regstudio.data.cells import with_used_levels
from regstudio.data.frames import from_frame
from regstudio.data.options import ReadOptions
from regstudio.data.parsing.numbers import parse_numeral
from regstudio.data.reading.loaded import SourceTable
from regstudio.data.table import Column, Kind, Table
from regstudio.feedback.errors import InputError

# Before Stata 13, a file began with its version, its byte order and a 1.
_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01")
_DAMAGE = (
    AttributeError,
    ValueError,
    LookupError,
    TypeError,
    OverflowError,
    OSError,
    StopIteration,
    struct.error,
)
"""What the libraries raise for a damaged file."""


def is_stata(data: bytes) -> bool:
    """Whether a file is Stata's, by its content, since instruments give .dta to plain text."""
    return bool(_STATA.match(data))


def is_parquet(data: bytes) -> bool:
    """Whether a file is in the Parquet format. The mark could also begin the name of a column."""
    return data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15")


def read_typed(data: bytes, options: ReadOptions) -> SourceTable:
    """Read a Stata or Parquet file."""
    name, read = ("Stata", _stata_frame) if is_stata(data) else ("Parquet", _parquet_frame)
    try:
        frame = read(data)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"It is a damaged {name} file ({error}).") from None
    limits.check_shape(*frame.shape)
    columns = [_without(column, options.missing) for column in from_frame(frame).columns]
    if not columns:
        raise InputError("It has no columns.")
    return SourceTable(Table(tuple(columns)))


def _stata_frame(data: bytes) -> pd.DataFrame:
    """Read a Stata file. A variable is text if each of its values has a label of its own.

    A measurement may have a label for one value alone, such as 99 for "refused".
    """
    frame = pd.read_stata(io.BytesIO(data), convert_categoricals=False)
    with pd.read_stata(io.BytesIO(data), iterator=True) as reader:
        if not reader.value_labels():
            return frame
    for name, labeled in _labeled_variables(data, list(frame.columns)).items():
        if all(isinstance(value, str) for value in labeled.dropna().unique()):
            frame[name] = labeled
    return frame


def _labeled_variables(data: bytes, names: list[str]) -> dict[str, "pd.Series[str]"]:
    """Read variables with their labels, less those that pandas refuses for repeating a label."""
    try:
        frame = pd.read_stata(io.BytesIO(data), columns=names)
    except ValueError:
        if len(names) == 1:
            return {}
        half = len(names) // 2
        return _labeled_variables(data, names[:half]) | _labeled_variables(data, names[half:])
    return {name: frame[name] for name in names if frame[name].dtype == "category"}


def _parquet_frame(data: bytes) -> pd.DataFrame:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError(
            "Parquet needs the package pyarrow, which comes with the extra regstudio[parquet]."
        ) from None
    try:
        about = parquet.read_metadata(io.BytesIO(data))
        limits.check_shape(about.num_rows, about.num_columns)
        size = sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups))
        limits.check_limit(size, limits.MOST_BYTES, "bytes when unpacked")
        frame = pd.read_parquet(io.BytesIO(data))
    except ArrowException as error:
        raise ValueError(error) from None
    has_named_index = any(name is not None for name in frame.index.names)
    return frame.reset_index(allow_duplicates=True) if has_named_index else frame


def _without(column: Column, spellings: tuple[str, ...]) -> Column:
    """The column with the cells emptied that the user has said are missing."""
    if column.kind is Kind.TEXT:
        unwanted: list[float] = [at for at, level in enumerate(column.levels) if level in spellings]
    elif column.kind is Kind.NUMBER:
        unwanted = [parse_numeral(spelling).with_point for spelling in spellings]
    else:
        unwanted = []
    if not unwanted:
        return column
    values = np.where(np.isin(column.values, unwanted), np.nan, column.values)
    return with_used_levels(replace(column, values=values))
