"""NIST's nonlinear sets, from their starts and from none.
Run: uv run python tests/benchmarks/nist_nonlinear.py FOLDER [SEEDS]

FOLDER holds the .dat files of the Statistical Reference Datasets for nonlinear regression.
"""

import re
import sys
import time
from pathlib import Path

import numpy as np

import regstudio

# An equation with a unit built in cannot follow that variable into other units.
TIED_TO_X = {"ENSO"}
TIED_TO_Y = {"Roszman1"}


def problem(path):
    text = path.read_text()
    equation = re.search(r"\n\s*((?:log\[y\]|y)\s+=.*?)\+\s*e\s*\n", text, re.DOTALL)[1]
    model = " ".join(equation.replace("[", "(").replace("]", ")").replace("arctan", "atan").split())
    rows = re.findall(r"^\s*(b\d)\s*=\s*(\S+)\s+(\S+)\s+(\S+)", text, re.MULTILINE)
    names, *lines = text.rsplit("Data:", 1)[1].splitlines()
    data = dict(zip(names.split(), np.loadtxt(lines).T, strict=True))
    *starts, certified = ({row[0]: float(row[n]) for row in rows} for n in (1, 2, 3))
    return data, model, starts, certified


def digits(result, certified):
    errors = [abs(p["estimate"] / certified[p["name"]] - 1) for p in result["parameters"]]
    return min(-np.log10(max(errors) + 1e-300), 11) * (result["status"] == "converged")


def finds_the_minimum(data, model, least, seed, units=(1, 1)):
    scaled = {name: column * units[int(name == "y")] for name, column in data.items()}
    began = time.perf_counter()
    result = regstudio.fit(scaled, model, seed=seed).to_dict()
    unexplained = 1 - result["statistics"]["r_squared"]
    found = result["status"] == "converged" and unexplained <= least * (1 + 1e-6) + 1e-15
    return found, time.perf_counter() - began


def main(folder, seeds="5"):
    lowest, runs, times = [], {"as given": [], "rescaled": []}, []
    for path in sorted(Path(folder).glob("*.dat")):
        data, model, starts, certified = problem(path)
        results = [regstudio.fit(data, model, start=start).to_dict() for start in starts]
        lowest += [digits(result, certified) for result in results]
        least, misses = 1 - results[1]["statistics"]["r_squared"], []
        for seed in range(int(seeds)):
            units = 10 ** np.random.default_rng(seed).uniform(-9, 9, 2)
            units[[path.stem in TIED_TO_X, path.stem in TIED_TO_Y]] = 1
            for kind, used in (("as given", (1, 1)), ("rescaled", units)):
                found, seconds = finds_the_minimum(data, model, least, seed, used)
                runs[kind].append(found)
                times.append(seconds)
                misses += [f"{kind} {seed}"] * (not found)
        slowest = max(times[-2 * int(seeds) :])
        print(f"{path.stem:9} {min(lowest[-2:]):4.1f} digits {slowest:4.1f} s", *misses, sep="  ")
    print(f"From NIST's starts: at least {min(lowest):.1f} digits in {len(lowest)} runs")
    for kind, found in runs.items():
        print(f"With no start, {kind}: {sum(found)} of {len(found)}")
    print(f"Seconds with no start: median {np.median(times):.2f}, most {max(times):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
