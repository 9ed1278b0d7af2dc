"""Self-attention, as the token mixer of the LiteFormer paper's baselines."""

from typing import Any

import keras
import numpy as np
from keras import ops

from fdkeras.layers import fast_ops
from fdkeras.layers.base import Shape, Tensor, fan_in_uniform, first_steps, serializable


@serializable
class SelfAttention(keras.Layer):
    """Multi-head attention with a bias on its output only.

    With `span`, tokens attend within consecutive runs of that many. With `relative_reach`, a learned
    vector for each distance, clipped at that reach, is multiplied with the queries.
    """

    def __init__(
        self, *, heads: int = 4, span: int | None = None, relative_reach: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.heads = heads
        self.span = span
        self.relative_reach = relative_reach

    def build(self, input_shape: Shape) -> None:
        width = input_shape[-1]
        self.qkv_kernel = self.add_weight((3, width, width), fan_in_uniform(width), name="qkv_kernel")
        self.out_kernel = self.add_weight((width, width), fan_in_uniform(width), name="out_kernel")
        self.out_bias = self.add_weight((width,), fan_in_uniform(width), name="out_bias")
        if self.relative_reach:
            shape = (2 * self.relative_reach + 1, width // self.heads)
            self.distances = self.add_weight(
                shape, keras.initializers.RandomNormal(stddev=1.0), name="distances"
            )

    def call(self, x: Tensor) -> Tensor:
        _, tokens, width = x.shape
        span, depth = min(self.span or tokens, tokens), width // self.heads
        padding = -tokens % span
        rows = ops.reshape(ops.pad(x, [(0, 0), (0, padding), (0, 0)]) if padding else x, (-1, width))

        def by_head(kernel: Tensor) -> Tensor:
            projected = ops.reshape(ops.matmul(rows, kernel), (-1, span, self.heads, depth))
            return ops.reshape(ops.transpose(projected, (0, 2, 1, 3)), (-1, span, depth))

        to_queries, to_keys, to_values = ops.unstack(ops.convert_to_tensor(self.qkv_kernel, x.dtype))
        queries = by_head(to_queries * depth**-0.5)
        scores = fast_ops.matmul_transposed(queries, by_head(to_keys))
        if self.relative_reach:
            scores = scores + self._relative_scores(queries)
        if padding:
            is_padding = np.arange(tokens + padding).reshape(-1, 1, 1, span) >= tokens
            scores = ops.reshape(scores, (-1, len(is_padding), self.heads, span, span))
            scores = ops.reshape(scores - ops.cast(is_padding, x.dtype) * 1e4, (-1, span, span))
        mixed = ops.reshape(
            ops.matmul(ops.softmax(scores), by_head(to_values)), (-1, self.heads, span, depth)
        )
        rows = ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, width))
        y = fast_ops.affine(rows, self.out_kernel, self.out_bias)
        return first_steps(ops.reshape(y, (-1, tokens + padding, width)), tokens)

    def _relative_scores(self, queries: Tensor) -> Tensor:
        at, reach = np.arange(queries.shape[1]), self.relative_reach
        table = ops.convert_to_tensor(self.distances, queries.dtype)
        vectors = ops.take(table, np.clip(at[:, None] - at, -reach, reach) + reach, axis=0)
        by_position = fast_ops.matmul_transposed(ops.transpose(queries, (1, 0, 2)), vectors)
        return ops.transpose(by_position, (1, 0, 2))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


@serializable
class LearnedPositions(keras.Layer):
    """Adds a learned vector to each position's token."""

    def build(self, input_shape: Shape) -> None:
        start = keras.initializers.TruncatedNormal(stddev=0.02)
        self.positions = self.add_weight(input_shape[1:], start, name="positions")

    def call(self, x: Tensor) -> Tensor:
        return x + self.positions
