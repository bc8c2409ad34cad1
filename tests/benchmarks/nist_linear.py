"""Correct digits on NIST's linear sets. Run: uv run python tests/benchmarks/nist_linear.py FOLDER

FOLDER holds the .dat files of the Statistical Reference Datasets for linear least squares.
"""

import re
import sys
import warnings
from pathlib import Path

import numpy as np
import statsmodels.api as sm

import regstudio


def digits(got, certified):
    """The worst log relative error, capped at the 15 digits that NIST certifies."""
    errors = np.abs(np.subtract(got, certified)) / np.where(certified, np.abs(certified), 1)
    return float(np.clip(-np.log10(errors.max() + 1e-300), 0, 15))


def score(path):
    text = path.read_text()
    certified = re.findall(r"^\s*B(\d+)\s+(\S+)\s+(\S+)\s*$", text, re.MULTILINE)
    powers, estimates, errors = np.array(certified, float).T
    y, *x = np.loadtxt(text.rsplit("Data:", 1)[1].splitlines()[1:]).T
    data = {"y": y} | {f"x{n}": column for n, column in enumerate(x)}
    if len(x) > 1:
        model, design = "y ~ .", np.column_stack([np.ones_like(y), *x])
    else:
        model = f"y ~ {int(powers[0] == 0)} + poly(x0, {int(powers[-1])})"
        design = x[0][:, None] ** powers
    ours = regstudio.fit(data, model).to_dict()["parameters"]
    with warnings.catch_warnings(action="ignore"):
        peers = np.linalg.lstsq(design, y)[0], sm.OLS(y, design).fit().params
    return [
        digits([parameter["estimate"] for parameter in ours], estimates),
        digits([parameter["std_error"] for parameter in ours], errors),
        *(digits(peer, estimates) for peer in peers),
    ]


if __name__ == "__main__":
    print("| Set | Estimates | Standard errors | numpy `lstsq` | statsmodels |")
    print("|---|---|---|---|---|")
    for path in sorted(Path(sys.argv[1]).glob("*.dat")):
        print(f"| {path.stem} | " + " | ".join(f"{value:.1f}" for value in score(path)) + " |")
