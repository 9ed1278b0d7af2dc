"""`fdkeras train`."""

import logging
from pathlib import Path

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output
from fdkeras.folders import first_free

_log = logging.getLogger(__name__)


def define(values: flags.FlagValues) -> None:
    common_flags.define_data(values)
    common_flags.define_out(values, "", "The run folder. The default is the first free runs/run-N.")
    for name, text in {
        "model": "A name from `fdkeras models`. The default is fusion.",
        "recipe": "default, or paper for the model's training as its paper describes it.",
        "init_from": "A run to fine-tune on these recordings. It sets the model, the window and the rate.",
        "tensorboard": "A folder for TensorBoard's logs of each epoch (extra: tensorboard).",
    }.items():
        flags.DEFINE_string(name, None, text, values)
    for name, text in {
        "window": "Samples in a window. The default is 2048, or one second for fusion and yamnet.",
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
    flags.DEFINE_bool("multi_gpu", False, "Share each batch out over all of this machine's GPUs.", values)
    flags.DEFINE_bool("masks", None, "Mask times and bands while YAMNet is fine-tuned.", values)
    flags.DEFINE_float("dropout", None, "Replaces the model's dropout rate.", flag_values=values)
    common_flags.define_training(values)


def run(values: flags.FlagValues, files: list[str]) -> int:
    console.import_tensorflow_quietly()
    from fdkeras.diagnosis.run_folder import REPORT

    out = Path(values.out or first_free(Path("runs"), "run-{}"))
    settings = common_flags.given(values, *values)
    settings["out"] = out
    diagnoser = fdkeras.train(**settings)
    trained = diagnoser.run
    output.print_scores(trained.scores, trained.split, simulated=trained.simulated)
    _log.info("Saved the run in %s.", out)
    if diagnoser.page:
        _log.info("Saved its report as %s.", out / REPORT)
    return 0
