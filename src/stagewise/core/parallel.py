"""Spreading tasks over forked workers, which share the parent's memory."""

import multiprocessing
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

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
    while (number := pipe.recv()) is not None:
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

    Each worker has a pipe of its own. The standard pools share queues, and hang if a worker is killed inside one.
    """
    if min(workers, len(tasks)) <= 1:
        yield from ((task, work(task)) for task in tasks)
        return
    context, waiting = multiprocessing.get_context("fork"), iter(range(len(tasks)))
    processes = []
    busy: dict[Any, int] = {}

    def hand_out(pipe: Any) -> None:
        if (number := next(waiting, None)) is not None:
            busy[pipe] = number
        with suppress(ConnectionError):  # reading its answer will tell
            pipe.send(number)

    try:
        for _ in range(min(workers, len(tasks))):
            ours, theirs = context.Pipe()
            with theirs:
                (process := context.Process(target=_serve, args=(work, tasks, theirs))).start()
            processes.append(process)
            hand_out(ours)
        while busy:
            pipe: Any = wait(list(busy))[0]
            try:
                task, answer = tasks[busy.pop(pipe)], pipe.recv()
            except EOFError, OSError:
                raise StagewiseError(WORKER_DIED) from None
            if isinstance(answer, Exception):
                raise answer
            hand_out(pipe)
            yield task, answer
    finally:
        for process in processes:
            process.kill()
            process.join()
