"""The time of 10,000 refits of a 100-row line. Run: uv run python tests/benchmarks/simulation.py"""

import statistics
import timeit

import numpy as np

from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_table
from regstudio.fitting.request.spec import FitSpec
from regstudio.studies.simulation.plan import SimulationPlan
from regstudio.studies.simulation.process import DataGeneratingProcess
from regstudio.studies.simulation.refits import tallies


def simulate():
    x = np.arange(100.0)
    table = from_frame({"x": x, "y": x + np.random.default_rng(0).normal(size=100)})
    *_, tally = tallies(
        DataGeneratingProcess(fit_table(table, FitSpec("y ~ x")), SimulationPlan(draws=10_000)),
        Progress(),
    )
    return tally.findings()


if __name__ == "__main__":
    print(f"{statistics.median(timeit.repeat(simulate, number=1, repeat=9)):.3f} s")
