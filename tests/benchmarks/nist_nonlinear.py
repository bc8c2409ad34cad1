"""NIST's nonlinear sets, from their starts and from none, for nist_digits.py."""

import ast
import re
import time
from dataclasses import dataclass

import lmfit
import numpy as np
from nist_scores import digits, print_table
from scipy import optimize

import regstudio

CERTIFIED_DIGITS = 11
# An equation with a unit built in cannot follow that variable into other units.
TIED_TO_X = {"ENSO"}
TIED_TO_Y = {"Roszman1"}
OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
}
NAMES = {"exp": np.exp, "log": np.log, "sin": np.sin, "cos": np.cos, "atan": np.arctan, "pi": np.pi}


def value_of(node, names):
    """NIST's equation in plain numpy, so that the peers owe nothing to our own evaluator."""
    match node:
        case ast.BinOp(left, operator, right):
            return OPERATORS[type(operator)](value_of(left, names), value_of(right, names))
        case ast.UnaryOp(operator, operand):
            return OPERATORS[type(operator)](value_of(operand, names))
        case ast.Call(function, [argument]):
            return value_of(function, names)(value_of(argument, names))
        case ast.Name(name):
            return names[name]
    return float(node.value)


@dataclass
class Problem:
    data: dict
    model: str
    starts: list[dict]
    certified: dict

    def __post_init__(self):
        left, self._right = (ast.parse(side).body[0].value for side in self.model.split("= "))
        self.response = value_of(left, NAMES | self.data)

    def curve(self, values):
        parameters = dict(zip(self.certified, values, strict=True))
        return value_of(self._right, NAMES | self.data | parameters)

    def residuals(self, values):
        return self.curve(values) - self.response


def problem_in(text):
    equation = re.search(r"\n\s*((?:log\[y\]|y)\s+=.*?)\+\s*e\s*\n", text, re.DOTALL)[1]
    model = " ".join(equation.replace("[", "(").replace("]", ")").replace("arctan", "atan").split())
    rows = re.findall(r"^\s*(b\d)\s*=\s*(\S+)\s+(\S+)\s+(\S+)", text, re.MULTILINE)
    names, *lines = text.rsplit("Data:", 1)[1].splitlines()
    data = dict(zip(names.split(), np.loadtxt(lines).T, strict=True))
    *starts, certified = ({row[0]: float(row[n]) for row in rows} for n in (1, 2, 3))
    return Problem(data, model, starts, certified)


def by_regstudio(problem, start):
    result = regstudio.fit(problem.data, problem.model, start=start).to_dict()
    if result["status"] != "converged":
        raise RuntimeError(result["status"])
    estimates = {parameter["name"]: parameter["estimate"] for parameter in result["parameters"]}
    return [estimates[name] for name in start]


def by_curve_fit(problem, start):
    def curve(_, *values):
        return problem.curve(values)

    return optimize.curve_fit(curve, None, problem.response, list(start.values()))[0]


def by_lmfit(problem, start):
    def residuals(parameters):
        return problem.residuals(parameters.valuesdict().values())

    return list(
        lmfit.minimize(residuals, lmfit.create_params(**start)).params.valuesdict().values()
    )


def by_tuned_scipy(problem, start):
    """Complex steps give derivatives that are as good as exact."""

    def jacobian(values):
        steps = 1e-100j * np.eye(len(values))
        return np.column_stack([problem.curve(values + step).imag * 1e100 for step in steps])

    tight = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15, "max_nfev": 10_000}
    return optimize.least_squares(problem.residuals, list(start.values()), jacobian, **tight).x


SOLVERS = {
    "regstudio": by_regstudio,
    "scipy `curve_fit`": by_curve_fit,
    "lmfit": by_lmfit,
    "scipy `least_squares`, tuned": by_tuned_scipy,
}


def score(solve, problem, start):
    try:
        estimates = solve(problem, start)
    except (RuntimeError, ValueError):  # how each says that it gave up
        return 0.0
    return digits(estimates, list(problem.certified.values()), CERTIFIED_DIGITS)


def report(sets):
    scores = np.array(
        [
            [
                [score(solve, problem, start) for start in problem.starts]
                for solve in SOLVERS.values()
            ]
            for problem in map(problem_in, sets.values())
        ]
    )
    rows = {
        name: [f"{far:.1f}, {near:.1f}" for far, near in row]
        for name, row in zip(sets, scores, strict=True)
    }
    rows["**Worst**"] = scores.min(axis=(0, 2))
    rows["**Median**"] = np.median(scores, axis=(0, 2))
    for least in (4, 6, 8, 10):
        rows[f"**Runs of {2 * len(sets)} with {least} digits**"] = (scores >= least).sum(
            axis=(0, 2)
        )
    print_table(["Set", *SOLVERS], rows)


def unexplained(data, model, **options):
    """1 − R², which does not depend on the units."""
    result = regstudio.fit(data, model, **options).to_dict()
    return 1 - result["statistics"]["r_squared"] if result["status"] == "converged" else np.nan


def report_without_starts(sets, seeds):
    misses, times = {"As given": [], "In other units": []}, []
    for name, text in sets.items():
        problem = problem_in(text)
        least = unexplained(problem.data, problem.model, start=problem.certified)
        for seed in range(seeds):
            units = 10 ** np.random.default_rng(seed).uniform(-9, 9, 2)
            units[[name in TIED_TO_X, name in TIED_TO_Y]] = 1
            for missed, used in zip(misses.values(), ((1, 1), units), strict=True):
                data = {key: column * used[int(key == "y")] for key, column in problem.data.items()}
                began = time.process_time()
                if not unexplained(data, problem.model, seed=seed) <= least * (1 + 1e-6) + 1e-15:
                    missed.append(f"{name} (seed {seed})")
                times.append(time.process_time() - began)
    if runs := len(sets) * seeds:
        rows = {
            kind: [f"{runs - len(missed)} of {runs}", ", ".join(missed) or "none"]
            for kind, missed in misses.items()
        }
        print_table(["With no start", "Found the minimum", "Missed"], rows)
        print(f"\nProcessor seconds: median {np.median(times):.2f}, most {max(times):.2f}")
