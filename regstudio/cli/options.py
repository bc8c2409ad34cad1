"""The options that every command shares."""

import argparse
import re
from collections.abc import Callable, Mapping
from dataclasses import Field, fields
from typing import Any, NoReturn, TypeVar

from regstudio.data.options import ReadOptions
from regstudio.expressions.parser import definitions
from regstudio.expressions.tokens import normalized
from regstudio.feedback.errors import InputError
from regstudio.fitting.request.spec import FitSpec

Value = TypeVar("Value")
_ASSIGNMENT = re.compile(r"\s*(?:`((?:[^`]|``)+)`|([^=,`]+?))\s*=([^,]*)(?:,|$)")
"""One `name=value` of a list. Its groups are a name in backticks, a plain name and the value."""


class CommandParser(argparse.ArgumentParser):
    """A parser with the options for fitting and reading that every command shares.

    An option that is not given stays out of the result, so its default lives in one place.
    """

    def __init__(self, program: str, description: str, epilog: str, fits: bool = True) -> None:
        super().__init__(
            program,
            description=description,
            epilog=epilog,
            allow_abbrev=False,  # an abbreviation would break when a later option shares it
            argument_default=argparse.SUPPRESS,
        )
        if fits:
            self._add_options("fitting", FitSpec)
        self._add_options("reading (each is guessed unless given)", ReadOptions)

    def error(self, message: str) -> NoReturn:
        """Raise `InputError` for bad arguments, where argparse would print and exit."""
        raise InputError(f"{message}. See {self.prog} --help.")

    def _add_options(self, title: str, kind: type[Any]) -> None:
        """Add a group with a flag for each public option of the dataclass `kind`."""
        add = self.add_argument_group(title).add_argument
        for option in fields(kind):
            if not option.metadata:
                continue
            name = option.name.replace("_", "-")
            flag = f"--no-{name}" if option.default is True else f"--{name}"
            add(flag, dest=option.name, help=option.metadata["meaning"], **_parsing_of(option))


def _parsing_of(option: Field[Any]) -> dict[str, Any]:
    """Return the keywords that tell argparse how to read an option's flag."""
    if option.type is bool:
        return {"action": "store_false" if option.default else "store_true"}
    if option.type == bool | None:
        return {"action": argparse.BooleanOptionalAction}
    return {
        "type": _READERS.get(option.type, str),
        "choices": option.metadata["choices"] or None,
        "metavar": option.metadata["example"] or None,
        **_OWN_PARSING.get(option.name, {}),
    }


def name_list(text: str) -> tuple[str, ...]:
    """Parse names that are separated by commas. Backticks go around a name that holds a comma."""
    found = re.findall(r"\s*(?:`((?:[^`]|``)+)`|([^,]+))", normalized(text))
    names = (quoted.replace("``", "`") or plain.strip() for quoted, plain in found)
    return tuple(name for name in names if name)


def assignments(text: str) -> dict[str, float]:
    """Parse text such as `a=1,k=0.1` into a value for each name."""
    return _named(text, float, "a=1,k=0.1")


def ranges(text: str) -> dict[str, tuple[float | None, float | None]]:
    """Parse text such as `k=0:10,a=0:` into two bounds for each name. An open end is None."""

    def ends(both: str) -> tuple[float | None, float | None]:
        low, high = (float(end) if end.strip() else None for end in both.split(":"))
        return low, high

    return _named(text, ends, "k=0:10,a=0:")


def _named(text: str, read: Callable[[str], Value], example: str) -> dict[str, Value]:
    """Parse a list of `name=value`, converting each value with `read`.

    Backticks go around a name that holds a comma or an equals sign.
    """
    values = {}
    position = 0
    text = normalized(text)
    while position < len(text):
        match = _ASSIGNMENT.match(text, position)
        try:
            if match is None:
                raise ValueError
            name = match[2] or match[1].replace("``", "`")
            values[name] = read(match[3])
        except ValueError:
            raise argparse.ArgumentTypeError(f"write {text} like {example}") from None
        position = match.end()
    return values


def _count_or_name(text: str) -> int | str:
    try:
        return int(text)
    except ValueError:
        return text


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


_READERS: dict[object, Callable[[str], object]] = {
    int: int,
    int | None: int,
    float: float,
    float | None: float,
    float | str: _number_or_word,
    tuple[str, ...]: name_list,
    Mapping[str, str]: definitions,
    Mapping[str, float]: assignments,
    Mapping[str, tuple[float | None, float | None]]: ranges,
}
"""How the text of a flag is read, by the type of its option."""
_OWN_PARSING: dict[str, dict[str, Any]] = {
    "table": {"type": _count_or_name},  # a name chooses among a project's tables
    "missing": {"type": str, "action": "append"},  # a spelling may hold a comma
}
"""The flags that are not read as the type of their option would have it."""


def spec_from(arguments: argparse.Namespace) -> FitSpec:
    """Build the request for a fit from the parsed arguments."""
    return FitSpec(**given(arguments, FitSpec))


def read_options_from(arguments: argparse.Namespace) -> ReadOptions:
    """Build the options for reading a table from the parsed arguments."""
    return ReadOptions(**given(arguments, ReadOptions))


def given(arguments: argparse.Namespace, kind: type[Any]) -> dict[str, Any]:
    """Return the arguments that were given and that name a field of the dataclass `kind`."""
    return {f.name: getattr(arguments, f.name) for f in fields(kind) if f.name in arguments}
