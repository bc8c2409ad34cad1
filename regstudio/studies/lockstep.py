"""Several runs that take their steps together, so that all can be watched from the first."""

from collections.abc import Iterator, Sequence

from regstudio.feedback.progress import Progress
from regstudio.fitting.solving.run import Run
from regstudio.optimizers.loop import Status

LONGEST_TURN = 200
"""The most steps that one run takes before the next has its turn."""


def in_lockstep(runs: Sequence[Run], progress: Progress) -> Iterator[int]:
    """Advance the runs in turns until all have ended.

    Before each round this yields the step that every run still under way has reached. The turns
    grow longer, as playback grows faster.
    """
    step = 0
    while any(run.status is Status.RUNNING for run in runs):
        yield step
        step += min(1 + step // 4, LONGEST_TURN)
        for run in runs:
            run.advance(progress.nested(), pause_at=step)
            # A run takes a cancel for its own ending, so the job has to be told again.
            progress.report(f"Step {step:,}")
