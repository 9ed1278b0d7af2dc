"""Trains through the command on two logical CPU devices. Takes the data, YAMNet and a folder."""

import sys

import tensorflow as tf

from fdkeras.cli.main import main
from fdkeras.training import devices, fitting

if __name__ == "__main__":
    data, yamnet, folder = sys.argv[1:]
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_visible_devices([], "GPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    devices.gpus = lambda: tf.config.list_logical_devices("CPU")

    def check_copies(callback, logs):
        for variable in callback.model.weights:
            first, second = callback.model.distribute_strategy.experimental_local_results(variable.value)
            tf.debugging.assert_equal(first, second)
        print("two equal copies")

    fitting._Progress.on_train_end = check_copies
    for model, more in {"liteformer": "--window=256", "yamnet": f"--yamnet={yamnet}"}.items():
        flags = [f"--model={model}", more, f"--out={folder}/{model}", f"--tensorboard={folder}/logs/{model}"]
        assert main(["train", f"--data={data}", "--multi_gpu", "--depth=1", "--epochs=1", *flags]) == 0
