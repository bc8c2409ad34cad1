"""How often a fit is put in doubt, and how often the 95% intervals cover where it is not.

    uv run python tests/benchmarks/intervals.py [--sets 400] [--seed 0] [NAME ...]

Each design is simulated from known values, and fitted with the default intervals. The coverage is
over all parameters and derived quantities of the sets that got no note of doubt.
"""

import argparse
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import signal, special

from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.diagnosis.severity import is_doubt
from regstudio.fitting.inference.derived import derived_of
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.curves.registry import CURVES


class Design(NamedTuple):
    model: str
    truth: dict
    draw: object
    """From a generator to the columns of one data set."""
    options: dict | None = None


def mean_of(model, truth, x):
    frame = from_frame({"x": x, "y": np.arange(len(x), dtype=float)})
    return analyze(frame, FitSpec(model, start=truth, max_steps=1)).fit.model.fitted(
        np.array(list(truth.values()), float)
    )


def curve(name, x=None, noise=0.02, rows=48):
    """A library curve at its example's values, with noise that is a share of its full range."""
    entry = CURVES[name]
    spaced = np.geomspace if entry.log_x else np.linspace
    whole = spaced(*entry.domain, rows)
    x = whole if x is None else x
    model = f"y = {name}(x)"
    mean = mean_of(model, entry.example, x)
    size = noise * (np.ptp(mean_of(model, entry.example, whole)) or 1)
    return Design(model, entry.example, lambda r: {"x": x, "y": r.normal(mean, size)})


def line(rows, correlation=0.0):
    def draw(random):
        x = np.linspace(0, 10, rows)
        noise = signal.lfilter([1], [1, -correlation], random.normal(size=rows + 100))[100:]
        return {"x": x, "y": 1 + 2 * x + noise}

    return Design("y ~ x", {"Intercept": 1, "x": 2}, draw)


def glm(family, rows):
    def draw(random):
        x, z = random.normal(size=(2, rows))
        eta = 0.5 + 0.8 * x - 0.4 * z
        y = {
            "gaussian": lambda: random.normal(eta),
            "binomial": lambda: 1.0 * (random.random(rows) < special.expit(eta)),
            "poisson": lambda: random.poisson(np.exp(eta)),
            "gamma": lambda: random.gamma(4, np.exp(eta) / 4),
        }[family]()
        return {"x": x, "z": z, "y": y}

    return Design("y ~ x + z", {"Intercept": 0.5, "x": 0.8, "z": -0.4}, draw, {"family": family})


def doses(highest):
    """Eight doses in triplicate, of a curve whose EC50 is 2."""
    return np.repeat(np.geomspace(0.02, highest, 8), 3)


def well_behaved():
    yield from ((f"line, {rows} rows", line(rows)) for rows in (8, 30, 300))
    for family, rows in (("gaussian", 30), ("binomial", 150), ("poisson", 60), ("gamma", 100)):
        yield f"{family}, {rows} rows", glm(family, rows)
    of_one_column = [name for name in CURVES if name != "constant" and not CURVES[name].second]
    yield from ((name, curve(name)) for name in of_one_column)
    yield "dose_response, 8 doses", curve("dose_response", doses(200), 0.04)


def hard():
    for highest in (2, 4, 8, 16, 32):
        yield f"doses up to {highest / 2:g} EC50", curve("dose_response", doses(highest), 0.05)
    for end in (1, 2, 4):
        x = np.linspace(0, end, 20)
        yield f"rise seen to {end / 2:g} τ", curve("rise_to_plateau", x, 0.04)
        yield f"decay seen to {end / 2:g} τ", curve("decay_to_plateau", x, 0.04)
        yield f"substrate up to {end / 2:g} Km", curve("michaelis_menten", x, 0.04)
    yield "two phases, 5% noise", curve("two_phase_decay", noise=0.05, rows=24)
    for rows, correlation in ((30, 0.8), (100, 0.8), (300, 0.4)):
        yield f"line, {rows} rows, ρ = {correlation}", line(rows, correlation)


def simulate(design, sets, random):
    """Return the notes' counts, the sets in doubt, and whether each other interval covers."""
    tables = [pd.DataFrame(design.draw(random)).assign(set=number) for number in range(sets)]
    start = design.truth if "=" in design.model else {}
    spec = FitSpec(design.model, by="set", start=start, **(design.options or {}))
    result = analyze(from_frame(pd.concat(tables, ignore_index=True)), spec)
    model = result.fit.model
    theta = np.array([design.truth.get(name, np.nan) for name in model.parameters.names], float)
    truth = design.truth | {one.name: float(one.value(theta)) for one in derived_of(model)}
    codes = Counter()
    covers = []
    for group in result.groups:
        doubts = {note.code for note in group.summary.notes if is_doubt(note)}
        codes.update(doubts)
        if not doubts:
            estimates = (result.estimate_in(group, name) for name in truth)
            covers.append([one.ci_low <= truth[one.name] <= one.ci_high for one in estimates])
    return codes, sets - len(covers), np.array(covers).reshape(-1, len(truth))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*")
    parser.add_argument("--sets", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    for title, designs in (("well behaved", well_behaved()), ("hard", hard())):
        totals = np.zeros(4)
        for name, design in designs:
            if arguments.names and not any(word in name for word in arguments.names):
                continue
            codes, doubted, covers = simulate(design, arguments.sets, random)
            totals += arguments.sets, doubted, covers.size, covers.sum()
            coverage = f"{covers.mean():6.1%}" if covers.size else "     —"
            print(f"{name:32}{doubted / arguments.sets:7.1%} in doubt {coverage}", dict(codes))
        if totals[0]:
            shares = totals[1] / totals[0], totals[3] / totals[2]
            print(f"All {title}: {shares[0]:.1%} in doubt; the rest cover {shares[1]:.1%}\n")


if __name__ == "__main__":
    main()
