"""Shares training out over a machine's GPUs."""

import functools

import tensorflow as tf

from fdkeras.errors import FdkerasError


def gpus() -> list[tf.config.LogicalDevice]:
    if not (found := tf.config.list_logical_devices("GPU")):
        raise FdkerasError(
            "--multi_gpu needs a GPU, and TensorFlow finds none. Leave it out or, on Linux with an NVIDIA "
            "card, install 'fdkeras[gpu]'."
        )
    return found


def choose_strategy(*, multi_gpu: bool, batch_size: int) -> tf.distribute.Strategy:
    if not multi_gpu:
        return tf.distribute.get_strategy()
    devices = gpus()
    if batch_size < 2 * len(devices):  # A batch norm needs two.
        raise FdkerasError(f"{len(devices)} devices need a --batch_size of {2 * len(devices)} or more.")
    return _mirrored(*(device.name for device in devices))


@functools.cache  # A second one in the same process would mix its messages up with the first one's.
def _mirrored(*devices: str) -> tf.distribute.Strategy:
    return tf.distribute.MirroredStrategy(devices)
