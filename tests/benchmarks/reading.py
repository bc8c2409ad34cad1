"""How long files take to load, beside pandas. Run: uv run python tests/benchmarks/reading.py"""

import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from regstudio.data.options import ReadOptions
from regstudio.data.readers import read_table
from regstudio.feedback.progress import CancelledError, Progress


def numbers(rows: int, columns: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("x")


def full_precision(rows: int) -> str:
    return numbers(rows, 10).to_csv(index=False)


@cache
def six_decimals(rows: int) -> str:
    return numbers(rows, 10).round(6).to_csv(index=False)


def windows_lines(rows: int) -> str:
    return six_decimals(rows).replace("\n", "\r\n")


def wide(columns: int) -> str:
    return numbers(200, columns).round(6).to_csv(index=False)


def dates_and_groups(rows: int) -> str:
    frame = numbers(rows, 3).round(6)
    frame["time"] = pd.date_range("2024-01-01", periods=rows, freq="s")
    frame["group"] = np.resize(["control", "low", "high"], rows)
    return frame.to_csv(index=False)


def messy(rows: int) -> str:
    """A title, thousands marks, and a remark or an unreadable cell every 1,000 lines."""
    lines = [f"{index};{index * 1.25:_.2f};{index % 7}" for index in range(rows)]
    lines[500::2000] = ["# recalibrated"] * len(lines[500::2000])
    lines[1500::2000] = ["1;overload;2"] * len(lines[1500::2000])
    body = "\n".join(lines).replace(".", ",").replace("_", ".")
    return f"Run 7\n\nx;y;z\n{body}\n\nEnd of run\n"


CASES = (
    (full_precision, (1_000_000,)),
    (six_decimals, (1_000_000,)),
    (windows_lines, (1_000_000,)),
    (wide, (2_500, 10_000)),
    (dates_and_groups, (250_000, 1_000_000)),
    (messy, (100_000, 400_000)),
)


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def compare(path: Path, with_pandas: bool) -> str:
    """Medians of alternating runs, so that all meet the same load on the machine."""
    jobs = {"regstudio": lambda: read_table([path], ReadOptions(), Progress())}
    if with_pandas:
        jobs["pandas"] = lambda: pd.read_csv(path)
        # Only in chunks can pandas report progress or stop, and then it uses one core.
        jobs["in chunks"] = lambda: pd.concat(pd.read_csv(path, chunksize=100_000))
    runs = [[seconds(job) for job in jobs.values()] for _ in range(3)]
    medians = map(statistics.median, zip(*runs, strict=True))
    return "".join(f"  {name} {median:5.2f} s" for name, median in zip(jobs, medians, strict=True))


def cancel_delay(path: Path, after: float = 0.1) -> float:
    progress = Progress()
    threading.Timer(after, progress.cancel).start()
    began = time.perf_counter()
    with suppress(CancelledError):
        read_table([path], ReadOptions(), progress)
    return time.perf_counter() - began - after


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for write, sizes in CASES:
            for size in sizes:
                path.write_bytes(write(size).encode())
                label = f"{write.__name__:17}{size:>10,}{path.stat().st_size / 1e6:6.0f} MB"
                print(label, compare(path, with_pandas=write is not messy), flush=True)
            if write in (full_precision, messy):
                print(f"{'':17}stops {cancel_delay(path):.2f} s after a cancel")


if __name__ == "__main__":
    main()
