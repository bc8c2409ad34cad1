"""The fast path must give what the line-by-line path gives. Small blocks make a file large."""

import numpy as np
import pytest

from regstudio.data.reading import blocks
from regstudio.feedback.errors import AmbiguityError
from regstudio.feedback.progress import CancelledError, Progress

ROWS = 3000
VALUES = np.random.default_rng(1).normal(size=ROWS) * 10.0 ** np.resize(range(-30, 30), ROWS)
SURPRISES = [
    "",
    ",,",
    "# lamp changed",
    "# lamp,1,2",
    "g,x,y",
    "a,oops,2",
    "a,oops,oops",
    "a,NA,",
    "a,1",
    "a,1,2,3",
    "a,1,2,late",
    '"two\nlines",1,2',
    '"unclosed,1,2',
    'a,"1,234.5",2',
    "a,True,2",
    "a,123456789012345678901234567890,2",
    "a,inf,−2",
    "  a ,1 , 2",
    "a,1,2\rb,3,4",
    "\nname,slope,error\nfit,1,2",
    "Section two",
]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)


def lines():
    return ["g,x,y", *(f"{'ab'[n % 2]},{n},{value!r}" for n, value in enumerate(VALUES.tolist()))]


@pytest.mark.parametrize(
    ("surprise", "ending"),
    [
        *((surprise, "\n") for surprise in SURPRISES),
        *((surprise, "\r\n") for surprise in SURPRISES if not surprise.startswith("a,")),
        ("a,NA,", "\r\n"),
        ("a,1,2\rb,3,4", "\r\n"),
    ],
)
def test_a_surprise_in_the_middle(read, monkeypatch, surprise, ending):
    rows = lines()
    text = ending.join([*rows[:1500], surprise, *rows[1500:], "", "End of run"])
    fast = read(text)
    monkeypatch.setattr(blocks.BlockParser, "parse", lambda self, block: None)
    slow = read(text)
    assert (fast.text, fast.notes) == (slow.text, slow.notes)
    assert fast["y"].values[:1499].tolist() == VALUES[:1499].tolist()


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", ","), ("  ", ".")])
def test_floats_are_exact(read, separator, mark):
    outcome = read("\n".join(lines()).replace(",", separator).replace(".", mark))
    assert outcome["y"].values.tolist() == VALUES.tolist()
    assert outcome.notes == ()


def test_late_evidence_against_the_decimal_mark_is_asked_about(read):
    rows = [f"{n}\t{1 + n % 9}.{n % 1000:03}" for n in range(ROWS)]
    rows[2000] = "2000\t1.234,5"
    text = "x\ty\n" + "\n".join(rows)
    with pytest.raises(AmbiguityError):
        read(text)
    assert read(text, decimal=",")["y"].values[[1, 1001, 2000]].tolist() == [2001, 3001, 1234.5]


def test_progress_rises_and_a_cancel_stops_the_reading(read):
    class Impatient(Progress):
        def __init__(self):
            super().__init__()
            self.seen = []

        def report(self, label, fraction=None):
            self.seen.append(fraction or 0)
            self.cancelled = self.seen[-1] > 0.4
            super().report(label, fraction)

    progress = Impatient()
    with pytest.raises(CancelledError):
        read("\n".join(lines()), progress=progress)
    assert progress.seen == sorted(progress.seen)
    assert 0.4 < progress.seen[-1] < 0.8
