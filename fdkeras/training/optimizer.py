"""Adam as PyTorch defines it, and the learning-rate schedules."""

import math

import keras
import tensorflow as tf

from fdkeras.layers.base import Tensor
from fdkeras.training.recipes import Recipe

_WARM_UP_SHARE = 0.1


class FusedAdam(keras.optimizers.Adam):
    """Updates each variable in one pass over its memory, where Keras's Adam takes about ten."""

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        at = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, tf.float32)
        beta_2_power = self.beta_2**step
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[at].handle,
            v=self._velocities[at].handle,
            beta1_power=self.beta_1**step,
            beta2_power=beta_2_power,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon * tf.sqrt(1 - beta_2_power),  # PyTorch adds it after the bias correction.
            grad=tf.convert_to_tensor(gradient),
        )


def make_optimizer(recipe: Recipe, steps_per_epoch: int, policy: str) -> keras.Optimizer:
    adam = FusedAdam(_schedule(recipe, steps_per_epoch), epsilon=1e-8)
    return keras.optimizers.LossScaleOptimizer(adam) if policy == "mixed_float16" else adam


def _schedule(
    recipe: Recipe, steps_per_epoch: int
) -> float | keras.optimizers.schedules.LearningRateSchedule:
    schedules, peak, steps = keras.optimizers.schedules, recipe.learning_rate, recipe.epochs * steps_per_epoch
    if recipe.schedule == "one_cycle":
        warm_up = int(_WARM_UP_SHARE * steps)
        return schedules.CosineDecay(peak / 25, steps - warm_up, warmup_target=peak, warmup_steps=warm_up)
    if recipe.schedule == "cosine_by_epoch":
        return _CosineByEpoch(peak, steps_per_epoch, recipe.epochs)
    return peak


class _CosineByEpoch(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, peak: float, steps_per_epoch: int, epochs: int) -> None:
        self.peak = peak
        self.steps_per_epoch = steps_per_epoch
        self.epochs = epochs

    def __call__(self, step: Tensor) -> Tensor:
        epoch = tf.cast(step // self.steps_per_epoch, tf.float32)
        return self.peak * (1 + tf.cos(math.pi * epoch / self.epochs)) / 2
