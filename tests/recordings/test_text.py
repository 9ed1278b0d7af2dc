import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fdkeras import FdkerasError
from fdkeras.recordings.reading import Entry, read_recording

X = np.random.default_rng(0).normal(size=2400).round(6)
AT = np.arange(len(X))


def read(folder, text, listed_hz=None, **gaps):
    (folder / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_recording(Entry(path=str(folder / "a.csv"), sample_rate_hz=listed_hz), **gaps)


def with_axis(name, times, values=X):
    return f"{name},acc\n" + "".join(f"{time},{value}\n" for time, value in zip(times, values, strict=False))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    separator=st.sampled_from([",", ";", "\t", " ", "   ", ", "]),
    decimal=st.sampled_from(".,"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
    title=st.sampled_from(
        [[], ["Pump 3, June 2024", ""], ["# Device: D4E9", "# Samples: 60"], ["Gain~2", "Date~2024-06-01"]]
    ),
    header=st.sampled_from([[], ["t~acc"], ["Time (s)~acc [g]"], ["Zeit~acc", "s~m/s²"], ["# time~acc"]]),
    trailing=st.booleans(),
    empty_rows=st.booleans(),
)
def test_a_table_reads_alike_however_it_was_saved(
    tmp_path_factory, separator, decimal, end, mark, title, header, trailing, empty_rows
):
    decimal = "." if "," in separator else decimal
    rows = [
        f"{at / 8000:.6f}~{value:.6f}".replace(".", decimal) + "~" * trailing
        for at, value in enumerate(X[:60])
    ]
    empty = ["", "~"] * empty_rows
    rows = rows[:30] + empty + rows[30:] + empty
    found = read(
        tmp_path_factory.mktemp("text"), mark + end.join(title + header + rows).replace("~", separator)
    )
    assert found.sample_rate_hz == 8000
    np.testing.assert_allclose(found.samples[:, 0], X[:60] - X[:60].mean(), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("time_ms", AT / 12),
        ("Time [µs]", (AT * 1e6 / 12_000).round()),
        ("t", (AT / 12_000).round(4)),
        ("timestamp", 1_717_000_000 + AT / 12_000),
        ("timestamp", 1_717_000_000 * 10**9 + AT * 10**9 // 12_000),
        (
            "when",
            (pd.Timestamp("2024-05-31 23:59:59.9") + pd.to_timedelta(AT / 12_000, "s")).strftime(
                "%d.%m.%Y %H:%M:%S.%f"
            ),
        ),
    ],
)
def test_the_rate_comes_from_a_regular_time_column(tmp_path, name, times):
    found = read(tmp_path, with_axis(name, times))
    assert (found.sample_rate_hz, found.channels, len(found.samples)) == (12_000, ("acc",), len(X))


@pytest.mark.parametrize(
    "line", ["Sample rate: 25.6 kHz", "# Config: data_rate = 25600.0 Hz, filter = 488 Hz", "fs (Hz),25600"]
)
def test_the_rate_comes_from_a_line_above_the_table(tmp_path, line):
    assert read(tmp_path, f"{line}\n{with_axis('n', AT)}").sample_rate_hz == 25_600


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_axis("sample", AT), "--sample_rate_hz"),
        (with_axis("time", AT / 12), "times with a clear unit"),
        ("Sample rate: 12,000 Hz\n" + with_axis("n", AT), "--sample_rate_hz"),
        (with_axis("time", np.delete(AT, 1000) / 8000), "time has a gap after sample 999"),
        (with_axis("count", np.delete(AT, np.s_[500:756])), "count has a gap after sample 499"),
        (with_axis("time", AT % 1200 / 8000), "time goes back after sample 1199"),
        (with_axis("time", AT**1.2 / 8000), "uneven steps"),
        (with_axis("Frequency (Hz)", AT / 2), "a spectrum"),
        (
            with_axis("time", AT / 8000, [*X[:99], "", *X[100:]]),
            "missing or non-numeric values, the first at sample 99",
        ),
        (with_axis("time", AT / 8000, [*X[:1999], "OVER", *X[2000:]]), "the first at sample 1999"),
        ("\n".join(f"{at % 7 + 1},{at % 9 + 1}5" for at in AT), "one number or two"),
        (with_axis("time", AT / 8000).encode("utf-16"), "not UTF-8"),
        (with_axis("x", -X), r"channels: x \(0\), acc \(1\).*--channel=x"),
        (with_axis("time", AT / 8000, ["#DIV/0!", *X[1:]]), "channel acc has NaN.* at sample 0"),
        ("fs: 8000\nacc\nn/a\n" + "\n".join(map(str, X)), "channel acc has NaN.* at sample 0"),
        ("", "no row of numbers"),
    ],
    ids=lambda value: value[:12] if len(value) < 60 else "",
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, message):
    with pytest.raises(FdkerasError, match=message):
        read(tmp_path, text)


def test_a_time_column_is_never_the_signal_and_must_agree_with_the_manifest(tmp_path):
    with pytest.raises(FdkerasError, match="like a time axis"):
        read(tmp_path, with_axis("time", AT / 8000), channel=0)
    with pytest.raises(FdkerasError, match="says 8000 Hz and the manifest 12000 Hz"):
        read(tmp_path, with_axis("time", AT / 8000), listed_hz=12_000)


@pytest.mark.parametrize("index", [True, False])
def test_the_numbers_that_pandas_puts_on_unnamed_columns_are_no_samples(tmp_path, index):
    text = pd.DataFrame(np.c_[X, -X]).to_csv(index=index)
    np.testing.assert_allclose(read(tmp_path, text, 8000, channel="1").samples[:, 0], X.mean() - X, atol=1e-6)
