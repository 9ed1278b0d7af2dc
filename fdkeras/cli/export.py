"""`fdkeras export`."""

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output


def define(values: flags.FlagValues) -> None:
    common_flags.define_run(values)
    common_flags.define_out(values, None, "A folder for saved_model, else a .tflite or .onnx file.")
    flags.DEFINE_enum("to", "saved_model", ["saved_model", "litert", "onnx"], "The format.", values)
    flags.DEFINE_bool("int8", False, "Give LiteRT int8 weights. Pass --data to see what they change.", values)
    common_flags.define_data(values, required=False)


def run(values: flags.FlagValues, files: list[str]) -> int:
    console.import_tensorflow_quietly()
    diagnoser = fdkeras.load(values.run)
    settings = common_flags.given(values, "to", "int8", "overwrite", "data", *common_flags.READING)
    with console.libraries_muted():  # The converters and runtimes have no switch for their chatter.
        export, trained = fdkeras.export.write(diagnoser, values.out, **settings), diagnoser.run
    if trained.simulated:
        print(output.SIMULATED)
    shape = f"(batch, {trained.window}, {len(trained.channels)})"
    rpm = ", and the rpm of each" if trained.uses_rpm else ""
    print(console.printable(f"Wrote {values.out} ({export.size_bytes / 1000:,.0f} kB)."))
    print(f"It takes raw windows of {shape} at {trained.sample_rate_hz:g} Hz{rpm}.")
    print(
        f"Reloaded, it gave the run's label for {export.same_label:.1%} of {export.windows} "
        f"{'made-up ' * export.made_up}windows. The largest gap in probability was "
        f"{export.largest_gap:.2g}."
    )
    return 0
