"""The runs of `liteformer_paper`, trained by a JAX loop: Tables I, IV and V, and Figs. 7 and 8."""

from experiments import common, jax_stacks, liteformer_paper
from experiments.common import FLAGS


def experiment() -> bool:
    data = common.pin(FLAGS.data)
    finished, complete = jax_stacks.sweep(liteformer_paper.runs(data))
    liteformer_paper.report(finished, data, "liteformer_jax", jax_stacks.trained_by(finished))
    return complete


if __name__ == "__main__":
    liteformer_paper.define_flags()
    jax_stacks.define_flags()
    common.start(experiment, jax_stacks.load_jax)
