import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals")

PROGRAM = [sys.executable, "-m", "regstudio"]
ENDLESS = ["--method", "gd", "--learning-rate", "1e-12", "--max-steps", "100000000"]
ERASE_LINE = "\x1b[2K"


@pytest.fixture
def path(tmp_path, study):
    study.to_csv(tmp_path / "study.csv", index=False)
    return tmp_path / "study.csv"


def with_quiet(seconds):
    """The program with another wait, so that a test does not depend on the machine's speed."""
    code = "import sys, regstudio.cli.progress as p, regstudio.__main__ as m\n"
    code += f"p.QUIET_SECONDS = {seconds}; status = m.main()\n"
    return [sys.executable, "-c", code + "sys.exit(status + 10 * ('rich' in sys.modules))"]


def on_a_terminal(command, interrupt_at=None, stdout=None, term="xterm"):
    """The exit status, and all that the terminal was sent."""
    screen, device = pty.openpty()
    environment = os.environ | {"TERM": term, "COLUMNS": "80", "PYTHONIOENCODING": "utf-8"}
    sent = b""
    with subprocess.Popen(
        command,
        stdout=stdout or device,
        stderr=device,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(device)
        with suppress(OSError):  # how Linux says that the other end has closed
            while piece := os.read(screen, 4096):
                sent += piece
                if interrupt_at and re.search(interrupt_at, sent.decode(errors="replace")):
                    process.send_signal(signal.SIGINT)
                    interrupt_at = None
    os.close(screen)
    return process.returncode, sent.decode()


def left_on_screen(sent):
    return sent.rpartition(ERASE_LINE)[2]


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["fit", "y ~ x", *ENDLESS], r"\d% Step [\d,]+"),
        (["simulate", "y ~ x", "--draws", "1000000", "--rows", "100000"], r"\d% Simulating"),
    ],
)
def test_a_long_command_says_how_far_it_is_and_clears_that_when_interrupted(path, words, shown):
    status, sent = on_a_terminal([*PROGRAM, words[0], path, *words[1:]], interrupt_at=shown)
    assert status == 130
    assert sent.endswith(ERASE_LINE)
    assert sent.rindex("\x1b[?25h") > sent.rindex("\x1b[?25l")  # the cursor is visible


def test_the_result_comes_after_the_line_is_cleared(path):
    words = ["fit", path, "y ~ x", *ENDLESS[:-1], "30000", "--format", "json"]
    _, sent = on_a_terminal([*with_quiet(0), *words])
    assert ERASE_LINE in sent
    assert json.loads(left_on_screen(sent))["n"] == 60


def test_a_quick_command_shows_nothing_and_does_not_load_rich(path):
    command = [*with_quiet(600), "fit", path, "y ~ x"]
    assert on_a_terminal(command, stdout=subprocess.DEVNULL) == (0, "")


def test_a_terminal_that_cannot_erase_is_sent_nothing(path):
    command = [*with_quiet(0), "fit", path, "y ~ x"]
    assert on_a_terminal(command, stdout=subprocess.DEVNULL, term="dumb")[1] == ""


def test_a_pipe_is_sent_nothing(path):
    ended = subprocess.run([*with_quiet(0), "fit", path, "y ~ x"], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
