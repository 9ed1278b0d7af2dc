"""Names a sweep's data, so that each worker can load it and tell that it is the same."""

import functools
import logging
from dataclasses import dataclass, field, replace
from typing import Any, Self

from fdkeras.datasets.dataset import Dataset, load_dataset
from fdkeras.datasets.sources import open_source
from fdkeras.errors import FdkerasError
from fdkeras.folders import digest_of


@dataclass(frozen=True, kw_only=True)
class Data:
    """`reading` has keywords of `load_dataset`. `digest` covers the samples and all that is said of them."""

    source: str
    data_dir: str | None = None
    reading: dict[str, Any] = field(default_factory=dict, hash=False)
    digest: str = ""

    @classmethod
    def pin(cls, source: str, data_dir: str | None = None, **reading: Any) -> Self:
        """The source as it is now."""
        data = cls(source=source, data_dir=data_dir, reading=reading)
        return replace(data, digest=_digest(_read(data)))

    @functools.lru_cache(maxsize=1)  # noqa: B019 (A worker keeps its last data set on purpose.)
    def load(self) -> Dataset:
        before = logging.root.manager.disable
        logging.disable(max(before, logging.WARNING))  # `pin` has given the data's warnings.
        try:
            dataset = _read(self)
        finally:
            logging.disable(before)
        if _digest(dataset) != self.digest:
            raise FdkerasError(
                f"{self.source} is not what it was when the sweep began. Start the sweep again."
            )
        return dataset


def _read(data: Data) -> Dataset:
    return load_dataset(open_source(data.source, data.data_dir), **data.reading)


def _digest(dataset: Dataset) -> str:
    files: dict[str, int] = {}  # Paths don't matter, but which recordings share a file does.
    facts = [
        (
            r.digest,
            r.samples.shape,
            r.label,
            r.rpm,
            r.group,
            r.condition,
            files.setdefault(r.name, len(files)),
        )
        for r in dataset.recordings
    ]
    return digest_of([dataset.sample_rate_hz, dataset.lowest_rate_hz, facts])
