"""`fdkeras train`."""

import itertools
import logging
from pathlib import Path

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output

_log = logging.getLogger(__name__)


def define(values: flags.FlagValues) -> None:
    common_flags.define_data(values)
    common_flags.define_out(values, "", "The run folder. The default is the first free runs/run-N.")
    for name, text in {
        "model": "A name from `fdkeras models`. The default is fusion.",
        "recipe": "default, or paper for the model's training as its paper describes it.",
        "split": "auto (each class's strongest), group, condition, recording, time or random.",
        "precision": "auto, float32, mixed_bfloat16 or mixed_float16.",
        "yamnet": "YAMNet's folder or TF-Hub handle, or off. The default is FDKERAS_YAMNET, else the hub's.",
    }.items():
        flags.DEFINE_string(name, None, text, values)
    for name, text in {
        "seed": "Seeds the split, the weights and the batches. The default is 0.",
        "window": "Samples in a window. The default is 2048, or one second for fusion and yamnet.",
        "epochs": "Replaces the recipe's epochs.",
        "batch_size": "Replaces the recipe's batch size.",
        "depth": "Blocks of a Transformer, or the YAMNet layer (1 to 14) whose features are used.",
        "unfreeze": "How many of the last YAMNet layers in use learn too.",
    }.items():
        flags.DEFINE_integer(name, None, text, flag_values=values)
    flags.DEFINE_bool(
        "healthy_only", False, "Train an anomaly detector on the healthy recordings alone.", values
    )
    flags.DEFINE_float(
        "false_alarm_rate", None, "For --healthy_only. The default is 0.01.", flag_values=values
    )
    flags.DEFINE_bool("masks", None, "Mask times and bands while YAMNet is fine-tuned (extra: tfio).", values)
    flags.DEFINE_float("dropout", None, "Replaces the model's dropout rate.", flag_values=values)
    flags.DEFINE_float(
        "resample_to_hz", None, "The rate to train at, in place of the lowest.", flag_values=values
    )


def run(values: flags.FlagValues, files: list[str]) -> int:
    console.import_tensorflow_quietly()
    out = values.out or next(
        path for n in itertools.count(1) if not (path := Path("runs", f"run-{n}")).exists()
    )
    settings = common_flags.given(values, *values)
    settings["out"] = out
    trained = fdkeras.train(**settings).run
    output.print_scores(trained.scores, trained.split, simulated=trained.simulated)
    _log.info("Saved the run in %s.", out)
    return 0
