"""Standard error: progress, warnings and errors, and nothing from TensorFlow's start-up."""

import logging
import os
import re
import sys
from collections.abc import Callable

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out the characters that a terminal would obey rather than show."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def complain(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.title()}: " if record.levelno > logging.INFO else ""
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def start_logging() -> None:
    log = logging.getLogger("fdkeras")
    log.handlers = [_Handler()]
    log.propagate = False
    log.setLevel(logging.INFO)


def progress_bar(total: int) -> Callable[[float], None]:
    """Returns what moves the bar to so many recordings. It appears only if the work takes a while."""
    from tqdm import tqdm

    bar = tqdm(
        total=total,
        delay=2,
        mininterval=1,
        leave=False,
        bar_format="{l_bar}{bar}| {n:.0f}/{total} [{remaining}]",
    )

    def move(done: float) -> None:
        bar.update(done - bar.n)
        if done >= total:
            bar.close()

    return move


def import_tensorflow_quietly() -> None:
    """Its C++ side writes to standard error as it loads, whatever its log level."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        import tensorflow as tf

        tf.config.list_physical_devices()
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)
