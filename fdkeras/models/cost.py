"""Counts a built model's parameters and FLOPs."""

from math import prod
from typing import Any

import keras

from fdkeras import layers
from fdkeras.layers.base import Shape
from fdkeras.models.building import build
from fdkeras.models.presets import PRESETS

_PER_NORMED_ELEMENT = 5


def list_models() -> list[dict[str, Any]]:
    """Every preset's size, counted from the model built for 10 classes, beside its paper's."""
    rows = []
    for name, preset in PRESETS.items():
        model = build(name, num_classes=10, sample_rate_hz=16_000, pretrained=False)
        counted = {"parameters": trainable_parameters(model), "flops": flops(model)}
        published = dict(
            zip(("paper_parameters_m", "paper_flops_m"), preset.paper_size or (None, None), strict=True)
        )
        rows.append({"name": name, "summary": preset.summary} | counted | published)
    return rows


def trainable_parameters(model: keras.Model) -> int:
    return sum(prod(weight.shape) for weight in model.trainable_weights)


def flops(model: keras.Model) -> int:
    """FLOPs for one window, as the LiteFormer paper counts them.

    That is the multiply-accumulates of convolutions, dense layers and attention products, and 5 for
    each element that passes a norm. Front ends and the spectrum match are not counted.
    """
    uncounted = layers.SpectrumMatch | layers.BranchMix | layers.Novelty | layers.EnvelopeNovelty
    counted = [layer for layer in model.layers if layer.weights and not isinstance(layer, uncounted)]
    return sum(_flops(layer, layer.input.shape) for layer in counted)


def _flops(layer: keras.Layer, shape: Shape) -> int:
    elements = prod(shape[1:])
    match layer:
        case layers.MixerBlock() | layers.ConformerBlock():
            return sum(_flops(part, shape) for part in layer.parts())
        case layers.BatchNorm() | layers.LayerNorm():
            return _PER_NORMED_ELEMENT * elements
        case layers.TimeConv() | layers.DepthwiseTimeConv() | layers.YamnetConv() | keras.layers.Dense():
            return prod(layer.compute_output_shape(shape)[1:-1]) * prod(layer.kernel.shape)
        case layers.FeedForward():
            return _flops(layer.norm, shape) + 2 * shape[1] * prod(layer.up_kernel.shape)
        case layers.GatedConvolution():
            inner = (*shape[:-1], 2 * shape[-1])
            projections = shape[1] * (prod(layer.in_kernels.shape) + prod(layer.out_kernel.shape))
            return (
                projections
                + _flops(layer.norm, shape)
                + _flops(layer.depthwise, inner)
                + _flops(layer.batch_norm, inner)
            )
        case layers.SelfAttention():
            products = 3 if layer.relative_reach else 2
            return elements * (4 * shape[-1] + products * min(layer.span or shape[1], shape[1]))
        case layers.SequencePooling():
            return 2 * elements
        case layers.LearnedPositions() | layers.FeatureScaling():
            return 0
    raise TypeError(f"There is no rule to count the FLOPs of {type(layer).__name__}.")
