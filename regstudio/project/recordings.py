"""The ways in which a response can be recorded.

A `Recording` asks for a few columns and writes the model's left side from them, so that no one
need know `Surv`, `between`, `cbind` or `replicates`.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.tree import Call, Name, Node, Number, Operation, String, label_of
from regstudio.feedback.errors import InputError
from regstudio.models.error_columns import words_in
from regstudio.models.first_guess import FIRST_ROWS
from regstudio.models.left_sides.censored import ENDINGS, INTERVAL, LIFETIME
from regstudio.models.left_sides.form import LeftSideForm
from regstudio.models.left_sides.tallies import COUNTS, REPLICATES

MAX_EVENT_CODES = 5
"""The most values that a column may have to be offered as the one that marks an event."""
MAX_REPLICATES_OFFERED = 12

Answers = tuple[Node, ...]
Offers = dict[Node, str]
"""What may answer a question, with the title of each."""


class Recording:
    """Values that are exact. Each subclass is another way to record them."""

    title = "Exact values"
    questions: tuple[str, ...] = ()
    """What each of the answers is called."""
    form: LeftSideForm | None = None
    cells_are_limits = False

    def offers(self, table: Table, answers: Answers) -> list[Offers]:
        """Return what may answer each question, given the present answers."""
        return [_titled(numeric_columns(table)) for _ in self.questions]

    def guess(self, table: Table, y: Column) -> Answers:
        """Return likely answers, given the column that is now the response."""
        return (Name(y.name),)

    def left_side(self, answers: Answers) -> Node:
        """Return the left side that the answers come to."""
        return self.form.of(*answers) if self.form else answers[0]

    def answers_in(self, arguments: Sequence[Node]) -> Answers:
        """Return the answers that the arguments of a left side stand for."""
        return tuple(arguments)


class CellsWithLimits(Recording):
    """Values of which some were written as a limit."""

    title = "Some are limits, such as <0.05"
    cells_are_limits = True

    def guess(self, table: Table, y: Column) -> Answers:
        with_text = (column for column in (y, *numeric_columns(table)) if column.unreadable)
        return (Name(next(with_text, y).name),)


class Lifetimes(Recording):
    """Times, with a column that says in which rows the end was seen."""

    title = "Lifetimes, some unfinished"
    questions = ("Time", "Ended if")
    form = LIFETIME

    def offers(self, table: Table, answers: Answers) -> list[Offers]:
        events = {
            _equals(column, value): f"{column.name} is {column.show(value)}"
            for column in _of_few_values(table)
            for value in column.distinct
        }
        return [_titled(numeric_columns(table)), events]

    def guess(self, table: Table, y: Column) -> Answers:
        marking = _of_few_values(table)
        event = _named(marking, "status event dead died death failed failure observed outcome")
        event = event or next((one for one in [y, *marking] if one in marking), None)
        others = [column for column in numeric_columns(table) if column is not event]
        if event is None or not others:
            raise InputError(
                "Lifetimes need a column of times, and one that says where the end was seen, "
                "such as 1 for a failure and 0 for a unit that was still working."
            )
        time = _named(others, "time times futime duration survival lifetime days weeks hours")
        time = time or (y if y in others else others[0])
        endings = (*ENDINGS, "yes", "true")
        ended = (value for value in event.distinct if event.show(value).casefold() in endings)
        return Name(time.name), _equals(event, next(ended, event.distinct[-1]))


class Intervals(Recording):
    """Values that are known to lie between two columns."""

    title = "Between two columns"
    questions = ("From", "To")
    form = INTERVAL

    def guess(self, table: Table, y: Column) -> Answers:
        numeric = numeric_columns(table)
        low = _named(numeric, "low lower lo left min from start") or y
        others = [column for column in numeric if column is not low]
        above = [column for column in others if not (column.values < low.values).any()]
        high = _named(others, "high upper hi right max to end") or next(iter(above), None)
        if high is None:
            raise InputError(f"An interval needs a column that is nowhere below {low.name}.")
        return Name(low.name), Name(high.name)


class CountsOfTrials(Recording):
    """How many trials had the event, with their total or the number of the others."""

    title = "Counts out of n"
    questions = ("Count", "Out of")
    form = COUNTS

    def offers(self, table: Table, answers: Answers) -> list[Offers]:
        counts = _titled(_counting(table))
        others = [one for one in counts if one != answers[0]]
        sums = (Operation("+", (answers[0], one)) for one in others)
        return [counts, {node: label_of(node) for node in (*others, *sums)}]

    def guess(self, table: Table, y: Column) -> Answers:
        counting = _counting(table)
        total = _named(counting, "total n trials tested exposed size attempts")
        below = [
            column
            for column in counting
            if column is not total and not (total and (column.values > total.values).any())
        ]
        if not below or len(counting) < 2:
            raise InputError(
                "Counts out of n need two columns of whole numbers: the events, and either all "
                "the trials or those without the event."
            )
        if total:
            return Name((y if y in below else below[-1]).name), Name(total.name)
        # With no total, the two columns that come last are most often the events and the others.
        events, others = (Name(column.name) for column in counting[-2:])
        return events, Operation("+", (events, others))

    def left_side(self, answers: Answers) -> Node:
        events, total = answers
        match total:
            case Operation("+", (_, others)):
                return COUNTS.of(events, others)
        return COUNTS.of(events, Operation("-", (total, events)))

    def answers_in(self, arguments: Sequence[Node]) -> Answers:
        return arguments[0], COUNTS.weight(arguments)


class MeansOfReplicates(Recording):
    """Means, each with the SD or the standard error of its n measurements."""

    title = "Means, with SD and n"
    questions = ("Mean", "SD", "n")
    form = REPLICATES

    def offers(self, table: Table, answers: Answers) -> list[Offers]:
        columns = _titled(numeric_columns(table))
        errors = {_from_sem(node): f"{title}, as an SEM" for node, title in columns.items()}
        counts: Offers = {Number(float(n)): str(n) for n in range(2, MAX_REPLICATES_OFFERED + 1)}
        return [columns, columns | errors, _titled(_counting(table)) | counts]

    def guess(self, table: Table, y: Column) -> Answers:
        numeric = numeric_columns(table)
        sd = _named(numeric, "sd std stdev stddev deviation sigma")
        sem = _named(numeric, "sem se stderr")
        count = _named(_counting(table), "n count replicates reps size")
        rest = [column for column in numeric if column not in (sd, sem, count)]
        mean = _named(rest, "mean average avg") or (y if y in rest else next(reversed(rest), y))
        if not (spread := sd or sem or next((one for one in rest[::-1] if one is not mean), None)):
            raise InputError("Means of replicates need a column of their SDs or standard errors.")
        node = _from_sem(Name(spread.name)) if spread is sem else Name(spread.name)
        return Name(mean.name), node, Name(count.name) if count else Number(3.0)

    def left_side(self, answers: Answers) -> Node:
        mean, spread, count = answers
        match spread:
            case Call("sem", (error,)):
                spread = Operation("*", (error, Call("sqrt", (count,))))
        return REPLICATES.of(mean, spread, count)

    def answers_in(self, arguments: Sequence[Node]) -> Answers:
        mean, spread, count = arguments
        match spread:
            case Operation("*", (error, Call("sqrt", (root,)))) if root == count:
                spread = _from_sem(error)
        return mean, spread, count


RECORDINGS = {
    "exact": Recording(),
    "limits": CellsWithLimits(),
    "lifetimes": Lifetimes(),
    "intervals": Intervals(),
    "counts": CountsOfTrials(),
    "means": MeansOfReplicates(),
}


def numeric_columns(table: Table) -> list[Column]:
    """Return the columns that hold plain numbers."""
    return [column for column in table.columns if column.kind is Kind.NUMBER]


def _counting(table: Table) -> list[Column]:
    """Return the columns whose first rows hold only whole numbers from 0."""
    firsts = (
        (column, np.nan_to_num(column.values[:FIRST_ROWS])) for column in numeric_columns(table)
    )
    return [column for column, values in firsts if (values == np.abs(np.round(values))).all()]


def _of_few_values(table: Table) -> list[Column]:
    """Return the columns that could mark an event, with those of two values first."""
    few = [
        column
        for column in table.columns
        if len(np.unique(column.values[:1000])) <= MAX_EVENT_CODES + 1  # one may be missing
        and 0 < len(column.distinct) <= MAX_EVENT_CODES
    ]
    return sorted(few, key=lambda column: len(column.distinct) != 2)


def _named(columns: Iterable[Column], words: str) -> Column | None:
    """Return the first column whose name has one of these words."""
    wanted = set(words.split())
    return next((one for one in columns if wanted.intersection(words_in(one.name))), None)


def _titled(columns: Iterable[Column]) -> Offers:
    return {Name(column.name): column.name for column in columns}


def _equals(column: Column, value: float) -> Node:
    level = String(column.show(value)) if column.kind is Kind.TEXT else Number(float(value))
    return Operation("==", (Name(column.name), level))


def _from_sem(error: Node) -> Node:
    """Return the answer that says that a column holds standard errors, and not SDs."""
    return Call("sem", (error,))
