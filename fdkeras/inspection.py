"""`inspect`: what a file holds, and the evidence of bearing faults in it. It needs no training."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fdkeras.diagnosis.bearing_check import BearingChoice, OrdersChoice, check_bearing, orders_of
from fdkeras.errors import BadSignalError, FdkerasError, check_positive
from fdkeras.recordings import limits
from fdkeras.recordings.channels import ChannelChoice, choose_channels
from fdkeras.recordings.checks import check_finite, flat_error, is_clipped
from fdkeras.recordings.reading import Entry, read_contents, sample_rate_of
from fdkeras.recordings.stream import reading_errors


def inspect(
    path: str | os.PathLike[str] | ArrayLike,
    *,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
    channel: ChannelChoice = None,
    bearing: BearingChoice = None,
    fault_orders: OrdersChoice = None,
    plot: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Describes every channel of a file, an array or a DataFrame, or those chosen, as JSON data.

    With `rpm` and a `bearing` or its `fault_orders`, it adds a `finding` and its `evidence`, from the
    channel that has the most, and draws that channel's marked envelope spectrum in the file `plot`.
    """
    check_positive(sample_rate_hz=sample_rate_hz, rpm=rpm)
    orders = orders_of(bearing, fault_orders, has_rpm=rpm is not None)
    if plot is not None and not orders:
        raise FdkerasError(
            "--plot marks fault frequencies, so it needs --rpm, and --bearing or --fault_orders."
        )
    entry = Entry.of(path)
    contents = read_contents(entry)
    chosen = choose_channels(contents, entry.path, "all" if channel is None else channel)
    with reading_errors(entry.path):
        limits.check_values(sum(len(contents.channels[name]) for name in chosen.values()))
        channels = {asked: contents.channels[name][:] for asked, name in chosen.items()}
    statistics: dict[str, dict[str, Any]] = {}
    for asked, name in chosen.items():
        facts = contents.metadata[name]
        has_rate = sample_rate_hz or (facts.rate and not facts.rate.doubt)
        statistics[asked] = {
            "samples": len(channels[asked]),
            "sample_rate_hz": sample_rate_of(entry, facts.rate, sample_rate_hz) if has_rate else None,
            "units": facts.unit or None,
            "start_time": facts.start and facts.start.isoformat(),
        } | _statistics(channels[asked], entry.path, asked, facts.fault)
    sound = [each for each in statistics.values() if not each["problem"]]
    if not sound:
        raise BadSignalError(entry.path, next(iter(statistics.values()))["problem"])
    # The file's own length and rate are those of its longest channel.
    longest = max(sound, key=lambda each: each["samples"])
    samples, rate_hz = longest["samples"], longest["sample_rate_hz"]
    alike = [each for each in sound if (each["samples"], each["sample_rate_hz"]) == (samples, rate_hz)]
    usable = [name for name, each in statistics.items() if each in alike]
    if orders and not rate_hz:
        sample_rate_of(entry, contents.metadata[chosen[usable[0]]].rate, None)
    report: dict[str, Any] = {
        "path": entry.path,
        "sample_rate_hz": rate_hz,
        "samples": samples,
        "channels": list(channels),
        "start_time": longest["start_time"],
    }
    report |= {"duration_s": samples / rate_hz if rate_hz else None, "statistics": statistics}
    if not (orders and rpm and rate_hz):
        return report

    check = check_bearing(entry.path, {name: channels[name] for name in usable}, rate_hz, rpm, orders)
    if plot is not None:
        from fdkeras.report.envelope_plot import plot_evidence

        title = f"{Path(entry.path).name}, channel {check.channel}: finding {check.finding}"
        plot_evidence(check.evidence, title, Path(plot).expanduser(), overwrite=overwrite)
    evidence = {fault: vars(each) | {"view": each.view.band} for fault, each in check.evidence.items()}
    return report | {
        "rpm": rpm,
        "finding": check.finding,
        "finding_channel": check.channel,
        "evidence": evidence,
    }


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
