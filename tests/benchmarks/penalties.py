"""Times a cross-validated lasso beside scikit-learn's `LassoCV`, in CPU seconds on one thread.

Run: OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 uv run python tests/benchmarks/penalties.py
"""

import time

import numpy as np
import pandas as pd
from sklearn.linear_model import LassoCV

import regstudio

ROWS = 1000
COLUMNS = 100
REPEATS = 5


def table(correlation, effects):
    """Return columns that each have this correlation with the next, and a response."""
    random = np.random.default_rng(0)
    lags = np.abs(np.subtract.outer(np.arange(COLUMNS), np.arange(COLUMNS)))
    x = random.normal(size=(ROWS, COLUMNS)) @ np.linalg.cholesky(correlation**lags).T
    y = x[:, :effects] @ random.normal(size=effects) + 2 * random.normal(size=ROWS)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def seconds(work, data):
    times = []
    for _ in range(REPEATS):
        before = time.process_time()
        work(data)
        times.append(time.process_time() - before)
    return min(times)


def ours(data):
    regstudio.fit(data, "y ~ .", penalty="lasso")


def theirs(data):
    x = data.drop(columns="y").to_numpy()
    LassoCV(cv=10).fit((x - x.mean(axis=0)) / x.std(axis=0), data.y)


if __name__ == "__main__":
    print("correlation  effects  regstudio  LassoCV  ratio")
    for correlation, effects in [(0.0, 10), (0.0, 100), (0.5, 10), (0.9, 10)]:
        data = table(correlation, effects)
        own, other = seconds(ours, data), seconds(theirs, data)
        print(f"{correlation:11}  {effects:7}  {own:9.2f}  {other:7.2f}  {own / other:5.1f}")
