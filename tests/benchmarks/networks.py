"""How often, and how quickly, a network of six units learns XOR from 200 rows.

uv run python tests/benchmarks/networks.py [SEEDS]
"""

import sys
import time

import numpy as np
import pandas as pd

import regstudio

REQUESTS = {
    "no penalty": {},
    "ridge, λ = 0.0001": {"penalty": "ridge", "strength": 1e-4},
    "ridge, λ by cross-validation": {"penalty": "ridge"},
    "gradient descent": {"method": "gd"},
}


def xor(rows, seed):
    a, b = np.random.default_rng(seed).uniform(-1, 1, (2, rows))
    return pd.DataFrame({"a": a, "b": b, "same": 1 * (a * b > 0)})


def main(seeds):
    unseen = xor(5000, seed=10_000)
    print("| Request | Activation | Seeds with 95% right | Right on new rows | CPU time |")
    print("|---|---|---|---|---|")
    for title, options in REQUESTS.items():
        for activation in ("tanh", "relu"):
            model = f"same ~ network(a, b, activation={activation})"
            runs = []
            for seed in range(seeds):
                began = time.process_time()
                result = regstudio.fit(
                    xor(200, seed), model, family="binomial", seed=seed, **options
                )
                seconds = time.process_time() - began
                is_learned = result.to_dict()["statistics"]["accuracy"] >= 0.95
                is_right = (result.predict(unseen).fit > 0.5) == unseen.same
                runs.append((is_learned, is_right.mean(), seconds))
            learned, right, seconds = np.transpose(runs)
            figures = f"{learned.sum():.0f} | {np.median(right):.1%} | {np.median(seconds):.1f} s"
            print(f"| {title} | {activation} | {figures} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
