from pathlib import Path

import pandas as pd
import pytest

from fdkeras import FdkerasError
from fdkeras.datasets.sources import open_source


def entries(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    found = open_source(tmp_path / "m.csv").entries
    return [(Path(e.path).relative_to(tmp_path).as_posix(), e.label, e.rpm) for e in found]


@pytest.mark.parametrize(
    "text",
    [
        "path,label,rpm\na/1.wav,NA,1797.5\nb.wav,007,\n",
        "\ufeffPath; Label ;RPM\r\na\\1.wav;NA;1797,5\r\n;;\r\nb.wav;007;\r\n",
        'Pumps, June\n\nlabel\tnote\tpath\trpm\nNA\tx\t"a/1.wav"\t1797.5\n007\t\tb.wav\n',
        "path,label,rpm,\ra/1.wav, NA ,1 797.5 rpm,\rb.wav,007,,",
        "path,label,rpm\na/1.wav,NA,1797.5\nb.wav,007,\nTotal,,1797.5\n",
    ],
)
def test_a_manifest_reads_alike_however_it_was_saved(tmp_path, text):
    assert entries(tmp_path, text) == [("a/1.wav", "NA", 1797.5), ("b.wav", "007", None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\na,b\n", "no `path` column"),
        ("path,label\n", "lists no recordings"),
        ("path,label\n,b\n", "line 2 has no path"),
        ("path,label\na,b,c\n", "line 2 has more cells"),
        ('path,label\na,"b\nc,d\n', "line 2 has a quote that is not closed"),
        ('path,label,note\na,b,"c\nd,e,f\ng,h,"i\n', "line 2 has a quote"),
        ('path,note\na,"b\nc,d\n', "line 2 has a quote"),
        ("path,rpm\na,fast\n", "line 2: rpm is 'fast'"),
        ("path;sample_rate_hz\na;12.000\n", "thousands or a decimal mark"),
    ],
)
def test_a_bad_manifest_names_its_fault(tmp_path, text, message):
    with pytest.raises(FdkerasError, match=message):
        entries(tmp_path, text)


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-16", "cp1252", "xlsx"])
def test_a_manifest_in_any_encoding_or_a_workbook(tmp_path, saved_as):
    table = pd.DataFrame(
        {"path": ["ä.wav"], "label": ["Außenring"], "rpm": [1797.125], "note": ["two\nlines"]}
    )
    if saved_as == "xlsx":
        table.to_excel(path := tmp_path / "m.xlsx", startrow=2)
    else:
        table.to_csv(path := tmp_path / "m.csv", encoding=saved_as)
    (entry,) = open_source(path).entries
    assert (Path(entry.path).name, entry.label, entry.rpm) == ("ä.wav", "Außenring", 1797.125)


def test_a_folder_is_labelled_by_its_subfolders(tmp_path):
    for name in ("inner/june/1.WAV", "inner/._1.wav", "inner/photo.jpg", "outer/2.mat", ".git/3.npy"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "inner/README.txt").write_text("Recorded in June.\nThe rate is 12000\n1. Pump A")
    (tmp_path / "manifest.csv").write_text("path,label,rpm\nouter/2.mat,7,1500\n")
    (tmp_path / "outer/3.txt").write_text("Pump A\n" + "0.5\n" * 20)
    found = [(Path(entry.path).name, entry.label) for entry in open_source(tmp_path).entries]
    assert found == [("1.WAV", "inner"), ("2.mat", "outer"), ("3.txt", "outer")]


def test_the_example_manifest_fills_every_column():
    first = open_source(Path(__file__).parents[2] / "data/example_manifest.csv").entries[0]
    assert None not in (
        first.label,
        first.sample_rate_hz,
        first.rpm,
        first.channel,
        first.group,
        first.condition,
    )
