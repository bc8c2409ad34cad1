"""The model with which a new table opens, guessed from its columns' names, types and order."""

import re

import numpy as np

from regstudio.compute.arrays import Floats, scattered
from regstudio.compute.quiet import quietly
from regstudio.data.names import words_of_name
from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.tree import Name
from regstudio.models.error_columns import is_named_as_error
from regstudio.models.terms import Formula

FIRST_ROWS = 100_000
"""The number of rows that a quick look at a column takes in."""
ROWS_SAMPLED = 2000
"""The most rows, spread over the table, by which a column is judged."""
COLUMNS_AT_EACH_END = 50
"""How many of a wide table's first and last columns are looked at, beside any named for a role."""
MAX_LEVELS = 12
"""The most values that a column may have to pass for a category."""
FEWEST_ROWS_OF_CLASSES = 6
"""In fewer rows, a column of numbers may have only two values by chance."""
FEWEST_ROWS_UNRELATED = 40
"""In fewer rows, two columns may well be related though their correlation is within chance."""
ROWS_A_CLASS = 4
"""The fewest rows that each of several values must have, on average, to pass for a class."""
BEYOND_CHANCE = 3.5
"""The number of standard errors at which a correlation is not just the luckiest of many."""


def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


RESPONSES = _vocabulary("y target response outcome label class result dependent")
"""The words that call a column the response outright."""
CLASS_CODES = _vocabulary("class label target")
"""The names under which a few whole numbers stand for classes, and are no counts."""
OUTCOMES = _vocabulary(
    "absorbance activity admit admitted churn count counts default density diagnosis died "
    "fluorescence grade growth inhibition intensity mark marks od passed price quality rate "
    "revenue salary sales score signal success survived velocity viability wage yield"
)
"""The words for what is usually measured or predicted."""
ACHIEVEMENTS = _vocabulary("grade mark marks passed score survived")
"""The words for outcomes beside which a class is one of pupils or of passengers."""
TIMES = _vocabulary("t time times")
CONCENTRATIONS = _vocabulary("conc concentration")
"""These are what a curve runs along, unless they are followed over time."""
AXES = TIMES | CONCENTRATIONS | _vocabulary("x dose substrate wavelength wavenumber frequency freq")
"""The words for what a curve usually runs along."""
CONDITIONS = _vocabulary(
    "age arm batch block cohort condition date day gender group hour month period plate region "
    "sex site treated treatment week year"
)
"""The words for what is set or given, and so is seldom the response."""
LABELS = _vocabulary("id subject patient run rep replicate rownames")
"""The words for a column that only tells the rows apart."""
COUNTERS = LABELS | _vocabulary("no nr row index obs sample unnamed col1")
"""The words that mark such a column if it counts 1, 2, 3 and so on."""
EVENTS = _vocabulary("1 yes y true t pass passed success positive dead died alive")
"""The values that mark a column of two classes as an outcome, and not as two groups."""


def first_guess(table: Table, with_classes: bool = True) -> Formula | None:
    """Return a model of the likeliest response on its likeliest predictor, if there is one.

    The response is text only if it holds classes, and never without `with_classes`.
    More than two classes get a second predictor, so that they open on their map. So do two classes
    that neither of two inputs explains alone.
    """
    varying = [column for column in _looked_at(table) if _varies(column)]
    informative = [column for column in varying if not _is_auxiliary(column, table)]
    # A row number is used only if the table has nothing better, and an uncertainty never as X.
    response = _response_among(informative, with_classes) or _response_among(varying, with_classes)
    if response is None:
        return None
    others = [column for column in varying if not is_named_as_error(column.name, table)]
    predictor = _predictor_among(informative, response) or _predictor_among(others, response)
    predictors = [predictor] if predictor else []
    if with_classes and (has_several_classes(response) or _needs_both(informative, response)):
        rest = [
            column for column in informative if _is_measured(column) and column is not predictor
        ]
        if second := _predictor_among(rest, response):
            predictors.append(second)
    return Formula(Name(response.name), tuple((Name(one.name),) for one in predictors))


def has_two_classes(column: Column) -> bool:
    """Say whether a column is one of two classes, which a logistic model suits."""
    if column.timescale or len(np.unique(_present(column))) > 2:
        return False
    has_enough_rows = column.kind is Kind.TEXT or len(column.values) >= FEWEST_ROWS_OF_CLASSES
    return has_enough_rows and len(column.distinct) == 2


def has_several_classes(column: Column) -> bool:
    """Say whether a column holds a few classes, more than two, as text or as named codes."""
    values = _present(column)
    found = np.unique(values)
    if not 2 < len(found) <= min(MAX_LEVELS, len(values) / ROWS_A_CLASS):
        return False
    if column.kind is Kind.TEXT:
        return len(column.levels) <= MAX_LEVELS
    are_codes = found[0] in (0, 1) and bool((np.diff(found) == 1).all())
    return are_codes and column.name.casefold() in CLASS_CODES


def _response_among(columns: list[Column], with_classes: bool) -> Column | None:
    """Choose the response by its name or, failing that, by its place."""
    # Beside a dose or a time, several levels of text name the curves, and are no response.
    has_an_axis = any(_words(column) & AXES for column in columns)

    def holds_classes(column: Column) -> bool:
        return has_two_classes(column) or (not has_an_axis and has_several_classes(column))

    possible = [
        column
        for column in columns
        if column.kind is Kind.NUMBER or (with_classes and holds_classes(column))
    ]
    numbers = [column for column in possible if column.kind is Kind.NUMBER]
    given = AXES | CONDITIONS
    if any(_words(column) & TIMES for column in columns):
        given -= CONCENTRATIONS
    free = [column for column in possible if not _words(column) & given]
    for column in reversed(possible):
        if column.name.casefold() in RESPONSES and not _names_groups(column, possible):
            return column
    for column in reversed(free):
        if _words(column) & RESPONSES and not _names_groups(column, possible):
            return column
    if free and free[-1] is columns[-1] and _records_an_event(free[-1]):
        return free[-1]
    for column in reversed(free):
        if _words(column) & OUTCOMES:
            return column
    return _response_by_place(columns, free) or (numbers[-1] if numbers else None)


def _response_by_place(columns: list[Column], free: list[Column]) -> Column | None:
    """Choose among the `free` columns, whose names do not make predictors of them.

    Tables usually end in their response, which may be classes. One that ends in other categories
    begins with it instead.
    """
    measured = [column for column in free if _is_measured(column)]
    last = columns[-1] if free and free[-1] is columns[-1] else None
    has_inputs = len(measured) > 2 or _are_two_inputs(columns[:-1])
    if last and has_inputs and (last.kind is Kind.TEXT or has_two_classes(last)):
        return last
    if len(measured) > 2 and measured[0] is columns[0] and measured[-1] is not columns[-1]:
        return measured[0]
    events = [column for column in free if _records_an_event(column)]
    numbers = [column for column in free if column.kind is Kind.NUMBER]
    return next(reversed(measured or events or numbers), None)


def _are_two_inputs(columns: list[Column]) -> bool:
    """Say whether the columns are just two measurements, neither of which follows the other."""
    if len(columns) != 2 or len(columns[0].values) < FEWEST_ROWS_UNRELATED:
        return False
    if any(_words(one) & (AXES | CONDITIONS) or not _is_measured(one) for one in columns):
        return False
    return _correlation_in_errors(*columns) < BEYOND_CHANCE


def _needs_both(columns: list[Column], response: Column) -> bool:
    """Say whether a response has two classes and two inputs, of which neither stands out."""
    inputs = [column for column in columns if column is not response]
    if not (has_two_classes(response) and _are_two_inputs(inputs)):
        return False
    return all(_correlation_in_errors(one, response) < BEYOND_CHANCE for one in inputs)


def _predictor_among(columns: list[Column], response: Column) -> Column | None:
    """Choose a predictor: one named as an axis, or else a number, or else a category.

    Of several, it is the first, unless the most correlated one is so beyond chance. Picking the
    luckiest would show a small p-value that means nothing.
    """
    others = [column for column in columns if column is not response]
    quantities = [column for column in others if column.kind is not Kind.TEXT]
    # A column of two values is often made from the response, as "low" is from a weight.
    quantities = [column for column in quantities if not has_two_classes(column)] or quantities
    most_levels = min(MAX_LEVELS, len(response.values) - 1)
    categories = [column for column in others if 0 < len(column.levels) <= most_levels]
    axes = [column for column in quantities if _words(column) & AXES]
    pools = (
        [column for column in quantities if column.name.casefold() == "x"],
        sorted(axes, key=lambda column: not _words(column) & TIMES),
        sorted(quantities, key=lambda column: not (_is_measured(column) or column.timescale)),
    )
    for pool in filter(None, pools):
        strengths = [_correlation_in_errors(column, response) for column in pool]
        strongest = int(np.argmax(strengths))
        return pool[strongest if strengths[strongest] > BEYOND_CHANCE else 0]
    return categories[0] if categories else None


@quietly
def _correlation_in_errors(column: Column, response: Column) -> float:
    """Return the size of two columns' correlation, in units of its standard error under chance."""
    pairs = np.array([_sampled(column), _sampled(response)])
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    count = pairs.shape[1]
    if count < 3:
        return 0.0
    return float(np.nan_to_num(abs(np.corrcoef(pairs)[0, 1])) * np.sqrt(count))


def _looked_at(table: Table) -> list[Column]:
    last = len(table.columns) - COLUMNS_AT_EACH_END
    return [
        column
        for place, column in enumerate(table.columns)
        if not COLUMNS_AT_EACH_END <= place < last or column.name.casefold() in RESPONSES
    ]


def _words(column: Column) -> set[str]:
    """Return the words of a column's name without its unit: "SalePrice (k$)" has sale and price."""
    name = re.sub(r"(?<=\S)\s*[(\[].*", "", column.name)
    words = words_of_name(name)
    # A single letter means something only alone: the t of "weight_t" is no time.
    return {word for word in words if len(word) > 1 or len(words) == 1}


def _sampled(column: Column) -> Floats:
    return column.values[scattered(len(column.values), ROWS_SAMPLED)]


def _present(column: Column) -> Floats:
    values = _sampled(column)
    return values[~np.isnan(values)]


def _varies(column: Column) -> bool:
    parts = (column.values[:FIRST_ROWS], column.values)
    return any(part.size and np.fmin.reduce(part) < np.fmax.reduce(part) for part in parts)


def _is_measured(column: Column) -> bool:
    """Say whether a column holds numbers that are more than the codes of a few categories."""
    values = _present(column)
    count = len(np.unique(values))
    return column.kind is Kind.NUMBER and count > max(2, min(MAX_LEVELS, len(values) // 2))


def _records_an_event(column: Column) -> bool:
    """Say whether a column has two classes such as 0 and 1, or no and yes."""
    if not has_two_classes(column):
        return False
    if column.kind is Kind.NUMBER:
        return np.array_equal(column.distinct, [0, 1])
    return any(column.show(value).casefold() in EVENTS for value in column.distinct)


def _names_groups(column: Column, columns: list[Column]) -> bool:
    """Say whether a column such as "label" or "class" stands beside a plainer response."""
    is_named_class = _words(column) & RESPONSES == {"class"}
    if is_named_class and any(_words(one) & ACHIEVEMENTS for one in columns):
        return True
    numbers = [one for one in columns if one.kind is Kind.NUMBER]
    return column.kind is Kind.TEXT and any(one.name.casefold() == "y" for one in numbers)


def _is_auxiliary(column: Column, table: Table) -> bool:
    """Say whether a column numbers the rows, or is the error or the weight of another."""
    words = _words(column)
    if is_named_as_error(column.name, table) or "id" in words or (words and words <= LABELS):
        return True
    is_unnamed = not column.name.strip(".# ") or bool(words & COUNTERS)
    return is_unnamed and bool((np.diff(column.values[:FIRST_ROWS]) == 1).all())
