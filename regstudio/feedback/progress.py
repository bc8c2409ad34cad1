"""The line between a long job and whoever waits for it."""


class CancelledError(Exception):
    """The job was told to stop."""


class Progress:
    """A job writes how far it is, and another thread may read that or cancel the job."""

    def __init__(self) -> None:
        self.label = ""
        self.fraction: float | None = None
        self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

    def report(self, label: str, fraction: float | None = None) -> None:
        """Publish the job's state, and raise `CancelledError` if it should stop."""
        self.label, self.fraction = label, fraction
        if self.cancelled:
            raise CancelledError

    def nested(self) -> "Progress":
        """For a part of the job, which stops with it but does not speak over it."""
        return _Nested(self)


class _Nested(Progress):
    def __init__(self, whole: Progress) -> None:
        super().__init__()
        self._whole = whole

    def report(self, label: str, fraction: float | None = None) -> None:
        self._whole.report(self._whole.label, self._whole.fraction)
