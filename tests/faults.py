"""Killing runs. The soak under benchmarks/ uses this too."""

import os
import signal
import time
from contextlib import suppress

import psutil

SLOW_GRID = {
    "n_estimators": [40],
    "learning_rate": [0.05 * step for step in range(1, 25)],
    "estimator__max_depth": [1, 2],
}


def lengthen(params):
    params["models"]["adaboost"]["grid"] = SLOW_GRID


def session(run):
    """Return the living processes of a run, the oldest first."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == run.pid and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return sorted(found, key=lambda process: process.pid)


def all_end(run, seconds=10):
    deadline = time.monotonic() + seconds
    while session(run) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not session(run)


def in_long_search(process):
    return os.path.realpath(f"/proc/{process.pid}/fd/1").endswith("/logs/search_adaboost.log")


def kill(run, victim):
    """Kill a run's `main` process, its `newest` one, the long search's `worker` or the whole `group`.

    Return what the run printed, once the rest has ended. Other jobs run beside the long search, so it may outlive
    the `newest` process and finish.
    """
    with suppress(ProcessLookupError, psutil.NoSuchProcess, IndexError):
        if victim == "group":
            os.killpg(run.pid, signal.SIGKILL)
        elif victim == "worker":
            [process for process in session(run) if in_long_search(process)][-1].kill()
        else:
            (run if victim == "main" else session(run)[-1]).kill()
    said = run.communicate(timeout=120)[0]
    assert all_end(run)
    return said


def only_whole_results(project, undisturbed):
    """Whether all that bears a result's name is what an undisturbed run writes there."""
    return all(undisturbed.get(path) == digest for path, digest in project.hashes().items() if ".partial-" not in path)
