"""What the window shows of a project. It is saved with the project, but is no edit to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from regstudio.charts.options import Choices
from regstudio.charts.registry import default_plots, plots_for
from regstudio.fitting.fit import Fit


@dataclass(frozen=True)
class View:
    plots: Mapping[int, str] = field(default_factory=dict)
    """The plot that the user chose for a pane."""
    choices: Mapping[int, Mapping[str, Choices]] = field(default_factory=dict)
    """For a pane and a plot, its options."""
    group: str = ""
    """The one in focus."""
    study: str = ""

    def plots_of(self, fit: Fit) -> tuple[tuple[str, Choices], ...]:
        """For each pane, the chosen plot if it suits the fit, and otherwise the usual one."""
        chosen = {pane: key for pane, key in self.plots.items() if key in plots_for(fit)}
        keys = [chosen.get(pane, key) for pane, key in enumerate(default_plots(fit))]
        return tuple(
            (key, self.choices.get(pane, {}).get(key, {})) for pane, key in enumerate(keys)
        )

    def choosing(self, pane: int, plot: str, key: str, value: str) -> "View":
        of_pane = self.choices.get(pane, {})
        of_plot = {**of_pane.get(plot, {}), key: value}
        return replace(self, choices={**self.choices, pane: {**of_pane, plot: of_plot}})
