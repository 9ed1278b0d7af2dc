"""Every model's name, builder, options, recipe and published size."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fdkeras.errors import FdkerasError, check_choice
from fdkeras.layers.base import Tensor
from fdkeras.models import cnns, detector, fusion, transformers, yamnet
from fdkeras.models.yamnet_weights import resolve_handle


@dataclass(frozen=True, kw_only=True)
class Preset:
    """`builder` maps a signal to what the dense head reads, and `options` are those that users may change.
    A `whole` model's builder also takes the rpm, and gives logits. One `by_second` needs the sample rate.

    `recipes` is a key of `fdkeras.training.recipes.RECIPES`. The sizes are for 10 classes, one channel
    and the default window: `parameters` is our count of trainable ones, and `paper_size` is the
    paper's parameters and FLOPs, in millions.
    """

    builder: Callable[..., Tensor]
    summary: str
    parameters: int
    paper_size: tuple[float, float] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    recipes: str = "transformer"
    shortest_window: int = 64
    by_second: bool = False
    whole: bool = False

    def window(
        self, sample_rate_hz: float | None, chosen: int | None = None, lengths: Sequence[int] = ()
    ) -> int:
        """The window in samples: `chosen` if the model can take it, else 2,048 or a second.

        If most of the recordings' `lengths` fall short of that, a `whole` model takes the shortest of them.
        """
        usual = 2048
        if self.by_second:
            if sample_rate_hz is None:
                raise FdkerasError("This model needs the signal's rate. Pass sample_rate_hz.")
            usual = max(round(sample_rate_hz), self.shortest_window)
        if chosen is not None and chosen < self.shortest_window:
            raise FdkerasError(
                f"This model needs a window of at least {self.shortest_window} samples, not {chosen}."
            )
        if self.whole and 2 * sum(length < usual for length in lengths) > len(lengths):
            usual = max(min(lengths), self.shortest_window)
        return chosen or usual

    def lowest_rate_hz(self, trained_at_hz: float) -> float:
        """The lowest sample rate that still has all of the band that the model reads."""
        return min(trained_at_hz, 16_000) if self.builder is yamnet.yamnet else trained_at_hz


_SEVEN = {"depth": 7, "dropout": 0.2}
_FIVE = {"depth": 5, "dropout": 0.2}

PRESETS = {
    "liteformer": Preset(
        builder=transformers.liteformer,
        summary="Transformer that mixes tokens by depthwise convolution",
        options=_SEVEN,
        recipes="liteformer",
        parameters=242_059,
        paper_size=(0.242, 62.03),
    ),
    "convformer_k3": Preset(
        builder=partial(transformers.convformer, kernel_size=3, dilation=1),
        summary="Full convolution of 3 as the mixer",
        options=_SEVEN,
        parameters=320_907,
        paper_size=(0.321, 82.216),
    ),
    "convformer_k16": Preset(
        builder=partial(transformers.convformer, kernel_size=16, dilation=1),
        summary="Full convolution of 16 as the mixer",
        options=_SEVEN,
        parameters=693_643,
        paper_size=(0.694, 177.636),
    ),
    "convformer_dilated": Preset(
        builder=partial(transformers.convformer, kernel_size=3, dilation=2),
        summary="Dilated convolution of 3 as the mixer",
        options=_FIVE,
        parameters=229_643,
        paper_size=(0.230, 58.819),
    ),
    "global_transformer": Preset(
        builder=partial(transformers.transformer, positions=True),
        summary="Attention over all tokens",
        options=_SEVEN,
        parameters=366_411,
        paper_size=(0.366, 149.046),
    ),
    "local_transformer": Preset(
        builder=partial(transformers.transformer, span=16, relative_reach=64),
        summary="Attention within runs of 16 tokens",
        options=_FIVE,
        parameters=260_763,
        paper_size=(0.261, 67.994),
    ),
    "vit": Preset(
        builder=partial(transformers.transformer, patch=64, stride=64, patch_norm=False, positions=True),
        summary="Attention over patches of 64 samples",
        options=_SEVEN,
        parameters=355_531,
        paper_size=(0.356, 12.217),
    ),
    "cct": Preset(
        builder=partial(transformers.transformer, patch=64),
        summary="Attention over overlapping patches",
        options=_SEVEN,
        parameters=353_611,
        paper_size=(0.354, 143.551),
    ),
    "conformer": Preset(
        builder=transformers.conformer,
        summary="Attention and convolution in turn",
        options=_SEVEN,
        parameters=790_075,
        paper_size=(0.790, 286.938),
    ),
    "wdcnn": Preset(
        builder=cnns.wdcnn,
        summary="Small CNN with a wide first kernel",
        recipes="cnn",
        shortest_window=1024,
        parameters=54_510,
        paper_size=(0.055, 0.755),
    ),
    "mscnn": Preset(
        builder=cnns.mscnn,
        summary="CNN at three time scales",
        recipes="mscnn",
        shortest_window=1155,
        parameters=21_546_138,
        paper_size=(21.546, 113.709),
    ),
    "resnet18": Preset(
        builder=cnns.resnet18,
        summary="Residual CNN",
        recipes="cnn",
        shortest_window=128,
        parameters=3_856_778,
        paper_size=(3.857, 89.132),
    ),
    "yamnet": Preset(
        builder=yamnet.yamnet,
        summary="Dense head on the frozen audio network YAMNet",
        options={"depth": 4, "unfreeze": 0, "dropout": 0.2, "masks": False, "paper_scaling": False},
        recipes="yamnet",
        shortest_window=256,
        by_second=True,
        parameters=20_490,
    ),
    "fusion": Preset(
        builder=fusion.fusion,
        summary="YAMNet's early maps, the envelope spectrum and the spectrum (the default)",
        options={"branches": ",".join(fusion.BRANCHES)},
        recipes="fusion",
        shortest_window=256,
        by_second=True,
        whole=True,
        parameters=45_240,
    ),
}
# What --healthy_only trains. It has no classes to learn, so it is not among the models to choose from.
DETECTOR = "detector"
_DETECTOR = Preset(
    builder=detector.detector,
    summary="Distance from the healthy recordings",
    recipes="detector",
    shortest_window=256,
    by_second=True,
    whole=True,
    parameters=0,
)


def find_preset(name: str) -> Preset:
    if name == DETECTOR:
        return _DETECTOR
    check_choice("model", name, PRESETS)
    return PRESETS[name]


def uses_yamnet(name: str, options: Mapping[str, Any]) -> bool:
    return name == "yamnet" or "yamnet" in options.get("branches", "")


def takes_rpm(name: str, options: Mapping[str, Any]) -> bool:
    return name == DETECTOR or "envelope" in options.get("branches", "")


def resolve_options(
    name: str, chosen: Mapping[str, Any], handle: str | os.PathLike[str] | None = None
) -> dict[str, Any]:
    """The model's options, with the `chosen` ones checked and in place. `handle` may turn YAMNet off."""
    options = dict(find_preset(name).options)
    if unknown := [option for option in chosen if option not in options]:
        raise FdkerasError(f"{name} has no option {unknown[0]}. It has: {', '.join(options) or 'none'}.")
    options |= chosen
    if "branches" in options:
        off = ["yamnet"] if resolve_handle(handle) == "off" else []
        options["branches"] = fusion.check_branches(
            [b for b in options["branches"].split(",") if b not in off]
        )
    if options.get("depth", 1) < 1 or not 0 <= options.get("dropout", 0) < 1:
        raise FdkerasError("depth must be 1 or more, and dropout from 0 up to, but not including, 1.")
    return options
