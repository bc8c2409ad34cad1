"""The ways in which a response can be recorded.

A `Recording` asks for a few columns and writes the model's left side from them, so that no one
need know `Surv`, `between`, `cbind` or `replicates`.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from regstudio.data.table import Column, Table
from regstudio.expressions.tree import Call, Name, Node, Number, Operation, label_of
from regstudio.feedback.errors import InputError
from regstudio.models.families.classes import has_value
from regstudio.models.first_guess import AXES
from regstudio.models.left_sides.censored import ENDINGS, INTERVAL, LIFETIME
from regstudio.models.left_sides.form import LeftSideForm
from regstudio.models.left_sides.tallies import COUNTS, REPLICATES
from regstudio.project import recording_columns as words
from regstudio.project.recording_columns import (
    counting_columns,
    marking_columns,
    named,
    nearest_first,
    never_exceeds,
    numeric_columns,
)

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
    hint = ""
    """What the columns look like, to end a sentence that begins with their names."""
    hint_button = ""
    hinted_by = ""
    """The words of which some column's name must have one, for the hint to be considered."""

    def offers(self, table: Table, answers: Answers) -> list[Offers]:
        """Return what may answer each question, given the present answers."""
        return [_titled(numeric_columns(table)) for _ in self.questions]

    def guess(self, table: Table, y: Column) -> Answers:
        """Return likely answers, given the column that is now the response."""
        return (Name(y.name),)

    def is_likely(self, columns: list[Column]) -> bool:
        """Say whether the names of the guessed columns show that they were recorded this way."""
        return False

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
    hint = "look like lifetimes, of which some had not ended"
    hint_button = "Fit as lifetimes"
    hinted_by = f"{words.ENDED} {words.NOT_ENDED}"

    def offers(self, table: Table, answers: Answers) -> list[Offers]:
        events = {
            has_value(Name(column.name), column, value): f"{column.name} is {column.show(value)}"
            for column in marking_columns(table)
            for value in column.distinct
        }
        return [_titled(numeric_columns(table)), events]

    def guess(self, table: Table, y: Column) -> Answers:
        marking = marking_columns(table)
        event = named(marking, self.hinted_by) or named(marking, "outcome")
        event = event or next((one for one in [y, *marking] if one in marking), None)
        others = [column for column in numeric_columns(table) if column is not event]
        if event is None or not others:
            raise InputError(
                "Lifetimes need a column of times, and one that says where the end was seen, "
                "such as 1 for a failure and 0 for a unit that was still working."
            )
        time = named(others, words.TIMES) or (y if y in others else others[0])
        return Name(time.name), has_value(Name(event.name), event, _ending_of(event))

    def is_likely(self, columns: list[Column]) -> bool:
        time, event = columns
        is_marked = named([event], self.hinted_by) and len(event.distinct) == 2
        return bool(is_marked and named([time], words.TIMES))


class Intervals(Recording):
    """Values that are known to lie between two columns."""

    title = "Between two columns"
    questions = ("From", "To")
    form = INTERVAL
    hint = "look like the two ends of an interval"
    hint_button = "Fit as intervals"
    hinted_by = words.LOW_ENDS

    def guess(self, table: Table, y: Column) -> Answers:
        numeric = numeric_columns(table)
        one = named(numeric, words.LOW_ENDS) or named(numeric, words.HIGH_ENDS) or y
        others = nearest_first(table, numeric, one)
        if high := named(others, words.HIGH_ENDS):
            return Name(one.name), Name(high.name)
        for other in others:
            for low, high in ((one, other), (other, one)):
                if never_exceeds(low, high):
                    return Name(low.name), Name(high.name)
        raise InputError(
            f"An interval needs two columns: {one.name}, and one that is nowhere above it or "
            "nowhere below it."
        )

    def is_likely(self, columns: list[Column]) -> bool:
        low, high = columns
        are_named = named([low], words.LOW_ENDS) and named([high], words.HIGH_ENDS)
        return bool(are_named) and never_exceeds(low, high)


class CountsOfTrials(Recording):
    """How many trials had the event, with their total or the number of the others."""

    title = "Counts out of n"
    questions = ("Count", "Out of")
    form = COUNTS
    hint = "look like counts out of n"
    hint_button = "Fit as counts out of n"
    hinted_by = f"{words.TOTALS} {words.NON_EVENTS}"

    def offers(self, table: Table, answers: Answers) -> list[Offers]:
        counts = _titled(counting_columns(table))
        others = [one for one in counts if one != answers[0]]
        sums = (Operation("+", (answers[0], one)) for one in others)
        return [counts, {node: label_of(node) for node in (*others, *sums)}]

    def guess(self, table: Table, y: Column) -> Answers:
        counting = counting_columns(table)
        if len(counting) < 2:
            raise InputError(
                "Counts out of n need two columns of whole numbers: the events, and either all "
                "the trials or those without the event."
            )
        first = named(counting, words.EVENTS) or (y if y in counting else counting[-1])
        rest = nearest_first(table, counting, first)
        rest.sort(key=lambda column: bool(named([column], " ".join(AXES))))  # a dose is no count
        totals = (column for column in rest if never_exceeds(first, column))
        others = named(rest, words.NON_EVENTS)
        if not others and (total := named(totals, words.TOTALS)):
            return Name(first.name), Name(total.name)
        second = others or rest[0]
        if not others and not _add_up_evenly(first, second):
            for events, total in ((first, second), (second, first)):
                if never_exceeds(events, total) and not named([total], words.EVENTS):
                    return Name(events.name), Name(total.name)
        if not named([first], words.EVENTS):  # the events usually come before the others
            first, second = sorted((first, second), key=counting.index)
        return Name(first.name), Operation("+", (Name(first.name), Name(second.name)))

    def is_likely(self, columns: list[Column]) -> bool:
        events, other = columns
        few = 2 if named([events], words.EVENTS) else words.MAX_EVENT_CODES
        if len(events.distinct) <= few:  # these are the codes of classes
            return False
        if named([other], words.TOTALS):
            return never_exceeds(events, other)
        return bool(named([events], words.EVENTS) and named([other], words.NON_EVENTS))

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
    hint = "look like a summary of replicates"
    hint_button = "Fit as means with SD and n"
    hinted_by = f"{words.SDS} {words.SEMS}"

    def offers(self, table: Table, answers: Answers) -> list[Offers]:
        columns = _titled(numeric_columns(table))
        errors = {_from_sem(node): f"{title}, as an SEM" for node, title in columns.items()}
        counts: Offers = {Number(float(n)): str(n) for n in range(2, MAX_REPLICATES_OFFERED + 1)}
        return [columns, columns | errors, _titled(counting_columns(table)) | counts]

    def guess(self, table: Table, y: Column) -> Answers:
        numeric = numeric_columns(table)
        sd = named(numeric, words.SDS)
        sem = named(numeric, words.SEMS)
        count = named(counting_columns(table), words.REPLICATE_COUNTS)
        rest = [column for column in numeric if column not in (sd, sem, count)]
        mean = named(rest, words.MEANS) or (y if y in rest else next(reversed(rest), y))
        if not (spread := sd or sem or next((one for one in rest[::-1] if one is not mean), None)):
            raise InputError("Means of replicates need a column of their SDs or standard errors.")
        node = _from_sem(Name(spread.name)) if spread is sem else Name(spread.name)
        return Name(mean.name), node, Name(count.name) if count else Number(3.0)

    def is_likely(self, columns: list[Column]) -> bool:
        return len(columns) == 3 and bool(named([columns[1]], self.hinted_by))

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


def _ending_of(event: Column) -> float:
    """Return the value that most likely says that the end was seen."""
    by_text = {event.show(value).casefold(): value for value in event.distinct}
    # In a column such as "censored", yes means that it was not.
    is_reversed = named([event], words.NOT_ENDED) and not named([event], words.ENDED)
    texts = (*ENDINGS, *(("no", "false") if is_reversed else ("yes", "true")))
    usual = event.distinct[0 if is_reversed else -1]
    return float(next((by_text[text] for text in texts if text in by_text), usual))


def _add_up_evenly(one: Column, other: Column) -> bool:
    """Say whether two columns have the same sum in every row, as the dead and the living do."""
    sums = one.values + other.values
    return bool(np.fmin.reduce(sums) == np.fmax.reduce(sums))


def _titled(columns: Iterable[Column]) -> Offers:
    return {Name(column.name): column.name for column in columns}


def _from_sem(error: Node) -> Node:
    """Return the answer that says that a column holds standard errors, and not SDs."""
    return Call("sem", (error,))
