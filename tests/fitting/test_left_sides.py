"""A left side of several columns gives the frame a response and details."""

import numpy as np
import pytest

from regstudio.data.table import Column, Table
from regstudio.expressions.tree import Name
from regstudio.feedback.errors import InputError
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import frame_of
from regstudio.models.left_sides.censored import LIFETIME
from regstudio.models.left_sides.registry import left_side_in

TABLE = Table(
    (
        Column("x", np.arange(5.0)),
        Column("a", np.array([1, np.nan, 3, np.nan, 5])),
        Column("b", np.array([2, 4, np.nan, np.nan, 5])),
    )
)


@pytest.mark.parametrize("right", ["~ x", "= k*x", "~ normal()"])
def test_an_interval_needs_only_one_end(right):
    frame = frame_of(TABLE, FitSpec(f"between(a, b) {right}"))
    assert frame.rows.tolist() == [0, 1, 2, 4]
    assert frame.y.tolist() == [1.5, 4, 3, 5]
    part = frame.take(np.array([1, 2]))
    assert part.details["low"].tolist() == [-np.inf, 3]
    assert part.details["high"].tolist() == [4, np.inf]


def test_a_left_side_is_taken_apart():
    assert left_side_in("Surv(a, b) ~ x") == (LIFETIME, (Name("a"), Name("b")))
    assert left_side_in("a ~ x") == (None, (Name("a"),))


@pytest.mark.parametrize(
    ("left", "words"), [("Surv(a)", "Write this as"), ("log(between(a, b))", "whole left side")]
)
def test_a_misused_form_is_refused(left, words):
    with pytest.raises(InputError, match=words):
        frame_of(TABLE, FitSpec(f"{left} ~ x"))
