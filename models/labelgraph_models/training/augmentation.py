"""Noise that lasts through a window of frames. Dropout on single frames is too easily averaged away."""

import numpy as np
import torch
from torch import Tensor

from labelgraph_models.data.samples import Batch, Rows, Samples
from labelgraph_models.networks.frames import real_frames
from labelgraph_models.training.settings import Settings


def window_starts(lengths: Rows, time: int, rng: np.random.Generator) -> Rows:
    """A window is centred on a random frame and moved inside, so that both ends of a video are seen too."""
    return (rng.integers(lengths) - time // 2).clip(0, (lengths - time).clip(0))


def with_lasting_noise(
    batch: Batch, samples: Samples, mean: Tensor, settings: Settings, rng: np.random.Generator, own: Rows, size: int
) -> Batch:
    """`batch` is the part `own` of a whole batch of `size` samples. Draws are for the whole, so processes agree."""
    if batch.lengths is None or not (settings.interference or settings.channel_dropout):
        return batch
    time, width = batch.features.shape[1:]
    others = rng.integers(len(samples), size=size)
    starts = window_starts(samples.lengths[others], time, rng)
    strengths = torch.from_numpy(rng.random(size, np.float32)[own, None, None]) * (settings.interference or 0)
    is_kept = torch.from_numpy(rng.random((size, 1, width))[own] >= (settings.channel_dropout or 0))

    other = samples.batch(others[own], starts[own], time, labelled=False)
    assert other.lengths is not None
    noise = other.features.sub_(mean).nan_to_num_().mul_(strengths * real_frames(other.features, other.lengths))
    scales = is_kept / (1 + strengths**2).sqrt() / (1 - (settings.channel_dropout or 0))
    return batch._replace(features=noise.add_(batch.features).sub_(mean).mul_(scales).add_(mean))
