import numpy as np
import pytest
from scipy import signal

from fdkeras.physics.bearings import BEARINGS
from fdkeras.physics.simulator import Machine, simulate


@pytest.mark.parametrize(
    ("name", "published"),
    [("6205", (3.5848, 5.4152, 0.3983, 2.3567)), ("6203", (3.0530, 4.9469, 0.3817, 1.9937))],
)
def test_fault_orders_are_the_published_ones(name, published):
    bearing = BEARINGS[name]
    assert (bearing.bpfo, bearing.bpfi, bearing.ftf, bearing.bsf) == pytest.approx(published, abs=1e-3)


@pytest.mark.parametrize(
    ("state", "order"), [("outer_race", 3.585), ("inner_race", 5.415), ("rolling_element", 4.713)]
)
def test_the_envelope_peaks_at_the_fault_frequency(state, order):
    rng = np.random.default_rng(0)
    samples = simulate(
        Machine.draw(rng), state, rpm=1800, severity=3, duration_s=4, sample_rate_hz=12_000, rng=rng
    )
    hz, power = signal.welch(np.abs(signal.hilbert(samples)), 12_000, nperseg=6000)
    assert hz[np.argmax(power * (hz > 75))] == pytest.approx(30 * order, rel=0.02)
