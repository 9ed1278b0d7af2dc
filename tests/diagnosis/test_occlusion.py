import numpy as np

from fdkeras.diagnosis.occlusion import reliance


def test_it_finds_the_band_and_moment_that_decide_and_not_the_loudest():
    at = np.arange(1600)
    burst = np.sin(2 * np.pi * 0.33 * at) * (at // 100 == 11)
    window = 5 * np.sin(2 * np.pi * 0.05 * at) + 3 * burst + np.random.default_rng(0).normal(0, 0.1, len(at))

    def logits_of(windows):
        heard = np.abs(windows[:, :, 0] @ np.exp(2j * np.pi * 0.33 * at))
        return np.column_stack([np.zeros(len(windows)), heard])

    lost = reliance(logits_of, window[None, :, None], 1, np.linspace(0, 0.5, 11))
    assert (np.flatnonzero(lost.bands > 0.1).tolist(), np.flatnonzero(lost.moments > 0.1).tolist()) == (
        [6],
        [11],
    )
