import errno

import pytest

from fdkeras import FdkerasError
from fdkeras.folders import whole_file, whole_folder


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


def test_a_file_appears_whole_and_replaces_another_only_on_request(tmp_path):
    out = tmp_path / "new/model.onnx"
    with whole_file(out, overwrite=False) as path:
        path.write_text("first")
        assert (path.name, out.exists()) == (out.name, False)
    with pytest.raises(FdkerasError, match="--overwrite"), whole_file(out, overwrite=False) as path:
        path.write_text("second")
    with pytest.raises(FdkerasError, match="No space"), whole_file(out, overwrite=True) as path:
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert out.read_text() == "first"
    with whole_file(out, overwrite=True) as path:
        path.write_text("third")
    assert (out.read_text(), list(out.parent.iterdir())) == ("third", [out])


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("file/page.html", "Can't write")])
def test_a_file_that_cannot_be_written_is_refused_before_the_work(tmp_path, name, message):
    (tmp_path / "file").touch()
    with pytest.raises(FdkerasError, match=message), whole_file(tmp_path / name, overwrite=True):
        pytest.fail("The work began.")
