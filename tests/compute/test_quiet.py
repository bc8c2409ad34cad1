"""Functions that run with numpy's warnings off."""

import numpy as np
import pytest

from regstudio.compute.quiet import quietly


@quietly
def reciprocal(value):
    return 1 / np.float64(value)


def test_warnings_are_off_within_nested_calls_and_on_again_after_an_error():
    @quietly
    def failing():
        assert reciprocal(0) + 1 / np.float64(0) == np.inf
        raise KeyError

    with pytest.raises(KeyError):
        failing()
    assert reciprocal(0) == np.inf
    with pytest.warns(RuntimeWarning):
        1 / np.float64(0)
