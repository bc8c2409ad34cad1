"""Every export form, by the name that `--format` takes, and how one reaches a file."""

import json
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from regstudio.export.cells import as_csv
from regstudio.export.text import as_text
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import listed
from regstudio.fitting.summary import Summary


@dataclass(frozen=True)
class Form:
    title: str
    suffix: str
    render: Callable[[Summary], str]


def json_text(content: object) -> str:
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


FORMS = {
    "csv": Form("Parameters as CSV", ".csv", as_csv),
    "json": Form("The whole result as JSON", ".json", lambda summary: json_text(summary.to_dict())),
    "text": Form("A summary as text", ".txt", as_text),
}


def form_for(path: Path) -> Form:
    for form in FORMS.values():
        if form.suffix == path.suffix.lower():
            return form
    suffixes = listed([form.suffix for form in FORMS.values()], "or")
    raise InputError(f"The name {path.name} does not say what to write. End it in {suffixes}.")


def write(text: str, path: Path, sources: Iterable[object]) -> None:
    """An existing file stays whole if this fails, and one of `sources` is never replaced."""
    # Without the byte-order mark, Excel takes a CSV file for Windows text.
    encoding = "utf-8-sig" if path.suffix.lower() == ".csv" and not text.isascii() else "utf-8"
    draft = path.parent / f".{secrets.token_hex(8)}.part"
    try:
        files = [source for source in sources if isinstance(source, Path) and source.exists()]
        if path.exists() and any(map(path.samefile, files)):
            raise InputError(f"{path.name} holds the data. Export under another name.")
        try:
            draft.write_text(text, encoding)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
