"""What there is to say about a neural network, whose weights no test can judge."""

from collections.abc import Iterator

from regstudio.feedback.notes import Note
from regstudio.feedback.wording import counted
from regstudio.fitting.fit import Fit
from regstudio.fitting.solving.training import has_leveled_off
from regstudio.optimizers.loop import Status
from regstudio.optimizers.trace import Recorder


def network_notes(fit: Fit) -> Iterator[Note]:
    """Say that the weights have no standard errors, and what "trained" does not promise."""
    yield Note(
        "network",
        "A network's weights have no standard errors, tests or intervals: many other weights fit "
        "as well, and another seed finds some. Judge it by how it predicts rows that it has not "
        "seen.",
    )
    is_at_the_limit = fit.status is Status.TRAINED and fit.steps == fit.step_limit
    if is_at_the_limit and not has_leveled_off(fit.loss, Recorder.resuming(fit.trace)):
        yield Note(
            "still-falling",
            f"Training ended at its usual limit of {counted(fit.steps, 'step')}, with the loss "
            "still falling slowly.",
        )
