"""`fdkeras evaluate`."""

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output


def define(values: flags.FlagValues) -> None:
    common_flags.define_run(values)
    common_flags.define_data(values)
    common_flags.define_format(values, "json")


def run(values: flags.FlagValues, files: list[str]) -> int:
    console.import_tensorflow_quietly()
    scores = fdkeras.load(values.run).evaluate(
        values.data, **common_flags.given(values, *common_flags.READING)
    )
    if values.format == "json":
        output.print_json(scores)
    else:
        output.print_scores(scores, scores["split"], simulated=scores["simulated"])
    return 0
