"""A race, and the minima that many starts found, as sheets."""

from collections.abc import Sequence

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


def minima_sheet(minima: Minima) -> Sheet:
    """Tabulate the minima that many starts found, with the number of descents to each."""
    if not minima.basins:
        return Sheet()
    loss = minima.basins[0][0].end.loss
    header = ["Minimum", "Descents", loss.name, *loss.objective.parameters.names]
    cells = [
        [number, len(basin), basin[0].end.trace.losses[-1], *basin[0].path[-1]]
        for number, basin in enumerate(minima.basins, 1)
    ]
    shown = [[short(value, 5) for value in line] for line in cells]
    return Sheet([header, *cells], [header, *shown])


def minima_text(minima: Minima) -> str:
    """Say how many descents reached a minimum, and how many distinct minima they found."""
    arrived = sum(map(len, minima.basins))
    count = len(minima.basins)
    descents = counted(arrived + len(minima.lost), "descent")
    if minima.unsorted:
        return f"{counted(len(minima.unsorted), 'descent')} to go."
    if not count:
        return f"None of {descents} reached a minimum."
    found = "the same minimum" if count == 1 else f"{count} distinct minima"
    return f"{arrived} of {descents} reached {found}. Click a row to adopt it."
