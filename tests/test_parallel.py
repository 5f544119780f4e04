import os
import signal
import threading
import time

import psutil
import pytest

from stagewise.core.errors import StagewiseError
from stagewise.core.parallel import map_unordered


def test_tasks_are_shared_between_workers_that_then_end():
    before = psutil.Process().children()
    results = dict(map_unordered(lambda task: (task**2, os.getpid()), range(20), 3))
    assert {task: square for task, (square, _) in results.items()} == {task: task**2 for task in range(20)}
    assert len({pid for _, pid in results.values()} - {os.getpid()}) == 3
    assert psutil.Process().children() == before


def test_a_workers_error_is_raised_with_its_traceback():
    with pytest.raises(ZeroDivisionError) as caught:
        list(map_unordered(lambda task: 1 / task, range(4), 2))
    assert "1 / task" in caught.value.__notes__[0]


def test_a_worker_with_no_task_left_ends_at_once():
    def work(task):
        time.sleep(0.3 * task)
        return os.getpid()

    results = map_unordered(work, [0, 1], 2)
    assert not psutil.pid_exists(next(results)[1])
    assert [task for task, _ in results] == [1]


def test_a_worker_killed_in_the_middle_of_its_answer_is_reported():
    def work(task):
        if task:
            time.sleep(0.2)
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGKILL)).start()
        return bytes(10**7 * task)

    results = map_unordered(work, [0, 1], 2)
    assert next(results)[0] == 0
    time.sleep(1)  # nothing reads the pipe meanwhile, so the answer is stuck in it
    with pytest.raises(StagewiseError, match="A worker was killed"):
        next(results)
