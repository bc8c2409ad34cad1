"""A race, and the minima that many starts found, as sheets."""

from collections.abc import Sequence

from regstudio.export.mathtext import name_latex, number_latex, vector_latex
from regstudio.export.phrasing import STATUS_WORDS
from regstudio.export.sheets import Sheet
from regstudio.feedback.digits import short, significant
from regstudio.feedback.wording import counted
from regstudio.studies.minima import Minima
from regstudio.studies.race import Runner


def race_sheet(runners: Sequence[Runner]) -> Sheet:
    """Tabulate how each optimizer in a race ended, and how many evaluations it took."""
    header = ["Runner", "Ended", "Steps", "Losses", "Gradients", "Curvatures", "Final loss"]
    cells: list[Sequence[str | float]] = [header]
    shown = [header]
    for entry, fit, losses, gradients, curvatures in runners:
        words = [entry.label, STATUS_WORDS[fit.status]]
        loss = fit.trace.losses[-1]
        counts = [fit.steps, losses, gradients, curvatures]
        cells.append([*words, *counts, loss])
        shown.append([*words, *(f"{count:,}" for count in counts), significant(loss, 7)])
    return Sheet(cells, shown)


def race_latex(runners: Sequence[Runner], step: int) -> str:
    """Typeset the loss of the first runner at a step, and that of the best of the others."""

    def loss_at_step(runner: Runner) -> float:
        trace = runner.fit.trace
        return float(trace.losses[trace.steps.searchsorted(step, "right") - 1])

    first, *others = runners
    shown = [first, *sorted(others, key=loss_at_step)[:1]]
    name = name_latex(first.fit.loss.name)
    return "\n".join(
        rf"{name_latex(one.entry.label)}:\ {name} = {number_latex(loss_at_step(one), 6)}"
        for one in shown
    )


def minima_sheet(minima: Minima) -> Sheet:
    """Tabulate the places where descents from many starts end, with the number at each."""
    if not minima.basins:
        return Sheet()
    loss = minima.basins[0][0].end.loss
    header = ["End" if minima.is_flat else "Minimum", "Descents", loss.name]
    header += loss.objective.parameters.names
    cells = [
        [number, count, descent.loss, *descent.path[-1]]
        for number, (descent, count) in enumerate(minima.ends, 1)
    ]
    shown = [header, *([short(value, 5) for value in line] for line in cells)]
    if minima.is_flat and len(minima.basins) == 1:  # every count is 1
        shown = [[number, *rest] for number, _, *rest in shown]
    return Sheet([header, *cells], shown)


def minima_text(minima: Minima) -> str:
    """Say how many descents reached a minimum, and how many distinct minima they found."""
    arrived = sum(map(len, minima.basins))
    count = len(minima.basins)
    descents = counted(arrived + len(minima.lost), "descent")
    if minima.unsorted:
        return f"{counted(len(minima.unsorted), 'descent')} to go."
    if not count:
        return f"None of {descents} reached a minimum."
    if minima.is_flat:
        return (
            f"{len(minima.basins[0])} of {descents} reached the floor of a trough, "
            "at different places with one loss."
        )
    found = "the same minimum" if count == 1 else f"{count} distinct minima"
    return f"{arrived} of {descents} reached {found}."


def minima_latex(minima: Minima) -> str:
    """Typeset θ and the loss at the first two places where descents end."""
    lines = []
    for descent, _ in minima.ends[:2]:
        loss = f"{name_latex(descent.end.loss.name)} = {number_latex(descent.loss, 5)}"
        lines.append(rf"\theta = {vector_latex(descent.path[-1], 3)}:\ {loss}")
    return "\n".join(lines)
