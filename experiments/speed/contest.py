"""Times the sides of one piece of work in turn."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fdkeras.errors import FdkerasError

Side = Callable[[], Any]


@dataclass(frozen=True, kw_only=True)
class Contest:
    """Each of `ours` is set against each of the `peers`. A side that returns text has it shown.

    Attributes:
        calls: How often a side runs in its turn, after one untimed call. The median counts. With 0,
            it runs once and cold.
        units: How many times a call does the work.
        peers_once: The peers take only the first turn, because they need minutes for it.
    """

    work: str
    ours: Mapping[str, Side]
    peers: Mapping[str, Side] = field(default_factory=dict)
    calls: int = 5
    units: int = 1
    peers_once: bool = False

    def rows(self, rounds: int) -> list[dict[str, Any]]:
        sides = {**self.ours, **self.peers}
        seconds: dict[str, list[float]] = {name: [] for name in sides}
        said: dict[str, list[str]] = {name: [] for name in sides}
        for number in range(rounds):
            for name, side in sides.items():
                if number and self.peers_once and name in self.peers:
                    seconds[name].append(seconds[name][0])
                    continue
                turn = [_timed(side) for _ in range(1 + self.calls)]
                seconds[name].append(statistics.median(each for each, _ in turn[1:] or turn) / self.units)
                said[name] += [result for _, result in turn[-1:] if isinstance(result, str)]

        def described(name: str) -> str:
            return name + (f" ({', '.join(said[name])})" if said[name] else "")

        rows = []
        for ours in self.ours:
            row = {"ours": described(ours), "our time": _spread(seconds[ours], timed=True)}
            rows += [
                row
                | {
                    "peer": described(peer),
                    "its time": _spread(seconds[peer], timed=True),
                    "ratio": _spread([b / a for a, b in zip(seconds[ours], seconds[peer], strict=True)]),
                }
                for peer in self.peers
            ] or [row]
        return rows


def python(*arguments: object) -> str:
    """Runs a module in a new process, and returns what it printed."""
    done = subprocess.run([sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise FdkerasError(f"{arguments[0]} failed: {done.stderr}")
    return done.stdout


def _timed(side: Side) -> tuple[float, Any]:
    started = time.perf_counter()
    result = side()
    return time.perf_counter() - started, result


def _spread(values: list[float], *, timed: bool = False) -> str:
    """The median, with the least and the greatest."""
    factor, unit = (1000, " ms") if timed and max(values) < 1 else (1, " s" * timed)
    middle, least, most = (f"{factor * pick(values):.3g}" for pick in (statistics.median, min, max))
    return f"{middle}{unit}" + (f" ({least} to {most})" if least != most else "")
