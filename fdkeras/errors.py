"""The one family of errors that users see, and the checks that many doors share."""

import importlib
import math
from collections.abc import Collection
from types import ModuleType


class FdkerasError(ValueError):
    """A mistake that the user can put right. The message names the cause and the remedy."""


class BadSignalError(FdkerasError):
    """A recording that is missing, unreadable, flat, not finite or too short."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name = name
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


class ContentError(FdkerasError):
    """Why a reader can't use what it was given. Its caller adds the file's name."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Imports a module that only one of our extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FdkerasError(f"This needs {module}. Install it with: pip install 'fdkeras[{extra}]'") from error


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise FdkerasError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")


def check_positive(**values: float | None) -> None:
    """Refuses any of the named numbers that is given but not above zero."""
    for name, value in values.items():
        if value is not None and not 0 < value < math.inf:
            raise FdkerasError(f"{name} must be above zero, but is {value}.")


def some_of(names: list[str], most: int = 20) -> str:
    return ", ".join(names[:most] + [f"and {len(names) - most} more"] * (len(names) > most))
