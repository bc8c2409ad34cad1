"""Small fits and many of them, beside what a script with numpy and scipy would take.

Run: uv run python tests/benchmarks/small_fits.py [ratios] [groups] [studies]

regstudio is timed from a DataFrame to `to_dict()`. A peer gets arrays and a good start.
"""

import resource
import sys
import timeit
import warnings

import numpy as np
import pandas as pd
from scipy import optimize

import regstudio
from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.studies.simulation.plan import SimulationPlan
from regstudio.studies.simulation.process import DataGeneratingProcess
from regstudio.studies.simulation.refits import tallies
from regstudio.studies.validation import cross_validated

SATURATION = "y = top*x/(half + x) + base"
START = {"top": 7.0, "half": 1.0, "base": 0.5}
X = np.linspace(0.2, 12, 32)
LOG_DOSES = np.arange(-9, -4, 0.5).repeat(3)


def saturation(x, top, half, base):
    return top * x / (half + x) + base


def dose_response(x, bottom, top, log_ec50, slope):
    return bottom + (top - bottom) / (1 + 10 ** (slope * (log_ec50 - x)))


def best_time(job, turns=7):
    return min(timeit.repeat(job, number=1, repeat=turns))


def ours(table, model, turns=7, **options):
    return best_time(lambda: regstudio.fit(table, model, **options).to_dict(), turns)


def long_table(x, responses):
    labels = np.arange(len(responses)).repeat(len(x))
    return pd.DataFrame({"g": labels, "x": np.resize(x, labels.size), "y": responses.ravel()})


def saturations(count):
    random = np.random.default_rng(1)
    means = saturation(X, random.uniform(6, 14, (count, 1)), 2, random.uniform(0, 2, (count, 1)))
    return random.normal(means, 0.25)


def screen(count):
    random = np.random.default_rng(2)
    truth = random.uniform([0, 85, -7.5, -2], [10, 115, -6, -0.7], (count, 4))
    return random.normal(dose_response(LOG_DOSES, *truth.T[..., None]), 5)


def ratios():
    (y,) = saturations(1)
    table = pd.DataFrame({"x": X, "y": y})
    start = list(START.values())

    def descent():
        theta = np.array(start)
        for _ in range(5000):
            share = X / (theta[1] + X)
            errors = theta[0] * share + theta[2] - y
            by_half = -theta[0] * share / (theta[1] + X)
            theta = theta - 1e-7 * np.array([errors @ share, errors @ by_half, errors.sum()])

    def loop(function, x, responses, start):
        return best_time(lambda: [optimize.curve_fit(function, x, one, start) for one in responses])

    slowly = {"method": "gd", "learning_rate": 1e-6, "max_steps": 5000}
    resamples = np.random.default_rng(3).normal(saturation(X, 10, 2, 1), 0.25, (1000, len(X)))
    doses = screen(1000)
    pairs = {
        "5,000 steps of descent, to a numpy loop": (
            ours(table, SATURATION, start=START, **slowly),
            best_time(descent),
        ),
        "One curve, to curve_fit": (
            ours(table, SATURATION, 100, start=START),
            best_time(lambda: optimize.curve_fit(saturation, X, y, start), 100),
        ),
        "1,000 bootstrap refits, to a curve_fit loop": (
            ours(table, SATURATION, start=START, intervals="bootstrap"),
            loop(saturation, X, resamples, [10, 2, 1]),
        ),
        "1,000 dose-response curves, to a curve_fit loop": (
            ours(long_table(LOG_DOSES, doses), "y = log_dose_response(x)", by="g"),
            loop(dose_response, LOG_DOSES, doses, [5, 100, -6.75, -1]),
        ),
        "200 groups that share a parameter, to 20": tuple(
            ours(long_table(X, saturations(count)), SATURATION, by="g", shared=["half"])
            for count in (200, 20)
        ),
    }
    for name, (own, other) in pairs.items():
        print(f"{name}: {own * 1e3:.1f} ms and {other * 1e3:.2f} ms, {own / other:.2f} times")


def groups():
    counts = long_table(X, np.random.default_rng(4).poisson(20 * saturations(1000)))
    lines = np.random.default_rng(5).normal(X[:30], 1, (10**5, 30))
    jobs = {
        "1,000 Poisson curves": (counts, SATURATION, {"family": "poisson"}),
        "1,000 Poisson regressions": (counts, "y ~ log(x)", {"family": "poisson"}),
        "10,000 that share": (long_table(X, saturations(10**4)), SATURATION, {"shared": ["half"]}),
        "100,000 lines": (long_table(X[:30], lines), "y ~ x", {}),
        "100,000 curves": (long_table(LOG_DOSES, screen(10**5)), "y = log_dose_response(x)", {}),
    }
    for name, (table, model, options) in jobs.items():
        seconds = ours(table, model, 1, by="g", **options)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{name}: {seconds:.1f} s, and at most {peak:.1f} GB so far", flush=True)

    table = from_frame(long_table(LOG_DOSES, screen(40)))
    spec = FitSpec("y = log_dose_response(x)", by="g")
    first = analyze(table, spec)
    excluded = np.arange(len(table)) == 100
    whole = best_time(lambda: analyze(table, spec))
    again = best_time(lambda: analyze(table, spec, excluded, earlier=first))
    print(f"40 curves: {whole * 1e3:.0f} ms, and {again * 1e3:.0f} ms after a row is excluded")


def studies():
    table = long_table(LOG_DOSES, screen(1))
    model = "y = log_dose_response(x)"
    result = analyze(from_frame(table), FitSpec(model))
    process = DataGeneratingProcess(result.fit, SimulationPlan(draws=2000))
    jobs = {
        "2,000 simulated refits": lambda: list(tallies(process, Progress())),
        "Cross-validation": lambda: cross_validated(result, 0, Progress()),
        "A fit with four profile intervals": lambda: regstudio.fit(
            table, model, intervals="profile"
        ),
    }
    for name, job in jobs.items():
        print(f"{name}: {best_time(job) * 1e3:.0f} ms")


if __name__ == "__main__":
    warnings.simplefilter("ignore", optimize.OptimizeWarning)
    parts = {part.__name__: part for part in (ratios, groups, studies)}
    for name in sys.argv[1:] or parts:
        print(f"— {name}", flush=True)
        parts[name]()
