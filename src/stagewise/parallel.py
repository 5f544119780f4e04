"""Spreading tasks over forked workers, which share the parent's memory."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from stagewise.errors import StagewiseError

Task = TypeVar("Task")
Result = TypeVar("Result")

WORKER_DIED = (
    "A worker was killed, most often because memory ran out. Finished work is kept: "
    "run again, with fewer --cores or with `rows` set on the model."
)

_work: Callable[[int], Any]


def die_with_parent() -> None:
    """End this process when its parent ends, however that happens."""

    def wait(parent: Any) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, args=(multiprocessing.parent_process(),), daemon=True).start()


def _adopt(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    die_with_parent()


def _run(number: int) -> Any:
    return _work(number)


def spread(work: Callable[[Task], Result], tasks: Sequence[Task], workers: int) -> Iterator[tuple[Task, Result]]:
    """Yield each task with its result, as they finish. Only the results are pickled."""
    if min(workers, len(tasks)) <= 1:
        yield from ((task, work(task)) for task in tasks)
        return
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(workers, len(tasks)), context, _adopt, (lambda number: work(tasks[number]),))
    try:
        futures = {pool.submit(_run, number): task for number, task in enumerate(tasks)}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    except BrokenProcessPool:
        raise StagewiseError(WORKER_DIED) from None
    finally:
        pool.shutdown(cancel_futures=True)
