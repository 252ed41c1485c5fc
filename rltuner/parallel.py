"""Using the machine's cores without letting their number change a result."""

import contextlib
import os
import threading
from collections.abc import Iterator
from functools import cache
from typing import Any

_LIMITING = threading.Lock()
_limits: list[Any] = []


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _thread_pools() -> Any:
    import numpy  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextlib.contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Our matrices are small: whole batches on separate threads beat threads within a product.

    The limit holds for the whole process, where a Dask worker may run several trials, so the last to leave lifts it.
    """
    with _LIMITING:
        _limits.append(_thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _LIMITING:
            _limits.pop().restore_original_limits()
