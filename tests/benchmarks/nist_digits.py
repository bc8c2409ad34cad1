"""Correct digits on NIST's Statistical Reference Datasets, ours beside the peers'.
Run: uv run python tests/benchmarks/nist_digits.py FOLDER [SEEDS]

FOLDER holds NIST's .dat files for linear and nonlinear regression, at any depth.
SEEDS is how many searches without a start each nonlinear set gets.
"""

import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import nist_linear
import nist_nonlinear

LIBRARIES = ("regstudio", "numpy", "scipy", "statsmodels", "scikit-learn", "lmfit")


def sets_in(folder, procedure):
    texts = {path.stem: path.read_text("latin-1") for path in Path(folder).rglob("*.dat")}
    return {name: texts[name] for name in sorted(texts) if procedure in texts[name]}


def main(folder, seeds="4"):
    linear = sets_in(folder, "Linear Least Squares Regression")
    nonlinear = sets_in(folder, "Nonlinear Least Squares Regression")
    if not (linear or nonlinear):
        sys.exit(f"{folder} holds none of NIST's .dat files for regression.")
    print(", ".join(f"{name} {version(name)}" for name in LIBRARIES))
    warnings.simplefilter("ignore")
    if linear:
        nist_linear.report(linear)
    if nonlinear:
        nist_nonlinear.report(nonlinear)
        nist_nonlinear.report_without_starts(nonlinear, int(seeds))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
