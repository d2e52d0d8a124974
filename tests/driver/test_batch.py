import functools
import multiprocessing
import operator
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from asbru.driver.batch import run_batch
from asbru.driver.workers import dask_cluster
from asbru.source.files import read_bytes


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_come_in_order_and_a_crash_stays_with_its_item(jobs):
    outcomes = list(run_batch(functools.partial(operator.floordiv, 600), range(-100, 100), jobs))
    assert [outcome.value for outcome in outcomes] == [
        (n and 600 // n) or None for n in range(-100, 100)
    ]
    (failure,) = [outcome.failure for outcome in outcomes if outcome.failure]
    assert failure.internal
    assert "ZeroDivisionError" in failure.message


def test_a_users_error_is_not_internal(tmp_path):
    outcomes = list(run_batch(read_bytes, [tmp_path / "missing", Path(__file__)], 2))
    assert "missing: cannot read" in outcomes[0].failure.message
    assert not outcomes[0].failure.internal
    assert outcomes[1].value.startswith(b"import")


@pytest.mark.posix
def test_an_item_that_kills_its_worker_fails_alone():
    signals = [signal.SIGCONT] * 5 + [signal.SIGKILL] + [signal.SIGCONT] * 5
    outcomes = list(run_batch(signal.raise_signal, signals, 2))
    assert [outcome.failure is not None for outcome in outcomes] == [
        s == signal.SIGKILL for s in signals
    ]
    assert "the worker was killed" in outcomes[5].failure.message


SCRIPT = """
import multiprocessing, operator, os
from asbru.driver.batch import run_batch

multiprocessing.set_start_method({method!r})
{trouble}
print([each.value for each in run_batch(abs, [-1, -2, -3], 2)])
print(os.getpid() in [each.value for each in run_batch(operator.call, [os.getpid] * 2, 2)])
"""


def run_script(tmp_path, method, trouble=""):
    script = tmp_path / "unguarded.py"
    script.write_text(SCRIPT.format(method=method, trouble=trouble))
    return subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_script_needs_no_main_guard(tmp_path, method):
    done = run_script(tmp_path, method)
    assert (done.stdout, done.stderr) == ("[1, 2, 3]\nFalse\n", "")


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("multiprocessing.current_process().daemon = True", "daemonic"),
        ("os.environ['PYTHONHOME'] = 'absent'", "terminated abruptly"),
    ],
)
def test_a_batch_whose_workers_cannot_start_says_why_and_goes_on(tmp_path, trouble, cause):
    done = run_script(tmp_path, "spawn", trouble)
    assert done.stdout == "[1, 2, 3]\nTrue\n"
    assert "workers cannot start" in done.stderr and cause in done.stderr


def test_work_does_not_run_far_ahead_of_its_reader():
    started = []
    with ThreadPoolExecutor(2) as executor:
        outcomes = run_batch(started.append, range(100_000), 2, executor)
        next(outcomes)
    assert len(started) <= 16


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_still_gives_every_result():
    distributed = pytest.importorskip("distributed")
    local = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with local, dask_cluster(local.scheduler_address) as (executor, jobs):
        assert jobs == 2
        values = []
        for outcome in run_batch(operator.neg, range(2000), jobs, executor):
            values.append(outcome.value)
            if len(values) == 100:
                os.kill(local.workers[0].pid, signal.SIGKILL)
    assert values == [-n for n in range(2000)]
