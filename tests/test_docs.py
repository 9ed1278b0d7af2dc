"""Runs each page's `sh` and `python` blocks in order, among the files that they name."""

import glob
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fdkeras.cli.main import main
from tests.helpers import BEARING_STATES, RATE, bearing, python, write_wav

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The rest of such an example's process must do without these.
ALONE = {
    "ai_edge_litert": {"tensorflow", "keras", "fdkeras"},
    "onnxruntime": {"tensorflow", "keras", "fdkeras"},
}


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.fixture
def users_folder(fusion_run, stand_in_yamnet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FDKERAS_YAMNET", "off")
    shutil.copytree(fusion_run.parent, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("run"))
    (tmp_path / "yamnet").symlink_to(stand_in_yamnet)
    for state in BEARING_STATES:
        for folder, seed in [("pump3", 1), ("recordings", 2)]:
            write_wav(tmp_path / folder / state / "may.wav", bearing(state, 0, 1480, seed=seed))
        write_wav(tmp_path / "new" / f"{state}.wav", bearing(state, 0, 1480, seed=3))
    Path("pump1").mkdir()
    pd.DataFrame({"time": np.arange(3 * RATE) / RATE, "x": bearing("inner_race")}).to_csv("pump1/june.csv")
    np.save("samples.npy", np.r_[bearing("normal", rpm=1480), bearing("inner_race", rpm=1480)])
    np.save("classes.npy", np.repeat([0, 1], 3))


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples(page, users_folder, fusion_run):
    if not re.search(r"out=\W?runs/pumps", page.read_text(encoding="utf-8")):
        shutil.copytree(fusion_run, "runs/pumps")
    for language, code in blocks(page):
        if language == "sh":
            for program, *words in (shlex.split(line) for line in code.splitlines()):
                expanded = [each for word in words for each in glob.glob(word) or [word]]  # noqa: PTH207
                assert (program, main(expanded)) == ("fdkeras", 0), words
        elif absent := next((ALONE[name] for name in ALONE if name in code), None):
            done = python("-c", f"{code}\nimport sys; assert not {absent} & set(sys.modules)")
            assert re.search("normal.*inner_race.*ok", done.stdout, re.DOTALL)
        else:
            exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
