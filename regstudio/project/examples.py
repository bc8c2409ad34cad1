"""The data sets that ship with the program."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from regstudio.fitting.spec import FitSpec

RESOURCES = Path(str(files("regstudio.resources")))


@dataclass(frozen=True)
class Example:
    file: str
    title: str
    about: str
    model: str
    method: str
    credit: str
    family: str = "gaussian"

    @property
    def path(self) -> Path:
        return RESOURCES / "examples" / self.file

    @property
    def spec(self) -> FitSpec:
        return FitSpec(self.model, self.method, family=self.family)


def examples() -> list[Example]:
    listing = tomllib.loads((RESOURCES / "examples" / "examples.toml").read_text("utf-8"))
    return [Example(**entry) for entry in listing["example"]]
