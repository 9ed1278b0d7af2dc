"""How each family of models is trained: our way, and its paper's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

from fdkeras.errors import check_choice
from fdkeras.models.presets import find_preset

_SHORTEST_CROP_S = 0.04


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Settings for Adam. The last epoch's weights are kept, so no held-out data chooses anything.

    Attributes:
        steps_per_epoch: With it, windows are drawn at random offsets, equally often from each class.
            Without it, an epoch is one pass over fixed windows.
        cropped: Whether it learns from parts of windows, which a model of any length can. For the same
            work it then takes more steps and sees more places.
        schedule: "one_cycle" warms up and then follows a cosine; "cosine_by_epoch" is PyTorch's annealing.
        class_weights: Whether the loss makes up for unequal counts of windows.
        options: The model's options that belong to this recipe.
    """

    epochs: int
    learning_rate: float
    batch_size: int = 32
    steps_per_epoch: int | None = None
    cropped: bool = False
    schedule: Literal["constant", "cosine_by_epoch", "one_cycle"] = "one_cycle"
    label_smoothing: float = 0.0
    class_weights: bool = False
    augment: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)

    def training_window(self, window: int, sample_rate_hz: float) -> int:
        """A crop is a quarter of the window, but long enough to hold a bearing's impacts."""
        crop = max(window // 4, 64 * math.ceil(_SHORTEST_CROP_S * sample_rate_hz / 64))
        return min(window, crop) if self.cropped else window


@dataclass(frozen=True, kw_only=True)
class Stacking:
    """How many windows `fusion` reads as they are, varied, and drowned in noise."""

    most_windows: int = 1500
    varied_views: int = 1000
    drowned_views: int = 300

    def for_channels(self, channels: int) -> Stacking:
        """Past four channels there are fewer of each, so that their features take no more memory."""
        return Stacking(**{name: count * 4 // max(channels, 4) for name, count in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class Detection:
    """The share of healthy windows that may raise the alarm, and how many are read."""

    false_alarm_rate: float = 0.01
    most_windows: int = 2000


AnyRecipe = Recipe | Stacking | Detection

_FROM_SCRATCH = Recipe(
    epochs=10,
    steps_per_epoch=75,
    batch_size=16,
    learning_rate=3e-3,
    label_smoothing=0.05,
    class_weights=True,
    augment=True,
)
_LITEFORMER_PAPER = Recipe(epochs=30, learning_rate=1e-3, schedule="cosine_by_epoch")

RECIPES: dict[str, dict[str, AnyRecipe]] = {
    "fusion": {"default": Stacking()},
    "detector": {"default": Detection()},
    "liteformer": {
        "default": replace(_FROM_SCRATCH, steps_per_epoch=100, learning_rate=5e-3, cropped=True),
        "paper": _LITEFORMER_PAPER,
    },
    "transformer": {"default": _FROM_SCRATCH, "paper": _LITEFORMER_PAPER},
    "cnn": {"default": _FROM_SCRATCH, "paper": replace(_LITEFORMER_PAPER, learning_rate=1e-2)},
    "mscnn": {
        "default": replace(_FROM_SCRATCH, learning_rate=1e-3),
        "paper": replace(_LITEFORMER_PAPER, epochs=50),
    },
    "yamnet": {
        "default": Recipe(
            epochs=10, steps_per_epoch=40, batch_size=64, learning_rate=3e-3, class_weights=True, augment=True
        ),
        "paper": Recipe(
            epochs=40,
            batch_size=64,
            learning_rate=3e-4,
            schedule="constant",
            options={"depth": 14, "dropout": 0.0, "paper_scaling": True},
        ),
    },
}


def paper_recipe(model: str) -> Recipe:
    return cast(Recipe, find_recipe(model, "paper"))


def find_recipe(model: str, recipe: str) -> AnyRecipe:
    recipes = RECIPES[find_preset(model).recipes]
    check_choice(f"recipe for {model}", recipe, recipes)
    return recipes[recipe]
