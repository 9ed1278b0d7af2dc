"""Times a LiteFormer training step beside its PyTorch twin. It needs `pip install torch`."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from absl import flags

import fdkeras
from experiments import common, step_times
from experiments.common import FLAGS
from fdkeras.errors import FdkerasError, import_extra

_MOST_LOGIT_GAP = 1e-4


def experiment() -> bool:
    torch = import_extra("torch", "benchmark")
    from experiments.torch_liteformer import twin_of

    windows, _ = step_times.batch()
    reference = fdkeras.models.build("liteformer", num_classes=step_times.CLASSES)
    rng = np.random.default_rng(0)  # Norms that are still ones and zeros would hide a wrong mapping.
    reference.set_weights([each + rng.uniform(-0.05, 0.05, each.shape) for each in reference.get_weights()])
    twin = twin_of(reference)
    gap = np.abs(twin.eval()(torch.tensor(windows)).detach().numpy() - np.asarray(reference(windows))).max()
    if not gap < _MOST_LOGIT_GAP:
        raise FdkerasError(f"The twin is not the same model: its logits differ by {gap:.2g}.")

    model = fdkeras.models.build("liteformer", num_classes=step_times.CLASSES, dtype=FLAGS.precision)
    model.set_weights(reference.get_weights())
    steps = step_times.training_step(model, FLAGS.precision), _torch_step(torch, twin.train())
    rounds = [[step_times.median_ms(step, FLAGS.steps) for step in steps] for _ in range(FLAGS.rounds)]
    ours, theirs = np.transpose(rounds)
    ratios = theirs / ours
    print(f"Largest gap in logits, with the same weights: {gap:.1e}")
    print(f"{FLAGS.precision} step: fdkeras {np.median(ours):.0f} ms, PyTorch {np.median(theirs):.0f} ms")
    print(
        f"Ratio: {np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f} over {len(ratios)} rounds)"
    )
    return True


def _torch_step(torch: Any, twin: Any) -> Callable[[], float]:
    windows, classes = map(torch.tensor, step_times.batch())
    optimizer = torch.optim.Adam(twin.parameters(), 1e-3)

    def step() -> float:
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=FLAGS.precision == "mixed_bfloat16"):
            loss = torch.nn.functional.cross_entropy(twin(windows), classes)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


if __name__ == "__main__":
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # The twin runs on the CPU, so ours must too.
    step_times.define_flags()
    flags.DEFINE_integer("rounds", 5, "Turns that each side takes.", lower_bound=1)
    common.start(experiment)
