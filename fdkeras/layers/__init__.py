"""Serialisable Keras 3 layers, for fdkeras's models and for yours. Signals are (batch, time, channels)."""

from fdkeras.layers.anomaly import Alarm, AnomalyScore, Greatest, Level, LineScore, ShaftLines, SpectralShape
from fdkeras.layers.attention import LearnedPositions, SelfAttention
from fdkeras.layers.blocks import FeedForward, LiteFormerBlock, MixerBlock
from fdkeras.layers.conformer import ConformerBlock, GatedConvolution
from fdkeras.layers.convolution import DepthwiseTimeConv, TimeConv
from fdkeras.layers.joining import Beside, BranchMix
from fdkeras.layers.log_mel import LogMelPatches
from fdkeras.layers.matching import SpectrumMatch
from fdkeras.layers.norms import BatchNorm, FeatureScaling, LayerNorm
from fdkeras.layers.novelty import EnvelopeNovelty, Novelty
from fdkeras.layers.pooling import MapPooling, SequencePooling
from fdkeras.layers.repeat import RepeatTo
from fdkeras.layers.resample import Resample
from fdkeras.layers.spectra import BandPowers, EnvelopeSpectrum, Spectrum
from fdkeras.layers.standardize import Standardize
from fdkeras.layers.yamnet import YamnetConv

__all__ = [
    "Alarm",
    "AnomalyScore",
    "BandPowers",
    "BatchNorm",
    "Beside",
    "BranchMix",
    "ConformerBlock",
    "DepthwiseTimeConv",
    "EnvelopeNovelty",
    "EnvelopeSpectrum",
    "FeatureScaling",
    "FeedForward",
    "GatedConvolution",
    "Greatest",
    "LayerNorm",
    "LearnedPositions",
    "Level",
    "LineScore",
    "LiteFormerBlock",
    "LogMelPatches",
    "MapPooling",
    "MixerBlock",
    "Novelty",
    "RepeatTo",
    "Resample",
    "SelfAttention",
    "SequencePooling",
    "ShaftLines",
    "SpectralShape",
    "Spectrum",
    "SpectrumMatch",
    "Standardize",
    "TimeConv",
    "YamnetConv",
]
