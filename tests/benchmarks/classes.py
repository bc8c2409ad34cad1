"""Ten classes: scikit-learn's 1,797 digits of 64 pixels, beside its own fit.

Run: uv run python tests/benchmarks/classes.py

regstudio is timed from a DataFrame to `to_dict()`. The times are of the processor.
"""

import time
import timeit

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import regstudio

DIGITS = load_digits(as_frame=True).frame
STRENGTH = 0.01


def least_time(job, turns):
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=turns))


def ours(**options):
    result = regstudio.fit(DIGITS, "target ~ .", family="multinomial", **options)
    result.to_dict()
    return result


def theirs(x):
    model = LogisticRegression(C=1 / (len(x) * STRENGTH), solver="newton-cholesky", tol=1e-10)
    return model.fit(x, DIGITS.target)


def main():
    x = scale(DIGITS.drop(columns="target"))
    found = ours(penalty="ridge", strength=STRENGTH).predict(DIGITS).drop(columns="fit")
    gap = np.abs(found.to_numpy() - theirs(x).predict_proba(x)).max()
    print(f"the ridge's probabilities differ from scikit-learn's by up to {gap:.1g}")
    jobs = {
        "scikit-learn's ridge": (lambda: theirs(x), 3),
        "ridge": (lambda: ours(penalty="ridge", strength=STRENGTH), 3),
        "lasso": (lambda: ours(penalty="lasso", strength=STRENGTH), 3),
        "no penalty, separated": (ours, 3),
        "ridge, cross-validated": (lambda: ours(penalty="ridge"), 1),
    }
    for name, (job, turns) in jobs.items():
        print(f"{name}: {least_time(job, turns):.2f} s")


if __name__ == "__main__":
    main()
