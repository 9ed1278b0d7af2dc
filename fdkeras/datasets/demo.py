"""The `demo` data set: simulated, and the same on every call."""

from functools import partial
from itertools import product

import numpy as np

from fdkeras.datasets.manifest import Manifest
from fdkeras.physics.simulator import STATES, Machine, simulate
from fdkeras.recordings.contents import Contents
from fdkeras.recordings.reading import Entry

_MACHINES = 10
_SPEEDS_RPM = (1700, 1750, 1800)
_SAMPLE_RATE_HZ = 12_000
_DURATION_S = 4


def manifest() -> Manifest:
    entries = [
        Entry(
            path=f"simulated/machine{machine}_{state}_{rpm}rpm",
            label=state,
            rpm=rpm,
            group=f"machine{machine}",
            condition=f"{rpm} rpm",
            contents=partial(_record, machine, state, rpm),
        )
        for machine, state, rpm in product(range(_MACHINES), STATES, _SPEEDS_RPM)
    ]
    return Manifest(name="demo", entries=entries, simulated=True)


def _record(machine: int, state: str, rpm: int) -> Contents:
    rng = np.random.default_rng([machine, STATES.index(state), rpm])
    samples = simulate(
        Machine.draw(np.random.default_rng(machine)),
        state,
        rpm=rpm,
        severity=0.4 * 4 ** rng.uniform(),
        duration_s=_DURATION_S,
        sample_rate_hz=_SAMPLE_RATE_HZ,
        rng=rng,
    )
    return Contents.of_array(samples, _SAMPLE_RATE_HZ)
