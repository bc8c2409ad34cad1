"""The link between a long job and whoever waits for it."""


class CancelledError(Exception):
    """The job was told to stop."""


class Progress:
    """A job's state. The job writes how far it is; another thread may read that or cancel."""

    def __init__(self) -> None:
        self.label = ""
        self.fraction: float | None = None
        self.cancelled = False
        self.published: object = None
        """The part of its work that the job last offered for watching, such as a run under way."""

    def cancel(self) -> None:
        """Tell the job to stop at its next report."""
        self.cancelled = True

    def report(self, label: str, fraction: float | None = None) -> None:
        """Publish the job's state, and raise `CancelledError` if it should stop."""
        self.label = label
        self.fraction = fraction
        if self.cancelled:
            raise CancelledError

    def give_way(self) -> None:
        """Let more pressing threads go first, if there are any. A loop that holds the GIL asks."""

    def publish(self, work: object) -> None:
        """Offer unfinished work to whoever polls the job. It must be safe to read meanwhile."""
        self.published = work

    def nested(self) -> "Progress":
        """Make the progress of a part of the job.

        The part stops with the job, but does not change the job's label or fraction.
        """
        return _Nested(self)


class _Nested(Progress):
    def __init__(self, whole: Progress) -> None:
        super().__init__()
        self._whole = whole

    def report(self, label: str, fraction: float | None = None) -> None:
        self._whole.report(self._whole.label, self._whole.fraction)

    def give_way(self) -> None:
        self._whole.give_way()

    def publish(self, work: object) -> None:
        self._whole.publish(work)
