"""`inspect`: what a file holds, and the evidence of bearing faults in it. It needs no training."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fdkeras.errors import BadSignalError, FdkerasError, check_positive
from fdkeras.physics.bearings import Bearing, fault_orders_of, parse_fault_orders
from fdkeras.physics.evidence import FEWEST_TURNS, FaultEvidence, finding, gather_evidence
from fdkeras.recordings import limits
from fdkeras.recordings.channels import ChannelChoice, choose_channels
from fdkeras.recordings.checks import check_finite, flat_error, is_clipped
from fdkeras.recordings.reading import Entry, read_contents, sample_rate_of
from fdkeras.recordings.stream import reading_errors


def inspect(
    path: str | os.PathLike[str],
    *,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
    channel: ChannelChoice = None,
    bearing: str | int | Bearing | None = None,
    fault_orders: str | Mapping[str, float] | None = None,
    plot: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """Describes every channel, or those chosen, as JSON data.

    With `rpm` and a `bearing` or its `fault_orders`, it adds a `finding` and its `evidence`, from the
    channel that has the most, and draws that channel's marked envelope spectrum in the file `plot`.
    """
    check_positive(sample_rate_hz=sample_rate_hz, rpm=rpm)
    orders = _orders(bearing, fault_orders, rpm, plot)
    entry = Entry(path=os.fspath(path))
    contents = read_contents(entry)
    chosen = choose_channels(contents, entry.path, "all" if channel is None else channel)
    with reading_errors(entry.path):
        limits.check_values(sum(len(contents.channels[name]) for name in chosen.values()))
        channels = {asked: contents.channels[name][:] for asked, name in chosen.items()}
    statistics: dict[str, dict[str, Any]] = {
        asked: {
            "samples": len(channels[asked]),
            "sample_rate_hz": contents.rates_hz.get(name, sample_rate_hz),
        }
        | _statistics(channels[asked], entry.path, asked, contents.faults.get(name))
        for asked, name in chosen.items()
    }
    sound = [each for each in statistics.values() if not each["problem"]]
    if not sound:
        raise BadSignalError(entry.path, next(iter(statistics.values()))["problem"])
    # The file's own length and rate are those of its longest channel.
    longest = max(sound, key=lambda each: each["samples"])
    samples, rate_hz = longest["samples"], longest["sample_rate_hz"]
    alike = [each for each in sound if (each["samples"], each["sample_rate_hz"]) == (samples, rate_hz)]
    usable = [name for name, each in statistics.items() if each in alike]
    rate_hz = sample_rate_of(entry, rate_hz, None) if orders else rate_hz
    report: dict[str, Any] = {
        "path": entry.path,
        "sample_rate_hz": rate_hz,
        "samples": samples,
        "channels": list(channels),
    }
    report |= {"duration_s": samples / rate_hz if rate_hz else None, "statistics": statistics}
    if not (orders and rpm and rate_hz):
        return report

    _check_scale(entry.path, samples, rate_hz, rpm, orders)
    by_channel = {
        name: gather_evidence(channels[name] - statistics[name]["mean"], rate_hz, rpm, orders)
        for name in usable
    }
    name = max(usable, key=lambda name: _strength(by_channel[name]))
    found = finding(by_channel[name])
    if plot is not None:
        from fdkeras.report.envelope_plot import plot_evidence

        plot_evidence(by_channel[name], f"{Path(path).name}, channel {name}: finding {found}", Path(plot))
    evidence = {fault: vars(each) | {"view": each.view.band} for fault, each in by_channel[name].items()}
    return report | {"rpm": rpm, "finding": found, "finding_channel": name, "evidence": evidence}


def _orders(bearing: Any, fault_orders: Any, rpm: float | None, plot: Any) -> dict[str, float] | None:
    if bearing is not None and fault_orders is not None:
        raise FdkerasError("Give either --bearing or --fault_orders, not both.")
    if bearing is None and fault_orders is None:
        if plot is not None:
            raise FdkerasError(
                "--plot marks fault frequencies, so it needs --rpm, and --bearing or --fault_orders."
            )
        return None
    if rpm is None:
        raise FdkerasError("Fault frequencies follow from the shaft's speed. Pass --rpm.")
    return parse_fault_orders(fault_orders) if bearing is None else fault_orders_of(bearing)


def _check_scale(path: str, samples: int, rate_hz: float, rpm: float, orders: dict[str, float]) -> None:
    if (turns := samples / rate_hz * rpm / 60) < FEWEST_TURNS:
        raise BadSignalError(
            path,
            f"it covers {turns:.1f} turns of the shaft, and a finding needs {FEWEST_TURNS}. "
            "Record for longer.",
        )
    if (highest_hz := max(1, *orders.values()) * rpm / 60) > rate_hz / 8:
        raise FdkerasError(
            f"{path}: {rate_hz:g} Hz is too slow to show impacts at {highest_hz:.0f} Hz. Check --rpm, and "
            "that fault orders are multiples of the shaft's speed, not hertz."
        )


def _statistics(series: np.ndarray, path: str, name: str, fault: str | None) -> dict[str, Any]:
    """Kurtosis is 3 for Gaussian noise. All but the mean are taken about the mean."""
    try:
        check_finite(series, path, name)
        if series.min() == series.max():
            raise flat_error(path, name)
    except BadSignalError as error:
        fault = fault or error.reason
    if fault:
        return {"problem": fault}
    mean = series.mean(dtype=np.float64)
    squares = np.square(series - mean)
    power = squares.mean()
    return {
        "mean": float(mean),
        "rms": float(np.sqrt(power)),
        "crest_factor": float(np.sqrt(squares.max() / power)),
        "kurtosis": float(np.mean(np.square(squares / power))),
        "clipped": is_clipped(series),
        "problem": None,
    }


def _strength(evidence: dict[str, FaultEvidence]) -> tuple[bool, float]:
    return finding(evidence) != "none", max(each.evidence_db for each in evidence.values())
