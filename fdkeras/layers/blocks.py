"""The Transformer block, around any token mixer."""

from typing import Any, Self

import keras
from keras import ops

from fdkeras.layers import fast_ops
from fdkeras.layers.base import Shape, Tensor, fan_in_uniform, serializable
from fdkeras.layers.convolution import DepthwiseTimeConv
from fdkeras.layers.norms import BatchNorm, LayerNorm


@serializable
class FeedForward(keras.Layer):
    """Layer norm, dense, ReLU, dense and dropout on each token. The rate is rounded to 256ths."""

    def __init__(self, *, expansion: int = 4, dropout: float = 0.2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.expansion = expansion
        self.dropout = dropout
        self.norm = LayerNorm(dtype=self.dtype_policy, name="norm")
        self.seeds = keras.random.SeedGenerator()

    def build(self, input_shape: Shape) -> None:
        width, hidden = input_shape[-1], input_shape[-1] * self.expansion
        self.norm.build(input_shape)
        self.up_kernel = self.add_weight(
            (width, hidden), fan_in_uniform(width), autocast=False, name="up_kernel"
        )
        self.up_bias = self.add_weight((hidden,), fan_in_uniform(width), autocast=False, name="up_bias")
        self.down_kernel = self.add_weight(
            (hidden, width), fan_in_uniform(hidden), autocast=False, name="down_kernel"
        )
        self.down_bias = self.add_weight((width,), fan_in_uniform(hidden), autocast=False, name="down_bias")

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        dropped = min(round(self.dropout * 256), 255) if training else 0
        boost = 256 / (256 - dropped)  # Applied to the weights, which are far fewer than the outputs.
        rows = self.norm.unscaled(ops.reshape(x, (-1, x.shape[-1])), training)
        rows = ops.relu(fast_ops.affine(rows, *self.norm.fold_into(self.up_kernel, self.up_bias)))
        rows = fast_ops.affine(rows, self.down_kernel * boost, self.down_bias * boost)
        if dropped:
            rows = rows * fast_ops.keep_mask(rows, dropped, self.seeds)
        return ops.reshape(rows, (-1, *x.shape[1:]))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


@serializable
class MixerBlock(keras.Layer):
    """Norm, token mixer and residual; then a feed-forward network and residual."""

    def __init__(
        self,
        norm: keras.Layer,
        mixer: keras.Layer,
        *,
        expansion: int = 4,
        dropout: float = 0.2,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.norm = norm
        self.mixer = mixer
        self.expansion = expansion
        self.dropout = dropout
        self.feed_forward = FeedForward(expansion=expansion, dropout=dropout, dtype=self.dtype_policy)

    def parts(self) -> list[keras.Layer]:
        return [self.norm, self.mixer, self.feed_forward]

    def build(self, input_shape: Shape) -> None:
        for layer in self.parts():
            if not layer.built:
                layer.build(input_shape)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        x = x + self.mixer(self.norm(x, training=training))
        return x + self.feed_forward(x, training=training)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        parts = {name: keras.saving.serialize_keras_object(getattr(self, name)) for name in ("norm", "mixer")}
        return self._base_config() | parts

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        parts = {name: config[name] for name in ("norm", "mixer") if name in config}
        return cls(**config | keras.saving.deserialize_keras_object(parts))

    def _base_config(self) -> dict[str, Any]:
        shared = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype_policy.name}
        return shared | {"expansion": self.expansion, "dropout": self.dropout}


@serializable
class LiteFormerBlock(MixerBlock):
    """The LiteFormer paper's block (equation 6): its mixer is a depthwise convolution after a batch norm."""

    def __init__(self, kernel_size: int = 16, **kwargs: Any) -> None:
        dtype = kwargs.get("dtype")
        super().__init__(BatchNorm(dtype=dtype), DepthwiseTimeConv(kernel_size, dtype=dtype), **kwargs)
        self.kernel_size = kernel_size

    def get_config(self) -> dict[str, Any]:
        return self._base_config() | {"kernel_size": self.kernel_size}
