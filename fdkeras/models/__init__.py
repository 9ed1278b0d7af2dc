"""Models by name. Each takes raw windows of (batch, window, channels) and gives logits."""

from fdkeras.models.building import build
from fdkeras.models.presets import PRESETS
from fdkeras.models.yamnet import yamnet_backbone

__all__ = ["PRESETS", "build", "yamnet_backbone"]
