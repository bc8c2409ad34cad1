"""The choices at start-up that depend on the system, which is named as in `sys.platform`."""


def switch_seconds(platform: str) -> float:
    """Return the interval at which Python is to switch threads.

    At the default of 5 ms, a tight loop in a worker holds the window to 17 frames a second. Windows
    waits in whole milliseconds, so with less than one a waiting thread would spin.
    """
    return 0.001 if platform == "win32" else 0.0005


def main_thread_imports(platform: str) -> tuple[str, ...]:
    """Return the modules that must be loaded before any worker starts.

    On Windows, matplotlib's font library takes the GIL while it holds the system's loader lock. If
    a worker loads it while the window's thread loads any other library, each waits for the other.
    """
    return ("matplotlib.ft2font",) if platform == "win32" else ()
