"""`fdkeras inspect`."""

from typing import Any

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output


def define(values: flags.FlagValues) -> None:
    common_flags.define_reading(values)
    common_flags.define_format(values, "json")
    common_flags.define_bearing(values)
    flags.DEFINE_string("plot", None, "A PNG, SVG or PDF file for the marked envelope spectrum.", values)
    flags.DEFINE_bool("overwrite", False, "Replace an earlier plot.", values)


def run(values: flags.FlagValues, files: list[str]) -> int:
    if len(files) != 1:
        raise flags.Error("`fdkeras inspect` takes one file")
    report = fdkeras.inspect(files[0], **common_flags.given(values, *set(values) - {"format"}))
    if values.format == "json":
        output.print_json(report)
        return 0
    rate = report["sample_rate_hz"]
    timing = f" at {rate:g} Hz ({report['duration_s']:.3g} s)" if rate else ", and no sample rate"
    start = f", from {report['start_time']}" if report["start_time"] else ""
    print(console.printable(f"{report['path']}: {report['samples']} samples{timing}{start}\n"))
    numbers = ("mean", "rms", "crest_factor", "kurtosis")
    output.print_table(
        ["channel", "units", "samples", *numbers, "note"],
        [
            [
                name,
                each["units"],
                each["samples"],
                *(f"{each[n]:.4g}" if n in each else "" for n in numbers),
                _note(each),
            ]
            for name, each in report["statistics"].items()
        ],
    )
    if "finding" in report:
        print(console.printable(f"\nFinding: {report['finding']} (channel {report['finding_channel']})\n"))
        output.print_table(
            ["fault", "expected Hz", "found Hz", "evidence dB", "harmonics dB", "sidebands dB", "band"],
            [_evidence_row(fault, each) for fault, each in report["evidence"].items()],
        )
    return 0


def _note(statistics: dict[str, Any]) -> str:
    return statistics["problem"] or "clipped" * statistics["clipped"]


def _evidence_row(fault: str, evidence: dict[str, Any]) -> list[str]:
    numbers = evidence["expected_hz"], evidence["harmonics"][0][0], evidence["evidence_db"]
    levels = (" ".join(f"{db:.0f}" for _, db in evidence[lines]) for lines in ("harmonics", "sidebands"))
    return [fault, *(f"{number:.1f}" for number in numbers), *levels, evidence["view"]]
