"""Runs jobs in other processes. A job that fails, or whose process dies, takes no other with it."""

import multiprocessing
import os
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from fdkeras.errors import FdkerasError, check_positive, import_extra

Job = Callable[[], Any]
_CONNECT_TIMEOUT_S = 30
WORKER_TIMEOUT_S = 30


def run_jobs(
    jobs: Sequence[Job], *, scheduler: str | None = None, workers: int = 1
) -> Iterator[tuple[int, Any]]:
    """Yields each job's position with its result, or with its exception, as it ends.

    Jobs start in order, on the Dask `scheduler` if there is one, and else in `workers` local processes.
    """
    check_positive(workers=workers)
    return _on_dask(jobs, scheduler) if scheduler else _locally(jobs, workers)


def _locally(jobs: Sequence[Job], workers: int) -> Iterator[tuple[int, Any]]:
    def new_worker() -> ProcessPoolExecutor:  # A pool each, as one death breaks a whole pool.
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_up_worker, (workers,))

    def run(job: Job) -> Any:
        worker = idle.get()
        try:
            return worker.submit(job).result()
        except BrokenProcessPool:
            worker = new_worker()
            raise
        finally:
            idle.put(worker)

    idle: queue.SimpleQueue[ProcessPoolExecutor] = queue.SimpleQueue()
    for _ in range(workers):
        idle.put(new_worker())
    waiters = ThreadPoolExecutor(workers)
    try:
        positions = {waiters.submit(run, job): at for at, job in enumerate(jobs)}
        for future in as_completed(positions):
            yield positions[future], future.exception() or future.result()
    finally:
        waiters.shutdown(cancel_futures=True)
        while not idle.empty():
            idle.get().shutdown()


def _set_up_worker(workers: int) -> None:
    """Shares the cores out, and ends this worker if its sweep is killed."""
    if workers > 1:
        threads = str(max(1, (os.cpu_count() or 1) // workers))
        os.environ.update(TF_NUM_INTRAOP_THREADS=threads, TF_NUM_INTEROP_THREADS="1", OMP_NUM_THREADS=threads)

    def follow(parent: Any) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=follow, args=(multiprocessing.parent_process(),), daemon=True).start()


def _on_dask(jobs: Sequence[Job], scheduler: str) -> Iterator[tuple[int, Any]]:
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise FdkerasError(f"No Dask scheduler answers at {scheduler}. Check --scheduler.") from error
    with client:
        # Dask gives the job of a worker that dies to another, and gives up after a few deaths. It then
        # also blames the jobs that were on those workers, so each of them gets one more try, alone.
        blamed = []
        for at, result in _as_they_end(client, dict(enumerate(jobs))):
            if isinstance(result, distributed.KilledWorker):
                blamed.append(at)
            else:
                yield at, result
        for at in blamed:
            yield from _as_they_end(client, {at: jobs[at]})


def _as_they_end(client: Any, jobs: dict[int, Job]) -> Iterator[tuple[int, Any]]:
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    positions = {client.submit(job, pure=False, priority=-at): at for at, job in jobs.items()}
    for future in positions:
        future.add_done_callback(ended.put)
    while positions:
        try:
            future = ended.get(timeout=1)
        except queue.Empty:
            _wait_for_a_worker(client)
            continue
        try:
            result = future.result()
        except Exception as error:
            result = error
        yield positions.pop(future), result


def _wait_for_a_worker(client: Any) -> None:
    """The jobs are in by now, so a cluster that starts its workers on demand has been asked for some."""
    try:
        client.wait_for_workers(1, timeout=WORKER_TIMEOUT_S)
    except TimeoutError as error:
        raise FdkerasError(
            f"The Dask cluster at {client.scheduler.address} has had no workers for {WORKER_TIMEOUT_S:g} s. "
            f"Start one with `dask worker {client.scheduler.address}`, or leave --scheduler out."
        ) from error
