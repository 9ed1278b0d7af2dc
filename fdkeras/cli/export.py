"""`fdkeras export`."""

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output


def define(values: flags.FlagValues) -> None:
    common_flags.define_run(values)
    common_flags.define_out(values, None, "Where to write the export.")
    flags.DEFINE_enum("to", "saved_model", ["saved_model"], "The format.", values)


def run(values: flags.FlagValues, files: list[str]) -> int:
    console.import_tensorflow_quietly()
    diagnoser = fdkeras.load(values.run)
    fdkeras.export.to_saved_model(diagnoser, values.out, overwrite=values.overwrite)
    trained = diagnoser.run
    if trained.simulated:
        print(output.SIMULATED)
    shape = f"(batch, {trained.window}, {len(trained.channels)})"
    rpm = ", and the rpm of each" if trained.uses_rpm else ""
    print(
        console.printable(
            f"Wrote {values.out}. It takes raw windows of {shape} at {trained.sample_rate_hz:g} Hz{rpm}."
        )
    )
    return 0
