"""Turns what `--data` names into a manifest."""

import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from fdkeras.datasets import bearing_datasets, cwru, demo, paderborn, seu
from fdkeras.datasets.catalogue import Catalogue
from fdkeras.datasets.manifest import Manifest, of_recordings, read_manifest, scan_folder
from fdkeras.errors import FdkerasError

PathLike = str | os.PathLike[str]
Source = PathLike | Manifest

CATALOGUES: dict[str, Callable[[str], Catalogue]] = {
    "cwru": cwru.catalogue,
    "paderborn": paderborn.catalogue,
    "seu": seu.catalogue,
}

_log = logging.getLogger(__name__)


def open_source(source: Source, data_dir: PathLike | None = None) -> Manifest:
    """A built-in name wins over a folder of that name, which `./name` or a `Path` still reaches."""
    if isinstance(source, str) and (catalogue := CATALOGUES.get(source.partition(":")[0])):
        public = catalogue(source)
        return public.download() if data_dir is None else public.find_in(Path(data_dir).expanduser())
    if isinstance(source, str) and source.startswith(bearing_datasets.PREFIX):
        return bearing_datasets.manifest(source, data_dir)
    if data_dir is not None:
        raise FdkerasError(f"--data_dir goes with {', '.join(CATALOGUES)}. Pass your own folder as --data.")
    if isinstance(source, Manifest):
        return source
    if isinstance(source, str) and source == "demo":
        _log.warning("The demo data is simulated. Its results say nothing about real machines.")
        return demo.manifest()
    if not isinstance(source, str | os.PathLike):
        raise FdkerasError(
            f"Labelled data is the path of a manifest or a folder, not a {type(source).__name__}. To train "
            "on arrays, use FaultClassifier."
        )
    path = Path(source).expanduser()
    if not source or not path.exists():
        raise FdkerasError(
            f"There is no data at {str(source)!r}. Set --data to a manifest, a folder with a subfolder for "
            f"each label, or one of: demo, {', '.join(CATALOGUES)}, {bearing_datasets.PREFIX}NAME."
        )
    return scan_folder(path) if path.is_dir() else read_manifest(path)


def open_source_or_files(data: Source | Iterable[Any], data_dir: PathLike | None = None) -> Manifest:
    return open_source(
        data if isinstance(data, str | os.PathLike | Manifest) else of_recordings(data), data_dir
    )
