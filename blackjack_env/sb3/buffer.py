"""A rollout buffer for many tables."""

from collections.abc import Generator

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples


class SlicedBuffer(MaskableRolloutBuffer):
    """For ``rollout_buffer_class``. Each batch is a slice of the rollout, and only the batches are shuffled.

    Neighbouring rows are from different tables, and so are independent already. Gathering shuffled rows would cost
    about as much as the gradient.
    """

    def get(self, batch_size: int | None = None) -> Generator[MaskableRolloutBufferSamples]:  # type: ignore[override]
        rows = self.buffer_size * self.n_envs
        size = batch_size or rows
        numbers = (part.reshape(rows) for part in (self.values, self.log_probs, self.advantages, self.returns))
        observations, actions, masks = (
            part.reshape(rows, -1) for part in (self.observations, self.actions, self.action_masks)
        )
        parts = [self.to_torch(part, copy=False) for part in (observations, actions, *numbers, masks)]
        for first in np.random.permutation(np.arange(0, rows, size)):
            yield MaskableRolloutBufferSamples(*(part[first : first + size] for part in parts))
