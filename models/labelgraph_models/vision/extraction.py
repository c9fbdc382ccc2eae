"""From images and videos to a data file of features."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from labelgraph.errors import InputError
from labelgraph.files import PathLike, written_whole
from labelgraph.progress import track
from labelgraph.readers.samples.storage import MappedArray, spooled
from labelgraph_models.hardware import choose_device, mixed_precision_pays
from labelgraph_models.vision.acceleration import speed_up_for_cpu
from labelgraph_models.vision.backbone import DEFAULT_BACKBONE, Backbone, Preparation
from labelgraph_models.vision.images import Media, find_media

_CPU_BATCH = 4
"""Small enough to stay in the cache."""
_GPU_BATCH = 64
_MOST_MOVED = 0.15
"""How far bfloat16 may move trial images' features, as a share of their length."""


class Encoder:
    """A backbone set up for extraction on one device."""

    def __init__(self, backbone: str, device: str | None = None, mixed_precision: bool | None = None) -> None:
        self._device = choose_device(device)
        self._prepare = Preparation(backbone)
        self._backbone = Backbone(backbone).to(self._device).eval()
        self.width = self._backbone.width
        has_bfloat16 = mixed_precision_pays(self._device)
        if mixed_precision is None:
            mixed_precision = has_bfloat16 and (backbone == DEFAULT_BACKBONE or self._bears_bfloat16())
        self._is_mixed = mixed_precision
        if self._is_mixed and has_bfloat16 and self._device.type == "cpu":
            speed_up_for_cpu(self._backbone.network)

    def features(self, images: Iterator[Image.Image]) -> Iterator[NDArray[np.float32]]:
        """A block of rows for each batch."""
        size = _CPU_BATCH if self._device.type == "cpu" else _GPU_BATCH
        while len(batch := self._prepare.batch(islice(images, size))):
            yield self._run(batch, self._is_mixed)

    def _run(self, batch: NDArray[np.float32], is_mixed: bool) -> NDArray[np.float32]:
        with torch.no_grad(), torch.autocast(self._device.type, torch.bfloat16, enabled=is_mixed):
            return self._backbone(torch.from_numpy(batch).to(self._device)).float().cpu().numpy()

    def _bears_bfloat16(self) -> bool:
        """Some networks are too sensitive for it, and torch gets some shapes of convolution wrong in it."""
        pixels = np.random.default_rng(0).integers(256, size=(_CPU_BATCH, 16, 16, 3), dtype=np.uint8)
        batch = self._prepare.batch(map(Image.fromarray, pixels))
        exact, mixed = self._run(batch, False), self._run(batch, True)
        return bool(np.linalg.norm(mixed - exact) <= _MOST_MOVED * np.linalg.norm(exact))


def extract(
    sources: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    backbone: str = DEFAULT_BACKBONE,
    fps: float = 1.0,
    device: str | None = None,
    mixed_precision: bool | None = None,
) -> tuple[int, ...]:
    """Write a data `.npz`, with any labels that the source has, and return the shape of its features."""
    if not 0 < fps <= 1000:
        raise InputError(f"fps lies between 0 and 1,000, not {fps}.")
    media = find_media([sources] if isinstance(sources, str | os.PathLike) else sources)
    encoder = Encoder(backbone, device, mixed_precision)
    offsets = [0]
    features = spooled(encoder.features(_images(media, fps, offsets)), encoder.width)
    arrays: dict[str, Any] = media.facts | ({"offsets": np.array(offsets)} if media.are_videos else {})
    with written_whole(output) as draft, draft.open("wb") as file:
        np.savez(
            file,
            features=features.whole if isinstance(features, MappedArray) else features,
            backbone=backbone,
            **arrays,
        )
    return features.shape


def _images(media: Media, fps: float, offsets: list[int]) -> Iterator[Image.Image]:
    """Every image or frame in turn. The row at which each video ends is added to `offsets`."""
    rows = track(range(len(media.items)), "Extracting")
    if not media.are_videos:
        yield from map(media.image, rows)
        return
    from labelgraph_models.vision.video import video_frames

    for row in rows:
        offsets.append(offsets[-1])
        for frame in video_frames(media.items[row], fps):
            offsets[-1] += 1
            yield frame
