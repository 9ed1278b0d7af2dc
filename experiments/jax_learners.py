"""The LiteFormer paper's recipe as a JAX loop, which trains several copies of a Keras model at once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import keras
import numpy as np
from jax.flatten_util import ravel_pytree

from fdkeras.errors import FdkerasError
from fdkeras.layers.base import Tensor
from fdkeras.training.recipes import Recipe

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8  # PyTorch's Adam.
_FIRST_LOSS_SCALE = 2.0**15
_TEST_BATCH = 64


class State(NamedTuple):
    """One copy's trainable weights as a vector, its other variables, and its optimiser's."""

    weights: Tensor
    others: list[Tensor]
    momentum: Tensor
    velocity: Tensor
    steps: Tensor
    loss_scale: Tensor


class Learners:
    """Models that differ only in their weights. The first axis of every array here runs over them.

    With `scale_loss`, a step whose gradient overflows is skipped, and the scale is halved.
    """

    def __init__(self, models: Sequence[keras.Model], *, scale_loss: bool = False) -> None:
        self._model, self._scale_loss = models[0], scale_loss
        self._unravel = ravel_pytree([each.value for each in self._model.trainable_variables])[1]
        self.state = jax.tree.map(lambda *copies: np.stack(copies), *map(self._first_state, models))
        self._epoch = jax.jit(jax.vmap(self._one_epoch, in_axes=(0, 0, 0, 0, None)))
        self._logits = jax.jit(jax.vmap(self._one_test))

    def fit(
        self, windows_by_epoch: Iterable[Tensor], classes: np.ndarray, recipe: Recipe, seeds: Sequence[int]
    ) -> Iterator[np.ndarray]:
        """Yields each epoch's losses. As on TensorFlow, full batches are cut from a run of shuffles."""
        count = classes.shape[1]
        batch_size = min(recipe.batch_size, count)
        shape = (recipe.epochs, count // batch_size, batch_size)
        shuffles = np.tile(np.arange(count), (recipe.epochs, 1))
        orders = [np.resize(np.random.default_rng(seed).permuted(shuffles, axis=1), shape) for seed in seeds]
        for epoch, (order, windows) in enumerate(zip(np.stack(orders, 1), windows_by_epoch, strict=False)):
            rate = recipe.learning_rate * (1 + np.cos(np.pi * epoch / recipe.epochs)) / 2
            self.state, losses = self._epoch(self.state, windows, classes, order, rate)
            if not np.isfinite(losses := np.asarray(losses)).all():
                raise FdkerasError("Training diverged: the loss is not finite. Try --precision=float32.")
            yield losses

    def logits(self, windows: np.ndarray) -> np.ndarray:
        copies, count = windows.shape[:2]
        padded = np.pad(windows, [(0, 0), (0, -count % _TEST_BATCH), (0, 0), (0, 0)], "edge")
        logits = self._logits(self.state, padded.reshape(copies, -1, _TEST_BATCH, *windows.shape[2:]))
        return np.asarray(logits).reshape(copies, padded.shape[1], -1)[:, :count]

    def _first_state(self, model: keras.Model) -> State:
        weights = np.concatenate([each.numpy().ravel() for each in model.trainable_variables])
        others = [each.numpy() for each in model.non_trainable_variables]
        zeros, scale = np.zeros_like(weights), _FIRST_LOSS_SCALE if self._scale_loss else 1
        return State(weights, others, zeros, zeros, np.float32(0), np.float32(scale))

    def _one_test(self, state: State, batches: Tensor) -> Tensor:
        weights = self._unravel(state.weights)
        return jax.lax.map(lambda x: self._model.stateless_call(weights, state.others, x)[0], batches)

    def _one_epoch(
        self, state: State, windows: Tensor, classes: Tensor, order: Tensor, rate: Tensor
    ) -> tuple[State, Tensor]:
        state, losses = jax.lax.scan(
            lambda state, at: self._step(state, windows[at], classes[at], rate), state, order
        )
        return state, losses.mean()

    def _step(self, state: State, windows: Tensor, classes: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        def scaled_loss(weights: Tensor) -> tuple[Tensor, tuple[Tensor, list[Tensor]]]:
            logits, others = self._model.stateless_call(
                self._unravel(weights), state.others, windows, training=True
            )
            loss = keras.ops.sparse_categorical_crossentropy(classes, logits, from_logits=True).mean()
            return loss * state.loss_scale, (loss, others)

        gradient, (loss, others) = jax.grad(scaled_loss, has_aux=True)(state.weights)
        state = state._replace(others=others)
        updated = _adam(state, gradient / state.loss_scale, rate)
        if self._scale_loss:
            skipped = state._replace(loss_scale=state.loss_scale / 2)
            updated = jax.lax.cond(jnp.isfinite(gradient).all(), lambda: updated, lambda: skipped)
        return updated, loss


def _adam(state: State, gradient: Tensor, rate: Tensor) -> State:
    steps = state.steps + 1
    momentum = _BETA_1 * state.momentum + (1 - _BETA_1) * gradient
    velocity = _BETA_2 * state.velocity + (1 - _BETA_2) * gradient**2
    change = momentum / (1 - _BETA_1**steps) / (jnp.sqrt(velocity / (1 - _BETA_2**steps)) + _EPSILON)
    return state._replace(
        weights=state.weights - rate * change, momentum=momentum, velocity=velocity, steps=steps
    )
