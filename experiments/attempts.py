"""One method on one fold of the six tasks, as a task for the sweep runner."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import fdkeras
from experiments import six_tasks
from experiments.peers import PEERS
from fdkeras.datasets.dataset import Dataset
from fdkeras.datasets.splits import Split
from fdkeras.datasets.windows import Segment
from fdkeras.folders import digest_of
from fdkeras.recordings.recording import Recording
from fdkeras.sweeps.start_up import import_tensorflow_quietly


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """`method` is a peer or a model of ours, and `plan` has further keywords of `make_plan`."""

    rigs: six_tasks.Rigs
    task: str
    fold: int
    seed: int
    method: str
    plan: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.method} on {self.task}, fold {self.fold}, seed {self.seed}"

    def identity(self) -> dict[str, Any]:
        recordings = self.rigs.load(self.task.partition("_")[0]).recordings
        return {
            "data": digest_of([each.digest for each in recordings]),
            "fold": [self.task, self.fold, self.seed],
            "method": self.method if self.method in PEERS else self._plan().describe(),
            "fdkeras": fdkeras.__version__,
        }

    def run(self, folder: Path) -> dict[str, Any]:
        dataset, test = six_tasks.fold(self.rigs, self.task, self.fold, self.seed)
        truth = {"truth": [clip.label for clip in test]}
        if self.method in PEERS:  # Told of the noise, as ours are not.
            answers = PEERS[self.method](dataset.recordings, test, self.seed, self.task == "cwru_noise")
            return truth | {"label": list(map(str, answers))}
        import_tensorflow_quietly()
        found = diagnose(self._plan(), dataset, test)
        kept = ("label", "confidence", "status", "probabilities")
        return truth | {name: [getattr(each, name) for each in found] for name in kept}

    def _plan(self) -> Any:
        from fdkeras.training.plan import make_plan

        return make_plan(self.method, seed=self.seed, **self.plan)


def diagnose(plan: Any, dataset: Dataset, clips: list[Recording]) -> list[Any]:
    """Trains on all of `dataset`, and returns what `predict` says of each clip."""
    import keras

    from fdkeras.api import train_on_split

    keras.backend.clear_session()
    split = Split(train=list(map(Segment.whole, dataset.recordings)))
    diagnoser = train_on_split(plan, dataset, split, window=plan.preset.window(dataset.sample_rate_hz))
    return [
        diagnoser.predict(clip.samples, sample_rate_hz=clip.sample_rate_hz, rpm=clip.rpm) for clip in clips
    ]
