"""How often 95% intervals cover, for counts out of n, means of replicates, and fits after ROUT.

uv run python tests/benchmarks/tallies.py [--sets 1000] [--seed 0] [NAME ...]

The coverage is over every parameter of every set that converged, whatever its notes.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from intervals import Design
from scipy import special

from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.diagnosis.severity import is_doubt
from regstudio.fitting.inference.prediction import predict, varied
from regstudio.fitting.request.spec import FitSpec

LOGIT = {"Intercept": -2, "log(x)": 1.5}
SATURATION = {"a": 10, "b": 3}
EQUATION = "= a*x/(b + x)"
DOSES = np.geomspace(0.5, 32, 8)


def counts(doses, trials, right="~ log(x)", truth=LOGIT, correlation=0.0, **options):
    x = np.geomspace(0.5, 32, doses)
    chance = special.expit(-2 + 1.5 * np.log(x))

    def draw(random):
        size = 1 / correlation - 1 if correlation else None
        own = random.beta(chance * size, (1 - chance) * size) if size else chance
        return {"x": x, "k": random.binomial(trials, own), "n": trials}

    return Design(f"cbind(k, n - k) {right}", truth, draw, options)


def means(repeats):
    def draw(random):
        y = random.normal(10 * DOSES / (3 + DOSES), 0.4, (repeats, len(DOSES)))
        return {"x": DOSES, "y": y.mean(axis=0), "sd": y.std(axis=0, ddof=1)}

    return Design(f"replicates(y, sd, {repeats}) {EQUATION}", SATURATION, draw, {})


def with_rout(off_by):
    x = np.repeat(DOSES, 3)

    def draw(random):
        noise = random.normal(size=len(x))
        if off_by:
            noise[random.integers(len(x))] = off_by * random.choice([-1, 1])
        return {"x": x, "y": 10 * x / (3 + x) + 0.4 * noise}

    return Design(f"y {EQUATION}", SATURATION, draw, {"outliers": 0.01})


DESIGNS = {
    "counts, 8 doses of 20": counts(8, 20),
    "counts, 40 doses of 3": counts(40, 3),
    "counts, an equation": counts(8, 20, "= 1/(1 + (e/x)^h)", {"e": np.exp(2 / 1.5), "h": 1.5}),
    "counts, bootstrap": counts(8, 20, intervals="bootstrap"),
    "overdispersed, 40 of 20": counts(40, 20, correlation=0.1),
    "overdispersed, HC3": counts(40, 20, correlation=0.1, covariance="hc3"),
    "means, 8 of 3": means(3),
    "ROUT, 24 clean rows": with_rout(0),
    "ROUT, one row 7σ off": with_rout(7),
}


def covers_the_dose(fit, share):
    """Say whether the band holds a share at its true dose, as the dose's interval then does."""
    dose = np.exp((special.logit(share) + 2) / 1.5)
    band = predict(fit, varied(fit, {"x": dose})).columns()
    return band["ci_low"][0] <= share <= band["ci_high"][0]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*")
    parser.add_argument("--sets", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    for name, design in DESIGNS.items():
        if arguments.names and not any(word in name for word in arguments.names):
            continue
        tables = [pd.DataFrame(design.draw(random)).assign(set=n) for n in range(arguments.sets)]
        start = design.truth if "=" in design.model else {}
        spec = FitSpec(design.model, by="set", start=start, **design.options)
        result = analyze(from_frame(pd.concat(tables, ignore_index=True)), spec)
        groups = [group for group in result.groups if group.status == "converged"]
        covers = [
            one.ci_low <= value <= one.ci_high
            for group in groups
            for key, value in design.truth.items()
            for one in [result.estimate_in(group, key)]
        ]
        line = f"{name:26}{len(groups):6} sets {np.mean(covers):7.1%}"
        if name == "counts, 8 doses of 20":
            for share in (0.5, 0.9):
                rate = np.mean([covers_the_dose(group.fit, share) for group in groups])
                line += f"  LD{100 * share:.0f} {rate:.1%}"
            doses = [result.estimate_in(group, "ed50") for group in groups]
            rate = np.mean([one.ci_low <= np.exp(2 / 1.5) <= one.ci_high for one in doses])
            line += f"  ed50 {rate:.1%}"
        if "means" in name:
            rate = np.mean([one.statistics["lack_of_fit_p_value"] < 0.05 for one in groups])
            line += f"  lack of fit {rate:.1%}"
        notes = (note for group in groups for note in group.summary.notes if is_doubt(note))
        print(line, dict(Counter(note.code for note in notes)), flush=True)


if __name__ == "__main__":
    main()
