"""Pools of workers that stop when their work does, and never outlive the program."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager


@contextmanager
def stopping(pool: Executor) -> Iterator[Executor]:
    """Shut a pool down at the end. Its own ``with`` would first finish all that is queued."""
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def end_with_parent() -> None:
    """Call this in a worker process, which would otherwise wait for ever on a killed parent."""
    parent = multiprocessing.parent_process()

    def wait_then_exit() -> None:
        if parent is not None:
            parent.join()
            os._exit(1)

    threading.Thread(target=wait_then_exit, daemon=True).start()
