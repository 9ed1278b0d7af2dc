"""The page of `train` and `evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fdkeras.datasets.dataset import Dataset
from fdkeras.datasets.sources import PathLike, Source, open_source
from fdkeras.diagnosis.evaluation import Evaluation, examine
from fdkeras.diagnosis.scores import Answers
from fdkeras.report import breakdown, model_charts, signal_charts
from fdkeras.report.charts import Chart, colour
from fdkeras.report.data_warnings import data_warnings
from fdkeras.report.page import check_page_destination, render, shortener, write_page

if TYPE_CHECKING:
    from fdkeras.diagnosis.diagnoser import Diagnoser

_MOST_EXAMPLES, _EXAMPLE_S, _WAVEFORM_S = 40, 2, 0.2
_MOST_REFITTED = 80  # Windows that are run again, for their embeddings.


def of_evaluation(
    diagnoser: Diagnoser,
    data: Source,
    out: PathLike,
    *,
    overwrite: bool = False,
    data_dir: PathLike | None = None,
    **gaps: Any,
) -> dict[str, Any]:
    """Takes the keywords of `Diagnoser.evaluate` and returns its scores, and writes their page to `out`."""
    check_page_destination(out, overwrite=overwrite)
    evaluation = examine(diagnoser, open_source(data, data_dir), **gaps)
    write_page(out, evaluation_page(diagnoser, evaluation), overwrite=overwrite)
    return evaluation.scores


def evaluation_page(diagnoser: Diagnoser, evaluation: Evaluation) -> bytes:
    """Where the scores of training stand in, so does its page."""
    if evaluation.answers is None and diagnoser.page:
        return diagnoser.page
    return _page("Evaluation", diagnoser, evaluation)


def training_page(diagnoser: Diagnoser, *, dataset: Dataset, answers: Answers) -> bytes:
    run = diagnoser.run
    if answers.embeddings is None:  # Folds leave probabilities only.
        embedded = answers.windows.spread_by_class(_MOST_REFITTED)
        few = diagnoser.answer(answers.windows[embedded])
        answers = replace(answers, embedded=embedded[few.embedded], embeddings=few.embeddings)
    scores = run.scores | {"split": run.split, "left_out": [], "simulated": run.simulated}
    return _page("Training", diagnoser, Evaluation(scores, dataset, answers))


def _page(kind: str, diagnoser: Diagnoser, evaluation: Evaluation) -> bytes:
    run, scores, dataset, answers = diagnoser.run, evaluation.scores, evaluation.dataset, evaluation.answers
    short = shortener(recording.name for recording in dataset.recordings)
    details = answers and {
        "conditions": breakdown.parts(answers, lambda recording: recording.condition),
        "recordings": breakdown.parts(answers, lambda recording: recording),
        "worst": breakdown.worst_windows(answers),
        "calibration": model_charts.calibration(answers),
        "map": model_charts.embedding_map(answers, short),
        "examples": [
            (moment, _example(moment, run.window))
            for moment in breakdown.typical_windows(answers)[:_MOST_EXAMPLES]
        ],
    }
    return render(
        "scores.html",
        kind=kind,
        run=run,
        source=Path(dataset.manifest.name).name or dataset.manifest.name,
        example_s=_EXAMPLE_S,
        simulated=scores["simulated"],
        scores=scores,
        dataset=dataset,
        short=short,
        warnings=list(data_warnings(dataset, run.labels, short)),
        classes=breakdown.by_class(scores),
        curves=model_charts.learning_curves(run.history),
        details=details,
    )


def _example(moment: breakdown.Moment, window: int) -> list[Chart]:
    """The first channel of a window, and for the spectra a little of what is around it."""
    recording, ink = moment.recording, colour(moment.truth)
    rate_hz, samples = recording.sample_rate_hz, recording.samples[:, 0]
    length = max(window, round(_EXAMPLE_S * rate_hz))
    start = max(0, min(moment.start, len(samples) - length))
    own, around = samples[moment.start : moment.start + window], samples[start : start + length]
    shown = max(round(_WAVEFORM_S * rate_hz), window // 5)
    return [
        signal_charts.waveform(own[:shown], rate_hz, moment.start / rate_hz, ink),
        signal_charts.mel_patch(own, rate_hz, moment.start / rate_hz),
        signal_charts.envelope_spectrum(around, rate_hz, recording.rpm, ink),
    ]
