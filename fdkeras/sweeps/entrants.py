"""One model of a comparison, as a task for the sweep runner."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fdkeras
from fdkeras.datasets.splits import Split, split_recordings
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.diagnosis.scores import Answers
from fdkeras.sweeps.data import Data
from fdkeras.sweeps.start_up import import_tensorflow_quietly


@dataclass(frozen=True, kw_only=True)
class Entrant:
    """The split and the test follow from `clip`, the longest window of all the models, so they share both.

    `plan` has the keywords of `make_plan`. TensorFlow is imported late, after a worker has set its threads.
    """

    data: Data
    plan: Mapping[str, Any]
    split: str
    window: int
    clip: int

    def __str__(self) -> str:
        return self.plan["model"]

    def identity(self) -> dict[str, Any]:
        from fdkeras.training.plan import make_plan

        plan = make_plan(**self.plan).describe()
        return vars(self) | {"data": self.data.digest, "plan": plan, "fdkeras": fdkeras.__version__}

    def sides(self) -> tuple[Split, Windows]:
        """The split, and the clips of its test side."""
        split = split_recordings(
            self.data.load().recordings, window=self.clip, kind=self.split, seed=self.plan["seed"]
        )
        return split, Windows.tile(split.test, self.clip).live()

    def run(self, folder: Path) -> dict[str, Any]:
        import_tensorflow_quietly()
        import keras

        from fdkeras.api import train_on_split
        from fdkeras.training.checkpoints import remove_checkpoints
        from fdkeras.training.plan import make_plan

        keras.backend.clear_session()
        split, clips = self.sides()
        diagnoser = train_on_split(
            make_plan(**self.plan), self.data.load(), split, window=self.window, out=folder
        )
        diagnoser.save(folder, overwrite=True)
        remove_checkpoints(folder)

        by_window = diagnoser.answer(covering(clips, self.window)).probabilities
        by_clip = by_window.reshape(len(clips), -1, len(diagnoser.labels)).mean(axis=1)
        scores = Answers(clips, by_clip, diagnoser.labels).scores()
        return {
            name: scores[name] for name in ("accuracy", "accuracy_range", "balanced_accuracy", "confusion")
        } | {
            "parameters": diagnoser.model.count_params(),
            "size_mb": sum(path.stat().st_size for path in folder.glob("*.keras")) / 1e6,
            "training_s": sum(diagnoser.run.seconds.values()),
        }


def covering(clips: Windows, window: int) -> Windows:
    """For each clip in turn, as few windows as cover all of it."""
    parts = [
        Segment(clips.segments[owner].recording, start, start + clips.length, -(-clips.length // window))
        for owner, start in zip(clips.owners, clips.starts, strict=True)
    ]
    return Windows.tile(parts, window)
