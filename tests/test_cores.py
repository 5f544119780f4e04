"""Jobs that share the cores of a run."""

import multiprocessing
import re
import sys
import time

import pytest

from stagewise.core.cores import hold_cores, one_core_of
from stagewise.core.parallel import map_unordered

FORK = multiprocessing.get_context("fork")
SLEEPER = """
import time
from sklearn.dummy import DummyClassifier

class Sleeper(DummyClassifier):
    def fit(self, X, y, sample_weight=None):
        started = time.monotonic()
        time.sleep(0.4)
        print(f"span {started} {time.monotonic()}", flush=True)
        return super().fit(X, y)
"""


def span(seconds):
    started = time.monotonic()
    time.sleep(seconds)
    return started, time.monotonic()


def most_at_once(spans):
    return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)


def job_holding_one_of(path, cores):
    """Return another process, once it holds a core. It keeps that until it is killed."""
    holding = FORK.Event()

    def hold():
        with one_core_of(path, cores):
            holding.set()
            time.sleep(60)

    (job := FORK.Process(target=hold)).start()
    holding.wait()
    return job


@pytest.mark.parametrize("cores", [1, 2, 3])
def test_jobs_together_use_every_core_and_no_more(tmp_path, cores):
    def job(tasks):
        with one_core_of(tmp_path / "cores", cores):
            return [result for _, result in map_unordered(span, [0.1] * tasks, cores)]

    spans = [each for _, result in map_unordered(job, [7, 1, 4, 2], 4) for each in result]
    assert len(spans) == 14
    assert most_at_once(spans) == cores


def test_a_search_takes_over_the_core_of_a_job_that_is_killed(tmp_path):
    both = FORK.Barrier(2, timeout=20)

    def work(task):
        if task == 0:
            other.kill()
        return both.wait()  # which the first task passes only once the second has started beside it

    other = job_holding_one_of(tmp_path / "cores", 2)
    with one_core_of(tmp_path / "cores", 2):
        assert hold_cores(2) == 1
        assert sorted(result for _, result in map_unordered(work, [0, 1], 2)) == [0, 1]
    other.join()


def test_a_core_is_given_back_when_no_task_is_left_for_it(tmp_path):
    def exit_with_the_free_cores():
        with one_core_of(tmp_path / "cores", 3):
            sys.exit(hold_cores(3))

    with one_core_of(tmp_path / "cores", 3):
        done = FORK.Event()
        results = map_unordered(lambda slow: slow and done.wait(), [False, False, True], 3)
        next(results), next(results)
        (other := FORK.Process(target=exit_with_the_free_cores)).start()
        other.join(20)
        assert other.exitcode == 2
        done.set()
        assert len(list(results)) == 1


def test_a_search_that_loses_a_core_and_wins_it_back_carries_on(tmp_path):
    with one_core_of(tmp_path / "cores", 2):
        results = map_unordered(abs, range(8), 2)
        done = [next(results)]
        hold_cores(1)
        other = job_holding_one_of(tmp_path / "cores", 2)
        done.append(next(results))
        other.kill()
        other.join()
        assert sorted([*done, *results]) == [(task, task) for task in range(8)]


@pytest.mark.slow
def test_a_run_keeps_to_its_cores_while_searches_share_them(unrun):
    (unrun / "src").mkdir(exist_ok=True)
    (unrun / "src/mine.py").write_text(SLEEPER)
    models = {name: {"estimator": "mine.Sleeper", "fixed": {"random_state": seed}} for seed, name in enumerate("abc")}
    unrun.edit(lambda params: params.update(models=models, search={"folds": 3}))
    unrun.run("snakemake", "--cores", "4")

    def spans(pattern):
        text = "".join(log.read_text() for log in (unrun / "logs").glob(pattern))
        return [tuple(map(float, each)) for each in re.findall(r"span (\S+) (\S+)", text)]

    assert most_at_once(spans("*.log")) == 4  # more than one search has folds
    assert len(spans("search_*.log")) == 9
