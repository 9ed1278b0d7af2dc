"""Everything about a training run except its data, checked before any work starts."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fdkeras.errors import FdkerasError, check_positive, import_extra
from fdkeras.models.presets import Preset, find_preset, resolve_options, uses_yamnet
from fdkeras.models.yamnet_weights import load_weights
from fdkeras.training import devices
from fdkeras.training.inheritance import Parent
from fdkeras.training.precision import choose_policy
from fdkeras.training.recipes import AnyRecipe, Recipe, find_recipe

_FINE_TUNING_RATE = 3e-4  # Above this, pretrained layers lose what they knew.
_SHARE_OF_RATE_FROM_PARENT = 0.2


@dataclass(frozen=True, kw_only=True)
class Plan:
    model: str
    options: dict[str, Any]
    recipe_name: str
    recipe: AnyRecipe
    seed: int
    policy: str
    yamnet: str | os.PathLike[str] | None
    parent: Parent | None = None
    multi_gpu: bool = False
    tensorboard: Path | None = None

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
            "yamnet": self._describe_yamnet(),
        }

    def _describe_yamnet(self) -> dict[str, Any] | None:
        if self.parent:
            return self.parent.yamnet
        return load_weights(self.yamnet).describe() if uses_yamnet(self.model, self.options) else None


def make_plan(
    model: str,
    *,
    recipe: str = "default",
    changes: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    precision: str = "auto",
    yamnet: str | os.PathLike[str] | None = None,
    parent: Parent | None = None,
    multi_gpu: bool = False,
    tensorboard: str | os.PathLike[str] | None = None,
) -> Plan:
    """`changes` replaces fields of the named recipe, and `options` those of the model."""
    found = find_recipe(model, recipe)
    resolved = resolve_options(model, {**getattr(found, "options", {}), **(options or {})}, yamnet)
    if isinstance(found, Recipe) and resolved.get("unfreeze"):
        found = replace(found, learning_rate=min(found.learning_rate, _FINE_TUNING_RATE))
    elif isinstance(found, Recipe) and parent:
        found = replace(found, learning_rate=found.learning_rate * _SHARE_OF_RATE_FROM_PARENT)
    if (multi_gpu or tensorboard) and not isinstance(found, Recipe):
        flag = "--multi_gpu" if multi_gpu else "--tensorboard"
        raise FdkerasError(f"{model} is fitted in closed form, so {flag} means nothing to it. Leave it out.")
    if multi_gpu:
        devices.gpus()
    if tensorboard:
        import_extra("tensorboard", "tensorboard")
    for name, value in (changes or {}).items():
        if not hasattr(found, name):
            where = "goes with --healthy_only" if name == "false_alarm_rate" else f"means nothing to {model}"
            raise FdkerasError(f"{name} {where}. Leave it out.")
        if not isinstance(value, bool | str):
            check_positive(**{name: value})
    found = replace(found, **(changes or {}))
    if getattr(found, "false_alarm_rate", 0) > 0.5:
        raise FdkerasError("false_alarm_rate is a share of at most 0.5, such as 0.01 for 1%.")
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
        parent=parent,
        multi_gpu=multi_gpu,
        tensorboard=Path(tensorboard).expanduser() if tensorboard else None,
    )
