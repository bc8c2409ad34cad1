"""A regression workbench: a fit that you can watch, and numbers that you can trust.

The names in `__all__` are the whole public interface; every submodule is internal. They load on
first use, so that the window does not wait for pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regstudio.api import FitResult, InputError, find, fit, read, show

__all__ = ["FitResult", "InputError", "find", "fit", "read", "show"]


def __getattr__(name: str) -> object:
    if name in __all__:
        value = globals()[name] = getattr(import_module("regstudio.api"), name)
        return value
    raise AttributeError(f"module 'regstudio' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
