"""A drawing as a list of matplotlib calls, which can be run or written out as Python."""

import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from numpy.typing import NDArray

SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that text is as wide at any resolution
    "svg.fonttype": "none",  # text stays text in SVG and PDF, so that a journal can edit it
    "pdf.fonttype": 42,
    "svg.hashsalt": "regstudio",
    "axes.titley": 1.0,  # or each drawing would measure every tick to place an empty title
}
CLASSES = (Line2D, LinearSegmentedColormap, Path, PolyCollection, Rectangle)
"""The classes that a call may name."""
_ONE_AT_A_TIME = threading.RLock()  # matplotlib's settings belong to the whole process
_ARE_APPLIED = ContextVar("are_applied", default=False)


class Variable(NamedTuple):
    """An argument that is a variable or an attribute of one, such as `ax.transAxes`."""

    name: str


class Data(NamedTuple):
    """An argument that is an array, with the name under which a script lists it."""

    name: str
    values: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Invocation:
    """A call of a method or a class, such as `ax.plot`. It may be an argument of another."""

    function: str
    arguments: Sequence[Any] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    result: str = ""
    """The variable that takes what it returns."""


def invocation(function: str, *arguments: Any, **keywords: Any) -> Invocation:
    """Describe a call as it would be written."""
    return Invocation(function, arguments, keywords)


@dataclass
class Page:
    """The calls that draw one page, on a matplotlib figure called `fig`."""

    width: float
    height: float
    steps: list[Invocation | str] = field(default_factory=list)
    """The calls in order. A text is a comment on those that follow it."""
    starts: list[int] = field(default_factory=list)
    """The index of each panel's first step."""

    def start_panel(self, comment: str) -> None:
        """Begin some calls that need none of the earlier ones."""
        self.starts.append(len(self.steps))
        self.steps.append(comment)

    def parts(self) -> list["Page"]:
        """Return a page for each panel. The first has any calls that come before the panels."""
        ends = pairwise([0, *self.starts[1:], len(self.steps)])
        return [Page(self.width, self.height, self.steps[start:end]) for start, end in ends]

    def call(self, function: str, *arguments: Any, **keywords: Any) -> None:
        """Add a call."""
        self.steps.append(Invocation(function, arguments, keywords))

    def shares(self, x: float, y: float) -> tuple[float, float]:
        """Convert a place in points to shares of the page."""
        return round(x / self.width, 5), round(y / self.height, 5)

    def figure(self, dpi: float, kind: type[Figure] = Figure) -> Figure:
        """Run the calls, and return the figure that they have drawn."""
        with our_settings():
            figure = kind((self.width / 72, self.height / 72), dpi)
            variables = {"fig": figure} | {one.__name__: one for one in CLASSES}
            for step in self.steps:
                if isinstance(step, Invocation):
                    variables[step.result] = _value(step, variables)
        return figure

    def pixels(self, dpi: float) -> NDArray[np.uint8]:
        """Run the calls, and return the picture as `[row, column, red green blue or alpha]`."""
        with our_settings():
            canvas: Any = FigureCanvasAgg(self.figure(dpi))
            canvas.draw()
            return np.array(canvas.buffer_rgba())


@contextmanager
def our_settings() -> Iterator[None]:
    """Apply our matplotlib settings within a block, which one thread may enter at a time."""
    if _ARE_APPLIED.get():  # to apply them takes several milliseconds
        yield
        return
    no_warnings = warnings.catch_warnings(action="ignore", category=UserWarning)
    with _ONE_AT_A_TIME, mpl.rc_context(), no_warnings, np.errstate(all="ignore"):
        mpl.rcdefaults()  # a matplotlibrc in the current folder is read whatever we ask
        mpl.rcParams.update(SETTINGS)
        token = _ARE_APPLIED.set(True)
        try:
            yield
        finally:
            _ARE_APPLIED.reset(token)


def _value(argument: Any, variables: Mapping[str, Any]) -> Any:
    match argument:
        case Invocation():
            function = _value(Variable(argument.function), variables)
            keywords = {key: _value(one, variables) for key, one in argument.keywords.items()}
            return function(*(_value(one, variables) for one in argument.arguments), **keywords)
        case Variable(name):
            first, *attributes = name.split(".")
            return reduce(getattr, attributes, variables[first])
        case Data(_, values):
            return values
    return argument
