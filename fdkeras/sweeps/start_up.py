"""Starts TensorFlow in a new process: a worker, or the command itself."""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def import_tensorflow_quietly() -> None:
    """Its C++ side writes to standard error as it loads, whatever its log level."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if "tensorflow" not in sys.modules:
        gc.disable()  # Its many objects live to the end, so searching them for garbage is wasted.
        with standard_error_muted():
            import keras  # noqa: F401
            import tensorflow as tf

            tf.config.list_physical_devices()
        gc.freeze()
        gc.enable()
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)


@contextmanager
def standard_error_muted() -> Iterator[None]:
    """Mutes C++ libraries too."""
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
