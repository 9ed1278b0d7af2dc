"""The layers of the detector that learns from healthy recordings alone."""

from keras import ops

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable
from fdkeras.layers.matching import DB_PER_LOG, TEMPLATES, centred, coarse


@serializable
class Level(Float32Layer):
    """Each channel's RMS about its mean, in dB: (batch, channels)."""

    def call(self, x: Tensor) -> Tensor:
        x = x - x[:, :1]
        peak = ops.maximum(ops.max(ops.abs(x), axis=1), 1e-30)
        return DB_PER_LOG * (2 * ops.log(peak) + ops.log(ops.var(x / peak[:, None], axis=1) + 1e-12))


@serializable
class SpectralShape(Float32Layer):
    """`BandPowers` as a coarse spectrum in dB about its mean: (batch, channels * bands)."""

    def call(self, log_powers: Tensor) -> Tensor:
        shape_db = DB_PER_LOG * centred(ops.log(coarse(ops.exp(log_powers))))
        return ops.reshape(shape_db, (-1, shape_db.shape[1] * shape_db.shape[2]))


@serializable
class AnomalyScore(Float32Layer):
    """Takes spectral shape, envelope spectrum and level, and scores them against the nearest healthy state.

    The score is the greatest of three departures, each over its `units`, so the alarm is at 1.
    """

    def build(self, input_shape: list[Shape]) -> None:
        self.states = [
            self.add_weight((TEMPLATES, each[1]), "zeros", trainable=False) for each in input_shape
        ]
        self.units = self.add_weight((3,), "ones", trainable=False, name="units")

    def call(self, parts: list[Tensor]) -> Tensor:
        return self.score(self.departures(parts, self.states), self.units)

    @staticmethod
    def score(departures: Tensor, units: Tensor) -> Tensor:
        return ops.min(ops.max(departures / units, axis=2), axis=1)

    @staticmethod
    def departures(parts: list[Tensor], states: list[Tensor]) -> Tensor:
        """From each window to each state, as (batch, states, 3). Of the envelope, only new lines count."""
        shape, envelope, level = (
            ops.expand_dims(part, 1) - state for part, state in zip(parts, states, strict=True)
        )
        new_lines = ops.mean(ops.top_k(ops.relu(envelope), 3)[0], axis=2)
        return ops.stack(
            [ops.sqrt(ops.mean(shape**2, axis=2) + 1e-12), new_lines, ops.max(ops.abs(level), axis=2)], axis=2
        )

    def compute_output_shape(self, input_shape: list[Shape]) -> Shape:
        return input_shape[0][:1]


@serializable
class Alarm(Float32Layer):
    """Logits of (anomalous, healthy). They cross at a score of 1, and give 80% a tenth to either side."""

    def call(self, score: Tensor) -> Tensor:
        half = 7 * ops.log(score + 1e-6)
        return ops.stack([half, -half], axis=1)
