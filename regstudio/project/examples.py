"""The examples that ship with the program."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

RESOURCES = Path(str(files("regstudio.resources")))


@dataclass(frozen=True, eq=False)
class Example:
    section: str
    title: str
    look: str
    file: str
    credit: str
    request: Mapping[str, Any] = field(default_factory=dict)
    study: str = ""
    about: str = ""
    """A few words, for those that the first screen lists."""


@cache
def examples() -> list[Example]:
    listing = tomllib.loads((RESOURCES / "examples" / "examples.toml").read_text("utf-8"))
    return [Example(credit=listing["credit"][one["file"]], **one) for one in listing["example"]]
