"""The sources of known models: polynomials, the curve library and sums of peaks.

Each fits a sample of a large table first, and only its best candidates to more rows.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement, count, permutations

import numpy as np

from regstudio.compute.arrays import Floats, as_divisors
from regstudio.compute.quiet import quietly
from regstudio.expressions.tokens import quote_name
from regstudio.expressions.tree import text_of
from regstudio.feedback.digits import rounded
from regstudio.feedback.progress import Progress
from regstudio.models.equation import parse_equation
from regstudio.studies.finding.candidates import Candidate, candidate_of
from regstudio.studies.finding.curve_sums import CurveSum, SortedRows, fit_sums
from regstudio.studies.finding.curves import curve_fits
from regstudio.studies.finding.evidence import BASELINE_CHARGE, NAMED_CHARGE
from regstudio.studies.finding.peaks import HALF_WIDTHS, may_be_a_spectrum, peak_sums
from regstudio.studies.finding.problem import SearchProblem

LIBRARY = "library"
POLYNOMIAL = "polynomial"
CURVE_ROWS = 400
SPECTRUM_ROWS = 1200
"""The rows on which all the curves are tried, and those on which peaks are placed."""
REFITS = ((8_000, 16), (400_000, 5))
"""The rows of each later round on a large table, and how many fits go on to it."""
SKEWED_CHARGE = 1.5
"""The extra charge for a skewed peak, which would otherwise beat a Gaussian half of the time."""
MAX_DEGREE = 6
BASELINES = {
    (): ("", ""),
    (0,): ("constant", " on a constant"),
    (1,): ("", " with a drift"),
    (0, 1): ("line", " on a line"),
    (0, 1, 2): ("quadratic", " on a parabola"),
}
"""The library's name for each baseline, if it has one, and what it adds to a candidate's name."""


def library(problem: SearchProblem, seed: int, progress: Progress) -> Iterator[list[Candidate]]:
    """Yield the fits of the library's curves, and then those of a spectrum's peaks."""
    sample = problem.sample(CURVE_ROWS, seed)
    places = range(len(problem.predictors))
    for order in (*permutations(places, 1), *permutations(places, 2)):
        if _needs_another_predictor(sample, order):
            continue
        fits = curve_fits(_rows_of(sample, order), progress)
        yield _candidates(problem, order, fits, progress)
        if len(places) == 1 and may_be_a_spectrum(fits):
            sums = peak_sums(_rows_of(problem.sample(SPECTRUM_ROWS, seed), order), progress)
            yield _candidates(problem, order, sums, progress)


def _needs_another_predictor(problem: SearchProblem, order: Sequence[int]) -> bool:
    """Say whether no curve of some predictors could win, since the others explain much more.

    A smooth surface in the predictors' ranks stands for any curve.
    """
    if len(order) == len(problem.inputs) or len(problem) < 30:
        return False
    scaled = [2 * rank / max(rank.max(), 1) - 1 for rank in problem.ranks]
    own = [scaled[place] for place in order]
    columns = [
        np.ones(len(problem)),
        *(x**n for x in own for n in range(1, 6)),
        np.prod(own, axis=0),
    ]
    others = [x for place, x in enumerate(scaled) if place not in order]

    def variance(used: list[Floats]) -> float:
        fitted = _solved(used, problem.y, np.sqrt(problem.weights)) @ np.array(used)
        return float(problem.weights @ (problem.y - fitted) ** 2) / (len(problem) - len(used))

    return variance(columns) > 3 * variance([*columns, *others, *(x * own[0] for x in others)])


def _rows_of(problem: SearchProblem, order: Sequence[int]) -> SortedRows:
    """Return a problem's rows, with some of its predictors in this order."""
    rising = np.argsort(problem.inputs[order[0]], kind="stable")
    inputs = tuple(problem.inputs[place][rising] for place in order)
    return SortedRows(inputs, problem.y[rising], np.sqrt(problem.weights[rising]))


@quietly
def _candidates(
    problem: SearchProblem, order: Sequence[int], fits: Iterable[CurveSum], progress: Progress
) -> list[Candidate]:
    """Fit some curves to all the rows, and write them as models."""
    fits = sorted(fits, key=lambda one: one.score)
    for size, kept in REFITS:
        if fits and len(fits[0].rows.y) < len(problem):
            rows = _rows_of(problem.sample(size), order)
            refitted = []
            for one in fits[:kept]:
                progress.report("Fitting the best curves to more rows")
                refitted += fit_sums(rows, one.shape, one.theta[None], [one.baseline], 12)
            fits = sorted(refitted, key=lambda one: one.score)
    columns = [quote_name(problem.predictors[place]) for place in order]
    found = (_candidate(problem, columns, one) for one in fits)
    return [one for one in found if one]


def _candidate(problem: SearchProblem, columns: list[str], fitted: CurveSum) -> Candidate | None:
    curve = fitted.shape.curve
    copies = list(fitted.shape.in_order(fitted.theta))
    if curve.peak:
        copies.sort(key=lambda theta: theta[fitted.shape.names.index("center")])
    parts = [f"{curve.name}({', '.join(columns)})"] * len(copies)
    baseline, words = BASELINES[fitted.baseline]
    start = {}
    if fitted.baseline:
        rows = fitted.rows
        coefficients = _solved([rows.x**n for n in fitted.baseline], fitted.rest, rows.roots)
        if baseline:
            parts.append(f"{baseline}({columns[0]})")
            copies.append(coefficients)
        else:
            drift = _free_name(problem, "drift")
            parts.append(f"{drift}*{columns[0]}")
            start[drift] = float(coefficients[0])
    text = " + ".join(parts)
    equation = parse_equation(f"{text_of(problem.response)} = {text}", problem.table)
    for component, theta in zip(equation.components, copies, strict=True):
        start |= zip(component.parameters, theta.tolist(), strict=True)
    number = len(fitted.theta)
    name = (f"Sum of {number} {curve.title}s" if number > 1 else curve.title) + words
    charge = NAMED_CHARGE + (BASELINE_CHARGE if fitted.baseline else 0) + math.log(number)
    if curve.peak and curve.name not in HALF_WIDTHS:
        charge += SKEWED_CHARGE
    return candidate_of(problem, text, start, LIBRARY, name, charge)


def polynomials(problem: SearchProblem, seed: int, progress: Progress) -> Iterator[list[Candidate]]:
    """Yield the polynomials that the library lacks: higher ones, and those of several columns."""
    progress.report("Fitting polynomials")
    rows = problem.sample(REFITS[-1][0], seed)
    factors = dict(map(_centered, problem.predictors, rows.inputs))
    if len(factors) == 1:
        names = {3: "Cubic"} | {n: f"Polynomial of degree {n}" for n in range(4, MAX_DEGREE + 1)}
    else:
        names = {1: "Plane", 2: "Quadratic surface"}
    found = []
    for degree, name in names.items():
        terms = [t for n in range(degree + 1) for t in combinations_with_replacement(factors, n)]
        with np.errstate(all="ignore"):
            columns = [
                reduce(np.multiply, [factors[f] for f in t], np.ones(len(rows))) for t in terms
            ]
        coefficients = _solved(columns, rows.y, np.sqrt(rows.weights))
        parameters = [_free_name(problem, f"b{number}") for number in range(len(terms))]
        text = " + ".join(map(_term_text, parameters, terms))
        start = dict(zip(parameters, coefficients.tolist(), strict=True))
        found.append(candidate_of(problem, text, start, POLYNOMIAL, name))
    yield [one for one in found if one]


def _centered(name: str, x: Floats) -> tuple[str, Floats]:
    """Return a column's text and values, less a round center if it is far from 0, as years are."""
    center = rounded(float(x.mean()), 10 * float(np.ptp(x)))
    if abs(center) < 3 * np.ptp(x):
        return quote_name(name), x
    return f"({quote_name(name)} {'-' if center > 0 else '+'} {abs(center)!r})", x - center


def _term_text(parameter: str, term: tuple[str, ...]) -> str:
    powers = {factor: term.count(factor) for factor in term}
    return "*".join([parameter, *(f"{x}^{n}" if n > 1 else x for x, n in powers.items())])


@quietly
def _solved(columns: list[Floats], y: Floats, roots: Floats) -> Floats:
    """Return weighted least-squares coefficients, for columns of any sizes."""
    matrix = np.nan_to_num(np.column_stack(columns) * roots[:, None], posinf=0, neginf=0)
    sizes = as_divisors(np.abs(matrix).max(axis=0))
    return np.asarray(np.linalg.lstsq(matrix / sizes, y * roots)[0] / sizes)


def _free_name(problem: SearchProblem, wanted: str) -> str:
    """Return a name for a parameter that no column has."""
    return next(name for n in count() if (name := wanted + "_" * n) not in problem.table.by_name)
