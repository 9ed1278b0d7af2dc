"""Three methods that people use now. Each takes training recordings and test clips, and returns labels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import fft, signal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from experiments.six_tasks import noisy
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.errors import import_extra
from fdkeras.recordings.recording import Recording

_TRAINING_WINDOWS = 1000
_ROCKET_WINDOW, _ROCKET_WINDOWS_PER_CLIP = 2048, 6
_ORDER_EDGES = np.arange(0.5, 22.01, 1 / 8)


def welch_logistic(train: list[Recording], test: list[Recording], seed: int, with_noise: bool) -> list[str]:
    def features(clip: Recording) -> np.ndarray:
        return np.log(signal.welch(_standardised(clip), nperseg=256)[1])

    drawn = _draw(train, len(test[0].samples), seed, with_noise)
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    model.fit(list(map(features, drawn)), [clip.label for clip in drawn])
    return list(model.predict(list(map(features, test))))


def envelope_forest(train: list[Recording], test: list[Recording], seed: int, with_noise: bool) -> list[str]:
    def features(clip: Recording) -> np.ndarray:
        spectrum, hz = fft.rfft(_standardised(clip)), fft.rfftfreq(len(clip.samples), 1 / clip.sample_rate_hz)
        envelope = np.abs(
            fft.ifft(spectrum * ((hz > 500) & (hz < 0.45 * clip.sample_rate_hz)), len(clip.samples))
        )
        lines = np.abs(fft.rfft(envelope - envelope.mean()))
        edges = np.searchsorted(hz, _ORDER_EDGES * (clip.rpm or np.nan) / 60)
        peaks = np.maximum.reduceat(lines, edges)[:-1]
        return np.log(peaks / np.median(lines[edges[0] : edges[-1]]))

    drawn = _draw(train, len(test[0].samples), seed, with_noise)
    model = RandomForestClassifier(300, random_state=seed)
    model.fit(list(map(features, drawn)), [clip.label for clip in drawn])
    return list(model.predict(list(map(features, test))))


def minirocket(train: list[Recording], test: list[Recording], seed: int, with_noise: bool) -> list[str]:
    aeon = import_extra("aeon.transformations.collection.convolution_based", "benchmark")
    drawn = _draw(train, _ROCKET_WINDOW, seed, with_noise)
    starts = np.linspace(0, len(test[0].samples) - _ROCKET_WINDOW, _ROCKET_WINDOWS_PER_CLIP).astype(int)
    asked = [clip.part(at, at + _ROCKET_WINDOW) for clip in test for at in starts]
    rocket = aeon.MiniRocket(random_state=seed)
    model = make_pipeline(StandardScaler(with_mean=False), RidgeClassifierCV(np.logspace(-3, 3, 10)))
    known, unknown = (np.array([[_standardised(each)] for each in side]) for side in (drawn, asked))
    model.fit(rocket.fit_transform(known), [each.label for each in drawn])
    votes = model.decision_function(rocket.transform(unknown)).reshape(len(test), len(starts), -1)
    return list(model.classes_[votes.mean(axis=1).argmax(axis=1)])


def _draw(recordings: list[Recording], length: int, seed: int, with_noise: bool) -> list[Recording]:
    """Windows at random offsets. `with_noise` adds -14 to 12 dB of it to 60% of them."""
    rng = np.random.default_rng(seed)
    windows = Windows.draw(list(map(Segment.whole, recordings)), length, _TRAINING_WINDOWS, rng)
    drawn = [
        recordings[owner].part(at, at + length)
        for owner, at in zip(windows.owners, windows.starts, strict=True)
    ]
    return [
        replace(each, samples=noisy(each.samples, rng.uniform(-14, 12), rng))
        if with_noise and rng.uniform() < 0.6
        else each
        for each in drawn
    ]


def _standardised(clip: Recording) -> np.ndarray:
    samples = clip.samples[:, 0]
    return (samples - samples.mean()) / samples.std()


PEERS: dict[str, Callable[[list[Recording], list[Recording], int, bool], list[str]]] = {
    "welch_logistic": welch_logistic,
    "envelope_forest": envelope_forest,
    "minirocket": minirocket,
}
