"""Arithmetic that may overflow or be undefined, and whose caller judges the result by its value."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_is_quiet = ContextVar("is_quiet", default=False)


def quietly(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a function run with numpy's floating-point warnings turned off.

    To set `np.errstate` costs more than the arithmetic of a small fit, so only the outermost of
    such functions sets it.
    """

    @wraps(function)
    def quiet(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if _is_quiet.get():
            return function(*arguments, **keywords)
        token = _is_quiet.set(True)
        try:
            with np.errstate(all="ignore"):
                return function(*arguments, **keywords)
        finally:
            _is_quiet.reset(token)

    return quiet
