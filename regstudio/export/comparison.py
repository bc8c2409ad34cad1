"""The comparison of a project's fits, as a sheet."""

import math
from collections.abc import Sequence
from dataclasses import asdict

from regstudio.export.phrasing import nested_text, statistic_text
from regstudio.export.sheets import Sheet
from regstudio.feedback.digits import UNDEFINED, significant
from regstudio.fitting.inference.nested import NestedTest
from regstudio.studies.comparison import Standing

ERRORS = {"cv_mse": "CV MSE", "cv_log_loss": "CV −l per row"}


def comparison_sheet(standings: Sequence[Standing]) -> Sheet:
    """Where fits are ranked in more than one set, a column numbers the sets."""
    errors = [key for key in ERRORS if any(not math.isnan(getattr(one, key)) for one in standings)]
    has_sets = any(one.league > 1 for one in standings)
    header = ["Fit", *["Set"] * has_sets, "n", "k", "AICc", "Weight", "BIC", "Weight"]
    shown = [[*header, *(ERRORS[key] for key in errors), "Tested against", "Test"]]
    cells: list[Sequence[str | float]] = []
    for one in standings:
        entry = asdict(one) | {"against": one.against or ""} | asdict(one.test or NestedTest("", 0))
        cells += [[*entry]] * (not cells) + [[*entry.values()]]
        line = [
            one.name,
            *[str(one.league or UNDEFINED)] * has_sets,
            f"{one.n:,}",
            str(one.parameters),
        ]
        line += [statistic_text("aic", one.aicc), _share(one.aicc_weight)]
        line += [statistic_text("aic", one.bic), _share(one.bic_weight)]
        line += [significant(getattr(one, key)) for key in errors]
        shown.append(
            [*line, one.against or UNDEFINED, nested_text(one.test) if one.test else UNDEFINED]
        )
    return Sheet(cells, shown, [f"{one.name}\n{one.remark}".strip() for one in standings])


def remarks_of(standings: Sequence[Standing]) -> list[str]:
    return [f"{one.name}: {one.remark}" for one in standings if one.remark]


def _share(weight: float) -> str:
    return UNDEFINED if math.isnan(weight) else f"{weight:.1%}"
