"""Faults that training never saw: a class left out, the healthy-only detector, and `inspect`."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from absl import flags

import fdkeras
from experiments import common
from experiments.attempts import diagnose
from experiments.common import FLAGS
from experiments.six_tasks import Rigs, clips
from fdkeras.datasets.dataset import Dataset
from fdkeras.datasets.healthy import ANOMALOUS, HEALTHY

# The drive-end records at 12 kHz that Smith and Randall (2015) graded Y, diagnosable by envelope
# analysis, as others quote them; and the healthy ones.
_GRADED = {
    "inner_race": [*range(105, 109), *range(169, 173), *range(209, 213)],
    "outer_race": [
        *range(130, 134),
        *range(144, 148),
        156,
        158,
        159,
        160,
        197,
        *range(234, 238),
        *range(246, 250),
        *range(258, 262),
    ],
    "rolling_element": [121, 222, 223, *range(3005, 3009)],
    "none": [97, 98, 99],
}
_FIRST_OF_EACH_BEARING = (97, 105, 118, 130, 144, 157, 169, 197, 209, 222, 234, 246, 258, 3005)
_RPM_BY_LOAD = (1797, 1772, 1750, 1730)


def left_out_classes(dataset: Dataset) -> pd.DataFrame:
    from fdkeras.training.plan import make_plan

    rows = {}
    for label in dataset.labels:
        known = replace(dataset, recordings=[each for each in dataset.recordings if each.label != label])
        found = diagnose(
            make_plan("fusion"), known, clips([each for each in dataset.recordings if each.label == label])
        )
        rows[label] = {"clips": len(found), "not ok": sum(each.status != "ok" for each in found)}
    table = pd.DataFrame(rows)
    return table.assign(all=table.sum(axis=1))


def detector(dataset: Dataset, *, equalised: bool) -> dict[str, str]:
    """Trains on the healthy recordings of two conditions, for each third one in turn."""
    from fdkeras.training.plan import make_plan

    recordings = [
        replace(r, samples=r.samples / np.float32(r.rms)) if equalised else r for r in dataset.recordings
    ]
    normal = [replace(each, label=HEALTHY) for each in recordings if each.label == "Normal"]
    faulty = clips([each for each in recordings if each.label != "Normal"])
    hits, false_alarms = [], []
    for held in normal:
        known = replace(dataset, recordings=[each for each in normal if each is not held])
        alarms = [
            each.label == ANOMALOUS for each in diagnose(make_plan("detector"), known, faulty + clips([held]))
        ]
        hits.append(alarms[: len(faulty)])
        false_alarms.append(alarms[len(faulty) :])
    return {
        "held out": ", ".join(str(each.condition) for each in normal),
        "faulty clips flagged": ", ".join(f"{sum(each)}/{len(each)}" for each in hits),
        "healthy clips flagged": ", ".join(f"{sum(each)}/{len(each)}" for each in false_alarms),
    }


def graded_records(cwru_dir: Path) -> pd.DataFrame:
    rows = []
    for fault, records in _GRADED.items():
        for record in records:
            load = 0 if record == 156 else record - max(at for at in _FIRST_OF_EACH_BEARING if at <= record)
            report = fdkeras.inspect(
                cwru_dir / f"{record}.mat",
                sample_rate_hz=48_000 if fault == "none" else 12_000,
                rpm=_RPM_BY_LOAD[load],
                channel="DE_time",
                bearing="6205",
            )
            rows.append({"truth": fault, "finding": report["finding"]})
    table = pd.DataFrame(rows)
    return pd.crosstab(table.truth, table.finding)


def experiment() -> bool:
    logging.getLogger("fdkeras").setLevel(logging.WARNING)
    rigs = Rigs(FLAGS.cwru_dir, FLAGS.hit_dir)
    if "inspect" in FLAGS.parts:
        common.print_table("Findings of inspect, by true fault", graded_records(Path(FLAGS.cwru_dir)), "")
    if "detector" in FLAGS.parts:
        # HIT-SM's gain gives its labels away, so it is only tried with the level equalised.
        cases = {
            "CWRU": ("cwru", False),
            "CWRU, level equalised": ("cwru", True),
            "HIT-SM, level equalised": ("hit", True),
        }
        rows = {
            name: detector(rigs.load(rig), equalised=equalised) for name, (rig, equalised) in cases.items()
        }
        common.print_table("The healthy-only detector", pd.DataFrame.from_dict(rows, orient="index"), "")
    if "left_out" in FLAGS.parts:
        common.print_table(
            "Clips of a CWRU class that fusion never saw", left_out_classes(rigs.load("cwru")), ""
        )
    return True


if __name__ == "__main__":
    common.define_rig_flags()
    flags.DEFINE_list("parts", "inspect,detector,left_out", "What to measure.")
    common.start(experiment)
