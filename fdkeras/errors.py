"""The one family of errors that users see, and the checks that many doors share."""

import importlib
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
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


class SeveralErrors(FdkerasError):
    """All the recordings that can't be used, so that one try shows them all. Each cause is told once."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        heading = [f"{len(self.problems)} recordings can't be used:"] * (len(self.problems) > 1)
        names_by_cause = defaultdict(list)
        for name, colon, cause in (problem.partition(": ") for problem in self.problems):
            names_by_cause[colon + cause].append(name)
        lines = [", ".join(names) + cause for cause, names in names_by_cause.items()]
        return "\n  ".join(heading + lines)


def try_all[Item, Result](
    items: Iterable[Item], action: Callable[[Item], Result]
) -> tuple[list[Result], list[str]]:
    """The results for the items that `action` takes, and the messages for those that it refuses."""
    results, problems = [], []
    for item in items:
        try:
            results.append(action(item))
        except FdkerasError as error:
            problems.append(str(error))
    return results, problems


def for_all[Item, Result](items: Iterable[Item], action: Callable[[Item], Result]) -> list[Result]:
    results, problems = try_all(items, action)
    if problems:
        raise SeveralErrors(problems)
    return results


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
