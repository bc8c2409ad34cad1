import numpy as np
import pandas as pd
import pytest

from regstudio.__main__ import main


@pytest.fixture
def export(tmp_path):
    """Runs `regstudio fit` on a DataFrame, and returns the file that it wrote."""

    def run(frame, model, name, *options):
        frame.to_csv(tmp_path / "data.csv", index=False)
        words = ["fit", tmp_path / "data.csv", model, "--output", tmp_path / name, *options]
        assert main([*map(str, words)]) == 0
        return tmp_path / name

    return run


@pytest.fixture
def table(study):
    """With a curve, counts and dates as well."""
    random = np.random.default_rng(5)
    study["u"] = (5 + 3 * (study.g == "a")) * np.exp(-0.4 * study.x) + random.normal(1, 0.1, 60)
    study["n"] = random.poisson(np.exp(0.3 * study.x))
    study["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(study.index, "D")
    study["week"] = study.day[study.index // 30 * 30].to_numpy()
    return study
