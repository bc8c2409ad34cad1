"""Large fits beside their peers, and how time and memory grow.

Run: uv run python tests/benchmarks/fitting.py [PART ...]
The parts are peers, growth, memory, leaks, stalls, small and wide.

regstudio is timed from a DataFrame to `to_dict()`, with its standard errors, statistics and notes.
A peer gets arrays that are ready for it, and is not charged for errors that it does not compute.
"""

import gc
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize, special, stats
from sklearn.linear_model import LinearRegression, LogisticRegression

import regstudio
from regstudio.data.frames import from_frame
from regstudio.data.options import ReadOptions
from regstudio.data.readers import read_table
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec

PREDICTORS = [f"x{index}" for index in range(20)]
TERMS = "y ~ " + " + ".join(PREDICTORS)
PEAK = "y = a*exp(-(x - m)^2/(2*s^2)) + b + c*x"
PEAK_START = {"a": 4.0, "m": 4.5, "s": 1.0, "b": 0.5, "c": 0.1}
REPEATS = 7


def correlated(rows: int, random: np.random.Generator) -> tuple[dict, np.ndarray]:
    """Columns of unlike means and sizes, each pair correlated by 0.5, and a score of them."""
    shared, columns, score = random.normal(size=rows), {}, np.zeros(rows)
    for index, name in enumerate(PREDICTORS):
        z = (shared + random.normal(size=rows)) / np.sqrt(2)
        columns[name] = index / 4 + z * (1 + index % 3)
        score += z * random.normal(0, 0.4)
    return columns, score


def ols(rows: int) -> tuple[pd.DataFrame, dict]:
    columns, score = correlated(rows, random := np.random.default_rng(1))
    return pd.DataFrame(columns | {"y": 2 + score + random.normal(size=rows)}), {"model": TERMS}


def logistic(rows: int) -> tuple[pd.DataFrame, dict]:
    columns, score = correlated(rows, random := np.random.default_rng(2))
    y = (random.random(rows) < special.expit(score - 0.5)) * 1.0
    return pd.DataFrame(columns | {"y": y}), {"model": TERMS, "family": "binomial"}


def peak_curve(x, a, m, s, b, c):
    return a * np.exp(-((x - m) ** 2) / (2 * s**2)) + b + c * x


def peak(rows: int) -> tuple[pd.DataFrame, dict]:
    x = (random := np.random.default_rng(3)).uniform(0, 10, rows)
    y = peak_curve(x, 5, 5, 0.7, 1, 0.2) + random.normal(0, 0.3, rows)
    return pd.DataFrame({"x": x, "y": y}), {"model": PEAK, "start": PEAK_START}


def weibull(rows: int) -> tuple[pd.DataFrame, dict]:
    x = 3 * np.random.default_rng(4).weibull(1.7, rows)
    return pd.DataFrame({"x": x}), {"model": "x ~ weibull()"}


def line(rows: int) -> tuple[pd.DataFrame, dict]:
    x = (random := np.random.default_rng(5)).uniform(0, 10, rows)
    return pd.DataFrame({"x": x, "y": 1 + 2 * x + random.normal(size=rows)}), {"model": "y ~ x"}


def ols_peers(frame: pd.DataFrame) -> tuple[dict, tuple]:
    x, y = frame[PREDICTORS].to_numpy(), frame["y"].to_numpy()
    design = np.asfortranarray(sm.add_constant(x))
    peers = {
        "numpy lstsq": lambda: np.linalg.lstsq(design, y),
        "scikit-learn": lambda: LinearRegression().fit(x, y),
    }
    oracle = sm.OLS(y, design).fit()
    return peers, (oracle.params, oracle.bse)


def logistic_peers(frame: pd.DataFrame) -> tuple[dict, tuple]:
    """scikit-learn keeps its own tolerance, at which it stops short of the maximum."""
    x, y = np.ascontiguousarray(frame[PREDICTORS].to_numpy()), frame["y"].to_numpy()
    design = sm.add_constant(x)
    peers = {"statsmodels": lambda: sm.Logit(y, design).fit(disp=0)}
    for solver in ("lbfgs", "newton-cholesky", "newton-cg"):
        model = LogisticRegression(C=np.inf, solver=solver, max_iter=1000)
        peers[f"scikit-learn {solver}"] = partial(model.fit, x, y)
    oracle = peers["statsmodels"]()
    return peers, (oracle.params, oracle.bse)


def peak_peers(frame: pd.DataFrame) -> tuple[dict, tuple]:
    x, y = frame["x"].to_numpy(), frame["y"].to_numpy()
    run = partial(optimize.curve_fit, peak_curve, x, y, list(PEAK_START.values()))
    estimates, covariance = run(xtol=1e-14, ftol=1e-14)
    return {"curve_fit": run}, (estimates, np.sqrt(np.diag(covariance)))


def weibull_peers(frame: pd.DataFrame) -> tuple[dict, tuple]:
    """scipy gives no errors, so they come from the textbook's observed information."""
    x = frame["x"].to_numpy()
    run = partial(stats.weibull_min.fit, x, floc=0)
    shape, _, scale = run()
    logs, powers = np.log(x / scale), (x / scale) ** shape
    across = np.sum(1 - powers - shape * powers * logs) / scale
    by_shape = np.sum(shape**-2 + powers * logs**2)
    by_scale = np.sum((shape + 1) * powers - 1) * shape / scale**2
    errors = np.sqrt(np.diag(np.linalg.inv([[by_shape, across], [across, by_scale]])))
    return {"weibull_min.fit": run}, (np.array([shape, scale]), errors)


RACES = (
    (ols, ols_peers, 2.5),
    (logistic, logistic_peers, 1.5),
    (peak, peak_peers, 3),
    (weibull, weibull_peers, 10),
)


def answer(frame: pd.DataFrame, request: dict) -> dict:
    result = regstudio.fit(frame, **request).to_dict()
    assert result["status"] == "converged" and result["n"] == len(frame)
    return result


def best_times(jobs: dict[str, Callable], repeats: int = REPEATS) -> dict[str, float]:
    """The jobs take turns, so that all meet the same load on the machine."""
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(repeats):
        for name, job in jobs.items():
            time.sleep(0.2)  # the threads of a BLAS spin for a while after their last call
            began = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - began)
    return best


def peers() -> None:
    for make, peers_of, goal in RACES:
        frame, request = make(10**6)
        others, (estimates, errors) = peers_of(frame)
        ours = pd.DataFrame(answer(frame, request)["parameters"])
        times = best_times({"regstudio": partial(answer, frame, request), **others})
        ratio = min(times[name] for name in others) / times["regstudio"]
        print(f"{make.__name__}: {ratio:.1f} times as fast, for a goal of {goal}")
        print("  " + ", ".join(f"{name} {seconds:.3f} s" for name, seconds in times.items()))
        off = np.max(np.abs(ours["estimate"] - estimates) / errors)
        errors_off = np.max(np.abs(ours["std_error"] / errors - 1))
        print(f"  estimates differ by {off:.0e} standard errors, and those by {errors_off:.0e}")


def growth() -> None:
    for make in (line, ols, logistic, peak, weibull):
        jobs = {f"10^{power}": partial(answer, *make(10**power)) for power in (5, 6, 7)}
        times = np.array(list(best_times(jobs, 3).values()))
        print(f"{make.__name__:9}", times.round(3), "s, ratios", (times[1:] / times[:-1]).round(1))


def written(frame: pd.DataFrame, folder: str) -> Path:
    frame.round(6).to_csv(path := Path(folder) / f"{len(frame)}.csv", index=False)
    return path


def peak_bytes(path: Path, request: dict) -> int:
    """Linux's own high-water mark, since that of `resource` is inherited from the parent."""
    script = (
        "import sys; from regstudio.__main__ import main; assert main(sys.argv[1:]) == 0;"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    options = ["--family", request.get("family", "gaussian")]
    command = [sys.executable, "-c", script, "fit", path, request["model"], *options]
    return 1024 * int(subprocess.check_output(command).split()[-1])


def memory() -> None:
    """The idle program is the same command on 100 rows."""
    for make, rows in ((line, 10**7), (peak, 10**7), (ols, 10**6), (logistic, 10**6)):
        frame, request = make(rows)
        with tempfile.TemporaryDirectory() as folder:
            idle, full = (peak_bytes(written(f, folder), request) for f in (frame[:100], frame))
        size = frame.size * 8
        print(
            f"{make.__name__:9}{rows:>11,} rows, {size / 1e6:.0f} MB: peak {full / 1e6:.0f} MB, "
            f"idle {idle / 1e6:.0f} MB, so {(full - idle) / size:.2f} times the data"
        )


def leaks() -> None:
    jobs, held = [make(2000) for make in (line, logistic, peak, weibull)], []
    tracemalloc.start()
    for number in range(1, 1001):
        answer(*jobs[number % len(jobs)])
        if number % 250 == 0:
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0] / 1e6)
    print("MB held after 250, 500, 750 and 1,000 refits:", np.round(held, 2))
    for steps in (10**4, 10**5, 10**6):
        tracemalloc.reset_peak()
        run = regstudio.fit(jobs[0][0], "y ~ x", method="gd", learning_rate=1e-9, max_steps=steps)
        most = tracemalloc.get_traced_memory()[1] / 1e6
        print(f"{run.to_dict()['steps']:>9,} steps: at most {most:.1f} MB")
    tracemalloc.stop()


def watched(job: Callable[[Progress], object], cancel_at: float = np.inf) -> tuple[float, float]:
    """The longest that this thread was kept waiting, and when the job ended."""
    progress = Progress()

    def work() -> None:
        with suppress(CancelledError):
            job(progress)

    worker, longest = threading.Thread(target=work), 0.0
    began = last = time.perf_counter()
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        now = time.perf_counter()
        longest, last = max(longest, now - last), now
        if now - began >= cancel_at:
            progress.cancel()
    return longest, last - began


def report_stalls(label: str, job: Callable[[Progress], object]) -> None:
    watched(job)
    stall, whole = watched(job)
    delay = max(watched(job, at)[1] - at for at in np.linspace(0, whole, 12, endpoint=False))
    print(f"{label:9} {whole:.2f} s, stall {stall * 1e3:.0f} ms, cancel {delay * 1e3:.0f} ms")


def stalls() -> None:
    """At 10⁷ rows, with the window's switch interval. A cancel is tried at 12 moments."""
    sys.setswitchinterval(0.0005)
    for make in (line, ols, logistic, peak, weibull):
        frame, request = make(10**7)
        job = partial(analyze, from_frame(frame), FitSpec(**request), None, ())
        report_stalls(make.__name__, job)
    with tempfile.TemporaryDirectory() as folder:
        path = written(line(10**7)[0], folder)
        report_stalls("loading", partial(read_table, [path], ReadOptions()))


def small() -> None:
    x = (random := np.random.default_rng(6)).uniform(0, 10, 10**4)
    y = 1 + 5 * np.exp(-x / 3) + random.normal(0, 0.3, len(x))
    table = from_frame({"x": x, "y": y, "event": random.random(len(x)) < special.expit(x - 5)})
    specs = [
        FitSpec(model)
        for model in ("y ~ x", "y ~ poly(x, 3)", "y = decay_to_plateau(x)", "x ~ gamma()")
    ]
    specs.append(FitSpec("event ~ x", family="binomial"))
    jobs = {spec.model: partial(analyze, table, spec) for spec in specs}
    for model, seconds in best_times(jobs).items():
        print(f"{model:18}{seconds * 1e3:4.0f} ms at 10,000 rows")


def wide() -> None:
    """Logistic fits of 300 predictors on 700 rows, and DataFrames of many columns with units."""
    random = np.random.default_rng(1)
    x = pd.DataFrame(random.normal(size=(700, 300))).add_prefix("x")
    chance = random.random(len(x))
    rare = x.index < 12
    frames = {
        "overlapping": x.assign(y=chance < 0.5),
        "separated by one term": x.assign(y=x["x3"] > 0),
        "separated by many": x.assign(y=chance < special.expit(x.iloc[:, :10].sum(axis=1))),
        "separated in 12 rows": x.assign(x5=rare * 1.0, y=rare | (chance < 0.5)),
    }
    jobs = {
        name: partial(regstudio.fit, frame, "y ~ .", family="binomial")
        for name, frame in frames.items()
    }
    for count in (1250, 5000, 20_000):
        frame = pd.DataFrame(random.normal(size=(50, count)))
        frame.attrs["units"] = dict.fromkeys(frame.columns, "mg")
        jobs[f"loading {count:,} columns"] = partial(from_frame, frame)
    for name, seconds in best_times(jobs, 2).items():
        print(f"{name:24}{seconds:5.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, growth, memory, leaks, stalls, small, wide)}
    for name in sys.argv[1:] or parts:
        print(f"— {name}", flush=True)
        parts[name]()
