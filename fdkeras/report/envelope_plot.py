"""The envelope spectrum, marked at a bearing's fault frequencies."""

from collections.abc import Mapping
from pathlib import Path

from fdkeras.errors import check_choice
from fdkeras.folders import whole_file
from fdkeras.physics.evidence import FaultEvidence
from fdkeras.report.panels import panels
from fdkeras.report.signal_charts import FAULT_COLOURS


def plot_evidence(evidence: Mapping[str, FaultEvidence], title: str, out: Path, *, overwrite: bool) -> None:
    """A row for each fault, in the band where it shows best. Dots are harmonics, crosses sidebands."""
    check_choice("type of plot", out.suffix.lower(), (".png", ".svg", ".pdf"))
    with (
        whole_file(out, overwrite=overwrite, flag="--plot") as path,
        panels(path, title, "", rows=len(evidence), columns=1, inches=(11, 1.8)) as axes,
    ):
        top_db = max(each.view.level_db.max() for each in evidence.values()) + 3
        for (axis,), (fault, each) in zip(axes, evidence.items(), strict=True):
            axis.plot(each.view.frequencies_hz, each.view.level_db, color="0.35", linewidth=0.6)
            for lines, marker in [(each.harmonics, "o"), (each.sidebands, "x")]:
                axis.plot(
                    [hz for hz, _ in lines], [db for _, db in lines], marker, color=FAULT_COLOURS[fault]
                )
            for hz, _ in each.harmonics:
                axis.axvline(hz, color=FAULT_COLOURS[fault], alpha=0.25, zorder=0)
            name = f"{fault} at {each.expected_hz:.1f} Hz: {each.evidence_db:.1f} dB ({each.view.band})"
            axis.set_title(name, loc="left")
            axis.set(ylabel="dB", xlim=(0, 4.6 * each.expected_hz), ylim=(-5, top_db))
        axis.set_xlabel("envelope frequency (Hz)")
