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
from labelgraph_models.training.hardware import choose_device, mixed_precision_pays
from labelgraph_models.vision.backbone import DEFAULT_BACKBONE, Backbone, Preparation
from labelgraph_models.vision.images import find_media, video_frames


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
    place, prepare = choose_device(device), Preparation(backbone)
    network = Backbone(backbone).to(place).eval()
    is_mixed = mixed_precision_pays(place) if mixed_precision is None else mixed_precision
    offsets = [0]

    def images() -> Iterator[Image.Image]:
        for row in track(range(len(media.items)), "Extracting"):
            offsets.append(offsets[-1])
            for image in video_frames(media.items[row], fps) if media.are_videos else [media.image(row)]:
                offsets[-1] += 1
                yield image

    def blocks() -> Iterator[NDArray[np.float32]]:
        prepared = map(prepare, images())
        # On a CPU, a small batch stays in cache.
        with torch.no_grad(), torch.autocast(place.type, torch.bfloat16, enabled=is_mixed):
            while batch := list(islice(prepared, 8 if place.type == "cpu" else 64)):
                yield network(torch.from_numpy(np.stack(batch)).to(place)).float().cpu().numpy()

    features = spooled(blocks(), network.width)
    arrays: dict[str, Any] = media.facts | ({"offsets": np.array(offsets)} if media.are_videos else {})
    with written_whole(output) as draft, draft.open("wb") as file:
        np.savez(
            file,
            features=features.whole if isinstance(features, MappedArray) else features,
            backbone=backbone,
            **arrays,
        )
    return features.shape
