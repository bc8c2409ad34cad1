"""Column names that can be typed and told apart."""

import re
import unicodedata
from collections.abc import Sequence


def unique_names(names: Sequence[str]) -> list[str]:
    """Make names distinct: an empty one becomes `col3`, by position, and a second `x` is `x_2`."""
    cleaned = [_cleaned(name) for name in names]
    written = set(cleaned)
    given: dict[str, None] = {}
    last_suffix: dict[str, int] = {}
    for position, name in enumerate(cleaned, start=1):
        candidate = stem = name or f"col{position}"
        while candidate in given or (candidate != name and candidate in written):
            last_suffix[stem] = last_suffix.get(stem, 1) + 1
            candidate = f"{stem}_{last_suffix[stem]}"
        given[candidate] = None
    return list(given)


def words_of_name(name: str) -> list[str]:
    """Split a name into words in lower case: `SalePrice_2` has sale, price and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.casefold())


def _cleaned(name: str) -> str:
    name = unicodedata.normalize("NFC", name).replace("\ufeff", "").replace("\u00a0", " ")
    return " ".join(line.strip() for line in name.strip().splitlines())
