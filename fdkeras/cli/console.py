"""Standard error: progress, warnings and errors, and nothing from TensorFlow's start-up."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import MemoryHandler

from fdkeras.sweeps.start_up import import_tensorflow_quietly as import_tensorflow_quietly
from fdkeras.sweeps.start_up import standard_error_muted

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


@contextmanager
def libraries_muted() -> Iterator[None]:
    """Mutes standard error. Our own messages come when the block ends."""
    held = MemoryHandler(sys.maxsize, flushLevel=sys.maxsize, target=_Handler())
    logging.getLogger("fdkeras").handlers = [held]
    try:
        with standard_error_muted():
            yield
    finally:
        held.close()
        start_logging()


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
