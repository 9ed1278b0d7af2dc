"""Simulated bearing vibration: impacts that ring a housing, over shaft harmonics and noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft

from fdkeras.physics.bearings import BEARINGS, Bearing

STATES = ("normal", "inner_race", "outer_race", "rolling_element")
_SLIP = 0.01  # The spread of the time between two impacts, as a share of its mean.


@dataclass(frozen=True, kw_only=True)
class Machine:
    """What tells one machine from another of its type. Amplitudes are relative to the noise."""

    bearing: Bearing
    resonances_hz: np.ndarray
    damping: float
    shaft_harmonics: np.ndarray
    gain: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        return cls(
            bearing=BEARINGS["6205"],
            resonances_hz=np.array([1500.0, 2700.0, 3900.0]) * rng.uniform(0.92, 1.08, 3),
            damping=rng.uniform(0.03, 0.05),
            shaft_harmonics=rng.uniform(0.2, 1.0, 5) / np.arange(1, 6),
            gain=10 ** rng.uniform(-1.5, -0.5),
        )


def simulate(
    machine: Machine,
    state: str,
    *,
    rpm: float,
    severity: float,
    duration_s: float,
    sample_rate_hz: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """One channel of acceleration. `severity` is the RMS of the fault's ringing over that of the noise."""
    time_s = np.arange(round(duration_s * sample_rate_hz)) / sample_rate_hz
    shaft_hz = rpm / 60
    # Rolling excites the same resonances as a fault does, so their presence alone gives nothing away.
    signal = rng.standard_normal(len(time_s))
    signal += rng.uniform(0.3, 0.7) * _ring(machine, rng.standard_normal(len(time_s)), sample_rate_hz)
    for order, amplitude in enumerate(machine.shaft_harmonics, start=1):
        signal += amplitude * np.sin(2 * np.pi * (order * shaft_hz * time_s + rng.uniform()))
    if state != "normal":
        impacts = _impacts(machine.bearing, state, shaft_hz * time_s, rng)
        signal += severity * _ring(machine, impacts, sample_rate_hz)
    return (machine.gain * signal).astype(np.float32)


def _impacts(bearing: Bearing, state: str, turns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An impulse for each strike, stronger while the defect is in the load zone."""
    strikes_per_turn, load_zone_visits_per_turn = {
        "outer_race": (bearing.bpfo, 0.0),
        "inner_race": (bearing.bpfi, 1.0),
        "rolling_element": (2 * bearing.bsf, bearing.ftf),
    }[state]
    count = int(turns[-1] * strikes_per_turn * 1.1) + 2
    at = (np.cumsum(rng.normal(1, _SLIP, count)) - rng.uniform()) / strikes_per_turn
    at = at[at < turns[-1]]
    angle = 2 * np.pi * (load_zone_visits_per_turn * at + rng.uniform())
    strength = (1 + 0.8 * np.cos(angle)) * rng.normal(1, 0.1, len(at))
    if state == "rolling_element":
        strength[::2] *= 0.6  # Every other strike is on the inner race, further from the sensor.
    impulses = np.zeros(len(turns))
    impulses[np.searchsorted(turns, at)] = strength
    return impulses


def _ring(machine: Machine, force: np.ndarray, sample_rate_hz: float) -> np.ndarray:
    """The housing's response to `force`, scaled to an RMS of one."""
    ratio = fft.rfftfreq(len(force), 1 / sample_rate_hz)[:, None] / machine.resonances_hz
    response = (1j * ratio / (1 - ratio**2 + 2j * machine.damping * ratio)).sum(axis=1)
    ringing = fft.irfft(fft.rfft(force) * response, len(force))
    return ringing / ringing.std()
