import errno

import pytest

from fdkeras import FdkerasError
from fdkeras.folders import whole_folder


def write(out, text, overwrite=False, error=None):
    with whole_folder(out, overwrite=overwrite, contents=["a"]) as folder:
        (folder / "a").write_text(text)
        if error:
            raise error


def test_an_existing_output_is_replaced_only_on_request(tmp_path):
    write(tmp_path / "out", "first")
    with pytest.raises(FdkerasError, match="--overwrite"):
        write(tmp_path / "out", "second")
    write(tmp_path / "out", "third", overwrite=True)
    assert (tmp_path / "out/a").read_text() == "third"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_overwrite_never_deletes_other_files(tmp_path):
    (tmp_path / "pump.wav").write_text("precious")
    with pytest.raises(FdkerasError, match=r"pump\.wav"):
        write(tmp_path, "run", overwrite=True)
    assert (tmp_path / "pump.wav").read_text() == "precious"


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_earlier_output_and_nothing_else(tmp_path, error):
    write(tmp_path / "out", "first")
    with pytest.raises((FdkerasError, KeyboardInterrupt)):
        write(tmp_path / "out", "second", overwrite=True, error=error)
    assert (tmp_path / "out/a").read_text() == "first"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
