"""Passes over the rows, in blocks that fit the cache, shared between the cores.

The blocks' results are combined in their order, so an answer does not depend on the threads.
"""

import _thread
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from regstudio.feedback.progress import Progress

Result = TypeVar("Result")
Piece = TypeVar("Piece")
Places = NDArray[np.intp] | slice
"""Some rows, as indices or as a slice. Indices may be a stack, `[member, row]`."""

EVERY_ROW = slice(None)
THREADS = min(os.cpu_count() or 1, 4)
"""The most threads that share a pass, counting the caller's."""
MOST_ROWS = 65_536
"""The number of rows in a block, unless the work keeps many values for each."""
FEWEST_ROWS = 2048
"""The fewest rows in a block. With fewer, the threads would mostly wait for the GIL."""
BLOCK_VALUES = 750_000
"""About how many values the work on one block may keep, so that they fit the cache."""

# glibc hands freed memory back to the system until it has seen a large array freed, and each block
# would then pay for its pages afresh. This one is never touched, so it costs nothing.
np.empty(2_000_000)

_cancel_scope: ContextVar[tuple[Progress, str] | None] = ContextVar("cancel_scope", default=None)
_is_in_a_pass = ContextVar("is_in_a_pass", default=False)


@contextmanager
def cancel_scope(progress: Progress | None, label: str = "") -> Iterator[None]:
    """Make any long pass within this context stop at a cancel.

    With a label, a pass also says how far it is.
    """
    token = _cancel_scope.set((progress, label) if progress else None)
    try:
        yield
    finally:
        _cancel_scope.reset(token)


def leave_cancel_scope() -> None:
    """Let passes run on after a cancel, for a job that goes on only to answer with what it has."""
    _cancel_scope.set(None)


def blocks(length: int, width: int = 1, most: int = MOST_ROWS) -> list[slice]:
    """Cut `length` rows into blocks. `width` is about how many values the work keeps for a row."""
    size = most
    while size > FEWEST_ROWS and size * width > BLOCK_VALUES:
        size //= 2
    if length <= size:
        return [EVERY_ROW]
    return [slice(first, first + size) for first in range(0, length, size)]


def folded(
    work: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    combine: Callable[[Result, Result], Result],
) -> Result:
    """Do the work on each piece, on several threads, and combine the results in their order."""
    if len(pieces) == 1:
        return work(pieces[0])
    return _Pass(work, pieces, combine).run()


def in_turn(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """Yield the pieces with a chance to cancel before each, for a pass on the caller's thread."""
    for piece in pieces:
        if scope := _cancel_scope.get():
            progress, _ = scope
            progress.report(progress.label, progress.fraction)
        yield piece


def mapped(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Do the work on each piece, on several threads, and list the results in their order."""
    return folded(lambda piece: [work(piece)], pieces, list.__iadd__) if pieces else []


def summed(work: Callable[[slice], Result], length: int, width: int = 1) -> Result:
    """Sum what the work gives for each block of rows: numbers or arrays, or tuples of them."""
    total: Result = folded(work, blocks(length, width), added)
    return total


def filled(
    work: Callable[[slice], NDArray[Any]],
    length: int,
    width: int = 1,
    dtype: DTypeLike = np.float64,
) -> NDArray[Any]:
    """Make an array with a value for each row, which the work computes a block at a time."""
    pieces = blocks(length, width)
    if len(pieces) == 1:
        return work(EVERY_ROW)
    values = np.empty(length, dtype)
    mapped(lambda rows: np.copyto(values[rows], work(rows)), pieces)
    return values


def found(test: Callable[[slice], NDArray[np.bool_]], length: int) -> NDArray[np.intp]:
    """Find the indices of the rows that pass a test, which is made a block at a time."""
    pieces = blocks(length)
    if len(pieces) == 1:
        return test(EVERY_ROW).nonzero()[0]
    passed = mapped(test, pieces)
    ends = np.cumsum([0, *map(np.count_nonzero, passed)])
    places = np.empty(ends[-1], np.intp)

    def fill(index: int) -> None:
        own = np.flatnonzero(passed[index])
        np.add(own, pieces[index].start or 0, out=places[ends[index] : ends[index + 1]])

    mapped(fill, np.flatnonzero(np.diff(ends)).tolist())
    return places


def is_repeated(values: NDArray[Any]) -> bool:
    """Whether one stored value stands for every row."""
    return values.strides == (0,) and len(values) > 0


def taken(values: NDArray[Any], places: Places) -> NDArray[Any]:
    """Return `values[places]`, with no copy of what is whole or repeated."""
    if isinstance(places, slice):
        return values if places == EVERY_ROW else values[places]
    if is_repeated(values):
        return np.broadcast_to(values[0], places.shape[-1])
    if places.ndim > 1 or len(places) <= FEWEST_ROWS:
        return values[places]
    return filled(lambda rows: values[places[rows]], len(places), dtype=values.dtype)


def count_of(places: Places, length: int) -> int:
    """The number of rows that `places` selects out of `length`."""
    return len(range(length)[places]) if isinstance(places, slice) else places.shape[-1]


class lazy(Generic[Result]):  # noqa: N801
    """A `cached_property` for what a pass computes. Python 3.11's has one lock for all instances,
    at which the threads would take turns."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute
        self._name = compute.__name__
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Result:
        # With no `__set__` here, the instance's own attribute is found first from now on.
        # To touch `__dict__` would slow each later lookup, and `setattr` fails on a frozen class.
        value = self._compute(instance)
        object.__setattr__(instance, self._name, value)
        return value


def added(one: Any, other: Any) -> Any:
    """Add two numbers or arrays, or two tuples of them."""
    return tuple(map(added, one, other)) if isinstance(one, tuple) else one + other


class _Pass(Generic[Piece, Result]):
    """One pass over some pieces, shared between threads.

    The caller takes part, and waits only for the pieces that others have begun. To start and join a
    `threading.Thread` would take several milliseconds whenever the machine is busy.
    """

    def __init__(
        self,
        work: Callable[[Piece], Result],
        pieces: Sequence[Piece],
        combine: Callable[[Result, Result], Result],
    ) -> None:
        self._work = work
        self._pieces = pieces
        self._combine = combine
        self._changed = threading.Condition()
        # The numbers of pieces that have been begun, ended and combined.
        self._begun = 0
        self._ended = 0
        self._combined = 0
        self._early: dict[int, Result] = {}
        """The results that wait for those of earlier pieces, by index."""
        self._total: list[Result] = []
        """The combined result, in a list that is empty at first, since a result may be None."""
        self._errors: dict[int, BaseException] = {}

    def run(self) -> Result:
        """Do the pass and return its result, or raise the earliest failed piece's error."""
        # A pass within a pass starts no threads, since the outer one has the cores.
        helpers = 0 if _is_in_a_pass.get() else min(THREADS, len(self._pieces)) - 1
        for _ in range(helpers):
            with suppress(RuntimeError):  # where no thread can be had, the caller does it all
                # The context carries numpy's error state as well as ours.
                _thread.start_new_thread(copy_context().run, (self._take_part,))
        copy_context().run(self._take_part)
        with self._changed:
            self._changed.wait_for(lambda: self._ended == self._begun)
            self._begun = len(self._pieces)  # so that a thread that starts late finds no work
        if self._errors:
            raise self._errors.pop(min(self._errors))
        return self._total[0]

    def _take_part(self) -> None:
        _is_in_a_pass.set(True)
        for index in iter(self._claim, None):
            try:
                self._report()
                self._deliver(index, self._work(self._pieces[index]))
            except BaseException as error:
                self._errors[index] = error
            with self._changed:
                self._ended += 1
                self._changed.notify()

    def _claim(self) -> int | None:
        """Take the index of the next piece, or None if there is none or a piece has failed."""
        with self._changed:
            if self._errors or self._begun == len(self._pieces):
                return None
            self._begun += 1
            return self._begun - 1

    def _report(self) -> None:
        match _cancel_scope.get():
            case (progress, ""):
                progress.report(progress.label, progress.fraction)
            case (progress, label):
                progress.report(label, self._combined / len(self._pieces))

    def _deliver(self, index: int, result: Result) -> None:
        """Hand in a piece's result, and combine all those whose turn has come."""
        with self._changed:
            self._early[index] = result
            while self._combined in self._early:
                due = self._early.pop(self._combined)
                self._total = [self._combine(self._total[0], due) if self._total else due]
                self._combined += 1
