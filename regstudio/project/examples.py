"""The examples that ship with the program."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from regstudio.data.options import ReadOptions
from regstudio.data.readers import read_table
from regstudio.feedback.progress import Progress
from regstudio.fitting.spec import FitSpec
from regstudio.project.opening import opened
from regstudio.project.project import Project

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

    def project(self, progress: Progress) -> Project:
        sources, options = (RESOURCES / "examples" / self.file,), ReadOptions()
        reading = read_table(sources, options, progress)
        project = opened(reading, sources, options, spec=FitSpec(**self.request))
        return replace(project, origin=replace(project.origin, guide=self.look))


@cache
def examples() -> list[Example]:
    listing = tomllib.loads((RESOURCES / "examples" / "examples.toml").read_text("utf-8"))
    return [Example(credit=listing["credit"][one["file"]], **one) for one in listing["example"]]
