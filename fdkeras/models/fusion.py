"""The default diagnoser: linear heads on three views of a window, and a match of its spectrum."""

import keras

from fdkeras import layers
from fdkeras.errors import FdkerasError, check_choice
from fdkeras.layers.base import Tensor
from fdkeras.models import familiarity, yamnet
from fdkeras.models.marks import EMBEDDING, mark

# Each branch's weight for a clean window and for a noisy one, before any data adjusts it. The envelope
# starts highest: defects repeat at the same orders in every bearing of a type, while resonances differ.
# The match has no say on clean windows, where it would only recognise recordings.
BRANCHES = {"yamnet": (5.0, 0.0), "envelope": (10.0, 0.0), "spectrum": (5.0, 0.0), "match": (0.0, 6.0)}
MIX = "mix"


def check_branches(names: list[str]) -> str:
    for name in names:
        check_choice("branch", name, BRANCHES)
    if not set(names) - {"match"}:
        raise FdkerasError("fusion needs one of the branches yamnet, envelope and spectrum.")
    return ",".join(name for name in BRANCHES if name in names)


def fusion(
    signal: Tensor,
    *,
    rpm: Tensor | None,
    highest_rpm: float | None,
    num_classes: int,
    sample_rate_hz: float,
    branches: str,
) -> Tensor:
    """`branches` names those in use, with commas. Each head is the layer `BRANCH_head`."""
    chosen = branches.split(",")
    spectrum, powers, (likelihood, distance_db, noisiness) = familiarity.match(signal, num_classes)
    envelope = familiarity.envelope(signal, spectrum, sample_rate_hz, rpm, highest_rpm)
    views = {
        "yamnet": lambda: yamnet.early_maps(signal, sample_rate_hz),
        "envelope": lambda: envelope,
        "spectrum": lambda: keras.layers.Flatten(dtype="float32")(powers),
    }
    features = {name: mark(views[name](), f"{name}_features") for name in chosen if name in views}
    scores = {
        name: keras.layers.Dense(
            num_classes, kernel_initializer="zeros", dtype="float32", name=f"{name}_head"
        )(x)
        for name, x in features.items()
    } | {"match": likelihood}
    clean, noisy = zip(*(BRANCHES[name] for name in chosen), strict=True)
    logits = layers.BranchMix(clean, noisy, name=MIX)([scores[name] for name in chosen], noisiness)
    embedding = mark(keras.layers.Concatenate(dtype="float32")(list(features.values())), EMBEDDING)
    novelties = familiarity.novelties(distance_db, envelope, logits, rpm)
    return layers.Beside(name="logits")([logits, *novelties, embedding])
