"""`fdkeras models`."""

from absl import flags

from fdkeras.cli import common_flags, console, output


def define(values: flags.FlagValues) -> None:
    common_flags.define_format(values, "json")


def run(values: flags.FlagValues, files: list[str]) -> int:
    console.import_tensorflow_quietly()
    from fdkeras.models.cost import list_models

    rows = list_models()
    if values.format == "json":
        output.print_json(rows)
        return 0
    output.print_table(
        ["model", "parameters", "paper (M)", "FLOPs (M)", "paper (M)", "summary"],
        [
            [
                *(row["name"], f"{row['parameters']:,}", row["paper_parameters_m"]),
                *(f"{row['flops'] / 1e6:.3f}", row["paper_flops_m"], row["summary"]),
            ]
            for row in rows
        ],
    )
    print("\nTrainable parameters, and FLOPs for one window, with 10 classes and one channel.")
    return 0
