"""The study of the error on training rows and on test rows, by step and by polynomial degree."""

from collections.abc import Iterator
from functools import partial

from regstudio.charts.chart import still
from regstudio.charts.comparison_plots import errors_by_degree, errors_by_step
from regstudio.export.phrasing import STATUS_WORDS, method_text
from regstudio.export.sheets import Sheet
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import counted
from regstudio.fitting.fit import Fit
from regstudio.gui.studies.job import Job, StudyOutput
from regstudio.gui.studies.page import StudyPage, page_settings
from regstudio.gui.studies.settings import Typed
from regstudio.studies.validation import Split

PERCENT = 25
"""The default percentage of rows that are set aside for testing."""
CARDS = {"steps": "On the way to the fit, by step", "degrees": "Polynomials, by degree"}
SETTINGS = {
    "share": Typed("Test rows (%)", hint=str(PERCENT)),
    "seed": Typed("Seed", hint="0"),
    **page_settings(CARDS),
}


class SplitPage(StudyPage):
    """A page that fits some of the rows, and compares the error on them with that on the rest."""

    key = "split"
    title = "Test split"
    purpose = (
        "Some rows are set aside, and the rest are fitted. Where the training error falls and the "
        "test error rises, the model is learning the noise."
    )
    card_titles = CARDS
    settings = SETTINGS

    def job_for(self, fit: Fit) -> Job:
        """Return the job that splits the rows by the typed percentage and seed."""
        percent = self.values.number("share")
        if percent is None:
            percent = PERCENT
        seed = self.values.whole_number("seed", least=0) or 0
        return partial(_outputs, fit, percent / 100, seed)


def _outputs(fit: Fit, share: float, seed: int, progress: Progress) -> Iterator[StudyOutput]:
    """Yield the charts and the table of the training and test errors."""
    split = Split(fit, share, seed)
    run, by_step = split.by_step(progress)
    trained, training_error, test_error = split.at_the_minimum(run, progress)
    name, by_degree = split.by_degree(progress)

    ending = f"{STATUS_WORDS[run.status]} at step {run.steps:,}"
    chart = errors_by_step(by_step, f"{ending} of {run.model.optimizer.title}")
    animations = {"steps": still(chart)}
    if by_degree.along.size:
        animations["degrees"] = still(errors_by_degree(name, by_degree))

    cells: list[tuple[str | float, ...]] = [
        ("Model", "Training MSE", "Test MSE"),
        ("This model", training_error, test_error),
    ]
    if run is not trained:
        cells.append((ending, by_step.training[-1], by_step.test[-1]))
    for degree, *errors in zip(*by_degree, strict=True):
        cells.append((f"Degree {degree:g}", *errors))
    sizes = f"{len(split.training):,} training rows and {len(split.test):,} test rows"
    yield StudyOutput(animations, Sheet(cells), f"{sizes}. {_how_fitted(trained, fit)}.", split)


def _how_fitted(trained: Fit, whole: Fit) -> str:
    """Say how the training rows were fitted, or why that is no fit of the whole model."""
    if not trained.converged:
        return f"The model has no fit to the training rows: {STATUS_WORDS[trained.status].lower()}"
    lacking = len(whole.coefficients) - len(trained.coefficients)
    if lacking > 0:
        return f"The training rows leave {counted(lacking, 'parameter')} undetermined"
    return method_text(trained)
