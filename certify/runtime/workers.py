"""Spreading independent tasks over processes, an executor or a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from threading import Thread
from time import sleep, time
from types import TracebackType
from typing import Any, Self, TypeVar

from certify.kernel.errors import InputError, OutOfTime

T = TypeVar("T")
Jobs = int | Executor | None

# By default, processes start only once this much serial work shows that they will repay their own start-up.
SERIAL_SECONDS = 0.6
GRACE_SECONDS = 2.0


class WorkerFailed(Exception):
    """A worker died or could not be reached."""

    def __str__(self) -> str:
        return f"A worker failed: {self.args[0]}. Try again, or with --jobs 1."


class Workers:
    """`jobs` is a number of processes, an executor, or None for every core once that pays."""

    def __init__(self, jobs: Jobs, seconds: float) -> None:
        if not (jobs is None or isinstance(jobs, Executor) or (type(jobs) is int and 1 <= jobs <= 1024)):
            raise InputError(f"jobs: must be an executor or a number from 1 to 1024, not {jobs!r}")
        if type(seconds) is bool or not isinstance(seconds, int | float) or not seconds > 0:
            raise InputError(f"timeout: must be a positive number of seconds, not {seconds!r}")
        self.jobs, self.started = jobs, time()
        # Wall-clock time, as other machines must be able to read it.
        self.deadline = self.started + min(seconds, 1e9)
        self.executor = jobs if isinstance(jobs, Executor) else None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._cleanup.close()

    @property
    def remaining(self) -> float:
        return self.deadline - time()

    @property
    def count(self) -> int:
        if isinstance(self.jobs, int):
            return self.jobs
        from loky import cpu_count

        if self.jobs is None:
            return int(cpu_count())
        return int(getattr(self.jobs, "_max_workers", None) or max(cpu_count(), 2))

    def worthwhile(self, expected_seconds: float = 0) -> bool:
        if self.executor is not None:
            return True
        return (
            self.jobs != 1
            and time() - self.started + expected_seconds > SERIAL_SECONDS / (1 if self.jobs is None else 6)
            and self.count > 1
        )

    def submit(self, function: Callable[..., T], *arguments: Any) -> "Future[T]":
        if self.executor is None:
            from loky import ProcessPoolExecutor

            # Unlike the standard pool, loky needs neither fork nor a `__main__` guard in the user's script.
            pool = ProcessPoolExecutor(
                self.count, initializer=_end_with, initargs=(os.getpid(),), env={"OPENBLAS_NUM_THREADS": "1"}
            )
            self._cleanup.callback(pool.shutdown, kill_workers=True)
            self.executor = pool
        try:
            future: Future[T] = self.executor.submit(function, *arguments)
        except Exception as error:
            raise WorkerFailed(repr(error)) from None
        if self.executor is self.jobs:
            self._cleanup.callback(future.cancel)
        return future

    def result(self, future: "Future[T]") -> T:
        """Tasks return their outcomes, so any exception here is a failure of the worker."""
        try:
            return future.result(timeout=min(max(self.remaining, 0) + GRACE_SECONDS, 1e6))
        except TimeoutError:
            raise OutOfTime from None
        except Exception as error:
            raise WorkerFailed(repr(error)[:200]) from None

    def map(self, local: Callable[[int], T], remote: Callable[[int], tuple[Any, ...]], count: int) -> Iterator[T]:
        """Task k, in order: `local(k)` here, or else `remote(k)`, a function and its arguments, on a worker."""
        for first in range(count):
            if count - first > 1 and self.worthwhile():
                yield from self._map_remotely(remote, range(first, count))
                return
            yield local(first)

    def _map_remotely(self, remote: Callable[[int], tuple[Any, ...]], tasks: Sequence[int]) -> Iterator[Any]:
        running: deque[Future[Any]] = deque()
        for task in tasks:
            running.append(self.submit(*remote(task)))
            if len(running) > 32 * self.count:
                yield self.result(running.popleft())
        yield from map(self.result, running)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for that."""
    parent = os.getppid() if os.name == "nt" else parent  # there, a launcher may stand between the two

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.3)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def dask_executor(address: str, cleanup: ExitStack) -> Executor:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install certify-dynamics[dask]") from None
    try:
        client = cleanup.enter_context(Client(address, timeout=10, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: cannot reach {address}: {error}") from None
    executor: Any = client.get_executor(pure=False)
    executor._max_workers = max(1, sum(client.nthreads().values()))
    return executor  # type: ignore[no-any-return]
