"""Writes output folders that appear whole or not at all."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from fdkeras.errors import FdkerasError


def check_destination(out: Path, *, overwrite: bool, contents: Collection[str]) -> None:
    """Refuses an `out` that can't be written, or whose replacement would lose something.

    `contents` names what a folder of this kind holds. Nothing else is ever overwritten.
    """
    try:
        if out.exists() and not out.is_dir():
            raise FdkerasError(f"{out} is a file, and the output is a folder. Choose another --out.")
        found = sorted(item.name for item in out.iterdir()) if out.exists() else []
        if found and not overwrite:
            raise FdkerasError(f"{out} already exists. Choose another --out, or pass --overwrite.")
        if foreign := [name for name in found if name not in contents and name != ".DS_Store"]:
            raise FdkerasError(
                f"{out} holds {foreign[0]}, which --overwrite would delete. Move it, or choose another --out."
            )
        nearest = next(parent for parent in out.resolve().parents if parent.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise FdkerasError(f"Can't write {out} ({error.strerror}). Choose another --out.") from error


@contextmanager
def whole_folder(out: Path, *, overwrite: bool, contents: Collection[str]) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `out` when the block ends without an error."""
    check_destination(out, overwrite=overwrite, contents=contents)
    out = out.resolve()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.partial-") as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            yield new
            _flush(new)
            check_destination(out, overwrite=overwrite, contents=contents)
            _swap(new, out, old=out.with_name(Path(scratch).name + "-replaced"))
    except OSError as error:
        raise FdkerasError(
            f"Can't write {out} ({error}). Free some space, or choose another --out."
        ) from error


def _flush(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def _swap(new: Path, out: Path, old: Path) -> None:
    try:
        if out.exists():
            out.rename(old)
        new.rename(out)
    finally:
        if old.exists() and not out.exists():
            old.rename(out)
    shutil.rmtree(old, ignore_errors=True)


def digest_of(data: object) -> str:
    """A name for a file or folder that belongs to exactly this JSON data."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:20]
