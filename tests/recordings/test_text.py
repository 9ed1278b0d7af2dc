import numpy as np
import pandas as pd
import pytest

from fdkeras import FdkerasError
from fdkeras.recordings.reading import Entry, read_recording

X = np.random.default_rng(0).normal(size=2400).round(6)
AT = np.arange(len(X))


def read(folder, text, listed_hz=None, **gaps):
    (folder / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_recording(Entry(path=str(folder / "a.csv"), sample_rate_hz=listed_hz), **gaps)


def with_axis(name, times, values=X):
    return f"{name},acc\n" + "".join(f"{time},{value}\n" for time, value in zip(times, values, strict=False))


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
    "line",
    [
        *("Sample rate: 25.6 kHz", "# Config: data_rate = 25600.0 Hz, filter = 488 Hz", "fs (Hz),25600"),
        *(
            "SampleRate=25 600",
            "Sample Interval,3.90625e-05",
            "dt [ms]: 0.0390625",
            "Start,Increment\n-0.1,3.90625e-5,",
        ),
    ],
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
        (with_axis("rpm", 1770 + AT / 1000), "--sample_rate_hz"),
        (with_axis("T (°C)", AT / 1000), "--sample_rate_hz"),
        (with_axis("order", AT / 64), "a spectrum"),
        ("fs: -1\n" + with_axis("n", AT), "sample rate of -1"),
        (
            "fs: 500\n" + "".join(f"{x},{n}\n" for x, n in zip(X[1:], np.delete(AT, 700), strict=True)),
            "1 has a gap",
        ),
        (
            "t,acc\n" + "".join(f"{at / 8000},{x * 900:,.0f}\n" for at, x in enumerate(X)),
            "thousands separator",
        ),
        ("t,acc\n" + "".join(f"{at / 8000:f},{x:f}\n".replace(".", ",") for at, x in enumerate(X)), "comma"),
        ("".join(f"{at}\t{x + 32:.3f}\n".replace(".", ",") for at, x in enumerate(X)), "thousands separator"),
        (
            "fs 500\nx\n" + "\n".join(map(str, [*X[:99], "paused", *X[99:]])),
            "broken after sample 98 by 'paused'",
        ),
        ("fs 500\nx\n" + "\n".join(map(str, [*X[:99], "", "", *X[99:]])), "broken after sample 98 by empty"),
        (with_axis("x", -X), r"channels: x \(0\), acc \(1\).*--channel=x"),
        (with_axis("time", AT / 8000, ["#DIV/0!", *X[1:]]), "channel acc has NaN.* at sample 0"),
        (with_axis("time", AT / 8000, ["about 0.5", *X[1:]]), "channel acc has NaN.* at sample 0"),
        (with_axis("time", ["", *AT[1:] / 8000]), "time is missing or not a number at sample 0"),
        (with_axis("time", (AT / 12_000).round(6)[AT % 8 < 7]), "skips ahead at regular intervals"),
        (",".join(map(str, X[:900])), "more columns than rows"),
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


@pytest.mark.parametrize(
    ("row", "samples"),
    [
        ("0.299875,0.123456", 2400),
        ("0.299875,0.12", 2399),
        ("0.299875,", 2399),
        ("0.29", 2399),
        ("Total,3.5\n", 2399),
    ],
)
def test_a_last_line_that_is_cut_off_or_a_total_is_no_sample(tmp_path, row, samples):
    text = with_axis("time", AT[:-1] / 8000, [f"{x:.6f}" for x in X]) + row
    assert len(read(tmp_path, text).samples) == samples


def test_the_longest_run_is_the_table(tmp_path):
    calibration = "".join(f"{at},{at % 7},{at % 3}.5\n" for at in range(1100))
    for text in (
        calibration + with_axis("time", AT / 8000),
        with_axis("time", AT / 8000) + "\nGains\n" + calibration,
    ):
        np.testing.assert_allclose(read(tmp_path, text).samples[:, 0], X - X.mean(), atol=1e-6)


def test_each_signal_has_the_time_on_its_left(tmp_path):
    text = "t1,a,t2,b\n" + "".join(f"{at / 8000},{x},{at / 2000},{x}\n" for at, x in enumerate(X))
    assert [read(tmp_path, text, channel=name).sample_rate_hz for name in "ab"] == [8000, 2000]


@pytest.mark.parametrize(
    ("row", "names"),
    [
        ("10:21:{s:06.3f} -> {x},{x}", ("1", "2")),
        ("ax:{x},ay:{x}", ("ax", "ay")),
        ("X={x} Y={x}", ("X", "Y")),
    ],
)
def test_a_serial_monitor_s_lines(tmp_path, row, names):
    found = read(
        tmp_path, "".join(row.format(s=at / 200, x=x) + "\r\n" for at, x in enumerate(X)), 200, channel="all"
    )
    assert found.channels == names
    np.testing.assert_allclose(found.samples[:, 1], X - X.mean(), atol=1e-6)


def test_settings_beside_the_table_give_the_unit(tmp_path):
    sides = ["Record Length,2400", "Vertical Units,V", "Source,CH1", *[","] * len(X)]
    found = read(tmp_path, "".join(f"{sides[at]},,{at / 2500:.6f},  {x},\n" for at, x in enumerate(X)))
    assert (found.sample_rate_hz, found.units, len(found.samples)) == (2500, ("V",), len(X))


@pytest.mark.parametrize(
    ("header", "unit", "start"),
    [
        ("Date: 2025-03-09\nTime: 10:21:00.5\nt,acc [m/s^2]", "m/s²", "2025-03-09 10:21:00.500000"),
        ("Started 09.03.2025 1:21 PM\nt,acc\ns,G", "g", "2025-03-09 13:21:00"),
        ("Date,3/26/2014\nTime,15:22\nt,vel_mm/s", "mm/s", "2014-03-26 15:22:00"),
        ("Date,3/9/2014\nTime,15:22\nt,acc", "", "None"),
    ],
)
def test_the_unit_and_the_start_are_kept(tmp_path, header, unit, start):
    found = read(tmp_path, header + with_axis("", AT / 8000).removeprefix(",acc"))
    assert (found.units, str(found.start)) == ((unit,), start)


@pytest.mark.parametrize("separator", [",", "   "])
def test_small_blocks_and_a_spill_to_disk_change_nothing(tmp_path, monkeypatch, separator):
    text = with_axis("time", AT / 8000).replace(",", separator) + "The end\n"
    whole = read(tmp_path, text)
    for name, size in {
        "formats.text._BLOCK_BYTES": 3000,
        "spool._MAX_BYTES_IN_MEMORY": 9000,
        "clocks._BLOCK": 300,
    }.items():
        monkeypatch.setattr(f"fdkeras.recordings.{name}", size)
    assert read(tmp_path, text).digest == whole.digest
    with pytest.raises(FdkerasError, match="gap after sample 2349"):
        read(tmp_path, with_axis("time", np.delete(AT, 2350) / 8000))


@pytest.mark.parametrize("form", ["({})", "{}-", "\N{MINUS SIGN}{}"])
def test_other_ways_to_write_a_negative_number(tmp_path, form):
    found = read(tmp_path, with_axis("time", AT / 8000, [form.format(-x) if x < 0 else x for x in X]))
    np.testing.assert_allclose(found.samples[:, 0], X - X.mean(), atol=1e-6)


@pytest.mark.parametrize("first", [3, 500])
def test_an_unclosed_quote_swallows_no_rows(tmp_path, first):
    rows = (f"{x}," + '"note' * (at in (first, 700)) + "\n" for at, x in enumerate(X))
    assert len(read(tmp_path, "acc,note\n" + "".join(rows), 8000).samples) == len(X)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (";Headers, time,acc", "{s},{x}"),
        ("#,time,acc", "{s},{x}"),
        ("state,time,acc", "max load,{s},{x}"),
        ("time  acc\n----  ---", "{s}  {x}"),
        ("time,acc,temp", "{s},{x}{seldom}"),
    ],
)
def test_names_stay_over_their_columns(tmp_path, header, row):
    rows = (row.format(s=at / 8000, x=x, seldom=",21.5" * (at % 100 == 0)) for at, x in enumerate(X))
    found = read(tmp_path, "\n".join([header, *rows, ""]))
    assert (found.channels, found.sample_rate_hz, len(found.samples)) == (("acc",), 8000, len(X))


@pytest.mark.parametrize("name", ["Overall", "error", "#acc"])
def test_a_lone_column_s_name_and_footer_are_no_spoilt_samples(tmp_path, name):
    assert len(read(tmp_path, "\n".join([name, *map(str, X), "-----", "#END", ""]), 8000).samples) == len(X)


def test_a_cut_last_line_does_not_make_two_columns_of_whole_numbers_one(tmp_path):
    text = "a,b\n" + "".join(f"{at % 7 + 1},{at % 9 + 11}\n" for at in range(60)) + "3"
    assert read(tmp_path, text, 8000, channel="all").samples.shape == (60, 2)


def test_a_negative_number_after_a_comma_shows_two_columns(tmp_path):
    text = "".join(f"{125 * at},{(at * 37) % 900 - 100}\n" for at in AT)
    assert read(tmp_path, "# t [µs],acc\n" + text).sample_rate_hz == 8000


def test_whole_numbers_with_a_trailing_comma_are_one_column(tmp_path):
    assert read(tmp_path, "".join(f"{9810 + at % 7},\n" for at in AT), 8000).samples.shape == (len(AT), 1)
