"""Serialisable Keras 3 layers, for fdkeras's models and for yours. Signals are (batch, time, channels)."""

from fdkeras.layers.attention import LearnedPositions, SelfAttention
from fdkeras.layers.blocks import FeedForward, LiteFormerBlock, MixerBlock
from fdkeras.layers.conformer import ConformerBlock, GatedConvolution
from fdkeras.layers.convolution import DepthwiseTimeConv, TimeConv
from fdkeras.layers.log_mel import LogMelPatches
from fdkeras.layers.norms import BatchNorm, FeatureScaling, LayerNorm
from fdkeras.layers.pooling import MapPooling, SequencePooling
from fdkeras.layers.resample import Resample
from fdkeras.layers.standardize import Standardize
from fdkeras.layers.yamnet import YamnetConv

__all__ = [
    "BatchNorm",
    "ConformerBlock",
    "DepthwiseTimeConv",
    "FeatureScaling",
    "FeedForward",
    "GatedConvolution",
    "LayerNorm",
    "LearnedPositions",
    "LiteFormerBlock",
    "LogMelPatches",
    "MapPooling",
    "MixerBlock",
    "Resample",
    "SelfAttention",
    "SequencePooling",
    "Standardize",
    "TimeConv",
    "YamnetConv",
]
