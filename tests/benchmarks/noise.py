"""How often the 95% intervals cover, with errors in X and with an estimated spread.

    uv run python tests/benchmarks/noise.py [--sets 2000] [--fits 200] [--seed 0] [NAME ...]

The coverage is that of the Wald intervals over `sets` data sets, which Simulate draws from known
values and refits. Another `fits` data sets are drawn here and fitted as a user would, from
the search for a start on, to count the notes that put a right model in doubt and the new
measurements that fall within the prediction band.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.diagnosis.severity import is_doubt
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.spread_presets import BOTH, CONSTANT, POWER, PROPORTIONAL
from regstudio.studies.simulation.plan import SimulationPlan
from regstudio.studies.simulation.process import DataGeneratingProcess
from regstudio.studies.simulation.refits import tallies


class Design(NamedTuple):
    model: str
    truth: dict
    x: np.ndarray
    mean: Callable
    sd: Callable
    """The SD of y, from x and the mean."""
    spread: str | None = None
    x_sd: float = 0.0


def in_x(model, truth, x, mean, x_sd, y_sd):
    return Design(model, truth, x, mean, lambda x, m: np.full(len(x), y_sd), x_sd=x_sd)


def line(x):
    return 1 + 2 * x


def saturation(x):
    return 10 * x / (3 + x)


def designs(rows):
    even = np.linspace(0.5, 10, rows)
    doses = np.geomspace(0.1, 50, rows)
    of_line = {"Intercept": 1, "x": 2}
    of_curve = {"V": 10, "K": 3}
    curve = "y = V*x/(K + x)"
    return {
        "x-line": in_x("y ~ x", of_line, even, line, 0.5, 0.5),
        "x-parabola": in_x(
            "y ~ poly(x, 2)",
            {"Intercept": 9, "x": -4, "x^2": 0.4},
            even,
            lambda x: 9 - 4 * x + 0.4 * x**2,
            0.15,
            0.3,
        ),
        "x-decay": in_x(
            "y = a*exp(-k*x) + c",
            {"a": 9, "k": 0.5, "c": 1},
            even,
            lambda x: 9 * np.exp(-0.5 * x) + 1,
            0.12,
            0.15,
        ),
        "constant": Design(
            "y ~ x", {**of_line, "s": 1}, even, line, lambda x, m: 1 + 0 * m, CONSTANT.expression
        ),
        "proportional": Design(
            "y ~ x", {**of_line, "s": 0.1}, even, line, lambda x, m: m / 10, PROPORTIONAL.expression
        ),
        "power-line": Design(
            "y ~ x",
            {**of_line, "s": 0.2, "p": 0.8},
            even,
            line,
            lambda x, m: 0.2 * m**0.8,
            POWER.expression,
        ),
        "power-curve": Design(
            curve,
            {**of_curve, "s": 0.1, "p": 0.8},
            doses,
            saturation,
            lambda x, m: 0.1 * m**0.8,
            POWER.expression,
        ),
        "both": Design(
            curve,
            {**of_curve, "s0": 0.1, "s": 0.06},
            doses,
            saturation,
            lambda x, m: np.hypot(0.1, 0.06 * m),
            BOTH.expression,
        ),
        "column": Design(
            "y ~ x",
            {**of_line, "s": 0.3, "g": 0.2},
            even,
            line,
            lambda x, m: 0.3 * np.exp(0.2 * x),
            "s*exp(g*x)",
        ),
    }


def fitted(design, random):
    mean = design.mean(design.x)
    y = random.normal(mean, design.sd(design.x, mean))
    table = from_frame({"x": random.normal(design.x, design.x_sd), "y": y})
    if design.spread:
        return analyze(table, FitSpec(design.model, spread=design.spread))
    sigma = str(design.sd(design.x, mean)[0])
    return analyze(table, FitSpec(design.model, sigma=sigma, x_sigma={"x": str(design.x_sd)}))


def measure(design, sets, fits, seed):
    random = np.random.default_rng(seed)
    mean = design.mean(design.x)
    doubts = Counter()
    within = []
    for _ in range(fits):
        result = fitted(design, random)
        doubts.update({note.code for note in result.notes if is_doubt(note)})
        band = result.predicted(from_frame({"x": design.x}))
        new = random.normal(mean, design.sd(design.x, mean))
        within.append(np.mean((band["pi_low"] <= new) & (new <= band["pi_high"])))

    process = DataGeneratingProcess(result.fit, SimulationPlan(draws=sets, truth=design.truth))
    *_, tally = tallies(process, Progress())
    coverage = ", ".join(f"{one.name} {one.coverage:.1%}" for one in tally.findings())
    in_doubt = ", ".join(f"{code} {count / fits:.1%}" for code, count in doubts.most_common())
    return f"{coverage}; band {np.nanmean(within):.1%}; failed {tally.failed}; {in_doubt}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--rows", type=int, default=50)
    parser.add_argument("--sets", type=int, default=2000)
    parser.add_argument("--fits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name, design in designs(arguments.rows).items():
        if name in arguments.names or not arguments.names:
            found = measure(design, arguments.sets, arguments.fits, arguments.seed)
            print(f"{name:13} {found}", flush=True)


if __name__ == "__main__":
    main()
