"""The one place that imports TensorFlow."""

import contextlib
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator
from functools import cache
from typing import Any

from rltuner.errors import RLTunerError
from rltuner.garbage import collection_paused

_IMPORTING = threading.Lock()  # two threads swapping descriptor 2 could lose it
_PUT_OFF: set[str] = set()


@contextlib.contextmanager
def _native_errors_held_back() -> Iterator[None]:
    """TensorFlow's start-up notes go straight to descriptor 2, whatever its log level. They are shown if it fails."""
    import tempfile

    if sys.stderr is None:
        yield
        return
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    with tempfile.TemporaryFile() as held:
        terminal = os.dup(2)
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(terminal, held.read())
            raise
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


def put_off_keras() -> None:
    """For a process that is rltuner's own. Keras takes 1.6 seconds and 150 MB, and still loads when it is asked for."""
    _PUT_OFF.add("keras.src.optimizers")  # which TensorFlow imports if it can


@contextlib.contextmanager
def _hurried() -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        undo.enter_context(collection_paused())
        for name in _PUT_OFF - sys.modules.keys():
            sys.modules[name] = None  # type: ignore[assignment]
            undo.callback(sys.modules.pop, name)
        yield


@cache
def tensorflow() -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if not sys.modules.get("tensorflow") and importlib.util.find_spec("tensorflow") is None:
        raise RLTunerError(
            "training, and Magenta's files, need TensorFlow, which is not installed (it has no build for Intel Macs, "
            "Windows on Arm or Python 3.15); composing works without it, so train elsewhere and copy the run here"
        )
    with _IMPORTING, _native_errors_held_back(), _hurried():
        import tensorflow as tf

        # One thread an operation: sums then add up in one order on any number of cores. It is too late to
        # ask if the caller has already run TensorFlow.
        with contextlib.suppress(RuntimeError):
            tf.config.threading.set_intra_op_parallelism_threads(1)
            tf.config.threading.set_inter_op_parallelism_threads(1)
        tf.config.list_logical_devices()
    return tf


def check_can_learn() -> None:
    """Before a run writes anything."""
    if not tensorflow().executing_eagerly():
        raise RLTunerError(
            "TensorFlow's eager execution has been turned off in this process, and training needs it; "
            "train in a process that does not call disable_eager_execution or disable_v2_behavior"
        )


class _OnFirstUse:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # inspecting a module that holds this must not start the import
            raise AttributeError(name)
        return getattr(tensorflow(), name)


# The import takes seconds, so it waits until the input has been checked and learning begins.
tf: Any = _OnFirstUse()
Tensor = Any
