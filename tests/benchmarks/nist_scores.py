"""How an answer is scored against NIST's, and how the scores are printed."""

import numpy as np


def digits(got, certified, most):
    """The worst log relative error, capped at the digits that NIST certifies."""
    errors = np.abs(np.subtract(got, certified)) / np.where(certified, np.abs(certified), 1)
    return float(np.clip(np.nan_to_num(-np.log10(errors.max() + 1e-300)), 0, most))


def print_table(heading, rows):
    """`rows` gives each row's cells by its name."""
    print("\n| " + " | ".join(heading) + " |\n" + "|---" * len(heading) + "|")
    for name, cells in rows.items():
        texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print("| " + " | ".join((name, *texts)) + " |")
