"""What all our layers share."""

from typing import Any

import keras

type Tensor = Any
type Shape = tuple[Any, ...]

serializable = keras.saving.register_keras_serializable(package="fdkeras")


def fan_in_uniform(fan_in: int) -> keras.Initializer:
    """PyTorch's initialiser for kernels and biases, which the LiteFormer paper's results rest on."""
    return keras.initializers.RandomUniform(-(fan_in**-0.5), fan_in**-0.5)


def dense(fan_in: int, units: int, **kwargs: Any) -> keras.layers.Dense:
    """A dense layer that starts as PyTorch's does."""
    return keras.layers.Dense(
        units, kernel_initializer=fan_in_uniform(fan_in), bias_initializer=fan_in_uniform(fan_in), **kwargs
    )


def first_steps(x: Tensor, steps: int) -> Tensor:
    """`x[:, :steps]`, but no slice where it would cut nothing: even that one's gradient is a copy."""
    return x if x.shape[1] <= steps else x[:, :steps]


class Float32Layer(keras.Layer):
    """A layer that computes in float32 under every precision policy."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
