"""Spreading tasks over forked workers, which share the parent's memory."""

import multiprocessing
import os
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from stagewise.core.cores import POLL_SECONDS, hold_cores
from stagewise.core.errors import StagewiseError

WORKER_DIED = (
    "A worker was killed, most often because memory ran out. Finished work is kept: "
    "run again, with fewer --cores or with `rows` set on the model."
)


def die_with_parent() -> None:
    """End this process when its parent ends, however that happens."""

    def follow(parent: Any) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=follow, args=(multiprocessing.parent_process(),), daemon=True).start()


def _serve[Work, Result](work: Callable[[Work], Result], tasks: Sequence[Work], pipe: Connection) -> None:
    die_with_parent()
    while True:
        number = pipe.recv()
        answer: Result | Exception
        try:
            answer = work(tasks[number])
        except Exception as error:
            error.add_note(traceback.format_exc())
            answer = error
        sys.stdout.flush()
        pipe.send(answer)


def map_unordered[Work, Result](
    work: Callable[[Work], Result], tasks: Sequence[Work], workers: int
) -> Iterator[tuple[Work, Result]]:
    """Yield each task with its result, as they finish. Only the results are pickled.

    There are at most `workers`, and no more than the cores that the run can spare at the time.
    Each worker has a pipe of its own. The standard pools share queues, and hang if a worker is killed inside one.
    """
    if min(workers, len(tasks)) <= 1:
        yield from ((task, work(task)) for task in tasks)
        return
    context, waiting = multiprocessing.get_context("fork"), deque(range(len(tasks)))
    processes: dict[Any, Any] = {}  # by their pipes
    busy: dict[Any, int] = {}

    def start_worker() -> Any:
        ours, theirs = context.Pipe()
        with theirs:
            (process := context.Process(target=_serve, args=(work, tasks, theirs))).start()
        processes[ours] = process
        return ours

    def stop_worker(pipe: Any) -> None:
        (process := processes.pop(pipe)).kill()
        process.join()

    def hand_out() -> None:
        cores = hold_cores(min(workers, len(busy) + len(waiting)))
        idle = [pipe for pipe in processes if pipe not in busy]
        while waiting and len(busy) < cores:
            pipe = idle.pop() if idle else start_worker()
            busy[pipe] = waiting.popleft()
            with suppress(ConnectionError):  # reading its answer will tell
                pipe.send(busy[pipe])
        for pipe in idle:
            stop_worker(pipe)  # its memory goes with its core

    try:
        hand_out()
        while busy:
            ready: list[Any] = wait(list(busy), POLL_SECONDS if waiting and len(busy) < workers else None)
            if not ready:
                hand_out()
                continue
            try:
                task, answer = tasks[busy.pop(ready[0])], ready[0].recv()
            except EOFError, OSError:
                raise StagewiseError(WORKER_DIED) from None
            if isinstance(answer, Exception):
                raise answer
            hand_out()
            yield task, answer
    finally:
        for pipe in list(processes):
            stop_worker(pipe)
        hold_cores(1)
