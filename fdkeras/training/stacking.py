"""Fits `fusion`: heads in closed form, weighed and calibrated out of fold, then refitted on everything."""

import logging
import time
from dataclasses import dataclass
from itertools import chain
from typing import cast

import keras
import numpy as np
from scipy import special

from fdkeras.datasets.folds import Folds, make_folds
from fdkeras.datasets.windows import Windows
from fdkeras.layers.novelty import LEAST_LIMIT_DB
from fdkeras.models import fusion, marks
from fdkeras.training import views
from fdkeras.training.calibration import calibrate, familiar_limit_db, reliability
from fdkeras.training.discriminant import discriminant
from fdkeras.training.fitting import Fit
from fdkeras.training.inference import Runner
from fdkeras.training.inheritance import Head
from fdkeras.training.plan import Plan
from fdkeras.training.recipes import Stacking
from fdkeras.training.templates import spectrum_templates

# Each head's shrinkage, and whether its features are scaled first. The envelope's share one unit.
_HEADS = {"yamnet": (5.0, True), "envelope": (10.0, False), "spectrum": (1.0, True)}
_PLAIN, _VARIED, _DROWNED = range(3)
_MOST_COMPARISONS = 200_000  # Of a window with a class, at one time.

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Parts:
    heads: dict[str, Head]
    templates: np.ndarray


class _Stack:
    """Every view's features, computed once. Methods take positions in `windows`, and views follow them."""

    def __init__(self, model: keras.Model, windows: Windows, labels: list[str], plan: Plan) -> None:
        recipe = cast(Stacking, plan.recipe).for_channels(model.inputs[0].shape[2])
        seed, branches = plan.seed, plan.options["branches"].split(",")
        self.windows, self.seed, self.branches = windows, seed, branches
        self.inherited: dict[str, Head] = {}
        if parent := plan.parent:
            parent.hand_to_fusion(model)
            self.inherited = {
                name: parent.head(f"{name}_head", labels) for name in branches if name in _HEADS
            }
        self.match, mix = model.get_layer(marks.MATCH), model.get_layer(fusion.MIX)
        self.prior = np.array([mix.clean, mix.noisy])
        outputs = {name: model.get_layer(f"{name}_features").output for name in branches if name in _HEADS}
        outputs["envelope"] = model.get_layer(marks.ENVELOPE_NOVELTY).input[0]
        runner = Runner(keras.Model(model.input, outputs | {"powers": model.get_layer(marks.POWERS).output}))
        rng, classes = np.random.default_rng(seed), windows.classes(labels)
        varied, drowned = (
            views.in_turn(classes, count, rng) for count in (recipe.varied_views, recipe.drowned_views)
        )
        self.features = runner.over(
            chain(
                runner.batches(windows),
                views.varied(windows[varied], runner, seed),
                views.drowned(windows[drowned], runner, seed),
            )
        )
        # Plain views go first, so each has its window's position.
        self.sources = np.r_[np.arange(len(windows)), varied, drowned]
        self.kinds = np.repeat([_PLAIN, _VARIED, _DROWNED], [len(windows), len(varied), len(drowned)])
        self.classes = classes[self.sources]

    def fit(self, among: np.ndarray) -> _Parts:
        rows = np.flatnonzero(np.isin(self.sources, among) & (self.kinds != _DROWNED))
        heads = {
            name: discriminant(
                self.features[name][rows], self.classes[rows], shrinkage=shrinkage, scaled=scaled
            )
            for name, (shrinkage, scaled) in _HEADS.items()
            if name in self.branches
        }
        # A parent's heads count as far as they hold on these windows.
        for name, (kernel, bias) in self.inherited.items():
            say = reliability(self.features[name][among] @ kernel + bias, self.classes[among])
            own_kernel, own_bias = heads[name]
            heads[name] = (own_kernel + say * kernel) / (1 + say), (own_bias + say * bias) / (1 + say)
        powers, owners = self.features["powers"][among], self.windows.owners[among]
        return _Parts(heads, spectrum_templates(powers, self.classes[among], owners))

    def terms(self, parts: _Parts, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What `BranchMix` sums under its first weights, of (rows, classes, 2, branches), and distances."""
        batches = np.array_split(rows, -(-len(rows) * len(parts.templates) // _MOST_COMPARISONS))
        compared = (self.match.compare(self.features["powers"][each], parts.templates) for each in batches)
        likelihood, distance_db, noisiness = map(np.concatenate, zip(*compared, strict=True))
        scores = {
            name: self.features[name][rows] @ kernel + bias for name, (kernel, bias) in parts.heads.items()
        }
        stacked = np.stack([scores.get(name, likelihood) for name in self.branches], axis=2)
        shares = np.hstack([1 - noisiness, noisiness])[:, None, :, None] * self.prior
        return stacked[:, :, None] * shares, distance_db

    def weigh(self, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The factors on the first weights, and the limits of the familiar, from folds of these windows."""
        found = []
        for fitted, held in make_folds(self.windows[among], seed=self.seed):
            rows = np.flatnonzero(np.isin(self.sources, among[held]))
            found.append((rows, *self.terms(self.fit(among[fitted]), rows)))
        if not found:
            return np.ones_like(self.prior), np.full(self.classes.max() + 1, LEAST_LIMIT_DB)
        rows, terms, distance_db = map(np.concatenate, zip(*found, strict=True))
        classes, windows = self.classes[rows], self.windows[self.sources[rows]]
        plain = self.kinds[rows] == _PLAIN
        factors = np.ones_like(self.prior)
        for at in np.flatnonzero(self.prior[0]):
            factors[0, at] = reliability(terms[plain, :, 0, at] / self.prior[0, at], classes[plain])
        factors *= calibrate(terms * factors, classes, windows)
        logits = np.tensordot(terms[plain], factors)
        return factors, familiar_limit_db(distance_db[plain], logits, classes[plain], windows[plain])


def fit_stacked(
    model: keras.Model, windows: Windows, labels: list[str], plan: Plan, folds: Folds | None
) -> Fit:
    """Sets `model`'s weights. With `folds`, the whole procedure is first run without each, to score it."""
    started = time.perf_counter()
    stack = _Stack(model, windows, labels, plan)
    cached = time.perf_counter()
    held_out = np.zeros((len(windows), len(labels)))
    for number, (fitted, held) in enumerate(folds or [], start=1):
        terms, _ = stack.terms(stack.fit(fitted), held)
        held_out[held] = special.softmax(np.tensordot(terms, stack.weigh(fitted)[0]), axis=1)
        _log.info("Scored fold %d.", number)

    everything = np.arange(len(windows))
    parts, (factors, limit_db) = stack.fit(everything), stack.weigh(everything)
    for name, weights in parts.heads.items():
        model.get_layer(f"{name}_head").set_weights(weights)
    stack.match.templates.assign(parts.templates)
    model.get_layer(fusion.MIX).shares.assign(stack.prior * factors)
    rpm = np.nan_to_num(windows.rpm(), nan=1)
    model.get_layer(marks.NOVELTY).set_weights([limit_db, np.array([rpm.min(), rpm.max()])])
    model.get_layer(marks.ENVELOPE_NOVELTY).adapt(
        stack.features["envelope"][everything], stack.classes[everything]
    )
    return Fit({}, cached - started, time.perf_counter() - cached, held_out if folds else None)
