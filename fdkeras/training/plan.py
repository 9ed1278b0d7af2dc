"""Everything about a training run except its data, checked before any work starts."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from fdkeras.errors import FdkerasError, check_positive
from fdkeras.models.presets import Preset, find_preset, resolve_options
from fdkeras.models.yamnet_weights import load_weights
from fdkeras.training.precision import choose_policy
from fdkeras.training.recipes import Recipe, find_recipe

_FINE_TUNING_RATE = 3e-4  # Above this, pretrained layers lose what they knew.


@dataclass(frozen=True, kw_only=True)
class Plan:
    model: str
    options: dict[str, Any]
    recipe_name: str
    recipe: Recipe
    seed: int
    policy: str
    yamnet: str | os.PathLike[str] | None

    @property
    def preset(self) -> Preset:
        return find_preset(self.model)

    def describe(self) -> dict[str, Any]:
        """The plan as JSON data. YAMNet goes by its checksum, not by where it lay."""
        recipe = {name: value for name, value in asdict(self.recipe).items() if name != "options"}
        return {
            "model": self.model,
            "options": self.options,
            "recipe": {"name": self.recipe_name} | recipe,
            "seed": self.seed,
            "precision": self.policy,
            "yamnet": load_weights(self.yamnet).describe() if self.preset.uses_yamnet else None,
        }


def make_plan(
    model: str,
    *,
    recipe: str = "default",
    changes: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    precision: str = "auto",
    yamnet: str | os.PathLike[str] | None = None,
) -> Plan:
    """`changes` replaces fields of the named recipe, and `options` those of the model."""
    found = find_recipe(model, recipe)
    resolved = resolve_options(model, {**found.options, **(options or {})})
    if resolved.get("unfreeze"):
        found = replace(found, learning_rate=min(found.learning_rate, _FINE_TUNING_RATE))
    found = replace(found, **(changes or {}))
    check_positive(epochs=found.epochs, batch_size=found.batch_size, learning_rate=found.learning_rate)
    if not 0 <= seed < 2**31:
        raise FdkerasError(f"seed must be from 0 to {2**31 - 1}, but is {seed}.")
    policy = choose_policy(precision)
    return Plan(
        model=model,
        options=resolved,
        recipe_name=recipe,
        recipe=found,
        seed=seed,
        policy=policy,
        yamnet=yamnet,
    )
