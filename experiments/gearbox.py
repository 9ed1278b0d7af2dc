"""fusion on a rig that had no part in its design: SpectraQuest's gearbox, with each load held out in turn."""

import logging
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
from absl import flags

from experiments import common
from experiments.attempts import diagnose
from experiments.common import FLAGS
from experiments.six_tasks import clips
from fdkeras.datasets.dataset import load_dataset
from fdkeras.datasets.manifest import Manifest
from fdkeras.errors import FdkerasError
from fdkeras.recordings.reading import Entry

_ASSUMED_RATE_HZ = 20_000  # The set doesn't document its rate.


def experiment() -> bool:
    from fdkeras.training.plan import make_plan

    logging.getLogger("fdkeras").setLevel(logging.WARNING)
    entries = [
        Entry(
            path=str(path), label={"h": "healthy", "b": "broken tooth"}[name[1]], condition=f"{int(name[2])}%"
        )
        for path in sorted(Path(FLAGS.gearbox_dir).glob("*.csv"))
        if (name := re.fullmatch(r"([hb])30hz(\d+)", path.stem))
    ]
    if not entries:
        raise FdkerasError(f"{FLAGS.gearbox_dir} has no files such as h30hz0.csv. Check --gearbox_dir.")
    dataset = load_dataset(
        Manifest(name="gearbox", entries=entries), sample_rate_hz=_ASSUMED_RATE_HZ, channel="all"
    )
    rows = {}
    for load in dict.fromkeys(entry.condition for entry in entries):
        test = clips([each for each in dataset.recordings if each.condition == load])
        known = replace(dataset, recordings=[each for each in dataset.recordings if each.condition != load])
        found = diagnose(make_plan("fusion"), known, test)
        right = sum(each.label == clip.label for each, clip in zip(found, test, strict=True))
        rows[load] = {"clips": len(test), "right": right, "ok": sum(each.status == "ok" for each in found)}
    table = pd.DataFrame(rows)
    common.print_table("One-second clips, by held-out load", table.assign(all=table.sum(axis=1)), "")
    return True


if __name__ == "__main__":
    flags.DEFINE_string("gearbox_dir", None, "The folder of its CSV files.", required=True)
    common.start(experiment)
