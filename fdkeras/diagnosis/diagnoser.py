"""A trained run, ready to use."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import ArrayLike

from fdkeras.datasets.sources import PathLike, Source, open_source, open_source_or_files
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.diagnosis.evaluation import examine
from fdkeras.diagnosis.readings import indicator_names, readings_function
from fdkeras.diagnosis.run import Run
from fdkeras.diagnosis.run_folder import open_run, save_run
from fdkeras.diagnosis.scores import Answers
from fdkeras.diagnosis.verdict import SHORTEST_STRETCH_S, Evidence, Prediction, Status
from fdkeras.errors import BadSignalError, FdkerasError, check_positive
from fdkeras.recordings.channels import ChannelChoice
from fdkeras.recordings.checks import flat_windows, has_dropout, short_error
from fdkeras.recordings.reading import Entry, open_stream
from fdkeras.recordings.recording import Recording
from fdkeras.recordings.stream import Stream
from fdkeras.training.inference import Runner

_log = logging.getLogger(__name__)
_WINDOWS_AT_ONCE, _MOST_EMBEDDED = 512, 120
_KEPT_BAND = 0.47  # The share of a rate that comes through resampling within a dB.


class Diagnoser:
    """`model` is the float32 Keras model, from raw windows to logits, and `run` is what run.json holds.

    Wherever a method takes `sample_rate_hz`, `rpm` and `channel`, they fill what files and manifests
    leave open.
    """

    def __init__(self, model: keras.Model, run: Run, page: bytes | None = None) -> None:
        self.model = model
        self.run = run
        self.draw_page: Callable[[Diagnoser], bytes] | None = None
        self._page = page
        self._runner = Runner(model, readings_function(model, run))

    def __reduce__(self) -> tuple[Any, ...]:
        return Diagnoser, (self.model, self.run, self.page)

    @property
    def page(self) -> bytes | None:
        """The HTML of the training's report, if any. `draw_page` makes it when it is first needed."""
        if self.draw_page:
            try:
                self._page = self.draw_page(self)
            except Exception as error:  # Whatever spoils a picture must not cost the model.
                _log.warning("The run has no report, because drawing it failed: %r.", error)
            self.draw_page = None  # It holds all the recordings.
        return self._page

    @property
    def labels(self) -> list[str]:
        return self.run.labels

    def predict(
        self,
        recording: PathLike | ArrayLike,
        *,
        sample_rate_hz: float | None = None,
        rpm: float | None = None,
        channel: ChannelChoice = None,
    ) -> Prediction:
        """Diagnoses a file, an array of (samples,) or (samples, channels), a Series or a DataFrame."""
        entry = Entry.of(recording)
        try:
            return self._predict(self.open(entry, sample_rate_hz=sample_rate_hz, rpm=rpm, channel=channel))
        except BadSignalError as error:
            return self._refusal(entry, error)

    def predict_all(
        self,
        data: Source | Iterable[PathLike | ArrayLike],
        *,
        data_dir: PathLike | None = None,
        sample_rate_hz: float | None = None,
        rpm: float | None = None,
        channel: ChannelChoice = None,
        progress: Callable[[float], object] | None = None,
    ) -> Iterator[Prediction]:
        """Diagnoses a source or a list of recordings. One that is refused gets a row, and stops no other.

        Its status is `bad_signal`, or `bad_input` where `predict` would raise, as for a missing rpm.
        `progress` is told how many recordings are done, in fractions too.
        """
        check_positive(sample_rate_hz=sample_rate_hz, rpm=rpm)
        manifest = open_source_or_files(data, data_dir)
        for done, entry in enumerate(manifest.entries):

            def report(share: float, done: int = done) -> None:
                if progress:
                    progress(done + share)

            try:
                found = self._predict(
                    self.open(entry, sample_rate_hz=sample_rate_hz, rpm=rpm, channel=channel), report
                )
            except FdkerasError as error:
                found = self._refusal(entry, error)
            report(1)
            yield replace(found, simulated=found.simulated or manifest.simulated)

    def evaluate(
        self,
        data: Source,
        *,
        data_dir: PathLike | None = None,
        sample_rate_hz: float | None = None,
        rpm: float | None = None,
        channel: ChannelChoice = None,
    ) -> dict[str, Any]:
        """Scores labelled recordings, leaving out whatever training fitted or watched."""
        manifest = open_source(data, data_dir)
        return examine(self, manifest, sample_rate_hz=sample_rate_hz, rpm=rpm, channel=channel).scores

    def score(self, segments: list[Segment]) -> dict[str, Any]:
        """Scores segments that are at the run's rate, whether or not training had them."""
        return self.answer(Windows.tile(segments, self.run.window).live()).scores()

    def answer(self, windows: Windows) -> Answers:
        """Runs the model once over the windows, and keeps the embeddings of a few."""
        embedded, found, embeddings = windows.spread_by_class(_MOST_EMBEDDED), [], []
        for at in range(0, len(windows), _WINDOWS_AT_ONCE):
            read = self._runner(windows[at : at + _WINDOWS_AT_ONCE])
            found.append(read["probabilities"])
            embeddings.append(read["embeddings"][np.isin(at + np.arange(len(found[-1])), embedded)])
        return Answers(windows, np.concatenate(found), self.labels, embedded, np.concatenate(embeddings))

    def logits(self, windows: np.ndarray, rpm: float | None = None) -> np.ndarray:
        """For raw windows of (windows, length, channels) at the run's rate."""
        return self._runner.on_array(windows, rpm)["logits"]

    def save(self, out: PathLike, *, overwrite: bool = False) -> None:
        save_run(Path(out).expanduser(), self.model, self.run, self.page, overwrite=overwrite)

    def open(self, entry: Entry, **gaps: Any) -> Stream:
        """The channels of a recording that this run reads. One that doesn't suit the run is refused."""
        run = self.run
        stream = open_stream(entry, trained_on=run.channels, **gaps)
        if len(stream.series) != len(run.channels):
            raise FdkerasError(
                f"{entry.path}: the run takes {len(run.channels)} channels, not {len(stream.series)}. "
                "Choose that many with --channel."
            )
        if _KEPT_BAND * stream.sample_rate_hz < run.band_hz:
            raise FdkerasError(
                f"{entry.path}: at {stream.sample_rate_hz:g} Hz it lacks the band that this run reads. "
                f"Record at {run.lowest_rate_hz:g} Hz or more, or train with "
                f"--resample_to_hz={stream.sample_rate_hz:g}."
            )
        if (length := round(len(stream) * run.sample_rate_hz / stream.sample_rate_hz)) < run.window:
            raise short_error(entry.path, length, run.window, run.sample_rate_hz)
        if run.uses_rpm and stream.rpm is None:
            raise FdkerasError(
                f"{entry.path}: this run was trained with the shaft's speed. "
                "Pass --rpm, or add an rpm column to the manifest."
            )
        return stream

    def read(self, entry: Entry, **gaps: Any) -> Recording:
        """The recording at the run's rate."""
        stream = self.open(entry, **gaps)
        for doubt in stream.doubts:
            _log.warning("%s: %s.", entry.path, doubt)
        whole = stream.whole(label=entry.label, group=entry.group, condition=entry.condition)
        return whole.resampled(self.run.sample_rate_hz)

    def _predict(self, stream: Stream, progress: Callable[[float], None] = lambda share: None) -> Prediction:
        run, rate_hz, blocks = self.run, self.run.sample_rate_hz, []
        # A fault that lasts one long window could lie half in each of two, and show in neither.
        overlap = run.window / rate_hz > SHORTEST_STRETCH_S / 2
        for starts, windows in stream.windows(run.window, rate_hz, overlap=overlap):
            read = self._runner.on_array(windows, stream.rpm)
            del read["embeddings"], read["logits"]
            checks = {"ranges": np.ptp(windows, axis=1), "dropouts": has_dropout(windows, rate_hz)}
            blocks.append(read | checks | {"starts": starts})
            progress(stream.share_read)
        if not blocks:
            raise short_error(stream.name, run.window - 1, run.window, rate_hz)
        readings = keras.tree.map_structure(lambda *parts: np.concatenate(parts), *blocks)
        ranges, starts = readings.pop("ranges"), readings.pop("starts")
        evidence = Evidence(
            labels=run.labels,
            window_s=run.window / rate_hz,
            starts_s=starts / rate_hz,
            end_to_end=starts % run.window == 0,
            flat=flat_windows(ranges, ranges.max(axis=0)),
            doubts=(*stream.doubts, *["the signal is clipped"] * stream.clipped),
            rpm=stream.rpm,
            speeds_rpm=run.speeds_rpm,
            indicator_names=indicator_names(run),
            **readings,
        )
        return Prediction(
            path=stream.name,
            level_db=20 * math.log10(stream.rms / run.training_rms),
            simulated=run.simulated,
            evidence=evidence,
            **vars(evidence.verdict()),
        )

    def _refusal(self, entry: Entry, error: FdkerasError) -> Prediction:
        reason = str(error).removeprefix(f"{entry.path}: ")
        status: Status = "bad_signal" if isinstance(error, BadSignalError) else "bad_input"
        return Prediction(path=entry.path, status=status, reason=reason, simulated=self.run.simulated)


def load(run: PathLike) -> Diagnoser:
    """Opens a run folder. It needs no network, and executes no code from the folder."""
    return Diagnoser(*open_run(Path(run).expanduser()))
