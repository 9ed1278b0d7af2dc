"""A known signal in random layouts and under random clocks comes back, or is refused by name."""

import contextlib
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fdkeras import FdkerasError
from fdkeras.recordings.reading import Entry, read_recording

SEEDED = settings(
    max_examples=300, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
TITLES = ["Pump 3, June 2024", "", "# Device: D4E9", "Gain~2", "Date~2024-06-01", "Température~21.5~°C", "~~"]
FOOTERS = ["", "~", "Total~12.5~3.5", "End of log", "Overflows: 0", "Mean~0.1"]
# Each form's heading, and how it writes a number of seconds.
TIMES = {
    "Time (s)": "{:.6f}".format,
    "t_ms": lambda s: f"{1000 * s:.3f}",
    "Zeit [µs]": lambda s: f"{1e6 * s:.0f}",
    "timestamp": lambda s: f"{1_717_000_000 + s:.6f}",
    "when": lambda s: (datetime(2024, 5, 31, 23, 59, 59, 990_000) + timedelta(seconds=s)).isoformat(
        " ", "microseconds"
    ),
}
NUMBERS = ["{:.6f}", "{:+.3f}", "{:.5e}", "{:9.2f}", "{:.0f}", "{:,.0f}", "{:,.2f}"]
DAMAGE = st.lists(st.sampled_from(b'0159.,;:-e "\r\n\t#/\xb5\xff'), max_size=8).map(bytes)


def read(folder, content, **given):
    (folder / "a.csv").write_bytes(content)
    return read_recording(Entry(path=str(folder / "a.csv")), channel="all", **given)


@st.composite
def files(draw):
    """The bytes, the samples that they hold, the rate, and whether they may be refused as ambiguous."""
    pick = lambda *choices: draw(st.sampled_from(choices))  # noqa: E731
    separator, comma, number = (
        pick(",", ";", "\t", " ", "   ", ", ", "|"),
        pick(False, False, True),
        pick(*NUMBERS),
    )
    rate, time, channels = pick(500, 8000, 12_000), pick(None, *TIMES), pick(1, 2, 3)
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    # If all values are like 9.810, nothing can show that their point marks thousands.
    offset = pick(0, 0, 9810) * (not comma or number != "{:,.0f}")
    values = rng.normal(offset, pick(30, 2000), (pick(40, 300, 1300), channels))
    cells = [[number.format(value) for value in row] for row in values]
    samples = np.array([[float(cell.replace(",", "")) for cell in row] for row in cells])
    marks, quote = str.maketrans(".,", ",.") if comma else {}, pick("", "", '"')
    rows = [
        "~".join(
            quote + cell.translate(marks) + quote
            for cell in [*([TIMES[time](at / rate)] if time else []), *row]
        )
        for at, row in enumerate(cells)
    ]
    rows = [row + "~" for row in rows] if pick(False, True) else rows
    names = [*([time] if time else []), *(f"acc{at}{pick('', ' [g]')}" for at in range(channels))]
    header = pick(["~".join(names)], ["# " + "~".join(names)], *[[]] * (time in (None, "Time (s)")))
    middle = pick([], [""], *[["~"], ["paused"]] * bool(time))
    above, below = (draw(st.lists(st.sampled_from(each), max_size=3)) for each in (TITLES, FOOTERS))
    end = pick("\n", "\r\n", "\r")
    text = end.join(above + header + rows[:20] + middle + rows[20:] + below) + pick(end, "")
    content = text.replace("~", separator).encode(pick("utf-8", "utf-8-sig", "cp1252", "utf-16"))
    has_commas = comma or "," in number
    plain = not has_commas or (comma and number == NUMBERS[0] and separator in ";\t|" and channels > 1)
    return content, samples, rate, bool(time), not plain


@SEEDED
@given(files())
def test_a_signal_comes_back_or_is_refused_as_ambiguous(tmp_path_factory, file):
    content, samples, rate, timed, ambiguous = file
    try:
        found = read(tmp_path_factory.mktemp("text"), content, sample_rate_hz=None if timed else rate)
    except FdkerasError as error:
        assert ambiguous, error
        assert "can't be read" not in str(error)
        return
    assert found.sample_rate_hz == pytest.approx(rate, rel=1e-4)
    np.testing.assert_allclose(found.samples, samples - samples.mean(axis=0), atol=2e-3)


@SEEDED
@given(
    files(),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), DAMAGE), min_size=1, max_size=4),
)
def test_a_damaged_file_never_gives_an_error_without_a_cause(tmp_path_factory, file, damage):
    content = bytearray(file[0])
    for share, length, insert in damage:
        at = int(share**3 * len(content))
        content[at : at + length] = insert
    try:
        read(tmp_path_factory.mktemp("text"), bytes(content), sample_rate_hz=file[2])
    except FdkerasError as error:
        assert "can't be read" not in str(error), error


@st.composite
def clocks(draw):
    """Stamps in ms for 3,000 samples, and the true rate."""
    rate, kind = (
        draw(st.sampled_from([50, 333, 460, 1000, 3200])),
        draw(st.sampled_from(["exact", "ms", "jitter", "stalls", "batches"])),
    )
    rng, step = np.random.default_rng(draw(st.integers(0, 999))), 1000 / rate
    times = 5000 + np.arange(3000) * step
    if kind == "jitter":
        times += rng.uniform(-0.45, 0.45, len(times)) * step
    for at in rng.integers(100, 2900, 4) if kind == "stalls" else []:
        times[at : at + 8] = np.maximum(times[at : at + 8], times[at + 8] - np.arange(8, 0, -1) * step / 5)
    if kind == "batches":
        times = times[np.arange(3000) // 10 * 10 + 9] + np.arange(3000) % 10 * step / 50
    return np.floor(times) if kind == "ms" else np.maximum.accumulate(times).round(4), rate, kind


@SEEDED
@given(clocks(), st.sampled_from([0, 0, 3, 7, 50, 400]), st.integers(600, 2000))
def test_a_rough_clock_is_fine_and_missing_samples_are_not(tmp_path_factory, clock, missing, at):
    times, rate, _ = clock
    times = np.delete(times, np.s_[at : at + missing])
    values = np.random.default_rng(0).normal(size=len(times))
    content = (
        "millis,x\n" + "".join(f"{time:.4f},{x:.4f}\n" for time, x in zip(times, values, strict=True))
    ).encode()
    with pytest.raises(FdkerasError, match=r"gap|skips") if missing else contextlib.nullcontext():
        assert read(tmp_path_factory.mktemp("text"), content).sample_rate_hz == pytest.approx(rate, rel=2e-3)


def test_stamps_to_the_second_yield_to_a_given_rate_that_agrees(tmp_path):
    def stamped(count):
        values = np.random.default_rng(0).normal(size=count)
        return "".join(
            f"2025-03-09 10:21:{int(0.3 + at / 401):02},{x:.3f}\n" for at, x in enumerate(values)
        ).encode()

    for count in (250, 600, 1000):
        assert read(tmp_path, stamped(count), sample_rate_hz=400).sample_rate_hz == 400
    with pytest.raises(FdkerasError, match="--sample_rate_hz"):
        read(tmp_path, stamped(600))
    lines = stamped(6000).splitlines(keepends=True)
    with pytest.raises(FdkerasError, match="gap"):
        read(tmp_path, b"".join(lines[:3000] + lines[3040:]), sample_rate_hz=400)


@pytest.mark.parametrize("at", [20, 2985])
def test_a_gap_near_an_end_of_a_jittery_clock_is_found(tmp_path, at):
    rng = np.random.default_rng(0)
    times = np.delete(np.arange(3010) + rng.uniform(-0.45, 0.45, 3010), np.s_[at : at + 10])
    with pytest.raises(FdkerasError, match=f"gap after sample {at - 1}"):
        read(tmp_path, ("ms,x\n" + "".join(f"{time:.3f},{rng.normal():.3f}\n" for time in times)).encode())
