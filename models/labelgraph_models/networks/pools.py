"""Pools: from a sequence's frames to one row. Each can go on from an earlier chunk of the same sequences."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from labelgraph_models.networks.frames import Frames


class Pooled(NamedTuple):
    row: Tensor
    counts: Tensor
    """(batch, 1): the frames so far."""

    def detach(self) -> "Pooled":
        return Pooled(self.row.detach(), self.counts)


class Pool(nn.Module):
    def forward(self, frames: Frames, before: Pooled | None = None) -> Pooled:
        chunk = Pooled(self.of_chunk(frames), frames.counts[:, None])
        return chunk if before is None else Pooled(self.merged(before, chunk), before.counts + chunk.counts)

    def of_chunk(self, frames: Frames) -> Tensor:
        raise NotImplementedError

    def merged(self, before: Pooled, chunk: Pooled) -> Tensor:
        raise NotImplementedError


class MeanPool(Pool):
    def of_chunk(self, frames: Frames) -> Tensor:
        return frames.filled(0).sum(dim=1) / frames.counts[:, None]

    def merged(self, before: Pooled, chunk: Pooled) -> Tensor:
        return (before.row * before.counts + chunk.row * chunk.counts) / (before.counts + chunk.counts)


class MaxPool(Pool):
    def of_chunk(self, frames: Frames) -> Tensor:
        return frames.filled(-torch.inf).amax(dim=1)

    def merged(self, before: Pooled, chunk: Pooled) -> Tensor:
        return before.row.maximum(chunk.row)


class LastPool(Pool):
    def of_chunk(self, frames: Frames) -> Tensor:
        return frames.x[torch.arange(len(frames.x)), frames.counts - 1]

    def merged(self, before: Pooled, chunk: Pooled) -> Tensor:
        return chunk.row


class OddsPool(Pool):
    """From logits to the logit of their mean odds. It follows the frames that show a label, which a mean drowns."""

    def of_chunk(self, frames: Frames) -> Tensor:
        logits = frames.filled(-torch.inf).to(torch.promote_types(frames.x.dtype, torch.float32))
        return logits.logsumexp(dim=1) - frames.counts[:, None].log()

    def merged(self, before: Pooled, chunk: Pooled) -> Tensor:
        log_sum = torch.logaddexp(before.row + before.counts.log(), chunk.row + chunk.counts.log())
        return log_sum - (before.counts + chunk.counts).log()


POOLS = {"mean": MeanPool, "max": MaxPool, "last": LastPool}
