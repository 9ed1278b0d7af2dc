"""LiteFormer and its Transformer baselines: one skeleton, around different blocks.

Sun, Yan, Jin, Xu, Yang and Chen, "LiteFormer: a lightweight and efficient Transformer for rotating
machine fault diagnosis".
"""

from collections.abc import Callable

from fdkeras import layers
from fdkeras.layers.base import Tensor
from fdkeras.models.marks import EMBEDDING, mark

WIDTH = 64


def skeleton(
    signal: Tensor,
    block: Callable[[str], Callable[[Tensor], Tensor]],
    *,
    depth: int,
    patch: int = 8,
    stride: int = 8,
    patch_norm: bool = True,
    positions: bool = False,
) -> Tensor:
    """Figure 2. `block` makes one block under the given name.

    Table II doesn't list the two outer norms, but the paper's parameters and FLOPs include them.
    """
    x = layers.Standardize()(signal)
    x = layers.TimeConv(WIDTH, patch, stride=stride, pad=False, name="patches")(x)
    if patch_norm:  # A layer norm would count the same, but it erases each patch's amplitude.
        x = layers.BatchNorm()(x)
    if positions:
        x = layers.LearnedPositions()(x)
    for number in range(1, depth + 1):
        x = block(f"block_{number}")(x)
    x = layers.LayerNorm()(x)
    return mark(layers.SequencePooling()(x), EMBEDDING)


def liteformer(signal: Tensor, *, depth: int, dropout: float) -> Tensor:
    return skeleton(signal, lambda name: layers.LiteFormerBlock(dropout=dropout, name=name), depth=depth)


def convformer(signal: Tensor, *, depth: int, dropout: float, kernel_size: int, dilation: int) -> Tensor:
    def block(name: str) -> layers.MixerBlock:
        mixer = layers.TimeConv(WIDTH, kernel_size, dilation=dilation)
        return layers.MixerBlock(layers.BatchNorm(), mixer, dropout=dropout, name=name)

    return skeleton(signal, block, depth=depth)


def transformer(
    signal: Tensor,
    *,
    depth: int,
    dropout: float,
    patch: int = 8,
    stride: int = 8,
    patch_norm: bool = True,
    positions: bool = False,
    span: int | None = None,
    relative_reach: int = 0,
) -> Tensor:
    def block(name: str) -> layers.MixerBlock:
        mixer = layers.SelfAttention(span=span, relative_reach=relative_reach)
        return layers.MixerBlock(layers.LayerNorm(), mixer, dropout=dropout, name=name)

    return skeleton(
        signal, block, depth=depth, patch=patch, stride=stride, patch_norm=patch_norm, positions=positions
    )


def conformer(signal: Tensor, *, depth: int, dropout: float) -> Tensor:
    return skeleton(signal, lambda name: layers.ConformerBlock(dropout=dropout, name=name), depth=depth)
