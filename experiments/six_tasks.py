"""Six tasks on CWRU and HIT-SM, in which the load, the speed, the noise or the bearing changes."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fdkeras.datasets.dataset import Dataset, load_dataset
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.sources import open_source
from fdkeras.errors import FdkerasError
from fdkeras.recordings.reading import Entry
from fdkeras.recordings.recording import Recording

FOLDS = {
    "cwru_load": 3,
    "cwru_noise": 1,
    "cwru_bearing": 3,
    "hit_speed": 3,
    "hit_two_seconds": 1,
    "hit_bearing": 3,
}
_HIT_STATES = ("Normal", "IR2", "IR5", "IR8", "OR2", "OR5", "OR8")
_HIT_RPM = (600, 900, 1200)
_NOISE_SNR_DB = -12


@dataclass(frozen=True)
class Rigs:
    """The folders of the two rigs' files."""

    cwru_dir: str
    hit_dir: str

    @functools.cache  # noqa: B019 (A worker keeps both rigs on purpose.)
    def load(self, rig: str) -> Dataset:
        if rig == "cwru":
            return load_dataset(open_source("cwru", self.cwru_dir))
        if not Path(self.hit_dir).is_dir():
            raise FdkerasError(f"--hit_dir={self.hit_dir} should be the folder of HIT-SM's self-built rig.")
        entries = [
            Entry(
                path=f"{self.hit_dir}/{state}_{rpm}.mat",
                label=state,
                rpm=rpm,
                group=state,
                condition=str(rpm),
            )
            for state in _HIT_STATES
            for rpm in _HIT_RPM
        ]
        return load_dataset(Manifest(name="hit_sm", entries=entries), sample_rate_hz=51_200)


def fold(rigs: Rigs, task: str, number: int, seed: int) -> tuple[Dataset, list[Recording]]:
    """The training recordings, and the one-second test clips."""
    dataset = rigs.load(task.partition("_")[0])
    recordings = dataset.recordings
    conditions = ["0 hp", "1 hp", "2 hp"] if task.startswith("cwru") else list(map(str, _HIT_RPM))
    chosen = [each for each in recordings if each.condition == conditions[number]]
    if task == "cwru_load":
        train, test = chosen, _without(recordings, chosen)
    elif task == "hit_speed":
        train, test = _without(recordings, chosen), chosen
    elif task == "cwru_noise":
        train = [each.part(0, len(each.samples) // 2) for each in recordings]
        test = [each.part(len(each.samples) // 2, len(each.samples)) for each in recordings]
    elif task == "hit_two_seconds":
        middle = [each for each in recordings if each.rpm == 900]
        train, test = [each.part(0, 2 * 51_200) for each in middle], _without(recordings, middle)
    else:  # The one healthy bearing has no size, so it is divided by condition.
        size = ("007", "014", "021")[number] if task == "cwru_bearing" else "258"[number]
        held = [r for r in recordings if str(r.label).endswith(size) or (r.label == "Normal" and r in chosen)]
        train, test = (
            [replace(each, label=str(each.label).rstrip("0123456789")) for each in side]
            for side in (_without(recordings, held), held)
        )
    test = clips(test)
    if task == "cwru_noise":
        rng = np.random.default_rng(seed)
        test = [replace(clip, samples=noisy(clip.samples, _NOISE_SNR_DB, rng)) for clip in test]
    return replace(dataset, recordings=train), test


def clips(recordings: list[Recording]) -> list[Recording]:
    second = round(recordings[0].sample_rate_hz)
    return [
        r.part(at, at + second) for r in recordings for at in range(0, len(r.samples) - second + 1, second)
    ]


def noisy(samples: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    return samples + np.float32(samples.std() * 10 ** (-snr_db / 20)) * rng.standard_normal(
        samples.shape, "f4"
    )


def _without(recordings: list[Recording], others: list[Recording]) -> list[Recording]:
    return [each for each in recordings if each not in others]
