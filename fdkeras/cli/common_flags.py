"""Flags that several commands, and the experiments, share."""

from typing import Any

from absl import flags

GAPS = ("sample_rate_hz", "rpm", "channel")
READING = ("data_dir", *GAPS)


def define_data(values: flags.FlagValues, *, required: bool = True, default: str | None = None) -> None:
    flags.DEFINE_string(
        "data",
        default,
        "A manifest, a folder with a subfolder for each label, demo (simulated), cwru[:A|B|C], paderborn, "
        "seu[:planetary|parallel], or bearing-datasets:NAME[:COLUMN].",
        values,
        required=required and default is None,
    )
    flags.DEFINE_string("data_dir", None, "Your own copy of a public set, in place of a download.", values)
    define_reading(values)


def define_reading(values: flags.FlagValues) -> None:
    flags.DEFINE_float(
        "sample_rate_hz", None, "The rate of recordings that don't state one.", flag_values=values
    )
    flags.DEFINE_float("rpm", None, "The shaft speed of recordings that don't state one.", flag_values=values)
    flags.DEFINE_string("channel", None, "Channels by name or number (from 0), with commas, or all.", values)


def define_run(values: flags.FlagValues) -> None:
    flags.DEFINE_string("run", None, "The folder that `fdkeras train` wrote.", values, required=True)


def define_out(values: flags.FlagValues, default: str | None, what: str) -> None:
    flags.DEFINE_string("out", default, what, values, required=default is None)
    flags.DEFINE_bool("overwrite", False, "Replace an earlier output at --out.", values)


def define_report(values: flags.FlagValues, what: str) -> None:
    flags.DEFINE_string("report", None, what, values)
    flags.DEFINE_bool("overwrite", False, "Replace an earlier page at --report.", values)


def define_bearing(values: flags.FlagValues) -> None:
    for name, text in {
        "bearing": "6205, 6203, or a geometry: "
        "elements=N,element_diameter_mm=D,pitch_diameter_mm=P[,contact_angle_deg=A].",
        "fault_orders": "Any of bpfo, bpfi, bsf and ftf, as multiples of shaft speed: bpfo=3.245,bpfi=4.755.",
    }.items():
        flags.DEFINE_string(name, None, text, values)


def define_training(values: flags.FlagValues) -> None:
    """What `train` and `compare` share."""
    for name, text in {
        "split": "auto (each class's strongest), group, condition, recording, time, or the papers' random "
        "and (to train a network) halves.",
        "precision": "auto, float32, mixed_bfloat16 or mixed_float16.",
        "yamnet": "YAMNet's folder or TF-Hub handle, or off. The default is FDKERAS_YAMNET, else the hub's.",
    }.items():
        flags.DEFINE_string(name, None, text, values)
    for name, text in {
        "seed": "Seeds the split, the weights and the batches. The default is 0.",
        "epochs": "Replaces the recipe's epochs.",
    }.items():
        flags.DEFINE_integer(name, None, text, flag_values=values)
    flags.DEFINE_float(
        "resample_to_hz", None, "The rate to train at, in place of the lowest.", flag_values=values
    )


def define_format(values: flags.FlagValues, *others: str) -> None:
    flags.DEFINE_enum("format", "table", ["table", *others], "How results are written.", values)


def given(values: flags.FlagValues, *names: str) -> dict[str, Any]:
    """Those of the named flags that have a value."""
    return {name: values[name].value for name in names if values[name].value is not None}
