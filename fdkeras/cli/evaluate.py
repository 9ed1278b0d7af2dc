"""`fdkeras evaluate`."""

import logging
from pathlib import Path

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output
from fdkeras.errors import FdkerasError
from fdkeras.folders import first_free

_log = logging.getLogger(__name__)


def define(values: flags.FlagValues) -> None:
    common_flags.define_run(values)
    common_flags.define_data(values)
    common_flags.define_format(values, "json")
    common_flags.define_report(
        values, "The HTML page to write, or off. The default is the first free evaluation-N.html."
    )


def run(values: flags.FlagValues, files: list[str]) -> int:
    console.import_tensorflow_quietly()
    from fdkeras.datasets.sources import open_source
    from fdkeras.diagnosis.evaluation import examine
    from fdkeras.report.page import check_page_destination, write_page
    from fdkeras.report.scores_page import evaluation_page

    if values.report not in (None, "off"):
        check_page_destination(values.report, overwrite=values.overwrite)
    diagnoser = fdkeras.load(values.run)
    evaluation = examine(
        diagnoser, open_source(values.data, values.data_dir), **common_flags.given(values, *common_flags.GAPS)
    )
    scores = evaluation.scores
    if values.format == "json":
        output.print_json(scores)
    else:
        output.print_scores(scores, scores["split"], simulated=scores["simulated"])
    if values.report != "off":
        page = evaluation_page(diagnoser, evaluation)
        out = values.report or _default_page(Path(values.run))
        try:
            write_page(out, page, overwrite=bool(values.report and values.overwrite))
            _log.info("Saved the report as %s.", out)
        except FdkerasError as error:
            if values.report:
                raise
            _log.warning("There is no report. %s", error)  # Nobody asked for one here.
    return 0


def _default_page(run: Path) -> Path:
    """In the current folder, but never inside the run."""
    run = run.expanduser().resolve()
    return first_free(run.parent if Path.cwd().is_relative_to(run) else Path(), "evaluation-{}.html")
