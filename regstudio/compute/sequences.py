"""A sequence whose items are computed only when they are reached."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class OnDemand(Sequence[Item]):
    """A function of each index up to a length, as a sequence. Nothing is kept."""

    def __init__(self, item_at: Callable[[int], Item], length: int) -> None:
        self._item_at = item_at
        self._indices = range(length)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(map(self._item_at, self._indices[index]))
        return self._item_at(self._indices[index])
