"""LiteFormer trained with noise on JAX, under other readings of what its paper leaves open."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from absl import flags

import fdkeras
from experiments import common, jax_stacks, liteformer_paper
from experiments.common import FLAGS
from fdkeras.datasets import protocols
from fdkeras.datasets.splits import Split
from fdkeras.datasets.windows import Segment
from fdkeras.errors import FdkerasError, check_choice
from fdkeras.sweeps.trials import Trial

if TYPE_CHECKING:
    import keras

CHANGES = {
    "ours": "none, but the test is scored after every epoch",
    "fresh_noise": "the training noise is drawn again in each epoch",
    "record_noise": "noise is added to each record, by its power, before windows are cut",
    "random_split": "a record's overlapping windows go to the two sides at random",
    "unscaled": "windows are not standardised",
    "layer_norm": "a layer norm follows the patches, in place of the batch norm",
    "no_norm": "no norm follows the patches",
}


@dataclass(frozen=True, kw_only=True)
class Variant(jax_stacks.Stack):
    changes: tuple[str, ...]

    def __str__(self) -> str:
        return f"{'+'.join(self.changes)}: {super().__str__()}"

    def model(self, trial: Trial) -> "keras.Model":
        import keras

        model = super().model(trial)
        _, scaling, _, patch_norm, *_ = model.layers
        swaps = {
            "unscaled": (scaling, keras.layers.Identity),
            "layer_norm": (patch_norm, fdkeras.layers.LayerNorm),
            "no_norm": (patch_norm, keras.layers.Identity),
        }
        new = {old.name: kind() for change, (old, kind) in swaps.items() if change in self.changes}
        return keras.models.clone_model(model, clone_function=lambda layer: new.get(layer.name, layer))

    def sides(self, trial: Trial, window: int) -> Split:
        rng, recordings = np.random.default_rng(trial.seed), trial.data.load().recordings
        noise: dict[str, Any] = {"snr_db": trial.train_snr_db, "rng": rng}
        if "record_noise" in self.changes:
            recordings = [
                replace(each, samples=protocols.add_noise(each.samples[None], **noise)[0])
                for each in recordings
            ]
        split = protocols.halves(recordings, window=window, windows=trial.half_windows)
        if "random_split" in self.changes:
            split = _dealt_at_random(split, window, rng)
        if "record_noise" in self.changes:
            return split
        train, test = (
            protocols.with_noise(side, window=window, **noise) for side in (split.train, split.test)
        )
        return Split(train=split.train if "fresh_noise" in self.changes else train, test=test)

    def windows_by_epoch(self, windows: np.ndarray) -> Iterable[Any]:
        if "fresh_noise" not in self.changes:
            return super().windows_by_epoch(windows)
        noises: list[dict[str, Any]] = [
            {"snr_db": trial.train_snr_db, "rng": np.random.default_rng([trial.seed, 2])}
            for trial in self.trials
        ]
        return (
            np.stack(
                [protocols.add_noise(each, **noise) for each, noise in zip(windows, noises, strict=True)]
            )
            for _ in itertools.count()
        )


def _dealt_at_random(halves: Split, window: int, rng: np.random.Generator) -> Split:
    train: list[Segment] = []
    test: list[Segment] = []
    for first, second in zip(halves.train, halves.test, strict=True):
        clips = first.clips(window) + second.clips(window)
        order = rng.permutation(len(clips))
        train += [clips[at] for at in order[::2]]
        test += [clips[at] for at in order[1::2]]
    return Split(train=train, test=test)


def _parse(item: str) -> tuple[str, float]:
    variant, _, snr_db = item.partition("@")
    for change in (changes := variant.split("+")):
        check_choice("change", change, CHANGES)
    for pair in ({"fresh_noise", "record_noise"}, {"layer_norm", "no_norm"}):
        if pair <= set(changes):
            raise FdkerasError(f"{' and '.join(sorted(pair))} exclude each other. Leave one out of {item}.")
    try:
        return variant, float(snr_db or -6)
    except ValueError as error:
        raise FdkerasError(f"{item} should end in an SNR in dB.") from error


def _stack(described: dict[str, Any], trials: tuple[Trial, ...]) -> Variant:
    changes = tuple(described["variant"].split("+"))
    return Variant(trials=trials, changes=changes, watch_test="ours" in changes)


def experiment() -> bool:
    variants, data = list(map(_parse, FLAGS.variants)), common.pin(FLAGS.data)
    runs = [
        (
            {"variant": variant, "snr_db": snr_db, "seed": seed},
            liteformer_paper.trial(data, "liteformer", seed, train_snr_db=snr_db),
        )
        for variant, snr_db in variants
        for seed in range(FLAGS.seeds)
    ]
    finished, complete = jax_stacks.sweep(runs, _stack)
    scores = pd.DataFrame(
        {name: run[name] for name in ("variant", "snr_db", "seed", "precision", "device")}
        | {
            "accuracy": run["test"]["accuracy"],
            "best_epoch_on_test": max(run["history"].get("test_accuracy", [np.nan])),
            "training_loss": run["history"]["loss"][-1],
            "simulated": bool(common.data_note(data)),
        }
        for run in finished
    )
    scores.to_csv(common.results_folder() / "liteformer_jax_variants.csv", index=False, float_format="%.5g")
    groups = scores.groupby(["snr_db", "variant"], sort=False)
    table = groups[["accuracy", "best_epoch_on_test"]].agg(common.mean_and_spread)
    table = table.assign(training_loss=groups.training_loss.mean().round(3), seeds=groups.size())
    note = f"{common.data_note(data)} {jax_stacks.trained_by(finished)}".strip()
    common.print_table("LiteFormer trained and tested with noise, by SNR in dB and variant", table, note)
    return complete


if __name__ == "__main__":
    liteformer_paper.define_protocol_flags()
    jax_stacks.define_flags()
    flags.DEFINE_list(
        "variants",
        [*CHANGES, "random_split+record_noise"],
        "Each is changes joined by +, with @SNR for another than -6 dB. "
        + "; ".join(f"{name}: {meaning}" for name, meaning in CHANGES.items()),
    )
    common.start(experiment, jax_stacks.load_jax)
