"""One training run of an experiment, as a task for the sweep runner."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import fdkeras
from fdkeras.datasets import protocols
from fdkeras.datasets.splits import Split, split_recordings
from fdkeras.sweeps.data import Data
from fdkeras.sweeps.start_up import import_tensorflow_quietly

if TYPE_CHECKING:
    from fdkeras.training.plan import Plan


@dataclass(frozen=True, kw_only=True)
class Trial:
    """TensorFlow is imported late here, so that a worker can first set its threads.

    Attributes:
        plan: The keywords of `make_plan`.
        split: A kind of `split_recordings`, or "halves", which takes `half_windows` from each half.
        train_shares: The share of each class's training windows that is kept.
        train_snr_db: Noise that is added to every side.
        test_snrs_db: Noise that is added to the test side alone, for one further score each.
    """

    data: Data
    plan: Mapping[str, Any]
    split: str = "auto"
    half_windows: int = 50
    train_shares: Mapping[str, float] = field(default_factory=dict)
    train_snr_db: float | None = None
    test_snrs_db: tuple[float, ...] = ()

    def __str__(self) -> str:
        noise = "" if self.train_snr_db is None else f" at {self.train_snr_db:g} dB"
        thinned = ", thinned" if self.train_shares else ""
        return f"{self.plan['model']} on {self.data.source}{noise}{thinned}, seed {self.plan.get('seed', 0)}"

    def identity(self) -> dict[str, Any]:
        settings = {each.name: getattr(self, each.name) for each in fields(self)}
        return settings | {
            "data": self.data.digest,
            "plan": self._plan().describe(),
            "fdkeras": fdkeras.__version__,
        }

    def sides(self, window: int) -> Split:
        seed, recordings = self.plan.get("seed", 0), self.data.load().recordings
        rng = np.random.default_rng(seed)
        if self.split == "halves":
            split = protocols.halves(recordings, window=window, windows=self.half_windows)
        else:
            split = split_recordings(recordings, window=window, kind=self.split, seed=seed)
        if self.train_shares:
            kept = protocols.thinned(split.train, window=window, shares=self.train_shares, rng=rng)
            split = replace(split, train=kept)
        if self.train_snr_db is not None:
            train, validation, test = (
                protocols.with_noise(side, window=window, snr_db=self.train_snr_db, rng=rng)
                for side in (split.train, split.validation, split.test)
            )
            split = replace(split, train=train, validation=validation, test=test)
        return split

    def run(self, folder: Path) -> dict[str, Any]:
        import_tensorflow_quietly()
        import keras

        from fdkeras.api import train_on_split
        from fdkeras.models import cost

        keras.backend.clear_session()
        plan, dataset = self._plan(), self.data.load()
        window = plan.preset.window(dataset.sample_rate_hz)
        split = self.sides(window)
        diagnoser = train_on_split(plan, dataset, split, window=window)
        diagnoser.save(folder, overwrite=True)
        rng = np.random.default_rng([plan.seed, 1])
        noisy = (
            protocols.with_noise(split.test, window=window, snr_db=snr, rng=rng) for snr in self.test_snrs_db
        )
        sides = {"train": split.train, "validation": split.validation}
        return {
            "test": diagnoser.run.scores,
            **{name: diagnoser.score(side) for name, side in sides.items() if split.validation},
            "noisy_test_accuracy": [diagnoser.score(side)["accuracy"] for side in noisy],
            "parameters": cost.trainable_parameters(diagnoser.model),
            "flops": cost.flops(diagnoser.model),
            **{
                name: getattr(diagnoser.run, name)
                for name in ("history", "seconds", "precision", "split", "yamnet")
            },
        }

    def _plan(self) -> Plan:
        from fdkeras.training.plan import make_plan

        return make_plan(**self.plan)
