"""How often the search for a start finds the minimum of a hard problem, in random units.

    uv run python tests/benchmarks/hard_starts.py [--seed 1] [--each 6] [--only NAME]

Each problem is made on an axis t from 0 to about 1, where scipy refines the true parameters to give
the reference RSS. regstudio gets the same data in other units and, where the equation allows it,
from another origin, with no start. A silent miss is a converged fit that is worse than the
reference and has no note. Where a note offers to shift X, the offer is taken.
"""

import argparse
import time
import zlib
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from scipy import optimize, special

import regstudio

AXES = [(0, 1), (0, 3e-7), (0, 5e4), (1990, 30), (2_460_310, 60), (1.7e9, 86_400), (5.12e9, 5e6)]
"""Origins and spans: plain, molar, large, calendar years, Julian dates, Unix time and GHz."""
SAME_RSS = 1e-5


class Problem(NamedTuple):
    model: str
    function: Callable
    truth: list
    t: np.ndarray
    noise: float = 0.02
    """The standard deviation of the noise, as a share of the curve's range."""
    any_origin: bool = True


def even(count):
    return np.linspace(0, 1, count)


def uneven(random, count):
    return np.sort(random.random(count))


def between(random, low, high):
    return float(exp(random.uniform(log(low), log(high))))


def apart(random, count, gap):
    """Return rising places from 0.12 to 0.88, no two of them nearer than `gap`."""
    room = 0.76 - gap * (count - 1)
    return 0.12 + np.sort(random.uniform(0, room, count)) + gap * np.arange(count)


# Waves

SINES = [
    "a*sin(2*pi*f*x + p) + c",
    "a*cos(w*x + p) + c",
    "a*sin(2*pi*x/period + p) + c",
    "a*sin(2*pi*(x - x0)/wavelength) + c",
    "c + a*sin(2*pi*x/period) + b*cos(2*pi*x/period)",
    "sine(x) + constant(x)",
]


def wave(t, a, cycles, phase, c=0.0):
    return a * sin(2 * pi * cycles * t + phase) + c


def a_sine(random, t, cycles, noise):
    truth = [1, cycles, random.uniform(-3, 3), random.normal(0, 2)]
    return Problem(random.choice(SINES), wave, truth, t, noise)


def many_cycles(random):
    count = int(between(random, 300, 6000))
    return a_sine(random, even(count), count * random.uniform(0.05, 0.45), 0.1)


def uneven_sine(random):
    count = random.integers(30, 90)
    return a_sine(random, uneven(random, count), count * between(random, 0.3, 5), 0.06)


def nightly_sine(random):
    nights = np.sort(random.choice(400, 60, replace=False)) + random.normal(0, 0.08, 60)
    t = (nights - nights[0]) / 400
    return a_sine(random, t, between(random, 20, 600), 0.05)


def faint_sine(random):
    return a_sine(random, even(3000), random.uniform(20, 900), 1.5)


def sine_on_a_trend(random):
    def function(t, a, cycles, phase, c, b, q):
        return wave(t, a, cycles, phase, c) + b * t + q * t**2

    truth = [1, random.uniform(15, 120), random.uniform(-3, 3), 3, 25, random.uniform(-20, 20)]
    model = random.choice(["sine(x) + quadratic(x)", "a*sin(w*x + p) + c + b*x + q*x^2"])
    return Problem(model, function, truth, uneven(random, 400), 0.01)


def sine_on_a_decay(random):
    def function(t, a, cycles, phase, c, b, k):
        return wave(t, a, cycles, phase, c) + b * exp(-k * t)

    truth = [1, random.uniform(15, 150), random.uniform(-3, 3), 3, 15, between(random, 2, 12)]
    return Problem("a*sin(2*pi*x/T + p) + c + b*exp(-x/tau)", function, truth, even(500), 0.01)


def damped_sine(random):
    def function(t, a, cycles, phase, k, c):
        return exp(-k * t) * wave(t, a, cycles, phase) + c

    truth = [1, random.uniform(20, 200), random.uniform(-3, 3), between(random, 1, 15), 0.4]
    models = ["damped_sine(x) + constant(x)", "a*exp(-x/tau)*cos(2*pi*x/T + p) + c"]
    return Problem(random.choice(models), function, truth, even(800))


def harmonics(random):
    def function(t, cycles, c, a, p, b, q, d, r):
        return wave(t, a, cycles, p, c) + wave(t, b, 2 * cycles, q) + wave(t, d, 3 * cycles, r)

    pairs = np.column_stack([random.uniform(0.3, 1, 3), random.uniform(-3, 3, 3)])
    model = "c + a*sin(w*x + p) + b*sin(2*w*x + q) + d*sin(3*w*x + r)"
    return Problem(model, function, [random.uniform(8, 90), 1, *pairs.flat], uneven(random, 250))


def several_sines(random):
    count = random.integers(2, 4)

    def function(t, c, *rest):
        return c + sum(wave(t, *rest[3 * k : 3 * k + 3]) for k in range(count))

    truth = [0.5]
    for cycles in 200 * apart(random, count, 0.01):
        truth += [between(random, 0.15, 1), cycles, random.uniform(-3, 3)]
    typed = [f"a{k}*sin(2*pi*x/T{k} + p{k})" for k in range(count)]
    parts = typed if random.random() < 0.5 else ["sine(x)"] * count
    return Problem(" + ".join([*parts, "c"]), function, truth, even(600))


def fringes(random):
    def function(t, a, visibility, path, phase):
        return a * (1 + visibility * cos(path / (t + 1) + phase))

    truth = [1, 0.4, random.uniform(100, 700), random.uniform(-3, 3)]
    model = "a*(1 + v*cos(4*pi*d/x + p))"
    return Problem(model, lambda t, *p: function(t - 1, *p), truth, 1 + even(600), 0.05, False)


# Peaks

SHAPES = {
    "gaussian": lambda u: exp(-(u**2) / 2),
    "lorentzian": lambda u: 1 / (1 + u**2),
}
TYPED_SHAPES = {
    "gaussian": "a{0}*exp(-(x - m{0})^2/(2*s{0}^2))",
    "lorentzian": "a{0}*s{0}^2/((x - m{0})^2 + s{0}^2)",
}


def peaks(shape, is_typed, random):
    count = random.integers(4, 7)

    def function(t, c, b, *rest):
        triples = np.reshape(rest, (-1, 3))
        return c + b * t + sum(a * SHAPES[shape]((t - m) / s) for a, m, s in triples)

    truth = [0.2, 0.1]
    for center in apart(random, count, 0.06):
        truth += [between(random, 0.2, 1), center, random.uniform(0.012, 0.04)]
    parts = [TYPED_SHAPES[shape].format(k) if is_typed else f"{shape}(x)" for k in range(count)]
    return Problem(" + ".join([*parts, "line(x)"]), function, truth, even(300), 0.01)


def pseudo_voigts(random):
    def function(t, c, b, *rest):
        total = c + b * t
        for a, m, s, share in np.reshape(rest, (-1, 4)):
            squares = ((t - m) / s) ** 2
            total = total + a * (share / (1 + squares) + (1 - share) * 2**-squares)
        return total

    truth = [0.2, 0.1]
    for center in apart(random, 4, 0.07):
        truth += [between(random, 0.3, 1), center, *random.uniform([0.015, 0.3], [0.04, 0.7])]
    return Problem("pseudo_voigt(x) + " * 4 + "line(x)", function, truth, even(300), 0.005)


def narrow_lines(random):
    def function(t, c, *rest):
        return c + sum(a * exp(-(((t - m) / s) ** 2)) for a, m, s in np.reshape(rest, (-1, 3)))

    truth = [1.0]
    for center in apart(random, 3, 0.02):
        truth += [-between(random, 0.2, 0.8), center, between(random, 0.0008, 0.003)]
    typed = [f"a{k}*exp(-((x - m{k})/s{k})^2)" for k in range(3)]
    parts = typed if random.random() < 0.5 else ["gaussian(x)"] * 3
    return Problem(" + ".join([*parts, "c"]), function, truth, even(3000))


def resonance(random):
    def function(t, a, quality, center, b):
        return a / sqrt(1 + quality**2 * (t / center - center / t) ** 2) + b

    window = between(random, 1e-4, 0.1)
    truth = [1, between(random, 10, 100) / window, 1 + window * random.uniform(0.2, 0.8), 0.1]
    model = "A/sqrt(1 + Q^2*(x/f0 - f0/x)^2) + b"
    return Problem(model, function, truth, 1 + window * even(400), 0.01, False)


def driven_oscillator(random):
    def function(t, a, center, damping):
        return a / sqrt((center**2 - t**2) ** 2 + (damping * t) ** 2)

    window = between(random, 1e-3, 1)
    truth = [1, 1 + window * random.uniform(0.2, 0.8), window * between(random, 0.005, 0.05)]
    model = "A/sqrt((w0^2 - x^2)^2 + (g*x)^2)"
    return Problem(model, function, truth, 1 + window * even(400), 0.01, False)


def fano(random):
    def function(t, a, q, center, width, c):
        u = (t - center) / width
        return a * (q + u) ** 2 / (1 + u**2) + c

    truth = [1, random.uniform(-3, 3), random.uniform(0.2, 0.8), between(random, 0.004, 0.03), 1]
    model = "a*(q + (x - m)/g)^2/(1 + ((x - m)/g)^2) + c"
    return Problem(model, function, truth, even(500))


def pulse(random):
    def function(t, a, rise, fall, onset):
        return a * exp(2 * sqrt(rise / fall) - rise / (t - onset) - (t - onset) / fall)

    truth = [1, between(random, 0.03, 0.3), between(random, 0.08, 0.3), -between(random, 0.01, 0.1)]
    return Problem("a*exp(2*sqrt(b/c))*exp(-b/(x - d) - (x - d)/c)", function, truth, even(50))


# Steps and breakpoints


def steps(random):
    count = random.integers(1, 5)

    def function(t, c, *rest):
        return c + sum(b * (t > k) for b, k in np.reshape(rest, (-1, 2)))

    truth = [1.0]
    for place in apart(random, count, 0.05):
        truth += [random.choice([-1, 1]) * random.uniform(0.4, 1), place]
    model = " + ".join(["c", *(f"b{k}*(x > k{k})" for k in range(count))])
    return Problem(model, function, truth, even(int(between(random, 80, 9000))), 0.1)


def two_regimes(random):
    def function(t, k, a, b, c, d):
        return np.where(t < k, a + b * t, c + d * t)

    truth = [random.uniform(0.15, 0.85), 0, 1, random.uniform(1.5, 2), -0.5]
    return Problem("if(x < k, a + b*x, c + d*x)", function, truth, uneven(random, 150), 0.05)


def breakpoints(random):
    count = random.integers(2, 4)

    def function(t, c, b, *rest):
        return c + b * t + sum(s * np.maximum(t - k, 0) for s, k in np.reshape(rest, (-1, 2)))

    truth = [1.0, 1.0]
    for number, place in enumerate(apart(random, count, 0.12)):
        truth += [(-1) ** (number + 1) * random.uniform(1.5, 4), place]
    model = " + ".join(["c + b*x", *(f"s{k}*max(x - k{k}, 0)" for k in range(count))])
    return Problem(model, function, truth, uneven(random, 120))


def delayed_rise(random):
    def function(t, c, a, onset, tau):
        return c + a * (1 - exp(-np.maximum(t - onset, 0) / tau))

    truth = [1, 2, random.uniform(0.1, 0.7), between(random, 0.02, 0.2)]
    return Problem("c + if(x > d, a*(1 - exp(-(x - d)/tau)), 0)", function, truth, even(150))


def sharp_sigmoids(random):
    def function(t, c, *rest):
        return c + sum(a * special.expit((t - m) / w) for a, m, w in np.reshape(rest, (-1, 3)))

    truth = [1.0]
    for place in apart(random, 3, 0.1):
        truth += [random.uniform(0.3, 1), place, between(random, 0.004, 0.02)]
    model = " + ".join(["c", *(f"a{k}/(1 + exp(-(x - m{k})/w{k}))" for k in range(3))])
    return Problem(model, function, truth, even(300), 0.01)


# Growth, decay, binding and other laws


def exponential(random):
    models = ["a*exp(b*x)", "exponential_growth(x)", "exponential_decay(x)", "a*2^(x/d)"]
    truth = [1, random.choice([-1, 1]) * random.uniform(2, 9)]
    return Problem(random.choice(models), lambda t, a, b: a * exp(b * t), truth, even(16))


def decay_to_plateau(random):
    model = random.choice(["decay_to_plateau(x)", "c + a*exp(-x/tau)"])
    truth = [1, random.uniform(2, 9), 0.5]
    return Problem(model, lambda t, a, k, c: c + a * exp(-k * t), truth, even(30))


def logistic(random):
    def function(t, top, rate, middle):
        return top * special.expit(rate * (t - middle))

    models = ["K/(1 + A*exp(-r*x))", "K/(1 + exp(a + b*x))", "logistic_growth(x)"]
    truth = [1, random.uniform(6, 20), random.uniform(0.3, 0.7)]
    return Problem(random.choice(models), function, truth, even(30))


def three_exponentials(random):
    def function(t, *rest):
        return sum(a * exp(-k * t) for a, k in np.reshape(rest, (-1, 2)))

    rates = 2 * np.cumprod([1, *random.uniform(4, 10, 2)])
    truth = list(np.column_stack([random.uniform(0.5, 2, 3), rates]).flat)
    model = "a*exp(-x/t1) + b*exp(-x/t2) + c*exp(-x/t3)"
    return Problem(model, function, truth, np.geomspace(1e-3, 1, 80), 0.002, False)


def tight_binding(random):
    def function(t, f0, change, enzyme, kd):
        total = enzyme + t + kd
        return f0 + change * (total - sqrt(total**2 - 4 * enzyme * t)) / (2 * enzyme)

    enzyme = random.uniform(0.15, 0.5)
    truth = [1, -0.6, enzyme, enzyme * between(random, 0.02, 0.3)]
    model = "F0 + dF*((E + x + K) - sqrt((E + x + K)^2 - 4*E*x))/(2*E)"
    return Problem(model, function, truth, even(20), 0.01, False)


def cooling(random):
    def function(t, room, excess, power, time):
        return room + excess * (1 + (power - 1) * t / time) ** (1 / (1 - power))

    truth = [3, 1, random.uniform(1.2, 1.8), between(random, 0.1, 0.4)]
    model = "ta + (d + (n - 1)*x/f)^(1/(1 - n))"
    return Problem(model, function, truth, even(40), 0.002, False)


def rational(random):
    def function(t, a, b, c, d, e):
        return (a + b * t + c * t**2) / (1 + d * t + e * t**2)

    center = random.uniform(0.3, 0.7)
    size = center**2 + between(random, 0.05, 0.3) ** 2
    truth = [*random.normal(0, 1, 3), -2 * center / size, 1 / size]
    model = "(a + b*x + c*x^2)/(1 + d*x + e*x^2)"
    return Problem(model, function, truth, even(60), 0.01, False)


def critical_power(random):
    def function(t, a, critical, power):
        return a * (critical - t) ** power

    truth = [1, 1 + between(random, 0.005, 0.2), random.choice([0.33, 0.5, -1.2])]
    return Problem("a*(xc - x)^beta", function, truth, even(50), 0.005)


def two_dose_responses(random):
    def function(t, c, a, k, n, b, m, h):
        return c + a / (1 + (k / t) ** n) + b / (1 + (m / t) ** h)

    truth = [0.1, 1, between(random, 1e-5, 1e-4), 1.3, -0.7, between(random, 3e-3, 5e-2), 1.8]
    model = "c + a/(1 + (k/x)^n) + b/(1 + (m/x)^h)"
    return Problem(model, function, truth, np.geomspace(1e-7, 1, 45), 0.02, False)


def planck(random):
    def function(t, a, b):
        return a / t**5 / np.expm1(b / t)

    truth = [1, random.uniform(0.6, 3)]
    return Problem("a/x^5/(exp(b/x) - 1)", function, truth, 0.05 + even(60), 0.02, False)


def vogel_fulcher(random):
    def function(t, a, b, zero):
        return a * exp(b / (t - zero))

    truth = [1, random.uniform(1, 4), -random.uniform(0.4, 1)]
    return Problem("a*exp(b/(x - x0))", function, truth, even(30), 0.002)


KINDS = {
    function.__name__: function
    for function in (
        *(many_cycles, uneven_sine, nightly_sine, faint_sine, sine_on_a_trend, sine_on_a_decay),
        *(damped_sine, harmonics, several_sines, fringes),
        *(pseudo_voigts, narrow_lines, resonance, driven_oscillator, fano, pulse),
        *(steps, two_regimes, breakpoints, delayed_rise, sharp_sigmoids),
        *(exponential, decay_to_plateau, logistic, three_exponentials, tight_binding, cooling),
        *(rational, critical_power, two_dose_responses, planck, vogel_fulcher),
    )
} | {
    f"{'typed' if is_typed else 'library'}_{shape}s": partial(peaks, shape, is_typed)
    for shape in SHAPES
    for is_typed in (False, True)
}


def posed(kind, seed, number):
    """Return a problem's model, its table in random units, and the reference RSS in those."""
    random = np.random.default_rng([seed, number, zlib.crc32(kind.encode())])
    problem = KINDS[kind](random)
    origin, span = AXES[random.integers(len(AXES))]
    if not problem.any_origin:
        origin = 0
        span = 10 ** random.uniform(-9, 9)
    x = origin + span * problem.t
    t = (x - origin) / span
    clean = problem.function(t, *problem.truth)
    y = clean + random.normal(0, problem.noise * np.ptp(clean), len(t))
    with np.errstate(all="ignore"):
        oracle = optimize.least_squares(
            lambda theta: problem.function(t, *theta) - y, problem.truth, x_scale="jac", ftol=1e-12
        )
    unit = 10 ** random.uniform(-6, 6)
    return f"y = {problem.model}", {"x": x, "y": unit * y}, 2 * oracle.cost * unit**2


def fitted(table, model):
    """Return the result as a dictionary, and whether X had to be shifted for it."""
    result = regstudio.fit(table, model).to_dict()
    for note in result["notes"]:
        if note["code"] == "distant-origin":
            return regstudio.fit(table, note["message"].split("Write ")[-1][:-1]).to_dict(), True
    return result, False


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=6, help="the problems of each kind")
    parser.add_argument("--only", nargs="*", default=list(KINDS), choices=KINDS, metavar="NAME")
    options = parser.parse_args()
    counts = Counter()
    seconds = []
    for kind in options.only:
        for number in range(options.each):
            model, table, reference = posed(kind, options.seed, number)
            before = time.process_time()
            result, is_shifted = fitted(table, model)
            seconds.append(time.process_time() - before)
            ratio = (result["statistics"].get("rss") or np.inf) / reference
            codes = [note["code"] for note in result["notes"]]
            is_found = ratio <= 1 + SAME_RSS
            is_converged = result["status"] == "converged"
            counts["found"] += is_found
            counts["found after the offered shift of X"] += is_found and is_shifted
            counts["found, but not called converged"] += is_found and not is_converged
            counts["found, but called a poor fit"] += is_found and "poor-fit" in codes
            counts["silent misses"] += not is_found and is_converged and not codes
            if not (is_found and is_converged) or "poor-fit" in codes:
                where = f"{kind} {number}, x from {table['x'][0]:.3g}"
                print(f"{where}: {ratio:.6g} times the reference, {result['status']}", *codes)
    print(f"{len(seconds)} problems, {counts['found'] / len(seconds):.1%} found")
    for label, count in counts.items():
        print(f"  {label}: {count}")
    print(f"Processor time: median {np.median(seconds):.2f} s, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
