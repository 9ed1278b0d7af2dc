"""Chooses the signal among a file's series. It asks rather than guesses."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePath

from fdkeras.errors import BadSignalError, FdkerasError
from fdkeras.recordings.contents import Contents

ChannelChoice = str | int | Sequence[str | int] | None


def choose_channels(
    contents: Contents, source: str, choice: ChannelChoice, *, trained_on: Sequence[str] = ()
) -> dict[str, str]:
    """Maps the name that finds each chosen series again, in a similar file, to its name in this one.

    `choice` is names or numbers, or "all". Without it, the channels that a run was `trained_on` are
    taken, or else the only series that could be a signal.
    """
    signals = [name for name in contents.channels if name not in contents.axes]
    if not signals:
        raise BadSignalError(source, "it holds no vibration signal. Check that it is a recording.")
    if len(reasons := {contents.metadata[name].fault for name in signals}) == 1 and "" not in reasons:
        raise BadSignalError(source, reasons.pop())
    if choice is not None and choice != "all":
        return _asked_for(_as_names(choice, signals), contents, signals, source)
    found = {asked: name for asked in trained_on if (name := _find(asked, signals, source))}
    if trained_on and len(found) == len(trained_on) and (choice is None or len(signals) == len(found)):
        return found
    named_alike = not all(asked.isdecimal() for asked in found)
    if choice == "all" or (len(signals) == max(len(trained_on), 1) and not named_alike):
        return {name: name for name in signals}
    wanted = f" The run was trained on {', '.join(trained_on)}." if trained_on else ""
    raise FdkerasError(
        f"{source}: it has these channels: {_listing(contents, signals)}.{wanted} "
        f"Choose by name or number, as in --channel={shlex.quote(signals[0])}"
        + ("." if trained_on else ", or take every one with --channel=all.")
    )


def other_names(taken: Sequence[str], trained_on: Sequence[str]) -> tuple[str, ...]:
    """A doubt, if channels were taken by their places although they and the run's have different names."""
    pairs = zip(taken, trained_on, strict=False)
    if all(ours == theirs or ours.isdecimal() or theirs.isdecimal() for ours, theirs in pairs):
        return ()
    return (
        f"the run was trained on channel {', '.join(trained_on)}, and this is {', '.join(taken)} "
        f"(if it is the same measurement, pass --channel={shlex.quote(','.join(taken))})",
    )


def _asked_for(wanted: list[str], contents: Contents, signals: list[str], source: str) -> dict[str, str]:
    numbered = {str(number): name for number, name in enumerate(contents.channels)}
    chosen = {}
    for asked in wanted:
        name = _find(asked, list(contents.channels), source) or numbered.get(asked)
        if name is None or name not in signals:
            cause = (
                f"channel {asked} only rises, like a time axis" if name else f"no one channel is {asked!r}"
            )
            raise FdkerasError(f"{source}: {cause}. Set --channel to one of: {_listing(contents, signals)}.")
        chosen[name if asked.isdecimal() else asked] = name
    return chosen


def _as_names(choice: str | int | Sequence[str | int], signals: list[str]) -> list[str]:
    if isinstance(choice, str | int):
        choice = [choice] if choice in signals else str(choice).split(",")
    return [str(part).strip() for part in choice] or [""]


def _find(asked: str, names: list[str], source: str) -> str | None:
    """Matches a whole name, or the one whose last part, after `_` or `.` and before any unit, is `asked`."""
    if asked in names:
        return asked
    if asked.isdecimal():
        return None
    pattern = re.compile(rf"(^|[_.]){re.escape(asked)}( ?[\[(].*[\])])?$", re.IGNORECASE)
    matches = list(filter(pattern.search, names))
    if len(matches) > 1:  # CWRU's 99.mat holds X098_DE_time beside its own X099_DE_time.
        matches = [name for name in matches if re.match(rf"X0*{re.escape(PurePath(source).stem)}_", name)]
    return matches[0] if len(matches) == 1 else None


def _listing(contents: Contents, signals: list[str]) -> str:
    numbered = [(str(number), name) for number, name in enumerate(contents.channels) if name in signals]
    return ", ".join(name if name == number else f"{name} ({number})" for number, name in numbered)
