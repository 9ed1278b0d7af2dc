"""Fetches files into the lasting cache."""

import logging
import os
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import pooch
import requests
from tqdm import tqdm

from fdkeras.errors import FdkerasError

TIMEOUT_S = 30.0
RETRY_DELAYS_S = (1, 2, 4)

_log = logging.getLogger(__name__)
pooch.get_logger().setLevel(logging.WARNING)  # It announces downloads that being offline then forbids.


def cache_folder() -> Path:
    return Path(os.environ.get("FDKERAS_CACHE") or pooch.os_cache("fdkeras")).expanduser()


def fetch(url: str, name: str, *, sha256: str | None, remedy: str) -> Path:
    """Returns the cache's file `name`, downloading it if it is absent or fails its checksum.

    A download takes that name only once it is whole. One that breaks off is tried again from where it
    stopped, now or by a later call. `remedy` ends the message of a failure.
    """
    target = cache_folder() / name
    part = target.with_name(target.name + ".part")

    def download(url: str, output: str, registry: None) -> None:
        if os.environ.get("FDKERAS_OFFLINE", "0") not in ("", "0"):
            raise OSError("FDKERAS_OFFLINE forbids connections")
        _log.info("Downloading %s", url)
        with suppress(FileNotFoundError):
            part.replace(output)  # Moved, so that no other process appends to it too.
        try:
            _download_with_retries(url, Path(output))
        except BaseException:
            if Path(output).stat().st_size:
                Path(output).replace(part)
            raise

    try:
        return Path(pooch.retrieve(url, sha256, target.name, target.parent, downloader=download))
    except OSError as error:
        raise FdkerasError(f"Could not download {url} ({error}). {remedy}") from error
    except ValueError as error:
        raise FdkerasError(f"The download of {url} does not match its checksum. {remedy}") from error


def _download_with_retries(url: str, path: Path) -> None:
    for delay_s in (*RETRY_DELAYS_S, None):
        try:
            return _download_rest(url, path)
        except requests.RequestException as error:
            status = None if error.response is None else error.response.status_code
            if delay_s is None or (status and status < 500 and status != HTTPStatus.TOO_MANY_REQUESTS):
                raise
            _log.info("The download broke off. Trying again in %g s.", delay_s)
            time.sleep(delay_s)
    return None


def _download_rest(url: str, path: Path) -> None:
    """pooch's own downloader always starts from the first byte."""
    had = path.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={had}-"} if had else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if had and response.status_code == HTTPStatus.RANGE_NOT_SATISFIABLE:
            path.write_bytes(b"")
            return _download_rest(url, path)
        response.raise_for_status()
        had *= response.status_code == HTTPStatus.PARTIAL_CONTENT  # A server may send it all again.
        total = had + int(response.headers.get("Content-Length", 0))
        with (
            path.open("ab" if had else "wb") as file,
            tqdm(total=total, initial=had, unit="B", unit_scale=True) as bar,
        ):
            for chunk in response.iter_content(1 << 16):
                bar.update(file.write(chunk))
    return None
