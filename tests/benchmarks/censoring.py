"""How often the 95% intervals of censored fits cover the truth.

    uv run python tests/benchmarks/censoring.py [--sets 1000] [--seed 0] [NAME ...]

The data are drawn by scipy and censored here, 100 rows at a time. Every set that converges counts.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy import stats

from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.inference.lifetimes import PERCENTILES
from regstudio.fitting.request.spec import FitSpec

X = np.linspace(0, 2, 100)


class Design(NamedTuple):
    model: str
    family: str
    truth: dict
    peer: object
    """From x to scipy's distribution of the response there."""
    observe: object
    """From the true responses, the distribution at x = 1 and a generator, to the columns."""


def lost_at_random(y, middle, random):
    end = random.uniform(middle.ppf(0.1), middle.ppf(0.995), len(y))
    return {"t": np.minimum(y, end), "seen": y <= end}


def below_a_limit(y, middle, random):
    limit = middle.ppf(0.25)
    return {"low": np.where(y > limit, y, np.nan), "high": np.maximum(y, limit)}


def between_visits(y, middle, random):
    visits = np.array([np.nan, *middle.ppf([0.1, 0.3, 0.5, 0.7, 0.9]), np.nan])
    following = np.searchsorted(visits[1:-1], y)
    return {"low": visits[following], "high": visits[following + 1]}


def regression(left, family, noise, peer, observe):
    truth = {"Intercept": 1, "x": 0.5, **noise}
    return Design(f"{left} ~ x", family, truth, lambda x: peer(1 + x / 2), observe)


def distribution(call, truth, peer):
    return Design(f"Surv(t, seen) ~ {call}", "gaussian", truth, lambda x: peer, lost_at_random)


def weibull(eta):
    return stats.weibull_min(1.5, scale=np.exp(eta))


def lognormal(eta):
    return stats.lognorm(0.5, scale=np.exp(eta))


def normal(eta):
    return stats.norm(eta, 0.5)


SURV = "Surv(t, seen)"
BETWEEN = "between(low, high)"
DESIGNS = {
    "weibull": regression(SURV, "weibull", {"shape": 1.5}, weibull, lost_at_random),
    "lognormal": regression(SURV, "lognormal", {"sigma": 0.5}, lognormal, lost_at_random),
    "gaussian-limit": regression(BETWEEN, "gaussian", {"sigma": 0.5}, normal, below_a_limit),
    "gaussian-visits": regression(BETWEEN, "gaussian", {"sigma": 0.5}, normal, between_visits),
    "weibull-visits": regression(BETWEEN, "weibull", {"shape": 1.5}, weibull, between_visits),
    "decay-limit": Design(
        f"{BETWEEN} = a*exp(-k*x)",
        "lognormal",
        {"a": np.exp(2), "k": 1, "sigma": 0.5},
        lambda x: lognormal(2 - x),
        below_a_limit,
    ),
    "weibull()": distribution("weibull()", {"shape": 1.5, "scale": np.e}, weibull(1)),
    "lognormal()": distribution("lognormal()", {"meanlog": 1, "sdlog": 0.5}, lognormal(1)),
    "gamma()": distribution("gamma()", {"shape": 3, "rate": 2}, stats.gamma(3, scale=0.5)),
}


def measure(design, sets, random):
    """Return the coverage of each quantity, the share of rows censored, and the sets left out."""
    middle = design.peer(1.0)
    truth = design.truth | {name: middle.ppf(share) for name, share in PERCENTILES.items()}
    # Starting at the truth only saves the search for a start of the equation.
    spec = FitSpec(
        design.model, family=design.family, start=design.truth if "=" in design.model else {}
    )
    rows = design.peer(X)
    covered = {}
    censored = []
    for _ in range(sets):
        columns = design.observe(rows.rvs(len(X), random), middle, random)
        result = analyze(from_frame({"x": X, **columns}), spec)
        if result.converged:
            censored.append(result.statistics["censored_rows"] / len(X))
            for one in (*result.parameters, *result.derived):
                if one.name in truth:
                    covered.setdefault(one.name, []).append(
                        one.ci_low <= truth[one.name] <= one.ci_high
                    )
    return (
        {name: np.mean(hits) for name, hits in covered.items()},
        np.mean(censored),
        sets - len(censored),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DESIGNS))
    parser.add_argument("--sets", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.names:
        random = np.random.default_rng(arguments.seed)
        coverage, censored, failed = measure(DESIGNS[name], arguments.sets, random)
        shares = ", ".join(f"{key} {share:.1%}" for key, share in coverage.items())
        print(f"{name}: {censored:.0%} censored, {failed} not converged; {shares}", flush=True)


if __name__ == "__main__":
    main()
