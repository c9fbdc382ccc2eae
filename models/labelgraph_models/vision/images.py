"""Images from folders or arrays, and frames from video files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.readers.samples.arrays import attach, dataset_of
from labelgraph.readers.samples.dataset import Dataset
from labelgraph.readers.samples.storage import read_npy, read_npz
from labelgraph_models.vision.backbone import Preparation

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".ppm", ".pgm")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".m4v", ".ogv")

_CARRIED_KEYS = ("labels", "label_indices", "label_indptr", "label_names", "classes", "is_test", "filename", "id")


@dataclass
class Media:
    """Files or an array of images, and what else a data file should say about them."""

    items: Any
    facts: dict[str, Any]
    are_videos: bool = False

    def image(self, row: int) -> Image.Image:
        item = self.items[row]
        if not isinstance(item, Path):
            is_channels_first = item.ndim == 3 and item.shape[0] in (1, 3) and item.shape[-1] not in (1, 3, 4)
            pixels = item.transpose(1, 2, 0) if is_channels_first else item
            return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
        try:
            with Image.open(item) as image:
                upright = ImageOps.exif_transpose(image)
        except (OSError, Image.DecompressionBombError) as error:
            raise InputError(f"{item} can't be read as an image ({error}). Replace or remove it.") from None
        # Pillow would clip 16-bit grey to white.
        return (
            Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8)) if upright.mode.startswith("I;16") else upright
        )


def find_media(sources: Sequence[PathLike]) -> Media:
    """An array file, or images or videos in files and folders. Subfolders that hold all the files name the classes."""
    paths = list(map(Path, sources))
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
    if len(paths) == 1 and paths[0].suffix.lower() in (".npz", ".npy"):
        return _of_array(paths[0])
    found = [(path, file) for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    found = [(root, file) for root, file in found if not any(p.startswith(".") for p in file.relative_to(root).parts)]
    images, videos = (
        [(r, f) for r, f in found if f.suffix.lower() in kind] for kind in (IMAGE_SUFFIXES, VIDEO_SUFFIXES)
    )
    if bool(images) == bool(videos):
        fault = "both images and videos. Pass one kind at a time" if images else "no images or videos"
        raise InputError(f"{paths[0]} holds {fault}.")
    relative = [file.relative_to(root) if root.is_dir() else Path(file.name) for root, file in images or videos]
    facts: dict[str, Any] = (
        {"video": np.array([n.stem for n in relative])}
        if videos
        else {"filename": np.array([n.as_posix() for n in relative])}
    )
    if all(len(name.parts) > 1 for name in relative):
        facts["classes"], facts["labels"] = np.unique(
            [name.parent.as_posix() for name in relative], return_inverse=True
        )
    return Media([file for _, file in images or videos], facts, are_videos=bool(videos))


def _of_array(path: Path) -> Media:
    arrays = (
        read_npz(path, ("images", *_CARRIED_KEYS))[0] if path.suffix.lower() == ".npz" else {"images": read_npy(path)}
    )
    images = arrays.pop("images", None)
    if images is None or images.dtype != np.uint8 or images.ndim not in (3, 4) or not len(images):
        raise InputError(f"{path} must hold `images` as uint8, (samples, height, width[, channels]).")
    return Media(images, {key: array[:] for key, array in arrays.items()})


def video_frames(path: Path, fps: float) -> Iterator[Image.Image]:
    """The frame on show at the centre of each 1/fps seconds."""
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            stream = container.streams.video[0]

            usual, taken, end, first = 1 / float(stream.average_rate or 25), 0, 0.0, None
            for frame in container.decode(stream):
                first = frame.time or 0 if first is None else first
                end = (end if frame.time is None else frame.time - first) + usual
                while (taken + 0.5) / fps < end - 1e-6:
                    yield frame.to_image().rotate(frame.rotation, expand=True)
                    taken += 1
            if first is None:
                raise IndexError("it has no frames")
            if not taken:
                yield frame.to_image()
    except (av.FFmpegError, IndexError) as error:
        raise InputError(f"{path} can't be read as a video ({error}). Replace or remove it.") from None


@dataclass
class _Prepared:
    media: Media
    prepare: Preparation

    def __len__(self) -> int:
        return len(self.media.items)

    def __getitem__(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        return np.stack([self.prepare(self.media.image(row)) for row in rows])


def labelled_images(source: PathLike, backbone: str) -> Dataset:
    """Images as a data set, for training or running a model that has this backbone."""
    media = find_media([source])
    if media.are_videos:
        raise InputError("A backbone is fine-tuned on images. For videos, run `labelgraph extract` first.")
    labels, images = dataset_of(media.facts, str(source)), _Prepared(media, Preparation(backbone))
    names = media.facts.get("filename")
    data = Dataset(str(source), images, width=images[np.zeros(1, int)].size, splits=labels.splits)
    data.sample_names = None if names is None else names.astype(str).tolist()
    if labels.targets is not None:
        attach(data, labels.targets)
    return data
