"""Chooses the signal among a file's series. It asks rather than guesses."""

from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from fdkeras.errors import BadSignalError, FdkerasError
from fdkeras.recordings.contents import Contents

ChannelChoice = str | int | Sequence[str | int] | None


def choose_channels(
    contents: Contents, source: str, choice: ChannelChoice, *, trained_on: Sequence[str] = ()
) -> dict[str, np.ndarray]:
    """Returns the chosen series, each under the name that finds it again in a similar file.

    `choice` is names or numbers, or "all". Without it, the channels that a run was `trained_on` are
    taken, or else the only series that could be a signal.
    """
    signals = {name: series for name, series in contents.channels.items() if not _is_axis(series)}
    if not signals:
        raise BadSignalError(source, "it holds no vibration signal. Check that it is a recording.")
    if choice == "all":
        return signals
    if choice is not None:
        return _asked_for(_as_names(choice), contents, signals, source)
    found = {asked: _find(asked, list(signals), source) for asked in trained_on}
    if found and all(found.values()):
        return {asked: signals[name] for asked, name in found.items() if name}
    named_alike = any(name and not asked.isdecimal() for asked, name in found.items())
    if len(signals) == max(len(trained_on), 1) and not named_alike:
        return signals
    wanted = f" The run was trained on {', '.join(trained_on)}." if trained_on else ""
    raise FdkerasError(
        f"{source} has these channels: {_listing(contents, signals)}.{wanted} "
        f"Choose by name or number, as in --channel={next(iter(signals))}"
        + ("." if trained_on else ", or take every one with --channel=all.")
    )


def _asked_for(
    wanted: list[str], contents: Contents, signals: dict[str, np.ndarray], source: str
) -> dict[str, np.ndarray]:
    numbered = {str(number): name for number, name in enumerate(contents.channels)}
    chosen = {}
    for asked in wanted:
        name = _find(asked, list(contents.channels), source) or numbered.get(asked)
        if name not in signals:
            cause = (
                f"channel {asked} only rises, like a time axis" if name else f"no one channel is {asked!r}"
            )
            raise FdkerasError(f"{source}: {cause}. Set --channel to one of: {_listing(contents, signals)}.")
        chosen[name if asked.isdecimal() else asked] = signals[name]
    return chosen


def _as_names(choice: str | int | Sequence[str | int]) -> list[str]:
    parts = str(choice).split(",") if isinstance(choice, str | int) else choice
    return [str(part).strip() for part in parts]


def _find(asked: str, names: list[str], source: str) -> str | None:
    """Matches a whole name, or the one name that ends with `asked` after `_` or `.`."""
    if asked in names:
        return asked
    if asked.isdecimal():
        return None
    endings = (f"_{asked.casefold()}", f".{asked.casefold()}")
    matches = [name for name in names if f"_{name}".casefold().endswith(endings)]
    if len(matches) > 1:  # CWRU's 99.mat holds X098_DE_time beside its own X099_DE_time.
        matches = [name for name in matches if PurePath(source).stem in name]
    return matches[0] if len(matches) == 1 else None


def _is_axis(series: np.ndarray) -> bool:
    """Times and counters only rise. Vibration never does."""
    rises = len(series) > 16 and series[-1] > series[0] and np.all(series[1:] >= series[:-1])
    return bool(rises)


def _listing(contents: Contents, signals: dict[str, np.ndarray]) -> str:
    numbered = [(str(number), name) for number, name in enumerate(contents.channels) if name in signals]
    return ", ".join(name if name == number else f"{name} ({number})" for number, name in numbered)
