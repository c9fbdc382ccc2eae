"""Finding images and videos in folders or arrays, and reading the images."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.readers.samples.by_format.arrays import attach, dataset_of
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.storage import read_npy, read_npz
from labelgraph_models.vision.backbone import Preparation

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".ppm", ".pgm")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".m4v", ".ogv")

_CARRIED_KEYS = (
    "labels", "label_indices", "label_indptr", "label_names", "classes", "class_names",
    "is_test", "split", "filename", "path", "id", "sample_names",
)  # fmt: skip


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
        if upright.mode.startswith("I;16"):  # Pillow would clip 16-bit grey to white
            return Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        return upright


def find_media(sources: Sequence[PathLike]) -> Media:
    """An array file, or images or videos in files and folders. Subfolders that hold all the files name the classes."""
    paths = list(map(Path, sources))
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
    if len(paths) == 1 and paths[0].suffix.lower() in (".npz", ".npy"):
        return _of_array(paths[0])
    found = [entry for path in paths for entry in _visible_files(path)]
    images = [(file, name) for file, name in found if file.suffix.lower() in IMAGE_SUFFIXES]
    videos = [(file, name) for file, name in found if file.suffix.lower() in VIDEO_SUFFIXES]
    if bool(images) == bool(videos):
        fault = "both images and videos. Pass one kind at a time" if images else "no images or videos"
        raise InputError(f"{paths[0]} holds {fault}.")
    files, names = zip(*(images or videos), strict=True)
    facts: dict[str, Any] = {}
    if videos:
        facts["video"] = np.array([name.stem for name in names])
    else:
        facts["filename"] = np.array([name.as_posix() for name in names])
    if all(len(name.parts) > 1 for name in names):
        folders = [name.parent.as_posix() for name in names]
        facts["classes"], facts["labels"] = np.unique(folders, return_inverse=True)
    return Media(files, facts, are_videos=bool(videos))


def _visible_files(source: Path) -> list[tuple[Path, Path]]:
    """Each file, and its name within the source."""
    if not source.is_dir():
        return [(source, Path(source.name))]
    named = ((file, file.relative_to(source)) for file in sorted(source.rglob("*")))
    return [(file, name) for file, name in named if not any(part.startswith(".") for part in name.parts)]


def _of_array(path: Path) -> Media:
    arrays = (
        read_npz(path, ("images", *_CARRIED_KEYS))[0] if path.suffix.lower() == ".npz" else {"images": read_npy(path)}
    )
    images = arrays.pop("images", None)
    if images is None or images.dtype != np.uint8 or images.ndim not in (3, 4) or not len(images):
        raise InputError(f"{path} must hold `images` as uint8, (samples, height, width[, channels]).")
    return Media(images, {key: array[:] for key, array in arrays.items()})


@dataclass
class _Prepared:
    media: Media
    prepare: Preparation

    def __len__(self) -> int:
        return len(self.media.items)

    def __getitem__(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        return self.prepare.batch(map(self.media.image, rows))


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
