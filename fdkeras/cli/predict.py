"""`fdkeras predict`."""

import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output
from fdkeras.diagnosis.wording import SIMULATED
from fdkeras.errors import check_positive

if TYPE_CHECKING:
    from fdkeras.datasets.manifest import Manifest
    from fdkeras.diagnosis.verdict import Prediction

_log = logging.getLogger(__name__)
_TABLE_FORMATS = {"start_s": ".2f", "confidence": ".1%", "anomaly_score": ".2f", "level_db": "+.1f"}


def define(values: flags.FlagValues) -> None:
    common_flags.define_run(values)
    common_flags.define_data(values, required=False)
    common_flags.define_format(values, "csv", "json")
    flags.DEFINE_bool("per_window", False, "Write a row for each window, not for each recording.", values)
    flags.DEFINE_string(
        "scheduler", None, "The address of a Dask scheduler to spread the files over.", values
    )
    common_flags.define_report(values, "An HTML page to write, with what each verdict rests on.")
    common_flags.define_bearing(values)


def run(values: flags.FlagValues, files: list[str]) -> int:
    if bool(files) == (values.data is not None):
        raise flags.Error("Name the recordings either with --data=SOURCE or as files, and not both ways")
    bearing = common_flags.given(values, "bearing", "fault_orders")
    if bearing and values.report is None:
        raise flags.Error("--bearing and --fault_orders only mark the page's spectra. Add --report=FILE.html")
    console.import_tensorflow_quietly()
    from fdkeras.datasets.sources import open_source_or_files

    diagnoser = fdkeras.load(values.run)
    manifest = open_source_or_files(files or values.data, values.data_dir)
    gaps = common_flags.given(values, *common_flags.GAPS)
    check_positive(sample_rate_hz=values.sample_rate_hz, rpm=values.rpm)
    predictions, page = _predictions(diagnoser, manifest, values, gaps), None
    if values.report is not None:
        from fdkeras.report.predictions_page import PredictionsPage

        page = PredictionsPage(manifest, values.report, overwrite=values.overwrite, **bearing, **gaps)
        predictions = page.watch(predictions)
    refused: list[str] = []
    rows = _rows(predictions, values.per_window, refused)
    columns = [
        "path",
        *["start_s"] * values.per_window,
        "label",
        "confidence",
        "status",
        "level_db",
        "reason",
    ]
    if diagnoser.run.model == "detector":
        columns.insert(-2, "anomaly_score")
    if values.format == "json":
        output.print_json_rows(rows)
    elif values.format == "csv":
        columns.append("simulated")
        output.print_csv(columns, ([row.get(name) for name in columns] for row in rows))
    else:
        _print_table(columns, rows)
    if page:
        page.write(diagnoser)
        _log.info("Saved the report as %s.", values.report)
    return 1 if refused else 0


def _predictions(
    diagnoser: fdkeras.Diagnoser, manifest: Manifest, values: flags.FlagValues, gaps: dict[str, Any]
) -> Iterator[Prediction]:
    from fdkeras.sweeps.fleet import predict_on_cluster

    progress = console.progress_bar(len(manifest.entries))
    if values.scheduler:
        return predict_on_cluster(values.run, manifest, scheduler=values.scheduler, progress=progress, **gaps)
    return diagnoser.predict_all(manifest, progress=progress, **gaps)


def _rows(
    predictions: Iterable[Prediction], per_window: bool, refused: list[str]
) -> Iterator[dict[str, Any]]:
    """Also tells of each recording that is refused, and adds its path to `refused`."""
    from fdkeras.diagnosis.verdict import REFUSED

    for prediction in predictions:
        if prediction.status in REFUSED:
            refused.append(prediction.path)
            _log.error("%s: %s", prediction.path, prediction.reason)
        whole = prediction.as_dict()
        by_window = per_window and prediction.evidence is not None
        yield from (whole | vars(window) for window in prediction.windows()) if by_window else [whole]


def _print_table(columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
    def cell(row: dict[str, Any], name: str) -> str:
        return "" if row.get(name) is None else format(row[name], _TABLE_FORMATS.get(name, ""))

    table = [(row["simulated"], [cell(row, name) for name in columns]) for row in rows]
    if any(simulated for simulated, _ in table):
        print(SIMULATED)
    output.print_table(columns, (cells for _, cells in table))
