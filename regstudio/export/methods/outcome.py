"""The sentences on how the fit ended, and on the verdicts of its groups."""

from collections.abc import Iterator

from regstudio.export.methods.words import was
from regstudio.feedback.wording import counted, listed
from regstudio.fitting.result import FitResult
from regstudio.fitting.screening import Verdict
from regstudio.optimizers.loop import Status

ENDINGS = {
    Status.MAX_STEPS: "reached its limit of steps before it converged",
    Status.CANCELLED: "was stopped before it converged",
    Status.NO_OPTIMUM: "has no finite optimum",
}
"""What is said of a fit that ended in each way. Of any other failure: it did not converge."""


def ending_sentences(result: FitResult) -> Iterator[str]:
    """Say so if the fit, or that of some groups, did not converge."""
    if result.whole is None:
        if not result.converged:
            yield f"The fit {ENDINGS.get(result.status, 'did not converge')}."
        return
    failed = [group.level for group in result.groups if not group.summary]
    unfinished = [one.level for one in result.groups if one.summary and not one.status.is_success]
    if failed:
        yield f"No fit could be made for {counted(len(failed), 'further group')}."
    if unfinished:
        yield f"The fit did not converge in {counted(len(unfinished), 'group')}."


def verdict_sentences(result: FitResult) -> Iterator[str]:
    """Count the groups that lost estimates to their verdicts, and name any that were overruled."""
    if (screening := result.screening) is None:
        return
    if count := int(screening.has_no_curve.sum()):
        yield (
            f"{counted(count, 'group')} {was(count)} classed as inactive (no better than a flat "
            "line), with no estimates reported."
        )
    if count := screening.counts.get(Verdict.BEYOND_RANGE, 0):
        yield (
            f"{counted(count, 'group')} {was(count)} classed as beyond the range of the data, "
            "with only a limit reported."
        )
    changes = [
        f"{level} from {screening.found[screening.places[level]].words} to {verdict.words}"
        for level, verdict in screening.overruled.items()
    ]
    if changes:
        yield f"The automatic verdict was changed by hand for {listed(changes)}."
