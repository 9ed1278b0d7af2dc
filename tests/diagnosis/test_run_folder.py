import json
import shutil

import keras
import pooch
import pytest

import fdkeras
from fdkeras import FdkerasError
from tests.helpers import RATE, tone


def edit(folder, **changes):
    (folder / "run.json").write_text(json.dumps(json.loads((folder / "run.json").read_text()) | changes))


def carry_code(folder):
    keras.Sequential([keras.Input((256, 1)), keras.layers.Lambda(lambda x: x[:, :2, 0])]).save(
        folder / "model.keras"
    )
    edit(folder, model_sha256=pooch.file_hash(folder / "model.keras"))


def test_a_moved_run_needs_neither_the_network_nor_the_yamnet_folder(yamnet_run, tmp_path):
    moved = shutil.copytree(yamnet_run, tmp_path / "elsewhere")
    assert fdkeras.load(moved).predict(tone("high", seed=9), sample_rate_hz=RATE).label == "high"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "run.json").unlink(), "not a run"),
        (lambda folder: (folder / "run.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "model.keras").write_bytes(b"PK"), "damaged.*checksum"),
        (lambda folder: edit(folder, labels=["one"]), "damaged"),
        (lambda folder: edit(folder, format_version=99), "Upgrade fdkeras"),
        (lambda folder: edit(folder, sample_rate_hz="fast"), "damaged"),
        (carry_code, "damaged.*Lambda"),
    ],
)
def test_a_spoilt_run_is_refused(run, tmp_path, spoil, message):
    spoil(shutil.copytree(run, tmp_path / "run"))
    with pytest.raises(FdkerasError, match=message):
        fdkeras.load(tmp_path / "run")
