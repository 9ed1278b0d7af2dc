"""Finds a public data set's files, in the user's copy or by download."""

import csv
import dataclasses
import logging
from dataclasses import dataclass
from importlib import resources
from pathlib import Path, PurePosixPath

import pooch

from fdkeras.datasets.manifest import Manifest
from fdkeras.downloads import fetch
from fdkeras.errors import FdkerasError, some_of
from fdkeras.recordings.reading import Entry

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Catalogue:
    """A manifest whose paths are official file names below `url`, with their checksums where known.

    `sha256` may cover more of the set than `entries`, so that a file under the wrong name is known.

    A set whose files can't be downloaded one by one has no `url`, and says in `how_to_get` what to do.
    """

    name: str
    url: str | None
    sample_rate_hz: float
    entries: list[Entry]
    sha256: dict[str, str]
    how_to_get: str = ""

    def download(self) -> Manifest:
        if self.url is None:
            raise FdkerasError(f"{self.name} needs --data_dir=FOLDER with your own copy. {self.how_to_get}")
        remedy = f"Try again, or pass --data_dir=FOLDER with your own copy of {self.name}."
        folder = self.name.partition(":")[0]
        paths = {
            file: fetch(self.url + file, f"{folder}/{file}", sha256=self.sha256[file], remedy=remedy)
            for file in (entry.path for entry in self.entries)
        }
        return self._manifest(paths)

    def find_in(self, data_dir: Path) -> Manifest:
        """Takes the files from anywhere below `data_dir`, and warns of those missing or changed."""
        if not data_dir.is_dir():
            raise FdkerasError(f"--data_dir={data_dir} is not a folder. Check the path.")
        present = {path.name: path for path in sorted(data_dir.rglob("*"), reverse=True)}
        names = {entry.path: PurePosixPath(entry.path).name for entry in self.entries}
        paths = {file: present[name] for file, name in names.items() if name in present}
        missing = tuple(file for file in names if file not in paths)
        found_labels = {entry.label for entry in self.entries if entry.path in paths}
        if empty := [entry for entry in self.entries if entry.label not in found_labels]:
            files = [entry.path for entry in empty if entry.label == empty[0].label]
            raise FdkerasError(
                f"{data_dir} has no file of class {empty[0].label}. "
                f"Add at least one of {', '.join(files[:4])}, under that name."
            )
        checksums = {file: pooch.file_hash(path) for file, path in paths.items() if file in self.sha256}
        differing = tuple(file for file, checksum in checksums.items() if checksum != self.sha256[file])
        official = {checksum: file for file, checksum in self.sha256.items()}
        if swapped := [
            f"{paths[file]} is the official {official[checksums[file]]}"
            for file in differing
            if checksums[file] in official
        ]:
            raise FdkerasError(f"By checksum, {some_of(swapped)}. Give each its own name, or remove it.")
        if missing:
            _log.warning("Missing from %s: %s", data_dir, ", ".join(missing))
        if differing:
            _log.warning("Not the official files, by checksum: %s", ", ".join(differing))
        return dataclasses.replace(self._manifest(paths), missing_files=missing, differing_files=differing)

    def _manifest(self, paths: dict[str, Path]) -> Manifest:
        entries = [dataclasses.replace(e, path=str(paths[e.path])) for e in self.entries if e.path in paths]
        return Manifest(name=self.name, entries=entries, resample_to_hz=self.sample_rate_hz)


def read_table(name: str) -> list[dict[str, str]]:
    """The rows of a CSV file that comes with this package."""
    return list(csv.DictReader(resources.files(__package__).joinpath(name).read_text().splitlines()))
