"""NumPy array files."""

from pathlib import Path

import numpy as np

from fdkeras.recordings.contents import Contents


def read_npy(path: Path) -> Contents:
    with path.open("rb") as file:
        return Contents.of_array(np.lib.format.read_array(file, allow_pickle=False))
