"""A reader for each format, and which one a file needs. Its content decides, and its suffix only hints."""

import codecs
import importlib
import re
import zipfile
from pathlib import Path

from fdkeras.errors import ContentError
from fdkeras.recordings.contents import Contents

# Each format's reader, which is imported when it is first needed, and its usual suffixes.
_READERS = {
    "audio": ("audio.read_audio", ".wav .rf64 .w64 .flac .ogg .mp3"),
    "text": ("text.read_text", ".csv .tsv .txt"),
    "workbook": ("workbook.read_workbook", ".xlsx .xlsm .xlsb .xls .ods"),
    "mat": ("mat.read_mat", ".mat"),
    "hdf5": ("mat.read_hdf5", ".h5 .hdf5"),
    "npy": ("arrays.read_npy", ".npy"),
    "npz": ("arrays.read_npz", ".npz"),
    "parquet": ("tables.read_parquet", ".parquet"),
    "tdms": ("tdms.read_tdms", ".tdms"),
    "uff": ("uff.read_uff", ".uff .unv"),
    "lvm": ("lvm.read_lvm", ".lvm"),
}
SUFFIXES = {suffix: name for name, (_, suffixes) in _READERS.items() for suffix in suffixes.split()}
STREAMED = ("audio", "text", "npy", "tdms", "lvm")
_SIGNATURES = {
    "audio": rb"(RIF[FX]|RF64|BW64)....WAVE|riff\x2e\x91|FORM....AIF|fLaC|OggS"
    rb"|ID3[\x02-\x04]|\xff[\xfa\xfb\xf2\xf3\xe2\xe3]",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "mat": rb"MATLAB \d\.\d MAT-file",
    "hdf5": rb"(.{512})?\x89HDF",
    "npy": rb"\x93NUMPY",
    "npz": rb"PK\x03\x04",
    "parquet": rb"PAR1\x15",
    "tdms": rb"TDSm",
    "uff": rb"\s* {4}-1\s*[\r\n] {2,5}\d+b?\s[^\r\n]*[\r\n]",
    "lvm": rb"(\xef\xbb\xbf)?LabVIEW Measurement",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# With more code pages to choose from, the µ and ² of a Western header are taken for Chinese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def format_of(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(1024)
    by_suffix = SUFFIXES.get(path.suffix.lower())
    found = next((name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)
    if found == "uff" and by_suffix == "text" and not re.search(rb"[A-DF-Za-df-z]", head):
        return "text"  # A column of padded whole numbers.
    if found == "npz" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
        found = "npz" if all(name.endswith(".npy") for name in names) else None
        return "workbook" if _WORKBOOK_PARTS & set(names) else found
    if found:
        return by_suffix if by_suffix == "workbook" and found == "npz" else found
    is_text = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or not re.search(
        rb"[\x00-\x07]", head
    )
    return "text" if is_text and head and by_suffix not in ("uff", "lvm") else by_suffix


def read(path: Path, name: str) -> Contents:
    module, reader = _READERS[name][0].split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), reader)(path)


def encoding_of(text: bytes, *, strict: bool = False) -> str:
    """`strict` refuses text that looks garbled. A recording needs no such care, as its digits are ASCII."""
    import charset_normalizer

    found = charset_normalizer.from_bytes(text, cp_isolation=_ENCODINGS, threshold=0.3 if strict else 100)
    if not (best := found.best()):
        raise ContentError("it is not text in Unicode or Windows-1252. Save it as CSV UTF-8.")
    return best.encoding
