"""One-hot observations, which are those of Gymnasium's ``FlattenObservation`` as float32."""

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.jit import kernel

ENCODINGS = ("fields", "one-hot")


class OneHot:
    """The first fields, which have ``levels``, get an input for each. Any others follow unchanged."""

    def __init__(self, fields: tuple[str, ...], levels: tuple[int, ...], low: Array, high: Array) -> None:
        counted = len(levels)
        self._offsets = np.cumsum([0, *levels])
        self._scales = ((np.array(levels) - 1) / high[:counted]).astype(np.float32)
        hot = [f"{name}={level}" for name, count in zip(fields, levels, strict=False) for level in range(count)]
        self.fields = (*hot, *fields[counted:])
        self.bounds = tuple(
            np.concatenate([np.full(len(hot), bit), bound[counted:]], dtype=np.float32)
            for bit, bound in enumerate((low, high))
        )

    def __call__(self, observations: Array) -> Array:
        """Of a batch."""
        encoded = np.zeros((len(observations), len(self.fields)), np.float32)
        _encode(observations, self._scales, self._offsets, encoded)
        return encoded

    def single(self, observation: Array) -> Array:
        return self(observation[None]).ravel()


@kernel
def _encode(observations: Array, scales: Array, offsets: Array, encoded: Array) -> None:
    counted = len(scales)
    for row in range(len(observations)):
        fields, inputs = observations[row], encoded[row]
        for field in range(counted):
            inputs[np.uint64(offsets[field] + int(np.float32(fields[field]) * scales[field] + np.float32(0.5)))] = 1
        for field in range(counted, len(fields)):
            inputs[offsets[counted] + field - counted] = fields[field]
