"""Fills a template, and writes the page. Whatever a template is given stays text."""

import functools
import os
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2

import fdkeras
from fdkeras.datasets.sources import PathLike
from fdkeras.diagnosis.wording import SIMULATED, counted, percent, span
from fdkeras.errors import FdkerasError
from fdkeras.folders import check_file_destination, whole_file
from fdkeras.report.charts import colour

_FLAG = "--report"


def render(template: str, **facts: Any) -> bytes:
    made = f"fdkeras {fdkeras.__version__}, {datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"
    text = _environment().get_template(template).render(made=made, **facts)
    return text.encode(errors="backslashreplace")  # A file's name need not be valid Unicode.


def check_page_destination(out: PathLike, *, overwrite: bool) -> None:
    """Asks for the suffix of a page, so that a slip can't overwrite a recording or a model."""
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise FdkerasError(
            f"{_FLAG} names the page to write, so it should end in .html, but is {str(out)!r}."
        )
    check_file_destination(Path(out).expanduser(), overwrite=overwrite, flag=_FLAG)


def write_page(out: PathLike, page: bytes, *, overwrite: bool) -> None:
    with whole_file(Path(out).expanduser(), overwrite=overwrite, flag=_FLAG) as path:
        path.write_bytes(page)


def shortener(paths: Iterable[str]) -> Callable[[str], str]:
    """What takes from each of these paths the folders that they all share."""
    shared = os.path.commonprefix(list(paths))  # noqa: RUF071 (Names that aren't files have no common path.)
    return lambda path: path[max(shared.rfind("/"), shared.rfind(os.sep)) + 1 :]


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, counted=counted, span=span)
    environment.globals.update(SIMULATED=SIMULATED, colour=colour)
    return environment
