"""Fetches files into the lasting cache."""

import logging
import os
from pathlib import Path

import pooch

from fdkeras.errors import FdkerasError

TIMEOUT_S = 30.0

_log = logging.getLogger(__name__)
pooch.get_logger().setLevel(logging.WARNING)  # It announces downloads that being offline then forbids.


def cache_folder() -> Path:
    return Path(os.environ.get("FDKERAS_CACHE") or pooch.os_cache("fdkeras")).expanduser()


def fetch(url: str, name: str, *, sha256: str | None, remedy: str) -> Path:
    """Returns the cache's file `name`, downloading it if it is absent or fails its checksum.

    A download takes that name only once it is whole. `remedy` ends the message of a failure.
    """
    target = cache_folder() / name

    def download(url: str, output: str, registry: None) -> None:
        if os.environ.get("FDKERAS_OFFLINE", "0") not in ("", "0"):
            raise OSError("FDKERAS_OFFLINE forbids connections")
        _log.info("Downloading %s", url)
        bar = {"timeout": TIMEOUT_S, "progressbar": True, "chunk_size": 1 << 16}
        pooch.HTTPDownloader(**bar)(url, output, registry)

    try:
        return Path(pooch.retrieve(url, sha256, target.name, target.parent, downloader=download))
    except OSError as error:
        raise FdkerasError(f"Could not download {url} ({error}). {remedy}") from error
    except ValueError as error:
        raise FdkerasError(f"The download of {url} does not match its checksum. {remedy}") from error
