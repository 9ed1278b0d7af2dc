"""Writes output folders and files that appear whole or not at all."""

import hashlib
import itertools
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

    `contents` has a pattern for each file and subfolder of such a folder. Nothing else is ever overwritten.
    """
    with _writing(out, "--out"):
        if out.exists() and not out.is_dir():
            raise FdkerasError(f"{out} is a file, and the output is a folder. Choose another --out.")
        if out.exists() and any(out.iterdir()) and not overwrite:
            raise FdkerasError(f"{out} already exists. Choose another --out, or pass --overwrite.")
        found = (item.relative_to(out) for item in out.rglob("*") if item.name != ".DS_Store")
        if foreign := next((item for item in found if not any(map(item.full_match, contents))), None):
            raise FdkerasError(
                f"{out} holds {foreign}, which --overwrite would delete. Move it, or choose another --out."
            )
        _try_writing_beside(out)


def check_can_add_to(out: Path) -> None:
    """Refuses a folder that can't be made or written in."""
    with _writing(out, "--out"):
        _try_writing_beside(out / "new")


def check_file_destination(out: Path, *, overwrite: bool, flag: str = "--out") -> None:
    """Refuses an `out` that can't be written, or that exists. `flag` is what the user named it with."""
    with _writing(out, flag):
        if out.exists() and not out.is_file():
            raise FdkerasError(
                f"{out} is a folder or a device, and the output is a file. Choose another {flag}."
            )
        if out.exists() and not overwrite:
            raise FdkerasError(f"{out} already exists. Choose another {flag}, or pass --overwrite.")
        _try_writing_beside(out)


@contextmanager
def whole_folder(out: Path, *, overwrite: bool, contents: Collection[str]) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `out` when the block ends without an error."""
    check_destination(out, overwrite=overwrite, contents=contents)
    out = out.resolve()
    with _scratch_beside(out, "--out") as scratch:
        new = scratch / "new"
        new.mkdir()
        yield new
        _flush(new)
        check_destination(out, overwrite=overwrite, contents=contents)
        _swap(new, out, old=out.with_name(scratch.name + "-replaced"))


@contextmanager
def whole_file(out: Path, *, overwrite: bool, flag: str = "--out") -> Iterator[Path]:
    """Yields a path of the same name, whose file takes the place of `out` when the block ends well."""
    check_file_destination(out, overwrite=overwrite, flag=flag)
    out = out.resolve()
    with _scratch_beside(out, flag) as scratch:
        yield scratch / out.name
        _flush(scratch)
        check_file_destination(out, overwrite=overwrite, flag=flag)
        (scratch / out.name).replace(out)


@contextmanager
def _writing(out: Path, flag: str, remedy: str = "Choose") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FdkerasError(
            f"Can't write {out} ({error.strerror or error}). {remedy} another {flag}."
        ) from error


@contextmanager
def _scratch_beside(out: Path, flag: str) -> Iterator[Path]:
    with _writing(out, flag, "Free some space, or choose"):
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.partial-") as scratch:
            yield Path(scratch)


def _try_writing_beside(out: Path) -> None:
    nearest = next(parent for parent in out.resolve().parents if parent.exists())
    tempfile.TemporaryFile(dir=nearest).close()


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


def first_free(folder: Path, name: str) -> Path:
    """The first path in `folder` that nothing has, with a number from 1 in the braces of `name`."""
    return next(
        path for number in itertools.count(1) if not os.path.lexists(path := folder / name.format(number))
    )


def digest_of(data: object) -> str:
    """A name for a file or folder that belongs to exactly this JSON data."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:20]
