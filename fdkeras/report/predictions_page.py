"""The page of `predict`."""

import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from fdkeras.datasets.healthy import HEALTHY_NAMES
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.sources import PathLike, Source, open_source_or_files
from fdkeras.diagnosis.bearing_check import BearingChoice, OrdersChoice, orders_of
from fdkeras.diagnosis.verdict import REFUSED, Evidence, Prediction
from fdkeras.errors import FdkerasError
from fdkeras.recordings.reading import Entry
from fdkeras.report.grounds import find_grounds
from fdkeras.report.page import check_page_destination, render, shortener, write_page
from fdkeras.report.timeline import timeline

if TYPE_CHECKING:
    from fdkeras.diagnosis.diagnoser import Diagnoser

_MOST_ROWS, _MOST_EXPLAINED = 200, 12
_STEPS_IN_A_ROW, _STEPS_IN_A_CHART = 40, 240
_URGENT_FIRST = ("unfamiliar", "uncertain", "ok", *REFUSED)


def of_predictions(
    diagnoser: Diagnoser,
    data: Source | Iterable[PathLike],
    out: PathLike,
    *,
    overwrite: bool = False,
    bearing: BearingChoice = None,
    fault_orders: OrdersChoice = None,
    data_dir: PathLike | None = None,
    **gaps: Any,
) -> list[Prediction]:
    """Takes the keywords of `Diagnoser.predict_all` and returns its verdicts. Their page goes to `out`."""
    manifest = open_source_or_files(data, data_dir)
    page = PredictionsPage(
        manifest, out, overwrite=overwrite, bearing=bearing, fault_orders=fault_orders, **gaps
    )
    found = list(page.watch(diagnoser.predict_all(manifest, **gaps)))
    page.write(diagnoser)
    return found


class PredictionsPage:
    """Counts every verdict, but keeps only those that it will show, so that its memory is bounded.

    It checks its arguments at once, before any work.
    """

    def __init__(
        self,
        manifest: Manifest,
        out: PathLike,
        *,
        overwrite: bool = False,
        bearing: BearingChoice = None,
        fault_orders: OrdersChoice = None,
        **gaps: Any,
    ) -> None:
        check_page_destination(out, overwrite=overwrite)
        has_rpm = bool(gaps.get("rpm")) or any(entry.rpm for entry in manifest.entries)
        self._orders = orders_of(bearing, fault_orders, has_rpm=has_rpm)
        self._manifest, self._out, self._overwrite, self._gaps = manifest, out, overwrite, gaps
        self._counts = {status: Counter[str]() for status in _URGENT_FIRST}
        self._rows: list[tuple[Any, ...]] = []
        self._explained: list[tuple[Any, ...]] = []

    def watch(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        """Passes on the manifest's verdicts. Each kind gets its turn, and the plainly healthy go last."""
        for at, found in enumerate(predictions):
            turn = self._counts[found.status][found.label]
            self._counts[found.status][found.label] += 1
            healthy = found.status == "ok" and found.label.casefold() in HEALTHY_NAMES
            rank = (healthy and turn > 0, turn, _URGENT_FIRST.index(found.status), at)
            strip = found.evidence and timeline(found.evidence, found.label, _STEPS_IN_A_ROW)
            _keep(self._rows, (rank, at, replace(found, evidence=None), strip), _MOST_ROWS)
            if found.evidence:
                _keep(self._explained, (rank, at, found), _MOST_EXPLAINED)
            yield found

    def write(self, diagnoser: Diagnoser) -> None:
        entries = self._manifest.entries
        page = render(
            "predictions.html",
            run=diagnoser.run,
            simulated=diagnoser.run.simulated or self._manifest.simulated,
            counts=self._counts,
            total=len(entries),
            usable=len(entries) - sum(self._counts[status].total() for status in REFUSED),
            short=shortener(entry.path for entry in entries),
            rows=sorted(row[1:] for row in self._rows),
            cards={at: self._card(diagnoser, entries[at], found) for _, at, found in self._explained},
            bearing_known=bool(self._orders),
        )
        write_page(self._out, page, overwrite=self._overwrite)

    def _card(self, diagnoser: Diagnoser, entry: Entry, found: Prediction) -> dict[str, Any]:
        evidence = cast(Evidence, found.evidence)
        answers = evidence.probabilities[evidence.listed & ~evidence.flat].argmax(axis=1)
        card = {
            "found": found,
            "timeline": timeline(evidence, found.label, _STEPS_IN_A_CHART),
            "answers": Counter(answers.tolist()).most_common(),
        }
        try:
            stream = diagnoser.open(entry, **self._gaps)
            grounds = find_grounds(diagnoser, stream, evidence, found.label, self._orders)
        except FdkerasError as error:  # A logger may have moved the file since.
            return card | {"grounds": [], "problem": str(error)}
        return card | {"grounds": grounds, "problem": ""}


def _keep(ranked: list[tuple[Any, ...]], item: tuple[Any, ...], most: int) -> None:
    bisect.insort(ranked, item)
    del ranked[most:]
