import numpy as np
import pytest
import soundfile
from scipy.io import savemat

from fdkeras import FdkerasError
from fdkeras.recordings.checks import is_clipped
from fdkeras.recordings.reading import Entry, read_recording
from tests.helpers import RATE, tone, write_wav

X, Y = tone("low", 0.25), tone("high", 0.25)
BOTH = np.stack([X, Y], axis=1)
WRITERS = {
    "wav": write_wav,
    "npy": np.save,
    "mat": lambda path, samples: savemat(path, {"signal": samples, "rpm": 1797}),
    "csv": lambda path, samples: np.savetxt(path, samples, delimiter=","),
}


def read(path, **gaps):
    return read_recording(Entry(path=str(path)), **{"sample_rate_hz": RATE} | gaps)


def assert_holds(recording, *series):
    expected = np.stack(series, axis=1)
    np.testing.assert_allclose(recording.samples, expected - expected.mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_samples_and_digest(tmp_path, suffix):
    WRITERS[suffix](tmp_path / f"one.{suffix}", X)
    WRITERS[suffix](tmp_path / f"two.{suffix}", BOTH)
    assert_holds(read(tmp_path / f"one.{suffix}"), X)
    assert_holds(read(tmp_path / f"two.{suffix}", channel="all"), X, Y)
    assert_holds(read(tmp_path / f"two.{suffix}", channel="1,0"), Y, X)
    assert read(tmp_path / f"one.{suffix}").digest == read(write_wav(tmp_path / "copy.wav", X)).digest
    with pytest.raises(FdkerasError, match="--channel="):
        read(tmp_path / f"two.{suffix}")


@pytest.mark.parametrize("suffix", ["wav", "npy", "mat"])
def test_a_truncated_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    WRITERS[suffix](path, X)
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(FdkerasError, match=f"cut.{suffix}: .*truncated"):
        read(path)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], object))
    with pytest.raises(FdkerasError, match="Python objects"):
        read(tmp_path / "a.npy")


def test_a_file_that_also_holds_another_record_gives_its_own(tmp_path):
    savemat(
        tmp_path / "99.mat", {"X098_DE_time": X, "X098_FE_time": -X, "X099_DE_time": Y, "X099_FE_time": -Y}
    )
    assert_holds(read(tmp_path / "99.mat", channel="DE_time"), Y)
    (tmp_path / "99.mat").rename(tmp_path / "normal.mat")
    with pytest.raises(FdkerasError, match=r"X098_DE_time.*X099_DE_time"):
        read(tmp_path / "normal.mat", channel="DE_time")


def test_a_run_never_takes_another_sensor_for_its_own(tmp_path):
    savemat(tmp_path / "a.mat", {"X1_FE_time": X, "X1_DE_time": Y})
    assert_holds(read(tmp_path / "a.mat", trained_on=["DE_time"]), Y)
    with pytest.raises(FdkerasError, match="trained on BA_time"):
        read(tmp_path / "a.mat", trained_on=["BA_time"])


def test_the_rate_is_never_guessed_or_overruled(tmp_path):
    np.save(tmp_path / "a.npy", X)
    with pytest.raises(FdkerasError, match="--sample_rate_hz"):
        read(tmp_path / "a.npy", sample_rate_hz=None)
    with pytest.raises(FdkerasError, match="8000 Hz and the manifest 12000 Hz"):
        read_recording(Entry(path=str(write_wav(tmp_path / "a.wav", X)), sample_rate_hz=12_000))


def test_clipping_is_told_from_a_coarse_converter(tmp_path):
    soundfile.write(tmp_path / "coarse.wav", tone("low") / 8, RATE, subtype="PCM_U8")
    assert not read(tmp_path / "coarse.wav").clipped
    assert not is_clipped(X)
    assert is_clipped(np.clip(X, -0.2, 0.2))
