"""How often ROUT removes a row from clean data, and how often it finds a row that is 7σ off.

uv run python tests/benchmarks/outliers.py [--sets 1000] [--seed 0] [--rate 0.01] [NAME ...]
"""

import argparse
from typing import NamedTuple

import numpy as np

from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import frame_of
from regstudio.fitting.rout import without_outliers

OFF_BY = 7


class Design(NamedTuple):
    model: str
    columns: dict
    mean: np.ndarray
    sd: object
    options: dict | None = None


def designs():
    for rows in (6, 10, 20, 50, 300):
        x = np.linspace(0, 10, rows)
        yield f"line, {rows} rows", Design("y ~ x", {"x": x}, 1 + 2 * x, 1)
    x = 2.0 ** np.arange(12)
    yield "line, 12 doubling x", Design("y ~ x", {"x": x}, 1 + 2 * x, 1)
    for rows in (20, 60):
        columns = dict(zip("abcde", np.random.default_rng(1).normal(size=(5, rows)), strict=True))
        yield f"five predictors, {rows} rows", Design("y ~ .", columns, sum(columns.values()), 1)
    for rows in (12, 36):
        x = np.linspace(0, 10, rows)
        truth = {"a": 100, "k": 0.4, "c": 10}
        mean = 100 * np.exp(-0.4 * x) + 10
        model = "y = a*exp(-k*x) + c"
        yield f"decay, {rows} rows", Design(model, {"x": x}, mean, 3, {"start": truth})
    relative = {"start": truth, "weights": "1/fitted()^2"}
    yield "decay, 36 rows, relative weights", Design(model, {"x": x}, mean, mean / 20, relative)
    for repeats in (1, 2, 3):
        x = np.repeat(np.linspace(-9, -4, 10), repeats)
        mean = 100 / (1 + 10 ** (-6.5 - x))
        yield (
            f"dose-response, 10 × {repeats}",
            Design("y = log_dose_response(x)", {"x": x}, mean, 4),
        )


def removed(design, y, rate):
    spec = FitSpec(design.model, outliers=rate, **(design.options or {}))
    frame = frame_of(from_frame({**design.columns, "y": y}), spec)
    return without_outliers(frame, spec, Progress()).outliers


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*")
    parser.add_argument("--sets", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rate", type=float, default=0.01)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    print(f"{'':36}clean sets that lose a row   {OFF_BY}σ outliers found")
    for name, design in designs():
        if arguments.names and not any(word in name for word in arguments.names):
            continue
        count = len(design.mean)
        lost = []
        found = []
        for number in range(arguments.sets):
            noise = random.normal(size=count)
            lost.append(removed(design, design.mean + design.sd * noise, arguments.rate).size > 0)
            if number % 4 == 0:  # the power needs fewer sets
                row = random.integers(count)
                noise[row] = OFF_BY * random.choice([-1, 1])
                found.append(
                    row in removed(design, design.mean + design.sd * noise, arguments.rate)
                )
        print(f"{name:36}{np.mean(lost):26.1%}{np.mean(found):20.0%}", flush=True)


if __name__ == "__main__":
    main()
