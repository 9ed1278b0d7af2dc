"""Gets YAMNet's pretrained weights from the TF-Hub model."""

import functools
import os
import tarfile
import tempfile
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pooch

from fdkeras.downloads import fetch
from fdkeras.errors import FdkerasError
from fdkeras.layers import YamnetConv

OFFICIAL_HANDLE = "https://tfhub.dev/google/yamnet/1"
_OFFICIAL_SHA256 = "d6753f22f173b2a8b1ce78918eaae79bf0a41ca61f4cfe9a1b948c97ff094ddc"
_WEIGHTS = "variables/variables.data-00000-of-00001"
_VARIABLES = 110  # 27 times (kernel, beta, mean, variance), then the audio classifier's two.
_REMEDY = (
    f"Download and unpack {OFFICIAL_HANDLE}?tf-hub-format=compressed, and pass the folder as --yamnet or "
    "in FDKERAS_YAMNET; or go without it: --yamnet=off for fusion, or --model=liteformer."
)


@dataclass(frozen=True)
class YamnetWeights:
    arrays: list[np.ndarray]
    sha256: str

    def describe(self) -> dict[str, Any]:
        return {"sha256": self.sha256, "official": self.sha256 == _OFFICIAL_SHA256}


def load_into(model: keras.Model, handle: str | os.PathLike[str] | None) -> None:
    """Sets the model's YAMNet layers, which may stop short of the full depth."""
    arrays = load_weights(handle).arrays
    try:
        for at, layer in enumerate(layer for layer in model.layers if isinstance(layer, YamnetConv)):
            for variable, array in zip(
                (layer.kernel, layer.beta, layer.mean, layer.variance), arrays[4 * at :], strict=False
            ):
                variable.assign(array)
    except ValueError as error:
        raise FdkerasError(
            f"The weights given as YAMNet have other shapes than its own. {_REMEDY}"
        ) from error


def resolve_handle(handle: str | os.PathLike[str] | None) -> str:
    return str(handle or os.environ.get("FDKERAS_YAMNET") or OFFICIAL_HANDLE)


def load_weights(handle: str | os.PathLike[str] | None = None) -> YamnetWeights:
    """`handle` is a folder or a TF-Hub URL. It defaults to FDKERAS_YAMNET, and then to the official one."""
    handle = resolve_handle(handle)
    if handle == "off":
        raise FdkerasError(
            "This model needs YAMNet, which is set to off. Drop that, or choose another --model."
        )
    if not handle.startswith(("http://", "https://")):
        return _read(Path(handle).expanduser().resolve(), handle)
    # The hub's own download has no time-out, and its cache can't recover from being half deleted.
    # The archive is one file, so it is either there or not.
    url = handle + ("&" if "?" in handle else "?") + "tf-hub-format=compressed"
    name = f"yamnet/{pooch.utils.unique_file_name(handle)}.tar.gz"
    return _read_archive(fetch(url, name, sha256=None, remedy=_REMEDY), handle)


@functools.lru_cache(maxsize=1)
def _read_archive(archive: Path, handle: str) -> YamnetWeights:
    try:
        with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
            # Loading a SavedModel can run its operations, so the default's weights are checked first.
            if handle != OFFICIAL_HANDLE or pooch.file_hash(Path(folder, _WEIGHTS)) == _OFFICIAL_SHA256:
                return _read(Path(folder), handle)
    except (tarfile.TarError, EOFError, FileNotFoundError, zlib.error, FdkerasError) as error:
        archive.unlink()
        raise FdkerasError(f"What {handle} sent is not the YAMNet model. Try again. Or: {_REMEDY}") from error
    archive.unlink()
    raise FdkerasError(
        f"The weights from {handle} don't match their checksum, and were not loaded. {_REMEDY}"
    )


@functools.lru_cache(maxsize=1)
def _read(folder: Path, handle: str) -> YamnetWeights:
    if not (folder / "saved_model.pb").is_file():
        raise FdkerasError(f"YAMNet is not at {handle}: there is no saved_model.pb. {_REMEDY}")
    with warnings.catch_warnings(action="ignore"):  # The hub warns of its own use of pkg_resources.
        import tensorflow_hub as hub

    try:
        model = hub.load(str(folder))
        arrays = [variable.numpy() for variable in model.signatures["serving_default"].variables]
        sha256 = pooch.file_hash(folder / _WEIGHTS)
    except Exception as error:  # TensorFlow, protobuf and the file system each have their own.
        raise FdkerasError(f"YAMNet at {handle} is damaged ({type(error).__name__}). {_REMEDY}") from error
    if len(arrays) != _VARIABLES:
        raise FdkerasError(f"The model at {handle} is not YAMNet: it has {len(arrays)} variables. {_REMEDY}")
    return YamnetWeights(arrays, sha256)
